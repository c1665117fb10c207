"""NASA's turbulent flat plate, with both models on three grids, and with wall functions."""

from itertools import product

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import aero_table, shared

STATION, MOST_STEPS = 0.97008, 150
GRIDS = {"035x025": 816, "069x049": 3264, "137x097": 13056}
# Of friction and drag on the finest grid, and of friction with wall functions.
TOLERANCES = {"sa": (0.005, 0.01), "sst": (0.02, 0.02)}
WALL_FUNCTION_TOLERANCE = 0.05
# The layers and the stretch that put the first centroid at each y+.
LAYERS = {1: (32, 10.5), 4: (28, 9.0), 10: (24, 8.2), 30: (20, 7.2), 100: (16, 6.0)}


def resolved(model: str, grid: str) -> Job:
    mesh = shared(f"reference/aero/meshes/mesh_flatplate_turb_{grid}.su2")
    settings = {"mesh.file": str(mesh), "rans.model": model}
    return Job(f"{model}-{grid}", shared("cases/flat_plate.toml"), settings, is_tiny=True)


def modelled(model: str, y_plus: int) -> Job:
    layers, stretch = LAYERS[y_plus]
    settings = {"mesh.cells": [68, layers], "define.stretch": stretch, "rans.model": model}
    settings["boundary.3.model"] = "equilibrium"
    return Job(f"{model}-{y_plus}", "flat_plate", settings, is_tiny=True)


def at_station(faces: np.ndarray, column: str) -> float:
    return float(np.interp(STATION, faces["x"], faces[column]))


def study(runner: Runner) -> Report:
    jobs = [resolved(*pair) for pair in product(TOLERANCES, GRIDS)]
    solutions = runner.run(jobs + [modelled(*pair) for pair in product(TOLERANCES, LAYERS)])
    misses = [
        f"{name} did not converge within {MOST_STEPS} iterations."
        for name, solution in solutions.items()
        if not solution.summary["converged"] or solution.summary["steps"] > MOST_STEPS
    ]
    picture, rows = new_picture(11, 3.4), []
    along, refined, heights = picture.subplots(1, 3)
    for model, colour in zip(TOLERANCES, ("C0", "C1"), strict=True):
        nasa = aero_table(f"flat-plate-{model}-convergence")
        nasa = nasa[nasa["code"] == "CFL3D"]
        limits = np.array([nasa["cf_at_x_097008"][0], nasa["cd"][0]])
        frictions = []
        for grid in GRIDS:
            solution = solutions[f"{model}-{grid}"]
            faces = solution.surface("wall")
            frictions.append(at_station(faces, "cf_x"))
            found = np.array([frictions[-1], solution.summary["wall_cd"]])
            errors = found / limits - 1
            figures = [f"{a:.6f} ({b:+.2%})" for a, b in zip(found, errors, strict=True)]
            name = " x ".join(str(int(count)) for count in grid.split("x"))
            rows.append([model, name, str(solution.summary["steps"]), *figures])
        if not (abs(errors) < TOLERANCES[model]).all():
            misses.append(f"{model} is off by {errors[0]:.2%} and {errors[1]:.2%}.")
        along.plot(faces["x"], faces["cf_x"], colour, linewidth=1, label=model)
        refined.plot(np.power(list(GRIDS.values()), -0.5), frictions, f"{colour}o-", label=model)
        label = f"CFL3D, {model}"
        refined.plot(nasa["cells"] ** -0.5, nasa["cf_at_x_097008"], f"{colour}x:", label=label)

        points = []
        for y_plus in LAYERS:
            solution = solutions[f"{model}-{y_plus}"]
            height, friction = (
                at_station(solution.surface("y_min"), c) for c in ("y_plus", "cf_x")
            )
            error = friction / limits[0] - 1
            points.append((height, 100 * error))
            row = [model, f"wall function, y+ = {height:.1f}", str(solution.summary["steps"])]
            rows.append([*row, f"{friction:.6f} ({error:+.1%})", ""])
            if not abs(error) < WALL_FUNCTION_TOLERANCE:
                misses.append(f"{model} is off by {error:.1%} at y+ = {y_plus}.")
        heights.semilogx(*zip(*points, strict=True), f"{colour}o-", label=model)

    nasa = aero_table("flat-plate-sa-cf")
    nasa = nasa[nasa["code"] == "CFL3D"][::12]
    along.plot(nasa["x"], nasa["cf"], "k.", markersize=3, label="CFL3D, sa")
    along.set(xlabel="x", ylabel="cf", ylim=(0.002, 0.006))
    refined.set(xlabel="1 / root of the cells", ylabel=f"cf at x = {STATION}", xlim=(0, None))
    heights.set(xlabel="y+ of the first cell", ylabel="error of cf, %", ylim=(-6, 6))
    for axes in picture.axes:
        axes.legend(fontsize="small")
    return Report(["model", "grid", "iterations", "cf", "CD"], rows, picture, misses)
