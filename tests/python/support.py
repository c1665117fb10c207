import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOD = "cases/sod.toml"
# It would take days.
ENDLESS = {"mesh.cells": [4000], "time.end": 1e6}


def call(*command, status=0):
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == status, process.stdout + process.stderr
    return process
