"""Times `eider reactor` and Cantera on one core, at equal error in the ignition delay.

Usage: reactor.py EIDER, in a Python that has Cantera.
Each takes the loosest of a ladder of tolerances at and below which its error stays under the bound.
"""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import cantera

PRESSURE, RISE, BOUND, TRIES = 101325, 400, 1e-4, 200
TOLERANCES = [10 ** (-step / 2) for step in range(4, 17)]
# The temperature, the amounts and the end.
IGNITIONS = {
    "h2o2": (1200, "H2:2,O2:1,N2:3.76", 1e-4),
    "gri30": (1500, "CH4:1,O2:2,N2:7.52", 2.2e-3),
}


def by_cantera(file, ignition, rtol, end=None):
    """Reads the mechanism and integrates, and gives the last temperature."""
    gas = cantera.Solution(str(file), transport_model=None)
    gas.TPX = ignition[0], PRESSURE, ignition[1]
    reactor = cantera.IdealGasReactor(gas, clone=False)
    network = cantera.ReactorNet([reactor])
    network.rtol, network.atol = rtol, 1e-4 * rtol
    network.advance(end or ignition[2])
    return reactor.T


def by_eider(file, ignition, rtol, end=None):
    options = {
        "T": ignition[0],
        "p": PRESSURE,
        "X": ignition[1],
        "end": end or ignition[2],
        "rtol": rtol,
        "atol": 1e-4 * rtol,
    }
    words = [word for name, value in options.items() for word in [f"--{name}", str(value)]]
    command = [sys.argv[1], "reactor", file, "--device", "cpu", "--threads", "1", "--json", *words]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["end"]["T"]


def least_seconds(works):
    """They take turns, so that a busy spell of the machine favours none."""

    def once(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return [min(times) for times in zip(*([once(work) for work in works] for _ in range(TRIES)))]


def true_delay(file, ignition):
    """The time of the rise, and dT/dt there."""
    early, late = 0, ignition[2]
    for _ in range(30):
        middle = (early + late) / 2
        early, late = (
            (middle, late)
            if by_cantera(file, ignition, 1e-11, middle) < ignition[0] + RISE
            else (early, middle)
        )
    return late, (by_cantera(file, ignition, 1e-11, late * (1 + 1e-5)) - ignition[0] - RISE) / (
        1e-5 * late
    )


def main():
    print(
        "| mechanism | solver | rtol | whole call, ms | integration, ms |\n| --- | --- | --- | --- | --- |"
    )
    for name, ignition in IGNITIONS.items():
        file = Path(cantera.__file__).parent / "data" / f"{name}.yaml"
        delay, slope = true_delay(file, ignition)
        rows, works = [], []
        for solver, run in [("Eider", by_eider), ("Cantera", by_cantera)]:
            errors = [
                abs(run(file, ignition, rtol, delay) - ignition[0] - RISE) / (slope * delay)
                for rtol in TOLERANCES
            ]
            rtol = next(
                rtol for index, rtol in enumerate(TOLERANCES) if max(errors[index:]) < BOUND
            )
            rows.append(f"| {name} | {solver} | {rtol:.0e} |")
            works += [partial(run, file, ignition, rtol, end) for end in [None, 1e-18]]
        seconds = least_seconds(works)
        for row, whole, start in zip(rows, seconds[::2], seconds[1::2]):
            print(f"{row} {1e3 * whole:.1f} | {1e3 * (whole - start):.1f} |", flush=True)


if __name__ == "__main__":
    main()
