#!/usr/bin/env python3
"""A model of teno5_3d on many GPUs, from what one GPU can measure.

scaling.py measure EIDER > scaling.json    on a machine with a GPU and mpirun
scaling.py table < scaling.json            prints the table of docs/clusters.md
"""

import json
import math
import subprocess
import sys

# The multi-jagged partitioner cuts each of these meshes into equal blocks: (cells, GPUs, block).
WEAK = [("96³ each", gpus, (96, 96, 96)) for gpus in (1, 8, 64, 512, 2048)]
SMALL = [("96³", 1, (96, 96, 96)), ("96³", 8, (48, 48, 48)), ("96³", 64, (24, 24, 24))]
LARGE = [("384³", 64, (96, 96, 96)), ("384³", 512, (48, 48, 48)), ("384³", 2048, (48, 24, 24))]

# Assumed, not measured: one 200 Gbit/s port for each GPU, at 80% of its rate.
BYTES_PER_MS = 20e6
EXCHANGE_LATENCY_MS = 0.025
REDUCTION_MS_PER_DOUBLING = 0.005

BYTES_PER_HALO_CELL = 56
# So that every block has neighbours on all sides, as most do in a large run.
PERIODIC = ("mesh.periodic=['x', 'y', 'z']", "boundary=[]")
STAGES = 3
REDUCTIONS = 2
RECONSTRUCTION = ("smooth_", "gradients_", "troubled_")


def name(block):
    return "x".join(map(str, block))


def bench(command, block, *settings):
    # The cells stay cubes, whatever the block's shape.
    upper = [math.pi * count / min(block) for count in block]
    settings = [f"mesh.cells={list(block)}", f"mesh.upper={upper}", *settings]
    options = [word for setting in settings for word in ("--set", setting)]
    command = [*command, "bench", "teno5_3d", "--json", "--device", "gpu", *options]
    return json.loads(subprocess.check_output(command))["teno5_3d"]


def measure(eider):
    """Times each block alone, and partitions a periodic box of eight of them."""
    figures = {}
    for block in sorted({block for _, _, block in WEAK + SMALL + LARGE}):
        launcher = ["mpirun", "--oversubscribe", "-np", "8", eider]
        divided = bench(launcher, [2 * count for count in block], "time.steps=1", *PERIODIC)
        alone = bench([eider], block)
        sizes = ("owned_cells", "reconstructed_cells", "waiting_cells", "halo_cells")
        figures[name(block)] = {
            **{key: alone[key] for key in ("device", "ms_per_step", "kernel_ms_per_step")},
            **{key: divided[key] for key in sizes},
        }
    print(json.dumps(figures, indent=2))


def step_ms(block, gpus):
    if gpus == 1:
        return block["ms_per_step"]
    kernels = block["kernel_ms_per_step"]
    share = sum(ms for kernel, ms in kernels.items() if kernel.startswith(RECONSTRUCTION))
    per_cell = block["ms_per_step"] * share / sum(kernels.values()) / block["owned_cells"]
    repeated = per_cell * (block["reconstructed_cells"] - block["owned_cells"])
    hidden = per_cell * (block["reconstructed_cells"] - block["waiting_cells"])
    exchange = EXCHANGE_LATENCY_MS + BYTES_PER_HALO_CELL * block["halo_cells"] / BYTES_PER_MS
    reductions = REDUCTIONS * REDUCTION_MS_PER_DOUBLING * math.log2(gpus)
    return block["ms_per_step"] + repeated + max(STAGES * exchange - hidden, 0) + reductions


def table():
    figures = json.load(sys.stdin)
    print("| mesh | GPUs | cells each | halo cells | modelled ms a step | efficiency |")
    print("| --- | --- | --- | --- | --- | --- |")
    whole = figures[name(WEAK[0][2])]
    ideal_per_cell = whole["ms_per_step"] / whole["owned_cells"]
    for mesh, gpus, block in WEAK + SMALL[1:] + LARGE:
        block = figures[name(block)]
        cells, halo = block["owned_cells"], block["halo_cells"] if gpus > 1 else 0
        time = step_ms(block, gpus)
        efficiency = ideal_per_cell * cells / time
        print(f"| {mesh} | {gpus:,} | {cells:,} | {halo:,} | {time:.2f} | {efficiency:.0%} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", eider]:
            measure(eider)
        case ["table"]:
            table()
        case _:
            sys.exit(__doc__)
