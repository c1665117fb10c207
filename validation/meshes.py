"""Makes the meshes of the examples that have a Gmsh script."""

import shutil
import subprocess

from runner import CASES, RunFailed


def ensure_mesh(name: str, dimension: int) -> None:
    mesh = CASES / f"{name}.msh"
    if mesh.exists():
        return
    if not shutil.which("gmsh"):
        raise RunFailed(f"{mesh} is missing, and so is gmsh, which makes it")
    script = mesh.with_suffix(".geo")
    subprocess.run(["gmsh", f"-{dimension}", "-v", "2", script, "-o", mesh], check=True)
