"""The polar of a NACA 0012. Each angle starts from the flow at the one before."""

import argparse
import sys
from pathlib import Path

import eider
import matplotlib.pyplot as plt

CASE = Path(__file__).resolve().parents[2] / "cases/aerofoil.toml"
# Lift and drag by degrees, from CFL3D on 897 x 257 points in NASA's Turbulence Modeling Resource.
NASA = {0: (0.0, 0.00819), 10: (1.0909, 0.01231), 15: (1.5461, 0.02124)}
LIFT_TOLERANCE = 0.05

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--degrees", type=float, nargs="+", default=[0, 2, 4, 6, 8, 10, 12])
parser.add_argument("--cells", type=int, nargs=2, default=[448, 128])
options = parser.parse_args()

polar = {}
for degrees in options.degrees:
    changes = {"define.incidence": f"{degrees}*deg", "mesh.cells": options.cells}
    # The steps count from the start of the first run.
    changes["time.steps"] = 1000 * (len(polar) + 1)
    result = eider.run(CASE, set=changes, output="out/polar", restart="latest" if polar else None)
    if not result.summary["converged"]:
        sys.exit(f"the flow at {degrees} degrees did not converge")
    polar[degrees] = lift, drag = result.history["y_min_cl"][-1], result.history["y_min_cd"][-1]
    print(f"{degrees:4g} degrees: cl = {lift:.4f}, cd = {drag:.5f}")

figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for column, (axes, label) in enumerate(zip(panels, ["lift", "drag"])):
    axes.plot(list(polar), [loads[column] for loads in polar.values()], ".-", label="Eider")
    axes.plot(list(NASA), [loads[column] for loads in NASA.values()], "ko", label="NASA")
    axes.set(xlabel="degrees", ylabel=f"{label} coefficient")
panels[0].legend()
figure.savefig("polar.png")

for degrees in polar.keys() & NASA.keys():
    if abs(polar[degrees][0] - NASA[degrees][0]) > LIFT_TOLERANCE:
        sys.exit(f"the lift at {degrees} degrees is not NASA's")
