"""Finds the reference data and meshes that are not part of the repository."""

import os
from pathlib import Path

import numpy as np

from report import ROOT
from runner import RunFailed


def shared(name):
    path = Path(os.environ.get("EIDER_SHARED", ROOT.parent / "shared")).resolve() / name
    if not path.exists():
        raise RunFailed(f"{path} is missing: set EIDER_SHARED")
    return path


def aero_table(name: str) -> np.ndarray:
    """Aerodynamic results of others, with their columns by name."""
    path = shared(f"reference/aero/{name}.csv")
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def turbulence_table(name: str) -> np.ndarray:
    """A simulation's or an experiment's, with its columns by name."""
    return np.genfromtxt(shared(f"reference/turbulence/{name}.csv"), delimiter=",", names=True)
