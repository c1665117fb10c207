"""Behind an inlet with random eddies, a channel's friction comes back to that of a DNS."""

import numpy as np

from report import Report, new_picture
from runner import Job, Runner

FRICTION, RECOVERED_AT = 2 / 21.75**2, 15


def study(runner: Runner) -> Report:
    solution = runner.run([Job("inlet", "turbulent_inlet")])["inlet"]
    faces = np.concatenate([solution.surface(wall) for wall in ["y_min", "y_max"]])
    x, column = np.unique(faces["x"].round(9), return_inverse=True)
    errors = np.bincount(column, faces["mean_cf_x"]) / np.bincount(column) / FRICTION - 1
    stations = [1, 5, 10, RECOVERED_AT]
    table = [[f"{np.interp(station, x, errors):+.1%}" for station in stations]]
    is_back = abs(errors[x >= RECOVERED_AT]).max() <= 0.1
    misses = [] if is_back else ["The friction is off by more than 10% beyond 15 half-heights."]

    profile, picture = solution.profile(), new_picture(9, 3)
    friction, shear = picture.subplots(1, 2)
    friction.plot(x, 1 + errors)
    friction.axhline(1, color="k", linewidth=1)
    friction.set(ylim=(0.6, 1.4), xlabel="x / h", title="friction over the DNS's")
    for station in stations:
        rows = profile[abs(profile["x"] - station) < 0.5]
        y, layer = np.unique(rows["y"].round(9), return_inverse=True)
        stress = np.bincount(layer, rows["reynolds_stress_xy"]) / np.bincount(layer)
        shear.plot(y, 2 * stress / FRICTION, label=f"x = {station}")
    shear.plot([-1, 1], [-1, 1], "k", linewidth=1, label="total, when developed")
    shear.set(xlabel="y / h", title="resolved uv, in wall units")
    shear.legend(fontsize=7)
    return Report([f"friction's error at x = {at}" for at in stations], table, picture, misses)
