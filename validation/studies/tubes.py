"""Six shock tubes against their exact solutions, with every reconstruction."""

import json

import numpy as np

from report import ROOT, Report, new_picture
from riemann import exact_density
from runner import Job

TUBES = json.loads((ROOT / "tests/data/tubes.json").read_text())
RECONSTRUCTIONS = ["first-order", "teno3", "teno4", "teno5", "teno6"]
CELLS, SAMPLES_PER_CELL = 200, 100
LARGEST_ERRORS = {("sod", "teno5"): 0.003}


def job(tube, reconstruction):
    pairs = zip(["rho", "velocity", "p"], tube["left"], tube["right"])
    settings = {
        "mesh.cells": [CELLS],
        "initial": {key: f"if(x < 0.5, {left}, {right})" for key, left, right in pairs},
        "scheme.reconstruction": reconstruction,
        "time": {"end": tube["end"], "cfl": 0.8},
    }
    return Job(f"{tube['name']}-{reconstruction}", "sod", settings)


def study(runner):
    solutions = runner.run(job(tube, scheme) for tube in TUBES for scheme in RECONSTRUCTIONS)
    samples = (np.arange(CELLS * SAMPLES_PER_CELL) + 0.5) / (CELLS * SAMPLES_PER_CELL)
    picture, rows, misses = new_picture(9, 5), [], []
    for tube, axes in zip(TUBES, picture.subplots(2, 3, sharex=True).flat):
        name = tube["name"]
        exact = exact_density(tube["left"], tube["right"], (samples - 0.5) / tube["end"])
        rows.append([name])
        for reconstruction in RECONSTRUCTIONS:
            solution = solutions[f"{name}-{reconstruction}"]
            error = solution.mean(abs(solution["rho"] - exact.reshape(CELLS, -1).mean(axis=1)))
            rows[-1].append(f"{error:.4f}")
            if not error < LARGEST_ERRORS.get((name, reconstruction), np.inf):
                misses.append(f"{name} has an error of {error:.4f} with {reconstruction}.")
            if not (solution["rho"].min() > 0 and solution["p"].min() > 0):
                misses.append(f"{name} is not positive with {reconstruction}.")
        shown = solutions[f"{name}-teno5"]
        axes.plot(samples, exact, "k", linewidth=0.8, label="exact")
        axes.plot(shown.centres()[:, 0], shown["rho"], ".", markersize=3, label="TENO5")
        axes.set_title(name)
    picture.axes[0].legend()
    picture.supxlabel("x")
    picture.supylabel("density")
    return Report(["tube", *RECONSTRUCTIONS], rows, picture, misses)
