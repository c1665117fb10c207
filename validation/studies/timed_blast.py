"""On a GPU, an adaptive blast takes a small share of the time of a uniform one."""

from report import Report, new_picture
from runner import Job, Runner

MESHES = {
    "uniform": {"mesh.cells": [512] * 3},
    "adaptive": {"mesh.cells": [128] * 3, "refine": {"levels": 2}},
}
KEYS = {"time.end": 0.05, "output.snapshots": False}
MOST_SHARE, MOST_DIFFERENCE = 1 / 3, 0.02


def study(runner: Runner) -> Report:
    picture, rows, seconds, energies = new_picture(5, 3), [], [], []
    axes = picture.subplots()
    for (name, mesh), style in zip(MESHES.items(), ["k", "."]):
        # One at a time, so that each has the device to itself.
        solution = runner.run([Job(name, "magnetised_blast", KEYS | mesh)])[name]
        energy = solution.history("kinetic_energy")
        seconds.append(solution.seconds())
        energies.append(energy[-1])
        counts = [str(solution.summary[key]) for key in ("cells", "steps")]
        rows.append([name, *counts, f"{seconds[-1]:.1f}", f"{energy[-1]:.6g}"])
        axes.plot(solution.history("time"), energy, style, label=name)
    axes.set(xlabel="t", ylabel="kinetic energy")
    axes.legend()
    share, misses = seconds[1] / seconds[0], []
    if not share < MOST_SHARE:
        misses.append(f"The adaptive run takes {share:.2f} of the uniform one's time.")
    if not abs(energies[1] / energies[0] - 1) < MOST_DIFFERENCE:
        misses.append("The kinetic energies differ by over 2%.")
    header = ["mesh", "cells at the end", "steps", "seconds", "kinetic energy"]
    return Report(header, rows, picture, misses)
