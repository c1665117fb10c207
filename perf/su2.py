"""Times SU2 and Eider on NASA's turbulent flat plate, on the same core and the same mesh.

SU2 comes from conda-forge:  micromamba create -p su2 -c conda-forge su2
"""

import argparse
import csv
import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GAS_CONSTANT, TEMPERATURE, VISCOSITY, MACH, REYNOLDS = 287.05, 300.0, 1.846e-5, 0.2, 5e6
SPEED = MACH * math.sqrt(1.4 * GAS_CONSTANT * TEMPERATURE)
PRESSURE = REYNOLDS * VISCOSITY / SPEED * GAS_CONSTANT * TEMPERATURE
# SU2 is also timed to the iteration from which its drag stays this near its last value.
SETTLED = 1e-4

SU2_SETTINGS = {
    "SOLVER": "RANS",
    "KIND_TURB_MODEL": "SA",
    "MACH_NUMBER": MACH,
    "FREESTREAM_TEMPERATURE": TEMPERATURE,
    "REYNOLDS_NUMBER": REYNOLDS,
    "REYNOLDS_LENGTH": 1,
    "GAS_CONSTANT": GAS_CONSTANT,
    "MU_REF": VISCOSITY,
    "MU_T_REF": TEMPERATURE,
    "SUTHERLAND_CONSTANT": 110.4,
    "REF_AREA": 2,
    "MARKER_HEATFLUX": "(wall, 0)",
    "MARKER_INLET": f"(inlet, {1.008 * TEMPERATURE}, {1.02828 * PRESSURE}, 1, 0, 0)",
    "MARKER_OUTLET": f"(outlet, {PRESSURE})",
    "MARKER_FAR": "(farfield)",
    "MARKER_SYM": "(symmetry)",
    "MARKER_MONITORING": "(wall)",
    "NUM_METHOD_GRAD": "GREEN_GAUSS",
    "CONV_NUM_METHOD_FLOW": "ROE",
    "MUSCL_FLOW": "YES",
    "SLOPE_LIMITER_FLOW": "NONE",
    "CONV_NUM_METHOD_TURB": "SCALAR_UPWIND",
    "MUSCL_TURB": "NO",
    "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
    "CFL_NUMBER": 100,
    "CFL_ADAPT": "YES",
    "CFL_ADAPT_PARAM": "(0.1, 2, 100, 1e5)",
    "LINEAR_SOLVER": "FGMRES",
    "LINEAR_SOLVER_PREC": "ILU",
    "LINEAR_SOLVER_ERROR": 1e-2,
    "LINEAR_SOLVER_ITER": 20,
    "CONV_FIELD": "REL_RMS_DENSITY",
    "CONV_RESIDUAL_MINVAL": -7,
    "ITER": 5000,
    "HISTORY_OUTPUT": "(ITER, RMS_RES, AERO_COEFF)",
    "OUTPUT_FILES": "(RESTART)",
    "OUTPUT_WRT_FREQ": 5000,
}


def seconds_of(command: list, folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def time_su2(solver: Path, mesh: Path, folder: Path) -> str:
    settings = {**SU2_SETTINGS, "MESH_FILENAME": mesh}
    (folder / "plate.cfg").write_text("".join(f"{k}= {v}\n" for k, v in settings.items()))
    seconds = seconds_of([solver, "-t", "1", "plate.cfg"], folder)
    with open(folder / "history.csv") as file:
        header, *rows = csv.reader(file)
    column = [name.strip(' "') for name in header].index("CD")
    drags = [float(row[column]) for row in rows]
    settled = 1 + max(i for i, drag in enumerate(drags) if abs(drag / drags[-1] - 1) > SETTLED)
    early = f"its drag is within {SETTLED:.2%} after {seconds * settled / len(rows):.1f} s"
    return f"{seconds:.1f} s for {len(rows)} iterations, drag {drags[-1]:.6f}; {early}"


def time_eider(solver: Path, case: Path, folder: Path) -> str:
    command = [solver, "run", case, "--device", "cpu", "--threads", "1", "--output", "out"]
    seconds = seconds_of(command, folder)
    summary = json.loads((folder / "out/summary.json").read_text())
    if not summary["converged"]:
        raise SystemExit("error: Eider did not converge")
    return f"{seconds:.1f} s for {summary['steps']} iterations, drag {summary['wall_cd']:.6f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("su2", type=Path, help="the program SU2_CFD")
    add("--eider", type=Path, default=ROOT / "target/release/eider")
    add("--shared", type=Path, default=os.environ.get("EIDER_SHARED", ROOT.parent / "shared"))
    arguments = parser.parse_args()
    shared = arguments.shared.resolve()
    mesh = shared / "reference/aero/meshes/mesh_flatplate_turb_137x097.su2"
    case = shared / "cases/flat_plate.toml"
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        print("Eider:", time_eider(arguments.eider.resolve(), case, Path(folder)), flush=True)
        print("SU2:  ", time_su2(arguments.su2.resolve(), mesh, Path(folder)))


if __name__ == "__main__":
    main()
