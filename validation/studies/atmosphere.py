"""An atmosphere under gravity stays at rest."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner

# Three periods of its gravity waves, and some forty crossings by sound.
END = 1800
SCHEMES = {"TENO5": {}, "MUSCL": {"reconstruction": "muscl"}}


def study(runner: Runner) -> Report:
    jobs = [
        Job(name, "atmosphere", {"scheme": scheme, "time.end": END}, is_tiny=True)
        for name, scheme in SCHEMES.items()
    ]
    picture, table, misses = new_picture(6, 3), [], []
    axes = picture.subplots()
    for name, solution in runner.run(jobs).items():
        mach = solution["mach"].max()
        table.append([name, f"{solution.summary['steps']}", f"{mach:.1e}"])
        if not mach <= 1e-6:
            misses.append(f"With {name}, the Mach number passes 1e-6.")
        speed = np.sqrt(2 * solution.history("kinetic_energy") / solution.history("mass"))
        axes.semilogy(solution.history("time")[1:], speed[1:] / 340, label=name)
    axes.axhline(1e-6, color="k", linewidth=1)
    axes.set(xlabel="t, s", title="r.m.s. Mach number")
    axes.legend()
    return Report(["reconstruction", "steps", "largest Mach number"], table, picture, misses)
