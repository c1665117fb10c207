"""Laminar flow over an RAE 2822 on a grid that was made for a turbulent boundary layer."""

import numpy as np

from airfoil import coefficients, mach_number, pressure_coefficient, surface_cells
from fields import draw_field
from report import Report, new_picture
from runner import Job, Runner
from shared import shared

MACH, REYNOLDS = 0.5, 5000
MOST_ZIGZAG = 0.005


def zigzag(values: np.ndarray) -> float:
    """The largest step of a sequence that three in a row reach while they alternate in sign."""
    steps = np.lib.stride_tricks.sliding_window_view(np.diff(values), 3)
    alternates = (steps[:, 1:] * steps[:, :-1] < 0).all(axis=1)
    return np.abs(steps[alternates]).min(axis=1).max(initial=0)


def study(runner: Runner) -> Report:
    settings = {
        "mesh.file": str(shared("reference/aero/meshes/rae2822_cmesh_turb_v2.su2")),
        "define.mach": MACH,
        "define.incidence": 0,
        "gas.viscosity": 1 / REYNOLDS,
        "boundary.0": {"on": "AIRFOIL", "type": "wall"},
        "boundary.1.on": "FARFIELD",
        "output.forces": ["AIRFOIL"],
        "scheme": {},
        "time": {"steady": True},
    }
    solution = runner.run([Job("airfoil", "naca0012", settings)])["airfoil"]
    pressures, cells = pressure_coefficient(solution, MACH), surface_cells(solution)
    roughness, misses = zigzag(pressures[cells]), []
    if not roughness < MOST_ZIGZAG:
        misses.append(f"The pressure along the wall zigzags by {roughness:.4f}.")
    stagnation = 2 / (1.4 * MACH**2) * ((1 + 0.2 * MACH**2) ** 3.5 - 1)
    if not abs(pressures.max() / stagnation - 1) < 0.1:
        misses.append(f"The largest pressure coefficient is {pressures.max():.3f}.")

    picture = new_picture(9, 3.6)
    field, surface = picture.subplots(1, 2, width_ratios=[3, 2])
    draw_field(field, solution, mach_number(solution), "Mach number")
    field.set(xlim=(-0.3, 1.6), ylim=(-0.6, 0.6))
    surface.plot(solution.centres()[cells, 0], pressures[cells], ".-", linewidth=1, markersize=2)
    surface.set(xlabel="x", ylabel="pressure coefficient", ylim=(1.3, -0.6))

    row = [f"{load[-1]:.4f}" for load in coefficients(solution, "AIRFOIL", 0).values()]
    row += [f"{pressures.max():.3f}", f"{stagnation:.3f}", f"{roughness:.1e}"]
    row += [str(solution.summary["steps"]), f"{solution.history('residual')[-1]:.1e}"]
    header = ["CL", "CD", "largest Cp", "isentropic", "zigzag", "steps", "residual"]
    return Report(header, [row], picture, misses)
