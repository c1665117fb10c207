"""The order of each scheme, from a wave of density that crosses a mesh of jittered triangles."""

import argparse
import sys

import eider
import matplotlib.pyplot as plt
import numpy as np

# Each scheme's settings, and the order that it should show.
SCHEMES = {
    "muscl": ({"reconstruction": "muscl", "limiter": "none"}, 2),
    "teno3": ({"reconstruction": "teno3"}, 3),
    "teno5": ({"reconstruction": "teno5"}, 5),
}
END, SLACK = 0.1, 0.4


def simulation(scheme, cells, head_start):
    return eider.Simulation(
        {
            "mesh": {
                "cells": [cells] * 2,
                "upper": 1,
                "periodic": ["x", "y"],
                "shape": "tri",
                "jitter": 0.15,
            },
            "initial": {
                "rho": f"1 + 0.1*sin(2*pi*(x + y - 2*{head_start}))",
                "p": 1,
                "velocity": [1.2, 0.8],
            },
            "scheme": scheme,
            "time": {"end": END},
        }
    )


def error(scheme, cells):
    flow = simulation(scheme, cells, 0)
    flow.advance()
    # An initial state has the cells' exact means, which values at their centres are not.
    exact = simulation(scheme, cells, END).field("rho")
    return np.average(abs(flow.field("rho") - exact), weights=flow.field("volume"))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cells", type=int, nargs="+", default=[16, 32, 64, 128])
sizes = parser.parse_args().cells
if len(sizes) < 2:
    parser.error("give two sizes or more")

misses = []
for name, (scheme, expected) in SCHEMES.items():
    errors = [error(scheme, cells) for cells in sizes]
    order = np.log(errors[-2] / errors[-1]) / np.log(sizes[-1] / sizes[-2])
    print(f"{name}: error {errors[-1]:.2e}, order {order:.2f}")
    plt.loglog(sizes, errors, "o-", label=f"{name}, order {order:.1f}")
    if not order > expected - SLACK:
        misses.append(name)
plt.gca().set(xlabel="cells along a side", ylabel="mean error in density")
plt.legend()
plt.savefig("convergence.png")

if misses:
    sys.exit(f"the order is too low with {', '.join(misses)}")
