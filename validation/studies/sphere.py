"""The drag of a sphere, on Gmsh's prisms and tetrahedra and on snappyHexMesh's polyhedra."""

import numpy as np

from meshes import ensure_mesh, snappy_mesh
from report import Report, new_picture
from runner import Job, Runner

REYNOLDS = 100
# Schiller and Naumann (1933).
DRAG = 24 / REYNOLDS * (1 + 0.15 * REYNOLDS**0.687)
MOST_DIFFERENCE = 0.02


def study(runner: Runner) -> Report:
    ensure_mesh("sphere", 3)
    folder = snappy_mesh("snappy_sphere", runner.work)
    meshes: dict[str, dict[str, str]] = {"Gmsh": {}, "snappyHexMesh": {"mesh.file": str(folder)}}
    solutions = runner.run(
        Job(f"sphere-{name}", "sphere", mesh | {"output.surfaces": "sphere"}, gigabytes=3)
        for name, mesh in meshes.items()
    )
    picture = new_picture(11, 3.4)
    pressure, friction, history = picture.subplots(1, 3)
    rows, misses = [], []
    for name in meshes:
        solution = solutions[f"sphere-{name}"]
        steps, drag = solution.history("step"), 8 / np.pi * solution.history("sphere_fx")[-1]
        if not solution.summary["converged"]:
            misses.append(f"The run on the {name} mesh did not converge.")
        if not abs(drag / DRAG - 1) < MOST_DIFFERENCE:
            misses.append(f"The drag coefficient on the {name} mesh is {drag:.3f}.")
        rows.append([name, str(solution.summary["cells"]), f"{steps[-1]:.0f}"])
        rows[-1] += [f"{drag:.3f}", f"{drag / DRAG - 1:+.1%}"]

        faces = solution.surface("sphere")
        angles = np.degrees(np.arctan2(np.hypot(faces["y"], faces["z"]), -faces["x"]))
        pressure.plot(angles, faces["cp"], ".", markersize=2)
        friction.plot(angles, faces["cf_x"], ".", markersize=2)
        history.semilogy(steps, solution.history("residual"), label=name)
    pressure.set(xlabel="degrees from the front", ylabel="pressure coefficient")
    friction.set(xlabel="degrees from the front", ylabel="friction coefficient along x")
    history.set(xlabel="iteration", ylabel="residual")
    history.legend()
    return Report(["mesh", "cells", "iterations", "CD", "difference"], rows, picture, misses)
