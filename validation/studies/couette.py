"""Compressible Couette flow with Sutherland's law converges to the exact profiles."""

from itertools import product

import numpy as np

from quadrature import cell_averages
from report import Report, new_picture
from runner import Job

RECONSTRUCTIONS = ["muscl", "teno5"]
MESHES = {
    "quadrilaterals": {},
    "jittered quadrilaterals": {"mesh.jitter": 0.15},
    "triangles": {"mesh.shape": "tri"},
    "jittered triangles": {"mesh.shape": "tri", "mesh.jitter": 0.15},
}
ROWS = [128, 256]
LEAST_ORDERS = {"muscl": 1.75, "teno5": 3.7}
WALL_SPEED, SUTHERLAND, PRANDTL = 2 * np.sqrt(1.4), 0.4, 0.71
HEAT_AT_CONSTANT_PRESSURE, HEAT_AT_CONSTANT_VOLUME = 3.5, 2.5


def exact_profiles():
    """Height, velocity and temperature. The stress is uniform, so dy is viscosity times du."""
    velocity = np.linspace(0, WALL_SPEED, 400001)
    heating = PRANDTL * velocity * (WALL_SPEED - velocity) / (2 * HEAT_AT_CONSTANT_PRESSURE)
    temperature = 1 + 0.5 * velocity / WALL_SPEED + heating
    viscosity = temperature**1.5 / (temperature + SUTHERLAND)
    height = np.append(0, np.cumsum(viscosity[1:] + viscosity[:-1]))
    return height / height[-1], velocity, temperature


def errors(solution):
    """L1 errors of the velocity and temperature that the cells' momentum and energy imply."""
    height, velocity, temperature = exact_profiles()
    energy = HEAT_AT_CONSTANT_VOLUME * temperature + velocity**2 / 2

    def amount(per_mass):
        # The pressure is uniform, so the density goes as 1/T.
        profile = per_mass / temperature
        return cell_averages(solution, lambda points: np.interp(points[:, 1], height, profile))

    mean_velocity, mean_energy = amount(velocity) / amount(1), amount(energy) / amount(1)
    mean_temperature = (mean_energy - mean_velocity**2 / 2) / HEAT_AT_CONSTANT_VOLUME
    differences = solution["velocity"][:, 0] - mean_velocity, solution["T"] - mean_temperature
    return [solution.mean(abs(difference)) for difference in differences]


def job(scheme, mesh, rows):
    settings = MESHES[mesh] | {"scheme.reconstruction": scheme, "define.rows": rows}
    settings |= {"time.tolerance": 1e-9}
    return Job(f"{scheme}-{mesh}-{rows}", "couette", settings, is_tiny=True)


def study(runner):
    runs = list(product(RECONSTRUCTIONS, MESHES))
    solutions = runner.run(job(*run, rows) for run in runs for rows in ROWS)
    table, misses = [], []
    for scheme, mesh in runs:
        pair = [solutions[job(scheme, mesh, rows).name] for rows in ROWS]
        if not all(solution.summary["converged"] for solution in pair):
            misses.append(f"{scheme} on {mesh} did not reach the steady state.")
        table.append([scheme, mesh])
        for field, coarse, fine in zip(["velocity", "temperature"], *map(errors, pair)):
            order = np.log(coarse / fine) / np.log(ROWS[1] / ROWS[0])
            table[-1].append(f"{order:.2f} ({fine:.1e})")
            if not order >= LEAST_ORDERS[scheme]:
                misses.append(f"The {field} has order {order:.2f} with {scheme} on {mesh}.")
    picture = draw(solutions[job("teno5", "jittered triangles", ROWS[0]).name])
    return Report(["scheme", "mesh", "velocity", "temperature"], table, picture, misses)


def draw(solution):
    picture = new_picture(9, 3.4)
    height, *profiles = exact_profiles()
    found = {"velocity": solution["velocity"][:, 0], "temperature": solution["T"]}
    for axes, field, exact in zip(picture.subplots(1, 2, sharey=True), found, profiles):
        axes.plot(exact, height, "k", linewidth=1, label="exact")
        axes.plot(found[field], solution.centres()[:, 1], ".", label="TENO5, jittered triangles")
        axes.set_xlabel(field)
    picture.axes[0].set_ylabel("y")
    picture.axes[0].legend()
    return picture
