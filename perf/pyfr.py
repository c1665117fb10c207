"""Times PyFR and Eider on the Taylor-Green vortex at Re 1600, one after the other on one device.

PyFR comes from PyPI:  pip install pyfr==3.1
"""

import argparse
import bisect
import csv
import json
import math
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The peaks of van Rees and others (2011), and the time over which `eider bench` takes -dE/dt.
ENSTROPHY, DISSIPATION, WINDOW = 10.2861, 0.0128575, 0.2

SETTINGS = """
[backend]
precision = double
[constants]
gamma = 1.4
mu = 6.25e-4
Pr = 0.71
[solver]
system = navier-stokes
order = 4
[solver-time-integrator]
scheme = rk45
controller = pi
tstart = 0
tend = {end}
dt = 1e-4
atol = 1e-6
rtol = 1e-6
[solver-interfaces]
riemann-solver = rusanov
ldg-beta = 0.5
ldg-tau = 0.1
[solver-interfaces-quad]
flux-pts = gauss-legendre
[solver-elements-hex]
soln-pts = gauss-legendre
[soln-bcs-mirror]
type = slp-adia-wall
[soln-ics]
u = sin(x)*cos(y)*cos(z)
v = -cos(x)*sin(y)*cos(z)
w = 0
p = 100/1.4 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/16
rho = 1 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)*1.4/1600
[soln-plugin-integrate]
nsteps = 100
file = integrals.csv
header = true
int-energy = 0.5*rho*(u*u + v*v + w*w)
int-enstrophy = 0.5*(pow(grad_w_y - grad_v_z, 2) + pow(grad_u_z - grad_w_x, 2)
                + pow(grad_v_x - grad_u_y, 2))
"""


def octant(count: int) -> str:
    """A cube of hexahedra with sides of pi, in Gmsh's format 2.2."""
    nodes = {node: index + 1 for index, node in enumerate(product(range(count + 1), repeat=3))}
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    elements = []
    for axis, end, i, j in product(range(3), (0, count), range(count), range(count)):
        corners = [(i + di, j + dj) for di, dj in square]
        elements.append(("3 2 1 1", [(*at[:axis], end, *at[axis:]) for at in corners]))
    for i, j, k in product(range(count), repeat=3):
        corners = [(i + di, j + dj, k + dk) for dk in (0, 1) for di, dj in square]
        elements.append(("5 2 2 2", corners))
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat"]
    lines += ["$PhysicalNames", "2", '2 1 "mirror"', '3 2 "fluid"', "$EndPhysicalNames"]
    lines += ["$Nodes", str(len(nodes))]
    for node, number in nodes.items():
        lines.append(" ".join(map(str, [number, *(math.pi * at / count for at in node)])))
    lines += ["$EndNodes", "$Elements", str(len(elements))]
    for number, (kind, corners) in enumerate(elements, 1):
        lines.append(" ".join(map(str, [number, kind, *(nodes[at] for at in corners)])))
    return "\n".join([*lines, "$EndElements", ""])


def describe(seconds: float, enstrophy: float, dissipation: float) -> str:
    errors = enstrophy / ENSTROPHY - 1, dissipation / DISSIPATION - 1
    return f"{seconds:.1f} s; peak enstrophy {errors[0]:+.1%}, peak dissipation {errors[1]:+.1%}"


def time_pyfr(solver: str, backend: str, elements: int, end: float, folder: Path) -> str:
    def seconds_until(end: float) -> float:
        (folder / "vortex.ini").write_text(SETTINGS.format(end=end))
        (folder / "integrals.csv").unlink(missing_ok=True)
        start = time.perf_counter()
        command = [solver, "run", "-b", backend, "octant.pyfrm", "vortex.ini"]
        subprocess.run(command, cwd=folder, check=True)
        return time.perf_counter() - start

    (folder / "octant.msh").write_text(octant(elements))
    subprocess.run([solver, "import", "octant.msh", "octant.pyfrm"], cwd=folder, check=True)
    # The first run fills the cache of kernels, and the second times the setup.
    setup = [seconds_until(1e-4) for _ in range(2)][-1]
    seconds = seconds_until(end) - setup
    with open(folder / "integrals.csv") as file:
        _, *rows = csv.reader(file)
    times, energies, enstrophies = zip(*([float(value) for value in row] for row in rows))
    ends = (bisect.bisect_left(times, start + WINDOW) for start in times)
    fall = max(
        (energies[first] - energies[last]) / (times[last] - times[first])
        for first, last in enumerate(ends)
        if last < len(times)
    )
    return describe(seconds, max(enstrophies) / math.pi**3, fall / math.pi**3)


def time_eider(solver: Path, device: str, end: float, settings: list[str]) -> str:
    command = [str(solver), "bench", "taylor_green", "--json", "--device", device]
    for setting in [f"time.end={end}", *settings]:
        command += ["--set", setting]
    found = json.loads(subprocess.check_output(command))["taylor_green"]
    return describe(found["seconds"], found["enstrophy"], found["dissipation"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pyfr", default="pyfr", help="the program, by its name or its whole path")
    add("--eider", type=Path, default=ROOT / "target/release/eider")
    add("--device", choices=["gpu", "cpu"], default="gpu")
    add("--elements", type=int, default=13, help="of PyFR, along each side")
    add("--end", type=float, default=10.0, help="the peaks come near t = 9")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="for Eider")
    arguments = parser.parse_args()
    eider = time_eider(arguments.eider, arguments.device, arguments.end, arguments.set)
    print("Eider:", eider, flush=True)
    backend = "cuda" if arguments.device == "gpu" else "openmp"
    with tempfile.TemporaryDirectory() as folder:
        found = time_pyfr(arguments.pyfr, backend, arguments.elements, arguments.end, Path(folder))
    print("PyFR: ", found)


if __name__ == "__main__":
    main()
