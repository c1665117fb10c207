"""Makes meshes with Gmsh and with snappyHexMesh."""

import os
import shutil
import subprocess
from pathlib import Path

from runner import CASES, RunFailed


def gmsh_mesh(name: str, dimension: int, mesh: Path, numbers: dict) -> Path:
    """Meshes an example's script with some of its constants changed, unless that has been done."""
    if not mesh.exists():
        if not shutil.which("gmsh"):
            raise RunFailed(f"{mesh} is missing, and so is gmsh, which makes it")
        mesh.parent.mkdir(parents=True, exist_ok=True)
        command = ["gmsh", f"-{dimension}", "-v", "2", CASES / f"{name}.geo", "-o", mesh]
        for key, value in numbers.items():
            command += ["-setnumber", key, str(value)]
        subprocess.run(command, check=True)
    return mesh.resolve()


def ensure_mesh(name: str, dimension: int) -> None:
    gmsh_mesh(name, dimension, CASES / f"{name}.msh", {})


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
