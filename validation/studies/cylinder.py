"""The frequency at which a cylinder sheds vortices at Re 100."""

import numpy as np

from fields import draw_field
from meshes import ensure_mesh
from report import Report, new_picture
from runner import Job, RunFailed

# The shedding has its final amplitude well before this time.
SETTLED = 30
STROUHAL, TOLERANCE = 0.165, 0.03


def upward_crossings(time, values):
    before = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return time[before] - values[before] * np.diff(time)[before] / np.diff(values)[before]


def study(runner):
    ensure_mesh("cylinder", 2)
    solution = runner.run([Job("cylinder", "cylinder")])["cylinder"]
    time = solution.history("time")
    # The dynamic pressure is 1/2.
    drag, lift = 2 * solution.history("cylinder_fx"), 2 * solution.history("cylinder_fy")
    crossings = upward_crossings(time[time > SETTLED], lift[time > SETTLED])
    if len(crossings) < 3:
        raise RunFailed("the lift does not oscillate")
    strouhal = 1 / np.diff(crossings).mean()
    error, misses = strouhal / STROUHAL - 1, []
    if not abs(error) < TOLERANCE:
        misses.append(f"The Strouhal number is {strouhal:.4f}.")

    picture = new_picture(9, 5.4)
    above, below = picture.subplots(2, height_ratios=[3, 2])
    sideways = solution["velocity"][:, 1]
    draw_field(above, solution, sideways, "velocity along y", cmap="RdBu_r", clim=(-0.7, 0.7))
    above.set(xlim=(-3, 20), ylim=(-4, 4))
    below.plot(time, drag, label="drag")
    below.plot(time, lift, label="lift")
    below.set(xlabel="t", ylabel="coefficient", ylim=(-0.6, 1.8))
    below.legend(loc="center right")

    periods = (time > crossings[0]) & (time < crossings[-1])
    header = ["cells", "periods", "Strouhal number", "difference", "mean CD", "amplitude of CL"]
    row = [str(solution.summary["cells"]), str(len(crossings) - 1), f"{strouhal:.4f}"]
    row += [f"{error:+.2%}", f"{drag[periods].mean():.3f}", f"{np.ptp(lift[periods]) / 2:.3f}"]
    return Report(header, [row], picture, misses)
