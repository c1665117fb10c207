"""The lift and drag of a NACA 0012 airfoil in steady transonic flow."""

from airfoil import coefficients, mach_number
from fields import draw_field
from report import Report, new_picture
from runner import Job
from shared import shared

RANGES = {"lift": (0.32, 0.36), "drag": (0.020, 0.025)}


def study(runner):
    settings = {"mesh.file": str(shared("meshes/public/mesh_NACA0012_inv.su2"))}
    solution = runner.run([Job("airfoil", "naca0012", settings)])["airfoil"]
    steps, residual = solution.history("step"), solution.history("residual")
    wanted, found, misses = [], [], []
    for name, history in coefficients(solution, "airfoil", 1.25).items():
        low, high = RANGES[name]
        wanted.append(f"{low:.3f} to {high:.3f}")
        found.append(f"{history[-1]:.4f}")
        if not low < history[-1] < high:
            misses.append(f"The {name} coefficient is {history[-1]:.4f}.")

    picture = new_picture(9, 3.6)
    left, right = picture.subplots(1, 2, width_ratios=[3, 2])
    draw_field(left, solution, mach_number(solution), "Mach number")
    left.set(xlim=(-0.4, 1.4), ylim=(-0.5, 0.9))
    right.semilogy(steps[1:], residual[1:])
    right.set(xlabel="step", ylabel="residual")

    rows = [["required", *wanted, "", ""]]
    rows += [["MUSCL", *found, str(solution.summary["steps"]), f"{residual[-1]:.1e}"]]
    return Report(["", "CL", "CD", "steps", "residual"], rows, picture, misses)
