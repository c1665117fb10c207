"""A detonation runs at the Chapman-Jouguet speed, and a reflected shock sets one off."""

import numpy as np

from report import Report, new_picture
from runner import Job
from series import over_time

SPEED, TOLERANCE = 1616.93, 0.01
RECONSTRUCTIONS = {"muscl": "MUSCL", "teno5": "TENO5"}


def front(x, pressure, level):
    """Where the pressure last falls through a level."""
    behind = np.flatnonzero(pressure > level)[-1]
    return np.interp(level, pressure[[behind + 1, behind]], x[[behind + 1, behind]])


def study(runner):
    jobs = [
        Job(f"{case}-{scheme}", case, {"scheme.reconstruction": scheme}, is_tiny=True)
        for case in ["detonation", "reactive_shock_tube"]
        for scheme in RECONSTRUCTIONS
    ]
    solutions, table, misses, picture = runner.run(jobs), [], [], new_picture(9, 3)
    pressure, temperature, hydrogen = picture.subplots(1, 3)
    for scheme, name in RECONSTRUCTIONS.items():
        wave, tube = solutions[f"detonation-{scheme}"], solutions[f"reactive_shock_tube-{scheme}"]
        x, tube_x = wave.centres()[:, 0], tube.centres()[:, 0]
        time, place = over_time(wave, lambda fields, x=x: front(x, fields["p"], 5e4))
        speed = np.polyfit(time[-3:], place[-3:], 1)[0]
        position = front(tube_x, tube["p"], 1e5)
        table.append([name, f"{speed:.1f}", f"{speed / SPEED - 1:+.2%}", f"{1e3 * position:.1f}"])
        if not abs(speed / SPEED - 1) <= TOLERANCE:
            misses.append(f"The speed with {name} is off by more than {TOLERANCE:.0%}.")
        pressure.plot(x, wave["p"] / 1e3, linewidth=1, label=name)
        temperature.plot(1e3 * tube_x, tube["T"], linewidth=1)
        hydrogen.plot(1e3 * tube_x, tube["Y_H"], linewidth=1)
    pressure.axhline(104.85, color="k", linewidth=0.5, label="Chapman-Jouguet")
    pressure.set(xlabel="x, m", title="detonation: p, kPa")
    pressure.legend()
    temperature.set(xlabel="x, mm", title="shock tube: T, K")
    hydrogen.set(xlabel="x, mm", title="shock tube: Y_H")
    return Report(
        ["scheme", "speed, m/s", "error", "shock tube's front, mm"], table, picture, misses
    )
