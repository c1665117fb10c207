"""A channel at Mach 1.5 with resolved walls has the profiles of the DNS of Coleman and others."""

from pathlib import Path

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import turbulence_table

CASE = Path(__file__).resolve().parent.parent / "channel.toml"
FRICTION_VELOCITY, WALL_RT = 0.0545, 1 / (1.4 * 1.5**2)


def folded(y: np.ndarray, values: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The mean of the two halves, at these distances from the walls."""
    return (np.interp(heights - 1, y, values) + np.interp(1 - heights, y, values)) / 2


def study(runner: Runner) -> Report:
    solution = runner.run([Job("channel", CASE, gigabytes=4)])["channel"]
    profile, dns = solution.profile(), turbulence_table("channel-mach1.5-coleman")
    is_late = solution.history("time") > solution.summary["means_from"]
    # The force on a half-height of 1 is the stress on a wall.
    stress = solution.history("driving_force")[is_late].mean()
    wall_density = profile["mean_p"][[0, -1]].mean() / WALL_RT
    compared = [("friction velocity", np.sqrt(stress / wall_density), FRICTION_VELOCITY, 0.03)]

    picture, heights = new_picture(9, 3), 1 + profile["y"][profile["y"] < 0]
    curves = [
        ("velocity at the centre", "mean_velocity_x", "u", lambda values: values[-1], 0.02),
        ("temperature at the centre", "mean_T", "T", lambda values: values[-1], 0.02),
        ("peak of the streamwise stress", "reynolds_stress_xx", "uu_favre", np.max, 0.1),
    ]
    for axes, (name, own, theirs, pick, tolerance) in zip(picture.subplots(1, 3), curves):
        found = folded(profile["y"], profile[own], heights)
        expected = folded(dns["y"], dns[theirs], heights)
        compared.append((name, pick(found), pick(expected), tolerance))
        axes.semilogx(heights, expected, "k", linewidth=1, label="DNS")
        axes.plot(heights, found, ".", label="Eider")
        axes.set(xlabel="distance from the wall", title=own)
    axes.legend()

    rows, misses = [], []
    for name, found, expected, tolerance in compared:
        error = found / expected - 1
        rows.append([name, f"{found:.4g}", f"{expected:.4g}", f"{error:+.1%}"])
        if not abs(error) <= tolerance:
            misses.append(f"The {name} is off by more than {tolerance:.0%}.")
    return Report(["quantity", "Eider", "DNS", "error"], rows, picture, misses)
