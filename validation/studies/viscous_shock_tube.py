"""The primary vortex in the viscous shock tube of Daru and Tenaud, at Re 200."""

import numpy as np

from report import Report, new_picture
from runner import Job

COLUMNS, ROWS = 500, 250
HEIGHT, TOLERANCE = 0.166, 0.1
# The vortex is light. Its rim is where the density reaches this share of that above it.
RIM = 0.95


def vortex_height(x, y, density):
    columns = density[y < 0.25][:, (x > 0.7) & (x < 0.9)]
    rim = RIM * np.median(columns[y[y < 0.25] > 0.2])
    # Up each column that cuts the vortex, from its core to the first cell outside it.
    tops = []
    for column in columns.T[columns.min(axis=0) < 0.5 * rim]:
        core = column.argmin()
        outside = core + np.argmax(column[core:] > rim)
        tops.append(np.interp(rim, column[outside - 1 : outside + 1], y[outside - 1 : outside + 1]))
    return max(tops, default=np.nan)


def study(runner):
    job = Job("tube", "viscous_shock_tube", {"mesh.cells": [COLUMNS, ROWS]})
    solution = runner.run([job])[job.name]
    x, y = ((np.arange(count) + 0.5) / COLUMNS for count in (COLUMNS, ROWS))
    density = solution["rho"].reshape(ROWS, COLUMNS)
    height, misses = vortex_height(x, y, density), []
    if not abs(height / HEIGHT - 1) < TOLERANCE:
        misses.append(f"The primary vortex is {height:.3f} high.")

    picture = new_picture(9, 4)
    axes = picture.subplots()
    lines = axes.contour(x, y, density, np.linspace(20, 125, 22), linewidths=0.8)
    axes.hlines(HEIGHT, 0.7, 0.9, "red", "dashed", label="published height")
    axes.set(xlim=(0.4, 1), ylim=(0, 0.27), aspect="equal")
    axes.legend(loc="upper left")
    picture.colorbar(lines, label="density", shrink=0.8)
    header = ["cells", "steps", "time", "height of the vortex", "published"]
    row = [f"{COLUMNS} x {ROWS}", str(solution.summary["steps"]), f"{solution.summary['time']:g}"]
    return Report(header, [row + [f"{height:.3f}", str(HEIGHT)]], picture, misses)
