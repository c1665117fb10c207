"""Noise in a gas at rest, on every mesh of the shared material."""

import json
import subprocess
from pathlib import Path

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import shared

NOISE, MOST_NOISE, STEPS = 1e-8, 1e-6, 20_000
# Smaller meshes run on one core each, and share a row of the table.
LEAST_LISTED = 1000


def distinct_meshes(runner: Runner) -> dict[Path, int]:
    """The number of cells in each mesh that Eider reads. Many files hold the same one."""
    found: dict[str, tuple[Path, int]] = {}
    folders = [shared("meshes"), shared("reference/aero/meshes")]
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if path.suffix in (".msh", ".su2"):
            command = [runner.eider, "check", "--json", path]
            process = subprocess.run(command, capture_output=True, check=False)
            if process.returncode == 0:
                report = json.loads(process.stdout)
                found.setdefault(report["geometry_checksum"], (path, sum(report["cells"].values())))
    return dict(found.values())


def job(path: Path, cells: int) -> Job:
    settings = {
        "mesh.file": str(path),
        "initial": {
            "rho": f"1.4*(1 + {NOISE}*sin(1e4*x*x + 3e4*y + 7e4*z))",
            "p": f"1 + {NOISE}*sin(2e4*x*x + 5e4*y + 3e4*z)",
        },
        "boundary": [{"on": "*", "type": "slip"}],
        "scheme": {},
        "time": {"steady": True, "method": "explicit", "steps": STEPS, "tolerance": 1e-300},
        "output": {},
    }
    return Job(path.name, "naca0012", settings, cells * 1e-5, is_tiny=cells < LEAST_LISTED)


def study(runner: Runner) -> Report:
    meshes = distinct_meshes(runner)
    solutions = runner.run([job(path, cells) for path, cells in meshes.items()])
    picture = new_picture(7, 3.4)
    axes = picture.subplots()
    rows, small, misses = [], [], []
    for path, cells in meshes.items():
        solution = solutions[path.name]
        # The speed of sound is 1.
        departures = [solution["p"] - 1, solution["rho"] / 1.4 - 1, solution["velocity"]]
        noise = max(np.abs(departure).max() for departure in departures)
        if not noise < MOST_NOISE:
            misses.append(f"The noise on {path.name} is {noise:.1e}.")
        if cells < LEAST_LISTED:
            small.append(noise)
        else:
            rows.append([f"`{path.name}`", str(cells), f"{noise:.1e}"])
        axes.loglog(cells, noise, "o", color="C0")
    rows.append([f"the worst of {len(small)} others", f"under {LEAST_LISTED}", f"{max(small):.1e}"])
    axes.axhline(NOISE, color="grey", label="amplitude at the start")
    axes.set(xlabel="cells", ylabel="noise at the end", ylim=(NOISE / 100, MOST_NOISE))
    axes.legend()
    return Report(["mesh", "cells", "noise"], rows, picture, misses)
