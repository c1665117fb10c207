"""Refined blocks keep the order, the totals and div B, and give the finest level's answer."""

import numpy as np

from blocks import CELLS, painted, show
from report import Report, new_picture
from runner import Job
from studies.mhd import conserved

# Each example's dimension, its finest cells along a side, its levels and blocks, and its end.
ADAPTIVE = {"orszag_tang": (2, 512, 3, 8, 0.5), "magnetised_blast": (3, 128, 2, 8, 0.05)}
WAVE_SIZES = [16, 32, 64]
MOST_DIFFERENCE, LEAST_ORDER, MOST_DIVERGENCE, MOST_DRIFT = 0.02, 1.9, 1e-12, 1e-14


def adaptive_jobs(name):
    dimension, side, levels, block, end = ADAPTIVE[name]
    uniform = {"mesh.cells": [side] * dimension, "time.end": end}
    refined = {"mesh.cells": [side >> levels] * dimension, "time.end": end}
    refined["refine"] = {"levels": levels, "block": block}
    return [Job(f"{name}-uniform", name, uniform, 2), Job(name, name, refined | CELLS, 2)]


def wave_jobs(size):
    """The fast wave passes through a finer box, across its faces, edges and corners."""
    where = "x < 0.75 && y < 0.75 && z < 0.75"
    settings = CELLS | {
        "define.n": size,
        "refine": {"levels": 1, "block": size // 2, "where": where},
    }
    return [
        Job(f"wave-{size}-start", "linear_wave", settings | {"time.steps": 0}, 2),
        Job(f"wave-{size}", "linear_wave", settings, 2),
    ]


def study(runner):
    loop = {
        "mesh.cells": [64, 32],
        "refine": {"levels": 2, "block": 8, "where": "2*(x > 0.4 && y > 0)"},
    }
    jobs = [Job("field_loop", "field_loop", loop | CELLS)]
    jobs += [job for name in ADAPTIVE for job in adaptive_jobs(name)]
    solutions = runner.run(jobs + [job for size in WAVE_SIZES for job in wave_jobs(size)])
    rows, misses, picture = [], [], new_picture(9, 3.3)
    loop_axes, *planes = picture.subplots(1, 3)

    def judge(what, value, bound, is_least=False):
        rows.append([what, f"{value:.3g}", f"{'at least' if is_least else 'under'} {bound:g}"])
        if not (value >= bound if is_least else value < bound):
            misses.append(f"{what} is {value:.3g}.")

    errors = []
    for size in WAVE_SIZES:
        start, end = (solutions[job.name] for job in wave_jobs(size))
        changes = abs(conserved(end) - conserved(start))
        errors.append(np.linalg.norm(np.average(changes, axis=0, weights=end["volume"])))
    judge("The 3D wave's order", np.log2(errors[-2] / errors[-1]), LEAST_ORDER, is_least=True)
    for axes, (name, (dimension, side, *_)) in zip(planes, ADAPTIVE.items()):
        adaptive, uniform, shape = (
            solutions[name],
            solutions[f"{name}-uniform"],
            (side,) * dimension,
        )
        density, levels = (painted(adaptive, adaptive[field], shape) for field in ("rho", "level"))
        difference = abs(density.ravel() - uniform["rho"]).mean() / uniform["rho"].mean()
        judge(f"`{name}`: the difference in density", difference, MOST_DIFFERENCE)
        share = adaptive.history("cells").mean() / density.size
        rows.append([f"`{name}`: the mean share of the uniform cells", f"{share:.2f}", ""])
        middle = (side // 2,) * (dimension - 2)
        show(axes, density[middle], levels[middle], f"{name}: rho")
    runs = solutions.values()
    judge(
        "The largest `max_div_b`",
        max(run.history("max_div_b").max() for run in runs),
        MOST_DIVERGENCE,
    )
    totals = [np.atleast_1d(run.history(name)) for run in runs for name in ("mass", "energy")]
    judge(
        "The largest drift of mass or energy",
        max(abs(total / total[0] - 1).max() for total in totals),
        MOST_DRIFT,
    )
    loop = solutions["field_loop"]
    images = [
        painted(loop, values, (128, 256))
        for values in (np.linalg.norm(loop["B"], axis=1), loop["level"])
    ]
    show(loop_axes, *images, "field_loop: |B|")
    return Report(["quantity", "value", "criterion"], rows, picture, misses)
