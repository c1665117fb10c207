"""A laminar flame in hydrogen and air burns at Cantera's speed, thickened or not."""

import numpy as np

from report import Report, new_picture
from runner import Job
from shared import shared

SPEED, THICKNESS = 2.331, 3.28e-4
THICKENING = 5
LENGTH, CELLS = 4e-3, 200


def thickened(factor):
    """The example with every length and time stretched, on as many cells."""
    width = factor * LENGTH / CELLS
    flame = {"thickness": THICKNESS, "speed": SPEED, "T_unburnt": 300, "T_burnt": 2390}
    return {
        "mesh.upper": [factor * LENGTH],
        "define.burnt": f"(1 + tanh((x/{factor} - 1.5e-3)/1.5e-4))/2",
        "boundary.1.nonreflecting.length": factor * LENGTH,
        "time.end": factor * 6e-4,
        "les.thickened_flame": flame | {"cells": factor * THICKNESS / width},
    }


RUNS = {
    "MUSCL": ({}, 0.01),
    "TENO5": ({"scheme": {"reconstruction": "teno5"}}, 0.01),
    f"MUSCL, thickened by {THICKENING}": (thickened(THICKENING), 0.03),
}


def speed(solution):
    """The inflow's, less the drift that the mass of hydrogen shows over the last third."""
    time, mass = solution.history("time"), solution.history("mass_H2")
    late = time > 2 / 3 * time[-1]
    hydrogen = solution["rho"] * solution["Y_H2"]
    drift = np.polyfit(time[late], mass[late], 1)[0] / (hydrogen[0] - hydrogen[-1])
    return solution["velocity"][0, 0] - drift


def study(runner):
    jobs = [Job(name, "flame", settings, is_tiny=True) for name, (settings, _) in RUNS.items()]
    solutions, table, misses = runner.run(jobs), [], []
    for name, (_, tolerance) in RUNS.items():
        solution, x = solutions[name], solutions[name].centres()[:, 0]
        error = speed(solution) / SPEED - 1
        thickness = (2390 - 300) / np.gradient(solution["T"], x).max()
        table.append([name, f"{speed(solution):.3f}", f"{error:+.2%}", f"{1e3 * thickness:.3f}"])
        if not abs(error) <= tolerance:
            misses.append(f"The speed with {name} is off by more than {tolerance:.0%}.")
    columns = ["run", "speed, m/s", "error", "thickness, mm"]
    return Report(columns, table, draw(solutions["MUSCL"]), misses)


def draw(solution):
    reference = np.genfromtxt(
        shared("reference/chemistry/flame-h2-air.csv"), delimiter=",", names=True
    )
    x = solution.centres()[:, 0]
    x = x - np.interp(1000, solution["T"], x) + np.interp(1000, reference["T"], reference["x"])
    picture = new_picture(9, 3)
    for axes, field in zip(picture.subplots(1, 3), ["T", "Y_H", "Y_HO2"]):
        axes.plot(1e3 * reference["x"], reference[field], "k", linewidth=1, label="Cantera")
        axes.plot(1e3 * x, solution[field], ".", markersize=4, label="MUSCL")
        axes.set(xlim=(-0.5, 1.2), xlabel="x, mm", title=field)
    picture.axes[0].legend()
    return picture
