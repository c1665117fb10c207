"""Diffusion has its exact rates, high orders beat PLM, and the examples that use them look right."""

import numpy as np

from blocks import CELLS, painted, show
from report import Report, new_picture
from runner import Job

DIFFUSIVITY, END, TOLERANCE = 0.05, 0.05, 0.01
MOST_ERROR_SHARE = 0.2
DIAGONAL = "1e-5*sin(2*pi*(x + y + z))"
WAVE = [DIAGONAL, DIAGONAL, f"-2*{DIAGONAL}"]
# Each coefficient's column of the history, and the state that it damps.
DECAYS = {
    "viscosity": ("kinetic_energy", {"velocity": WAVE}),
    "resistivity": ("magnetic_energy", {"A": WAVE}),
}
ALFVEN = ["0.1*sin(2*pi*x)", "0.1*cos(2*pi*x)"]
# Each example's finest cells, and the field and component that show it.
PICTURES = {
    "magnetised_rayleigh_taylor": ((192, 64), "dye", lambda solution: solution["dye"]),
    "reconnection": ((256, 512), "current", lambda solution: -solution["current"][:, 2]),
}


def periodic_job(name, cells, initial, settings):
    mesh = {"cells": cells, "upper": 1, "periodic": list("xyz"[: len(cells)])}
    state = {"rho": 1, "p": 0.1} | initial
    return Job(name, "orszag_tang", {"mesh": mesh, "initial": state} | settings)


def wave_job(name, end):
    initial = {"velocity": [0, *ALFVEN], "B": [1, *ALFVEN]}
    return periodic_job(
        f"{name}-{end}",
        [64],
        initial,
        {"scheme.reconstruction": name, "time": {"end": 1, "steps": end}},
    )


def study(runner):
    jobs = [Job(name, name, CELLS) for name in PICTURES]
    for key, (_, initial) in DECAYS.items():
        jobs.append(
            periodic_job(key, [32] * 3, initial, {f"mhd.{key}": DIFFUSIVITY, "time": {"end": END}})
        )
    waves = {
        name: [wave_job(name, steps) for steps in (0, 1000)] for name in ("plm", "ppm", "wenoz")
    }
    solutions = runner.run(jobs + [job for pair in waves.values() for job in pair])
    rows, misses, picture = [], [], new_picture(9, 3.8)
    for key, (column, _) in DECAYS.items():
        energies = solutions[key].history(column)
        ratio = np.log(energies[0] / energies[-1]) / (2 * END) / (DIFFUSIVITY * 12 * np.pi**2)
        rows.append([f"The rate of decay by {key}, over the exact one", f"{ratio:.4f}"])
        if not abs(ratio - 1) < TOLERANCE:
            misses.append(f"The rate of decay by {key} is off.")
    errors = {
        name: abs(solutions[end.name]["B"] - solutions[start.name]["B"]).mean()
        for name, (start, end) in waves.items()
    }
    for name in ("ppm", "wenoz"):
        share = errors[name] / errors["plm"]
        rows.append([f"The wave's error with `{name}`, over that with `plm`", f"{share:.4f}"])
        if not share < MOST_ERROR_SHARE:
            misses.append(f"{name} gains too little.")
    panels = picture.subplots(1, 2, width_ratios=[1, 6])
    for axes, (name, (shape, label, values)) in zip(panels, PICTURES.items()):
        run = solutions[name]
        show(axes, painted(run, values(run), shape), painted(run, run["level"], shape), label)
    return Report(["quantity", "value"], rows, picture, misses)
