"""The oblique shock that a 15 degree ramp makes at Mach 2, on quadrilaterals and triangles."""

import numpy as np
from matplotlib.collections import PolyCollection

from report import Report, new_picture
from runner import Job

MESHES = {
    "quadrilaterals": {"mesh.cells": [120, 80]},
    "jittered triangles": {"mesh.cells": [90, 60], "mesh.shape": "tri", "mesh.jitter": 0.15},
}
CORNER, RAMP_DEGREES = 0.5, 15
SHOCK_DEGREES, PRESSURE = 45.3436, 2.19465
PRESSURE_TOLERANCE, DEGREES_TOLERANCE = 0.01, 0.5


def measure(solution):
    """The pressure between ramp and shock, its largest departure there, and the shock's angle."""
    (x, y, _), pressure = solution.centres().T, solution["p"]
    degrees, away = np.degrees(np.arctan2(y, x - CORNER)), x > CORNER + 0.3
    behind = pressure[away & (degrees > RAMP_DEGREES + 5) & (degrees < SHOCK_DEGREES - 8)]
    in_shock = away & (abs((pressure - 1) / (PRESSURE - 1) - 0.5) < 0.3)
    slope, _ = np.polyfit(x[in_shock], y[in_shock], 1)
    return behind.mean(), abs(behind / PRESSURE - 1).max(), np.degrees(np.arctan(slope))


def study(runner):
    solutions = runner.run(Job(name, "wedge", settings) for name, settings in MESHES.items())
    picture, misses = new_picture(9, 3.6), []
    rows = [["exact", "", f"{PRESSURE:.4f}", "", f"{SHOCK_DEGREES:.2f}"]]
    for name, axes in zip(MESHES, picture.subplots(1, len(MESHES), sharey=True)):
        solution = solutions[name]
        pressure, departure, degrees = measure(solution)
        cells = str(solution.summary["cells"])
        rows.append([name, cells, f"{pressure:.4f}", f"{departure:.2%}", f"{degrees:.2f}"])
        if not abs(pressure / PRESSURE - 1) < PRESSURE_TOLERANCE:
            misses.append(f"The pressure on {name} is {pressure:.4f}.")
        if not abs(degrees - SHOCK_DEGREES) < DEGREES_TOLERANCE:
            misses.append(f"The shock on {name} stands at {degrees:.2f} degrees.")
        outlines = [corners[:, :2] for corners in solution.corners()]
        field = PolyCollection(outlines, array=solution["p"], clim=(0.9, 2.4), antialiased=False)
        axes.add_collection(field)
        axes.set(title=name, xlim=(0, 1.5), ylim=(0, 1.2), aspect="equal")
    picture.colorbar(field, ax=picture.axes, label="pressure")
    header = ["mesh", "cells", "mean pressure", "largest departure", "shock angle (degrees)"]
    return Report(header, rows, picture, misses)
