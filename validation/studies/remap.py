"""A start from a run on another mesh keeps its totals, and is of second order."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner

COUNTS = [8, 16, 32, 64]
STATE = {"rho": "2 + sin(2*pi*x)*cos(2*pi*y)", "p": "3 + cos(2*pi*x)", "velocity": ["1 + y", "x"]}


def job(name: str, mesh: dict, initial: dict) -> Job:
    settings = {"mesh": mesh | {"upper": 1, "jitter": 0.2}, "initial": initial}
    settings |= {"boundary": [{"on": "*", "type": "slip"}], "time": {"steps": 0}}
    return Job(name, "sod", settings, is_tiny=True)


def totals(solution) -> np.ndarray:
    momentum = (solution["rho"] * solution["volume"]) @ solution["velocity"][:, :2]
    return np.array([solution.history("mass"), solution.history("energy"), *momentum])


def study(runner: Runner) -> Report:
    fine = {"cells": [101, 97], "shape": "tri"}
    jobs = [job(f"{count}", {"cells": [count, count], "shape": "mixed"}, STATE) for count in COUNTS]
    old = runner.run([*jobs, job("exact", fine, STATE)])
    starts = {count: {"from": str(old[f"{count}"].folder)} for count in COUNTS}
    new = runner.run([job(f"from {count}", fine, start) for count, start in starts.items()])
    table, errors, misses = [], [], []
    for count in COUNTS:
        solution = new[f"from {count}"]
        errors.append(solution.mean(abs(solution["rho"] - old["exact"]["rho"])))
        change = abs(totals(solution) / totals(old[f"{count}"]) - 1).max()
        order = f"{np.log2(errors[-2] / errors[-1]):.2f}" if len(errors) > 1 else ""
        table.append([f"{count}", f"{errors[-1]:.2e}", order, f"{change:.0e}"])
        if not change <= 1e-13:
            misses.append(f"A total changes by more than round-off from {count} cells.")

    picture = new_picture(5, 3)
    axes = picture.subplots()
    axes.loglog(COUNTS, errors, "o-", label="Eider")
    axes.loglog(COUNTS, errors[-1] * (COUNTS[-1] / np.array(COUNTS)) ** 2, "k", label="order 2")
    axes.set(xlabel="old cells along a side", title="mean error of the density")
    axes.legend()
    header = ["old cells along a side", "mean error", "order", "largest change of a total"]
    return Report(header, table, picture, misses)
