"""A long run past a sphere, on layers of prisms within tetrahedra."""

import numpy as np

from airfoil import pressure_coefficient
from meshes import ensure_mesh
from report import Report, new_picture
from runner import Job, Runner

MACH, REYNOLDS, STEPS = 0.3, 100, 100_000
# Schiller and Naumann (1933).
DRAG = 24 / REYNOLDS * (1 + 0.15 * REYNOLDS**0.687)
# Noise would keep the residual above this.
MOST_RESIDUAL = 1e-6


def study(runner: Runner) -> Report:
    ensure_mesh("sphere", 3)
    settings = {"time.method": "explicit", "time.steps": STEPS, "time.tolerance": 1e-300}
    solution = runner.run([Job("sphere", "sphere", settings, gigabytes=2)])["sphere"]
    steps, residual = solution.history("step"), solution.history("residual")
    drag, misses = 8 / np.pi * solution.history("sphere_fx")[-1], []
    if not abs(drag / DRAG - 1) < 0.05:
        misses.append(f"The drag coefficient is {drag:.3f}.")
    # Any tolerance is met once no cell changes by more than round-off, and the run then ends.
    late = residual[steps >= min(STEPS / 2, steps[-1])].max()
    if not late < MOST_RESIDUAL:
        misses.append(f"The residual reaches {late:.1e} from step {STEPS // 2}.")

    picture = new_picture(11, 3.4)
    field, surface, history = picture.subplots(1, 3, width_ratios=[5, 3, 3])
    centres = solution.centres()
    along, across = centres[:, 0], np.hypot(centres[:, 1], centres[:, 2])
    dots = field.scatter(along, across, 3, solution["velocity"][:, 0], linewidths=0)
    picture.colorbar(dots, ax=field, label="velocity along x", shrink=0.8)
    field.set(xlim=(-1.2, 2.5), ylim=(0, 2), aspect="equal", xlabel="x", ylabel="radius")
    radii = np.hypot(along, across)
    at_wall = radii < 0.506
    angles = np.degrees(np.arctan2(across, -along))
    surface.plot(angles[at_wall], pressure_coefficient(solution, MACH)[at_wall], ".", markersize=2)
    surface.set(xlabel="degrees from the front", ylabel="pressure coefficient")
    history.semilogy(steps[1:], residual[1:])
    history.set(xlabel="step", ylabel="residual")

    header = ["cells", "steps", "CD", "difference", "last residual"]
    row = [str(solution.summary["cells"]), f"{steps[-1]:.0f}", f"{drag:.3f}"]
    row += [f"{drag / DRAG - 1:+.1%}", f"{residual[-1]:.2g}"]
    return Report(header, [row], picture, misses)
