"""Sound and a vortex leave through non-reflecting boundaries."""

from itertools import product

from report import Report, new_picture
from runner import Job
from series import over_time

SCHEMES = {
    "teno5": {},
    "muscl": {"reconstruction": "muscl"},
    "hybrid": {"reconstruction": "muscl", "limiter": "none", "flux": "hybrid"},
}
STRIP = {"cells": [200, 3], "upper": [1, 0.015], "periodic": ["y"]}
MESHES = {
    "line": {"cells": [200], "upper": 1},
    "quadrilaterals": STRIP,
    "jittered triangles": STRIP | {"shape": "tri", "jitter": 0.15},
}
DIRECTIONS = {"outlet": 1, "inlet": -1}
PULSE, PULSE_STREAM, IMPEDANCE = 1e-3, [0.2, 0, 0], 1.4
SWIRL, VORTEX_STREAM, VORTEX_GONE = 0.06, [0.3, 0, 0], 6
# The mean pressure starts 2e-4 low, because of the vortex's core.
MOST_LEFT, MOST_DRIFT = 0.02, 1e-4


def pulse_job(scheme, mesh, side):
    settings = {"scheme": SCHEMES[scheme], "mesh": MESHES[mesh]}
    settings |= {"define.direction": DIRECTIONS[side]}
    return Job(f"{scheme}-{mesh}-{side}", "acoustic_pulse", settings, is_tiny=True)


def vortex_job(scheme):
    settings = {"scheme": SCHEMES[scheme], "mesh.cells": [32, 32]}
    settings |= {"time.end": 20, "output.every": 0.25}
    return Job(f"{scheme}-vortex", "vortex", settings, is_tiny=True)


def pulse_left(solution):
    velocity = IMPEDANCE * abs(solution["velocity"] - PULSE_STREAM).max()
    return max(abs(solution["p"] - 1).max(), velocity) / PULSE


def swirl_and_pressure(fields):
    return abs(fields["velocity"] - VORTEX_STREAM).max() / SWIRL, fields["p"].mean() - 1


def study(runner):
    pulses = [pulse_job(*run) for run in product(SCHEMES, MESHES, DIRECTIONS)]
    solutions = runner.run([*map(vortex_job, SCHEMES), *pulses])
    picture, misses = new_picture(9, 3.2), []
    profiles, swirls, pressures = picture.subplots(1, 3)
    labels = [f"pulse at the {side}, {mesh}" for mesh, side in product(MESHES, DIRECTIONS)]
    columns = [[*labels, "swirl left", "mean pressure's departure"]]
    for scheme in SCHEMES:
        jobs = [pulse_job(scheme, *run) for run in product(MESHES, DIRECTIONS)]
        shares = [pulse_left(solutions[job.name]) for job in jobs]
        times, values = over_time(solutions[vortex_job(scheme).name], swirl_and_pressure)
        swirl, drift = abs(values[times >= VORTEX_GONE]).max(axis=0)
        columns.append([*(f"{share:.2%}" for share in [*shares, swirl]), f"{drift:.1e}"])
        for label, share in zip([*labels, "vortex"], [*shares, swirl]):
            if not share < MOST_LEFT:
                misses.append(f"{scheme} leaves {share:.2%} of the {label}.")
        if not drift < MOST_DRIFT:
            misses.append(f"With {scheme} the mean pressure departs by {drift:.1e}.")

        line = solutions[pulse_job(scheme, "line", "outlet").name]
        profiles.plot(line.centres()[:, 0], 100 * (line["p"] - 1) / PULSE, label=scheme)
        swirls.semilogy(times, values[:, 0])
        pressures.plot(times, 1e4 * values[:, 1])
    profiles.set(xlabel="x", ylabel="reflection at the outlet (%)")
    profiles.legend()
    swirls.set(xlabel="t", ylabel="share of the swirl left")
    pressures.set(xlabel="t", ylabel="mean pressure less the outlet's (1e-4)")
    return Report(["", *SCHEMES], [list(row) for row in zip(*columns)], picture, misses)
