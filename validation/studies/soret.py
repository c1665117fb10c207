"""Soret diffusion changes the speed of a hydrogen flame as it does in Cantera."""

import cantera
import numpy as np

from report import Report, new_picture
from runner import CASES, Job, Runner
from studies.flame import speed

MODELS = ["mixture-averaged", "multicomponent"]


def reference(model: str) -> tuple[list[float], cantera.FreeFlame]:
    """The speeds without the effect and with it, and the second flame."""
    gas = cantera.Solution(CASES / "hydrogen.yaml")
    gas.TPX = 300, cantera.one_atm, "H2:2, O2:1, N2:3.76"
    flame, speeds = cantera.FreeFlame(gas, width=0.02), []
    flame.set_refine_criteria(ratio=3, slope=0.02, curve=0.04)
    flame.solve(loglevel=0, auto=True)
    flame.transport_model = model
    for flame.soret_enabled in [False, True]:
        flame.solve(loglevel=0)
        speeds.append(flame.velocity[0])
    return speeds, flame


def study(runner: Runner) -> Report:
    names = {"without": False, "with": True}
    jobs = [Job(name, "flame", {"gas.soret": is_on}, is_tiny=True) for name, is_on in names.items()]
    solutions, flames = runner.run(jobs), {model: reference(model) for model in MODELS}
    speeds = {"Eider": [speed(solutions[name]) for name in names]}
    speeds |= {f"Cantera, {model}": found for model, (found, _) in flames.items()}
    changes = {name: after / before - 1 for name, (before, after) in speeds.items()}
    table = [
        [name, *(f"{value:.3f}" for value in speeds[name]), f"{change:+.2%}"]
        for name, change in changes.items()
    ]
    misses = [
        f"The change is over 2 points from that of {name}."
        for name, change in changes.items()
        if not abs(change - changes["Eider"]) <= 0.02
    ]

    picture, flame = new_picture(9, 3), flames[MODELS[0]][1]
    for axes, species in zip(picture.subplots(1, 2), ["H2", "H"]):
        axes.plot(flame.T, flame.Y[flame.gas.species_index(species)], "k", label="Cantera, with")
        for name in names:
            solution = solutions[name]
            kept = np.argmax(solution["T"] > 2000) + 20
            axes.plot(solution["T"][:kept], solution[f"Y_{species}"][:kept], ".", label=name)
        axes.set(xlabel="T, K", title=f"Y_{species}")
    picture.axes[0].legend()
    return Report(["flame", "without, m/s", "with, m/s", "change"], table, picture, misses)
