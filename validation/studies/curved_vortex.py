"""A free vortex between two circles keeps its order up to the walls."""

import subprocess
from pathlib import Path

import h5py
import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from solution import Solution

HERE = Path(__file__).parent.parent
ACROSS, GAP = [6, 12], 0.384
LEAST_ORDERS = {"mean": 3.8, "worst": 3.3}
MESHES = ["quad", "tri", "linear Gmsh", "hex", "prism"]


def mesh_settings(mesh: str, across: int, work: Path) -> dict[str, object]:
    if mesh == "linear Gmsh":
        file = work.resolve() / f"curved_vortex-{across}.msh"
        work.mkdir(parents=True, exist_ok=True)
        size = ["-setnumber", "size", str(GAP / across)]
        script = HERE / "curved_vortex.geo"
        subprocess.run(["gmsh", "-2", "-v", "2", *size, script, "-o", file], check=True)
        return {"mesh": {"file": str(file)}}
    settings: dict[str, object] = {"mesh.cells": [across, 4 * across], "mesh.shape": mesh}
    if mesh in ["hex", "prism"]:
        settings |= {
            "mesh.cells": [across, 4 * across, 1],
            "mesh.lower": [1, 0, 0],
            "mesh.upper": [1 + GAP, "pi/2", GAP / across],
            "mesh.map": ["x*cos(y)", "x*sin(y)", "z"],
            "mesh.periodic": ["z"],
        }
    return settings


def drift(solution: Solution) -> np.ndarray:
    """The first snapshot holds the exact cell averages."""
    with h5py.File(solution.folder / "snapshots/solution-000000.vtkhdf") as first:
        return abs(solution["rho"] - first["VTKHDF/CellData/rho"][:])


def study(runner: Runner) -> Report:
    case = HERE / "curved_vortex.toml"
    solutions = runner.run(
        Job(f"{mesh}-{across}", case, mesh_settings(mesh, across, runner.work), is_tiny=True)
        for mesh in MESHES
        for across in ACROSS
    )
    rows, misses = [], []
    for mesh in MESHES:
        errors = [drift(solutions[f"{mesh}-{across}"]) for across in ACROSS]
        rows.append([mesh])
        for (name, least), norm in zip(LEAST_ORDERS.items(), [np.mean, np.max]):
            coarse, fine = map(norm, errors)
            order = np.log(coarse / fine) / np.log(ACROSS[1] / ACROSS[0])
            rows[-1].append(f"{order:.2f} ({fine:.1e})")
            if not order >= least:
                misses.append(f"The {name} error has order {order:.2f} on {mesh}.")

    picture = new_picture(9, 3.6)
    for axes, mesh in zip(picture.subplots(1, 2), ["quad", "linear Gmsh"]):
        solution = solutions[f"{mesh}-{ACROSS[-1]}"]
        dots = axes.scatter(*solution.centres()[:, :2].T, 12, drift(solution), linewidths=0)
        picture.colorbar(dots, ax=axes, label="error of density")
        axes.set(aspect="equal", title=mesh)
    return Report(["mesh", "mean", "worst cell"], rows, picture, misses)
