"""Turbulent transonic flow over the RAE 2822, against the wind tunnel's pressures."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import aero_table, shared

MACH, MODELS, TOLERANCE = 0.734, ("sa", "sst"), 0.05
SONIC_CP = 2 / (1.4 * MACH**2) * (((2 + 0.4 * MACH**2) / 2.4) ** 3.5 - 1)


def job(model: str) -> Job:
    settings = {
        "mesh.file": str(shared("reference/aero/meshes/rae2822_cmesh_turb_v2.su2")),
        "define.mach": MACH,
        "define.incidence": "2.79*deg",
        "define.reynolds": 6.5e6,
        "rans.model": model,
        "boundary.0.on": "FARFIELD",
        "output": {"forces": ["AIRFOIL"], "surfaces": ["AIRFOIL"]},
    }
    return Job(model, shared("cases/aerofoil.toml"), settings)


def shock(upper: np.ndarray) -> float:
    """Where the pressure last rises through the sonic one."""
    upper = np.sort(upper, order="x")
    last = np.flatnonzero(upper["cp"] < SONIC_CP)[-1]
    return float(np.interp(SONIC_CP, upper["cp"][last : last + 2], upper["x"][last : last + 2]))


def study(runner: Runner) -> Report:
    solutions, tunnel = runner.run(map(job, MODELS)), aero_table("rae2822-case9-cp")
    measured = shock(tunnel[tunnel["surface"] == "upper"])
    picture, rows, misses = new_picture(9, 3.6), [["measured", "", f"{measured:.3f}", "", ""]], []
    pressure, history = picture.subplots(1, 2, width_ratios=[3, 2])
    for model, solution in solutions.items():
        faces, summary = solution.surface("AIRFOIL"), solution.summary
        found = shock(faces[faces["y"] > 0.02])
        if not summary["converged"]:
            misses.append(f"{model} did not converge.")
        if not abs(found - measured) < TOLERANCE:
            misses.append(f"With {model} the shock is at {found:.3f}.")
        loads = f"{summary['AIRFOIL_cl']:.4f}", f"{summary['AIRFOIL_cd']:.5f}"
        rows.append([model, str(summary["steps"]), f"{found:.3f}", *loads])
        pressure.plot(faces["x"], faces["cp"], linewidth=1, label=model)
        history.semilogy(solution.history("residual"), linewidth=1)
    pressure.plot(tunnel["x"], tunnel["cp"], "k.", markersize=3, label="measured")
    pressure.set(xlabel="x", ylabel="cp", ylim=(1.2, -1.5))
    pressure.legend()
    history.set(xlabel="iteration", ylabel="residual")
    return Report(["", "iterations", "shock", "CL", "CD"], rows, picture, misses)
