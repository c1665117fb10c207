"""Multirate steps give the forces of a single rate, sooner."""

import numpy as np

from meshes import gmsh_mesh
from report import Report, new_picture
from runner import Job, Runner

LEAST_SPEED_UP, TOLERANCE = 3, 0.005
# The start is impulsive, so forces are compared after this share of the run.
SETTLED = 0.25


def cylinder(runner: Runner, refinement: int) -> dict:
    radius = "0.5*100^((1.5*x^2 + x)/2.5)"
    mesh = {
        "cells": [64 * refinement, 64 * refinement],
        "upper": 1,
        "periodic": ["y"],
        "map": [f"{radius}*cos(2*pi*y)", f"{radius}*sin(2*pi*y)"],
    }
    sides = {"boundary.0.on": "x_min", "boundary.1.on": "x_max", "output.forces": "x_min"}
    return {"mesh": mesh, "scheme": {}, **sides}


def sphere(runner: Runner, refinement: int) -> dict:
    path = runner.work / f"sphere-{refinement}.msh"
    sizes = {"coarsening": 2 / refinement, "wall_spacing": 0.002}
    return {"mesh.file": str(gmsh_mesh("sphere", 3, path, sizes))}


# Each has its force, and its refinement and steps on a CPU and on a GPU. A GPU needs large meshes to be busy.
BODIES = [
    (cylinder, "x_min_fx", {False: (1, 40), True: (12, 30)}),
    (sphere, "sphere_fx", {False: (1, 8), True: (4, 8)}),
]


def study(runner: Runner) -> Report:
    picture, rows, misses = new_picture(9, 3.2), [], []
    for axes, (body, force, sizes) in zip(picture.subplots(1, 2), BODIES):
        name, (refinement, steps) = body.__name__, sizes[runner.device == "gpu"]
        keys = body(runner, refinement) | {"output.snapshots": False, "output.history_every": 1}
        many = runner.run([Job(name, name, keys | {"time": {"steps": steps}})])[name]
        time = {"end": many.summary["time"], "multirate": False}
        # A row of the history costs a stage, so both runs write as many.
        keys |= {"time": time, "output.history_every": many.summary["substeps"]}
        one = runner.run([Job("single", name, keys)])["single"]

        # The drag falls as a power of the time, from a first row that is far above the rest.
        times, found = many.history("time")[1:], many.history(force)[1:]
        expected = np.interp(np.log(times), np.log(one.history("time")[1:]), one.history(force)[1:])
        error = abs(found / expected - 1)[times > SETTLED * times[-1]].max()
        speed_up = one.seconds() / many.seconds()
        sizes = [str(many.summary[key]) for key in ("cells", "substeps")]
        rows.append([name, *sizes, f"{speed_up:.1f}", f"{error:.3%}"])
        if not speed_up >= LEAST_SPEED_UP:
            misses.append(f"The {name} is only {speed_up:.1f} times as fast.")
        if not error <= TOLERANCE:
            misses.append(f"The drag of the {name} is off by {error:.2%}.")
        axes.plot(one.history("time")[1:], one.history(force)[1:], "k", label="one rate")
        axes.plot(times, found, ".", label="multirate")
        axes.locator_params(axis="x", nbins=4)
        axes.set(xlabel="t", ylabel=f"drag of the {name}")
    axes.legend()
    header = ["body", "cells", "substeps", "speed-up", "largest difference in drag"]
    return Report(header, rows, picture, misses)
