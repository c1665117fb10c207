"""Prints the seconds of stepping that each scheme needs to reach an error, as a Markdown table.

Usage: accuracy.py EIDER [OPTION...], where the options go to `eider run`.
A density wave crosses a periodic cube obliquely. Its amplitude is 0.1, and its error is the mean over the cells.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CASE = Path(__file__).resolve().parent.parent / "cases/wave.toml"
ERRORS = [1e-3, 1e-4, 1e-5]
SIDES = {
    "muscl": [32, 64, 128],
    "teno3": [16, 32, 96],
    "teno4": [12, 24, 48],
    "teno5": [12, 24, 48],
    "teno6": [12, 24, 48],
}


def measure(eider, options, scheme, side, folder):
    """The error, and the seconds of stepping."""
    keys = [
        f"mesh.cells={[side] * 3}",
        "mesh.periodic=['x', 'y', 'z']",
        "define.w=1",
        f"scheme.reconstruction={scheme}",
    ]
    for name, more in [("start", ["time.steps=0"]), ("end", [])]:
        settings = [word for key in keys + more for word in ["--set", key]]
        command = [
            eider,
            "run",
            CASE,
            "--overwrite",
            "--output",
            folder / name,
            *settings,
            *options,
        ]
        subprocess.run(command, check=True, capture_output=True)
    norms = subprocess.run(
        [eider, "diff", folder / "start", folder / "end"],
        check=False,
        capture_output=True,
        text=True,
    ).stdout
    summary = json.loads((folder / "end/summary.json").read_text())
    return float(re.search(r"^rho +(\S+)", norms, re.MULTILINE)[1]), summary["steps"] * summary[
        "ms_per_step"
    ] / 1e3


def seconds_for(error, runs):
    """By a power law through the two nearest runs. A star marks an error beyond them."""
    (coarse, fast), (fine, slow) = runs[:2] if error >= runs[1][0] else runs[1:]
    seconds = fast * (slow / fast) ** (math.log(error / coarse) / math.log(fine / coarse))
    return f"{seconds:.2g}" + ("" if fine <= error <= coarse else " \\*")


def main():
    eider, *options = sys.argv[1:]
    print("| scheme |", " | ".join(f"{error:.0e}" for error in ERRORS), "|")
    print("| --- " * (1 + len(ERRORS)) + "|")
    for scheme, sides in SIDES.items():
        with tempfile.TemporaryDirectory() as folder:
            runs = [measure(eider, options, scheme, side, Path(folder)) for side in sides]
        print(scheme, runs, file=sys.stderr)
        print(
            f"| {scheme} |",
            " | ".join(seconds_for(error, runs) for error in ERRORS),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
