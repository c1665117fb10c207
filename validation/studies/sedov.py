"""The radius of Sedov's blast wave along several directions, axisymmetric and in 3D."""

import numpy as np

from report import Report, new_picture
from runner import Job

SIDE = 1.1
# Each mesh's cells, the width of its hot ball, and the directions to measure along.
MESHES = {
    "axisymmetric": ([400, 400], 0.04, [(1, 0), (2, 1), (1, 1), (1, 2), (0, 1)]),
    "octant": ([160, 160, 160], 0.07, [(1, 0, 0), (0, 0, 1), (1, 1, 0), (2, 1, 1), (1, 1, 1)]),
}
# The exact radius at t = 1, for unit energy and density.
UNIT_RADIUS = 1.032777
TOLERANCE = 0.01


def job(name, cells, width):
    settings = {"mesh.cells": cells, "mesh.axisymmetric": len(cells) == 2, "define.width": width}
    return Job(name, "sedov", settings | {"output.fields": ["rho", "p"]})


def ray(field, direction):
    """The radii and values of the cells met by stepping from the origin's cell by `direction`."""
    indices = np.outer(np.arange(len(field) // max(direction)), direction)
    return np.linalg.norm(indices + 0.5, axis=1) * SIDE / len(field), field[tuple(indices.T)]


def shock_radius(radii, pressure):
    """Where the pressure last falls through half its peak."""
    half = pressure.max() / 2
    inside = np.flatnonzero(pressure > half)[-1]
    return np.interp(-half, -pressure[inside : inside + 2], radii[inside : inside + 2])


def study(runner):
    solutions = runner.run(job(name, cells, width) for name, (cells, width, _) in MESHES.items())
    picture, rows, misses = new_picture(9, 6.4), [], []
    for name, (above, below) in zip(MESHES, picture.subplots(2, len(MESHES)).T):
        solution, (cells, _, directions) = solutions[name], MESHES[name]
        density, pressure = (solution[field].reshape(cells).T for field in ("rho", "p"))
        copies_in_sphere = 2 if len(cells) == 2 else 8
        exact = UNIT_RADIUS * (copies_in_sphere * solution.history("energy")[0]) ** 0.2
        for direction in directions:
            radius = shock_radius(*ray(pressure, direction))
            error = radius / exact - 1
            figures = [f"{radius:.4f}", f"{exact:.4f}", f"{error:+.2%}"]
            rows.append([name, " x ".join(map(str, cells)), str(direction), *figures])
            if not abs(error) < TOLERANCE:
                misses.append(f"The {name} radius along {direction} is off by {error:+.2%}.")
            below.plot(*ray(density, direction), ".-", linewidth=0.6, label=str(direction))
        below.axvline(exact, color="k", linewidth=0.8, label="exact shock")
        below.set(xlabel="radius", ylabel="density", xlim=(0.85, 1.05), ylim=(0, 6))
        below.legend()
        plane = density if len(cells) == 2 else density[:, :, 0]
        image = above.imshow(plane.T, origin="lower", extent=(0, SIDE, 0, SIDE), clim=(0, 6))
        above.set(title=name, xlabel="x", ylabel="y")
    picture.colorbar(image, ax=above, label="density")
    header = ["mesh", "cells", "direction", "radius", "exact", "difference"]
    return Report(header, rows, picture, misses)
