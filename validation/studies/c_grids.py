"""Inviscid flow over a NACA 0012 on grids that were made for turbulent boundary layers."""

import numpy as np

from airfoil import coefficients, mach_number, pressure_coefficient, surface_cells
from fields import draw_field
from report import Report, new_picture
from runner import Job, Runner
from shared import shared

MACH, DEGREES = 0.5, 2
GRIDS = ("113-33", "225-65")
# Over the last tenth of a run that has settled, neither coefficient moves by more than this.
MOST_DRIFT = {"lift": 3e-4, "drag": 2e-5}


def job(grid: str, name: str, scheme: dict) -> Job:
    settings = {
        "mesh.file": str(shared(f"reference/aero/meshes/n0012_{grid}.su2")),
        "define.mach": MACH,
        "define.incidence": f"{DEGREES}*deg",
        "scheme": scheme,
        "time": {"steady": True, "method": "explicit"},
    }
    return Job(f"{name}-{grid}", "naca0012", settings)


def study(runner: Runner) -> Report:
    jobs = [job(grid, "default", {}) for grid in GRIDS]
    jobs.append(job(GRIDS[1], "muscl", {"reconstruction": "muscl"}))
    solutions = runner.run(jobs)
    picture = new_picture(11, 3.6)
    field, surface, history = picture.subplots(1, 3, width_ratios=[4, 3, 3])
    rows, misses, lifts, drags = [], [], [], []
    for name, solution in solutions.items():
        loads, steps = coefficients(solution, "airfoil", DEGREES), solution.history("step")
        drifts = {load: np.ptp(loads[load][steps >= 0.9 * steps[-1]]) for load in loads}
        for load, drift in drifts.items():
            if name.startswith("default") and not drift < MOST_DRIFT[load]:
                misses.append(f"The {load} of {name} still moves by {drift:.1e}.")
        lifts.append(loads["lift"][-1])
        drags.append(loads["drag"][-1])
        row = [*name.split("-", 1), f"{lifts[-1]:.4f}", f"{drags[-1]:.5f}"]
        row += [f"{drift:.0e}" for drift in drifts.values()]
        rows.append([*row, f"{steps[-1]:.0f}", f"{solution.history('residual')[-1]:.1e}"])
        cells = surface_cells(solution)
        pressures = pressure_coefficient(solution, MACH)[cells]
        surface.plot(solution.centres()[cells, 0], pressures, linewidth=1, label=name)
        history.plot(steps, loads["lift"], linewidth=1)
    if not abs(lifts[0] / lifts[1] - 1) < 0.03:
        misses.append(f"The lifts differ by {lifts[0] / lifts[1] - 1:.1%}.")
    if not abs(drags[1]) < abs(drags[2]):
        misses.append("MUSCL has less spurious drag.")

    finer = solutions[jobs[1].name]
    draw_field(field, finer, mach_number(finer), "Mach number")
    field.set(xlim=(-0.3, 1.3), ylim=(-0.6, 0.7))
    surface.set(xlabel="x", ylabel="pressure coefficient", ylim=(1.2, -1.2))
    surface.legend()
    history.set(xlabel="step", ylabel="CL", ylim=(0.2, 0.35))
    header = ["scheme", "grid", "CL", "CD", "drift of CL", "drift of CD", "steps", "residual"]
    return Report(header, rows, picture, misses)
