"""A channel with a wall model has the bulk velocity of a DNS at Re_tau = 2000."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner
from shared import turbulence_table

BULK_VELOCITY, VISCOSITY, MEANS_FROM = 21.75, 1 / (2003 * 21.75), 50


def study(runner: Runner) -> Report:
    solution = runner.run([Job("channel", "modelled_channel")])["channel"]
    is_late = solution.history("time") > MEANS_FROM
    friction_velocity = np.sqrt(solution.history("driving_force")[is_late].mean())
    error = 1 / friction_velocity / BULK_VELOCITY - 1
    table = [[f"{1 / friction_velocity:.2f}", f"{BULK_VELOCITY}", f"{error:+.1%}"]]
    misses = [] if abs(error) <= 0.05 else ["The bulk velocity is off by more than 5%."]

    profile, dns = solution.profile(), turbulence_table("channel-retau2000-hoyas")
    height, picture = 1 - abs(profile["y"]), new_picture(9, 3)
    speeds, stresses = picture.subplots(1, 2)
    speeds.semilogx(dns["y_plus"][1:], dns["u_plus"][1:], "k", linewidth=1, label="DNS")
    y_plus = height * friction_velocity / VISCOSITY
    speeds.plot(y_plus, profile["favre_velocity_x"] / friction_velocity, ".", label="Eider")
    speeds.set(xlim=(10, 2500), ylim=(8, 26), xlabel="y+", title="u+")
    speeds.legend()
    for own, theirs in [("xx", "uu"), ("yy", "vv"), ("xy", "uv")]:
        stresses.plot(dns["y"], abs(dns[f"{theirs}_plus"]), "k", linewidth=1)
        stress = abs(profile[f"reynolds_stress_{own}"]) / friction_velocity**2
        stresses.plot(height, stress, ".", label=theirs)
    stresses.set(xlabel="y / h", title="resolved stresses, in wall units")
    stresses.legend()
    return Report(["bulk u+", "DNS", "error"], table, picture, misses)
