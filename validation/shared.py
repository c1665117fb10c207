"""Finds the reference data and meshes that are not part of the repository."""

import os
from pathlib import Path

from report import ROOT
from runner import RunFailed


def shared(name):
    path = Path(os.environ.get("EIDER_SHARED", ROOT.parent / "shared")).resolve() / name
    if not path.exists():
        raise RunFailed(f"{path} is missing: set EIDER_SHARED")
    return path
