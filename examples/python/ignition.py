"""Hydrogen ignites behind a shock that has reflected from a wall, as in a shock tube.

The gas there is at rest, so its delay should be that of Cantera's reactor of constant volume.
"""

import argparse
import sys
from pathlib import Path

import cantera as ct
import eider
import matplotlib.pyplot as plt
import numpy as np

MECHANISM = Path(ct.__file__).with_name("data") / "h2o2.yaml"
MIXTURE = {"H2": 2, "O2": 1, "AR": 97}
PRESSURE, SQUEEZE = 2 * ct.one_atm, 2
# The gas has ignited when it is so many kelvins hotter.
RISE, TOLERANCE = 30, 0.05


def reactor_delay(gas):
    network = ct.ReactorNet([reactor := ct.IdealGasReactor(gas, clone=True)])
    times, temperatures = [0.0], [gas.T]
    while temperatures[-1] < gas.T + RISE:
        times.append(network.step())
        temperatures.append(reactor.T)
    return np.interp(gas.T + RISE, temperatures[-2:], times[-2:])


def oncoming(gas):
    """The state and speed of gas that a shock brings to rest in this state, and the shock's speed."""
    before = ct.Solution(MECHANISM)
    volume = SQUEEZE * gas.v
    before.TDX = gas.T / 2, 1 / volume, MIXTURE
    for _ in range(50):
        # Hugoniot's relation.
        before.UV = gas.u - (gas.P + before.P) * (volume - gas.v) / 2, volume
    speed = np.sqrt((gas.P - before.P) * (volume - gas.v))
    return before, speed, speed / (SQUEEZE - 1)


def tube_delay(gas, expected, cells):
    before, speed, shock_speed = oncoming(gas)
    length = 1.5 * expected * shock_speed
    # The first cells keep the error that any scheme makes where a shock is born.
    probe = 0.1 * length
    state = {"T": before.T, "p": before.P, "velocity": [-speed], "X": MIXTURE}
    case = {
        "mesh": {"cells": [cells], "upper": [length]},
        "gas": {"mechanism": MECHANISM, "transport": "none"},
        "initial": state,
        "boundary": [{"on": "x_min", "type": "slip"}, {"on": "x_max", "type": "state", **state}],
        "time": {"end": 1.4 * expected},
        "output": {"probes": [[probe]], "history_every": 1, "snapshots": False},
    }
    history = eider.run(case, output=f"out/ignition-{gas.T:g}", overwrite=True).history
    times, temperatures = history["time"], np.maximum.accumulate(history["probe0_T"])
    shocked, lit = np.interp([(before.T + gas.T) / 2, gas.T + RISE], temperatures, times)
    return lit - shocked


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kelvins", type=float, nargs="+", default=[1150, 1200, 1300, 1400, 1500])
parser.add_argument("--cells", type=int, default=800)
options = parser.parse_args()

gas, delays = ct.Solution(MECHANISM), []
for kelvins in options.kelvins:
    gas.TPX = kelvins, PRESSURE, MIXTURE
    expected = reactor_delay(gas)
    delays.append([tube_delay(gas, expected, options.cells), expected])
    print(f"{kelvins:g} K: {1e6 * delays[-1][0]:.1f} µs, and by Cantera {1e6 * expected:.1f}")

found, expected = np.transpose(delays)
plt.semilogy(1000 / np.array(options.kelvins), expected, "k", label="Cantera")
plt.semilogy(1000 / np.array(options.kelvins), found, "o", label="Eider")
plt.gca().set(xlabel="1000 K / T", ylabel="delay, s")
plt.legend()
plt.savefig("ignition.png")

if not np.allclose(found, expected, rtol=TOLERANCE, atol=0):
    sys.exit("the delays are not Cantera's")
