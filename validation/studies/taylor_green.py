"""The dissipation of the Taylor-Green vortex at Re 1600, against a spectral simulation."""

import numpy as np

from report import Report, new_picture
from runner import Job
from shared import shared

VOLUME = np.pi**3
# The span of the centred difference, which damps the ripple that sound leaves in the energy.
WINDOW = 0.2
PEAK, PEAK_TIME, PEAK_ENSTROPHY = 0.0128575, 8.97, 10.2861
PEAK_TOLERANCE, TIME_TOLERANCE = 0.02, 0.3


def dissipation(time, energy):
    """The times at which the whole window fits, and -dE/dt at each."""
    centres = time[(time >= WINDOW / 2) & (time <= time[-1] - WINDOW / 2)]
    before, after = (np.interp(centres + side * WINDOW / 2, time, energy) for side in (-1, 1))
    return centres, (before - after) / WINDOW


def study(runner):
    reference = shared("reference/flow/taylor-green-re1600.csv")
    reference = np.genfromtxt(reference, delimiter=",", names=True)
    solution = runner.run([Job("octant", "taylor_green", {"output.snapshots": False})])["octant"]
    time, enstrophy = solution.history("time"), solution.history("enstrophy") / VOLUME
    centres, rate = dissipation(time, solution.history("kinetic_energy") / VOLUME)
    peak, peak_time, misses = rate.max(), centres[rate.argmax()], []
    if not abs(peak / PEAK - 1) < PEAK_TOLERANCE:
        misses.append(f"The peak is off by {peak / PEAK - 1:+.2%}.")
    if not abs(peak_time - PEAK_TIME) < TIME_TOLERANCE:
        misses.append(f"The peak comes at t = {peak_time:.2f}.")

    picture = new_picture(9, 3.6)
    curves = {"dissipation": (centres, rate), "enstrophy": (time, enstrophy)}
    for (name, curve), axes in zip(curves.items(), picture.subplots(1, 2)):
        axes.plot(reference["t"], reference[name], "k", linewidth=0.8, label="spectral")
        axes.plot(*curve, label="TENO5")
        axes.set(xlabel="t", ylabel=name, xlim=(0, 12))
    axes.legend()

    header = ["run", "peak of -dE/dt", "difference", "its time", "largest enstrophy"]
    found = [f"{peak:.6f}", f"{peak / PEAK - 1:+.2%}", f"{peak_time:.2f}", f"{enstrophy.max():.2f}"]
    rows = [
        ["spectral", f"{PEAK:.6f}", "", f"{PEAK_TIME:.2f}", f"{PEAK_ENSTROPHY:.2f}"],
        [f"TENO5, {solution.summary['cells']} cells", *found],
    ]
    return Report(header, rows, picture, misses)
