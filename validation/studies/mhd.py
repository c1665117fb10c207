"""Ideal MHD is as accurate as Athena++, and keeps its field divergence-free."""

import csv

import numpy as np

from report import Report, new_picture
from runner import Job
from shared import shared

WAVES = ["fast", "alfven", "slow", "entropy"]
TOLERANCE, MOST_DIVERGENCE = 0.02, 1e-12
# Each example's cells, and what to show of it.
PICTURES = {
    "orszag_tang": ((1, 128, 128), "p", lambda solution: solution["p"]),
    "field_loop": ((1, 48, 96), "|B|", lambda solution: np.linalg.norm(solution["B"], axis=1)),
    "magnetised_blast": ((48, 48, 48), "rho", lambda solution: solution["rho"]),
}


def conserved(solution):
    density, velocity, field = solution["rho"], solution["velocity"], solution["B"]
    energy = 1.5 * solution["p"] + (density * (velocity**2).sum(1) + (field**2).sum(1)) / 2
    return np.column_stack([density, density[:, None] * velocity, energy, field])


def wave_jobs(row):
    name = f"{row['wave']}-{row['solver']}-{row['nx']}"
    settings = {"define.wave": 1 + WAVES.index(row["wave"]), "define.n": int(row["ny"])}
    settings["scheme.flux"] = row["solver"]
    return Job(f"{name}-start", "linear_wave", settings | {"time.steps": 0}), Job(
        name, "linear_wave", settings
    )


def study(runner):
    with shared("reference/mhd/linear_wave_3d.csv").open() as file:
        rows = list(csv.DictReader(file))
    jobs = [job for row in rows for job in wave_jobs(row)]
    solutions = runner.run(jobs + [Job(name, name) for name in ["brio_wu", *PICTURES]])
    table, misses, picture = [], [], new_picture(9, 5.6)
    waves, tube, spare, *planes = picture.subplots(2, 3).flat
    for row in rows:
        start, end = (conserved(solutions[job.name]) for job in wave_jobs(row))
        row["error"] = np.linalg.norm(abs(end - start).mean(0))
        ratio = row["error"] / float(row["rms_l1"])
        table.append([row["wave"], row["solver"], row["nx"], f"{row['error']:.3e}", f"{ratio:.3f}"])
        if not ratio <= 1 + TOLERANCE:
            misses.append(
                f"The {row['wave']} wave with {row['solver']} on {row['nx']} cells is less accurate."
            )
    for name, solution in solutions.items():
        if not solution.history("max_div_b").max() < MOST_DIVERGENCE:
            misses.append(f"The field of {name} is not divergence-free.")

    for wave in WAVES:
        own = [row for row in rows if (row["wave"], row["solver"]) == (wave, "hlld")]
        waves.semilogy([row["nx"] for row in own], [row["error"] for row in own], "o-", label=wave)
    waves.set(title="linear waves: error", xlabel="cells along x")
    waves.legend()
    fine = np.genfromtxt(
        shared("reference/mhd/brio_wu_8192_averaged_to_512.csv"), delimiter=",", names=True
    )
    for axes, name, found in [
        (tube, "rho", solutions["brio_wu"]["rho"]),
        (spare, "by", solutions["brio_wu"]["B"][:, 1]),
    ]:
        axes.plot(fine["x"], fine[name], "k", linewidth=1)
        axes.plot(fine["x"], found, ".", markersize=2)
        axes.set_title(f"brio_wu: {name}")
    for axes, (name, (shape, label, values)) in zip(planes, PICTURES.items()):
        axes.imshow(values(solutions[name]).reshape(shape)[shape[0] // 2], origin="lower")
        axes.set(title=f"{name}: {label}", xticks=[], yticks=[])
    return Report(
        ["wave", "flux", "cells along x", "error", "over Athena++'s"], table, picture, misses
    )
