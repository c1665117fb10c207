"""The Mach stem of the double Mach reflection, which a carbuncle roughens or kinks."""

import numpy as np

from report import Report, new_picture
from runner import Job

LENGTH, TRIANGLES_PER_SQUARE = 4, 2
# Halfway up the jump in density, and a height safely under the triple point.
FRONT_DENSITY, STEM_HEIGHT = 4.7, 0.35
LARGEST_BEND, LARGEST_STEP_IN_CELLS = 0.01, 1


def front(x, density):
    """Where a row's density last falls through that of the front."""
    behind = np.flatnonzero(density > FRONT_DENSITY)[-1]
    return np.interp(-FRONT_DENSITY, -density[behind : behind + 2], x[behind : behind + 2])


def study(runner):
    solution = runner.run([Job("reflection", "double_mach")])["reflection"]
    row_count = round(np.sqrt(solution.summary["cells"] / LENGTH / TRIANGLES_PER_SQUARE))
    density = solution["rho"].reshape(row_count, -1, TRIANGLES_PER_SQUARE).mean(axis=2)
    x = (np.arange(LENGTH * row_count) + 0.5) / row_count
    y = x[x < STEM_HEIGHT]
    stem = np.array([front(x, row) for row in density[: len(y)]])
    bend = abs(stem - np.polyval(np.polyfit(y, stem, 1), y)).max()
    step, misses = abs(np.diff(stem)).max() * row_count, []
    if not bend < LARGEST_BEND:
        misses.append(f"The stem departs from a line by {bend:.4f}.")
    if not step < LARGEST_STEP_IN_CELLS:
        misses.append(f"The stem shifts by {step:.2f} cells between two rows.")

    picture = new_picture(9, 7.4)
    whole, zoom = picture.subplots(2, height_ratios=[2, 3])
    for axes in (whole, zoom):
        image = axes.imshow(density, "turbo", origin="lower", extent=(0, LENGTH, 0, 1))
    whole.set(xlim=(0, 3.2))
    zoom.set(xlim=(2, 2.95), ylim=(0, 0.55))
    picture.colorbar(image, ax=zoom, label="density")
    header = ["cells", "foot of the stem", "departure from a line", "largest shift (cells)"]
    row = [str(solution.summary["cells"]), f"{stem[0]:.3f}", f"{bend:.4f}", f"{step:.2f}"]
    return Report(header, [row], picture, misses)
