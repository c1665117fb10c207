"""The order of accuracy of a smooth wave, on regular and jittered meshes of every shape."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from quadrature import cell_averages
from report import Report, new_picture
from runner import Job

ORDERS = [3, 4, 5, 6]
JITTERS = {"regular": 0, "jittered": 0.15}
# How far below the design order the measured one may be, by dimension.
ALLOWANCE = {1: 0.25, 2: 0.25, 3: 0.5}
VELOCITY = [1.2, 0.8, 0.5]
# The wave must cross a few cells. Until then, the error on a jittered mesh is the truncation
# error, which is one order lower.
END = 0.2


@dataclass
class Family:
    """A coarse and a fine box of one shape."""

    dimension: int
    shape: str
    cells_per_block: float
    sizes: tuple[int, int]
    # Enough that SSPRK3's error is a few percent at most of the fine mesh's error at order 6.
    steps: int

    def __str__(self):
        return f"{self.dimension}D-{self.shape}"

    def settings(self, size, jitter):
        mesh = {"cells": [size] * self.dimension, "upper": 1, "shape": self.shape}
        mesh |= {"jitter": jitter, "periodic": list("xyz"[: self.dimension])}
        velocity = VELOCITY[: self.dimension] + [0, 0]
        return {"mesh": mesh} | {f"define.{name}": speed for name, speed in zip("uvw", velocity)}


FAMILIES = [
    Family(1, "line", 1, (32, 128), 4000),
    Family(2, "quad", 1, (32, 64), 1000),
    Family(2, "tri", 2, (32, 64), 2000),
    Family(2, "mixed", 1.5, (32, 64), 2000),
    Family(3, "hex", 1, (16, 24), 200),
    Family(3, "tet", 6, (12, 18), 400),
    Family(3, "prism", 2, (16, 24), 300),
    Family(3, "pyramid", 6, (12, 18), 400),
    Family(3, "mixed", 4.25, (12, 18), 400),
]


def run_name(family, spacing, size, order):
    return f"{family}-{spacing}-{size}-{order}"


def job(family, spacing, size, order):
    settings = family.settings(size, JITTERS[spacing]) | {
        "scheme.reconstruction": f"teno{order}",
        "time": {"end": END, "dt": END / family.steps},
        "output.history_every": family.steps,
    }
    cells = family.cells_per_block * size**family.dimension
    has_large_tables = family.dimension == 3 and JITTERS[spacing] > 0
    gigabytes = cells * order * (2e-5 if has_large_tables else 2e-6)
    return Job(run_name(family, spacing, size, order), "wave", settings, gigabytes)


def exact_density(points):
    travelled = END * np.array(VELOCITY[: points.shape[1]])
    return 1 + 0.1 * np.sin(2 * np.pi * (points - travelled).sum(axis=1))


def errors_on_mesh(solutions):
    """The L1 errors of solutions that have the same mesh."""
    exact = cell_averages(solutions[0], exact_density)
    return [solution.mean(abs(solution["rho"] - exact)) for solution in solutions]


def study(runner):
    meshes = list(product(FAMILIES, JITTERS))
    solutions = runner.run(
        job(family, spacing, size, order)
        for family, spacing in meshes
        for size, order in product(family.sizes, ORDERS)
    )
    picture, rows, misses = new_picture(9, 7.5), [], []
    panels = dict(zip(map(str, FAMILIES), picture.subplots(3, 3, sharey=True).flat))
    for family, spacing in meshes:
        coarse, fine = family.sizes
        errors_by_size = [
            errors_on_mesh([solutions[run_name(family, spacing, size, order)] for order in ORDERS])
            for size in family.sizes
        ]
        rows.append([f"{family.dimension}D {family.shape}, {spacing}", f"{coarse}, {fine}"])
        for order, *errors in zip(ORDERS, *errors_by_size):
            measured = math.log(errors[0] / errors[1]) / math.log(fine / coarse)
            rows[-1].append(f"{measured:.2f} ({errors[1]:.1e})")
            if not measured >= order - ALLOWANCE[family.dimension]:
                misses.append(f"TENO{order} has order {measured:.2f} on {rows[-1][0]}.")
            draw(panels[str(family)], family, spacing, order, errors)
    picture.axes[0].legend()
    picture.supxlabel("blocks along each axis (solid: regular, dashed: jittered)")
    picture.supylabel("L1 error of density")
    header = ["mesh", "blocks", *(f"TENO{order}" for order in ORDERS)]
    return Report(header, rows, picture, misses)


def draw(axes, family, spacing, order, errors):
    style, label = ("o-", f"TENO{order}") if spacing == "regular" else ("x--", None)
    axes.loglog(family.sizes, errors, style, color=f"C{ORDERS.index(order)}", label=label)
    axes.set_xticks(family.sizes, map(str, family.sizes))
    axes.set_xticks([], minor=True)
    axes.set_title(f"{family.dimension}D {family.shape}")
