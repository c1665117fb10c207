"""What the studies of airfoils share. The chord, the density and the speed are 1."""

import numpy as np

from solution import Solution


def coefficients(solution: Solution, boundary: str, degrees: float) -> dict[str, np.ndarray]:
    """The histories of lift and drag."""
    force_x, force_y = solution.history(f"{boundary}_fx"), solution.history(f"{boundary}_fy")
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return {
        "lift": 2 * (force_y * cosine - force_x * sine),
        "drag": 2 * (force_x * cosine + force_y * sine),
    }


def mach_number(solution: Solution) -> np.ndarray:
    return np.linalg.norm(solution["velocity"], axis=1) / np.sqrt(1.4 * solution["T"])


def pressure_coefficient(solution: Solution, mach: float) -> np.ndarray:
    return 2 * (solution["p"] - 1 / (1.4 * mach**2))


def surface_cells(solution: Solution) -> np.ndarray:
    """The cells with a side on the airfoil, in their order around it from the trailing edge."""
    cells_at: dict[frozenset, list[int]] = {}
    for cell, corners in enumerate(solution.corners()):
        if np.abs(corners).max() < 2:
            points = [tuple(corner) for corner in corners]
            for side in zip(points, points[1:] + points[:1], strict=True):
                cells_at.setdefault(frozenset(side), []).append(cell)
    sides = {
        side: cells[0]
        for side, cells in cells_at.items()
        if len(cells) == 1 and all(-0.01 < x < 1.01 and abs(y) < 0.1 for x, y, _ in side)
    }
    point, order = max(point for side in sides for point in side), []
    while sides:
        side = next(side for side in sides if point in side)
        order.append(sides.pop(side))
        (point,) = side - {point}
    return np.array(order)
