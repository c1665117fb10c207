"""Makes meshes with Gmsh and with snappyHexMesh."""

import os
import shutil
import subprocess
from pathlib import Path

from runner import CASES, RunFailed


def ensure_mesh(name: str, dimension: int) -> None:
    mesh = CASES / f"{name}.msh"
    if mesh.exists():
        return
    if not shutil.which("gmsh"):
        raise RunFailed(f"{mesh} is missing, and so is gmsh, which makes it")
    script = mesh.with_suffix(".geo")
    subprocess.run(["gmsh", f"-{dimension}", "-v", "2", script, "-o", mesh], check=True)


def snappy_mesh(name: str, work: Path) -> Path:
    """Meshes a copy of the OpenFOAM case of that name in this folder, and returns the copy."""
    if not shutil.which("snappyHexMesh"):
        raise RunFailed("snappyHexMesh is missing: install Debian's openfoam")
    case = work.resolve() / name
    shutil.rmtree(case, ignore_errors=True)
    shutil.copytree(Path(__file__).parent / name, case)
    # Debian's programs do not find their own settings.
    environment = {"WM_PROJECT_DIR": "/usr/share/openfoam"} | os.environ
    for command in ["blockMesh"], ["snappyHexMesh", "-overwrite"]:
        subprocess.run(command, cwd=case, env=environment, stdout=subprocess.DEVNULL, check=True)
    return case
