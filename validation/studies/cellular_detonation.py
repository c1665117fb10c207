"""A detonation in a channel keeps its transverse waves, and its mean speed."""

import numpy as np

from fields import draw_field
from report import Report, new_picture
from runner import Job
from series import over_time

FRAME_SPEED, LENGTH = 1616.9, 0.14
TOLERANCE, LEAST_TRANSVERSE_SPEED = 0.02, 100


def study(runner):
    solution = runner.run([Job("channel", "cellular_detonation")])["channel"]
    time, place = over_time(solution, lambda fields: LENGTH * np.mean(fields["p"] > 2e4))
    speed = FRAME_SPEED + np.polyfit(time[1:], place[1:], 1)[0]
    transverse, misses = abs(solution["velocity"][:, 1]).max(), []
    if not abs(speed / FRAME_SPEED - 1) <= TOLERANCE:
        misses.append(f"The mean speed is off by more than {TOLERANCE:.0%}.")
    if not transverse >= LEAST_TRANSVERSE_SPEED:
        misses.append("The transverse waves have died away.")
    picture = new_picture(9, 4.4)
    upper, lower = picture.subplots(2, 1)
    draw_field(upper, solution, solution["p"] / 1e3, "p, kPa", cmap="magma")
    draw_field(lower, solution, solution["Y_OH"], "Y_OH")
    row = [f"{speed:.0f}", f"{speed / FRAME_SPEED - 1:+.1%}", f"{transverse:.0f}"]
    return Report(
        ["mean speed, m/s", "error", "largest transverse speed, m/s"], [row], picture, misses
    )
