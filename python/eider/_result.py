"""Reads an output folder."""

import csv
import json
import operator
import os
import re
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ._lattice import Array, lattice
from ._native import CaseError, Snapshot
from ._settings import PathLike, path_of, refusal

# The name and the labels of a field's further axis, by its length.
COMPONENTS = {
    3: ("component", ["x", "y", "z"]),
    6: ("pair", ["xx", "yy", "zz", "xy", "yz", "xz"]),
}


def by_cell(values: Array, cells: int) -> Array:
    """A row for each cell, or a number if that is all it has."""
    return values if values.size == cells else values.reshape(cells, -1)


# An open snapshot holds its mesh and some threads, so only the latest is kept. A fork has none of
# its parent's threads, so each process has its own.
_latest: dict[int, tuple[object, Snapshot]] = {}


def _opened(path: Path) -> Snapshot:
    try:
        status = path.stat()
    except OSError as error:
        problem = f"cannot read the snapshot: {error.strerror}"
        raise refusal(problem, "open the folder again, or restore the file", path) from None
    version = path, status.st_ino, status.st_mtime_ns
    kept = _latest.pop(os.getpid(), None)
    if kept is None or kept[0] != version:
        # The old one goes first, so that it is closed by the time the new one is open.
        del kept
        kept = version, Snapshot(path)
    _latest[os.getpid()] = kept
    return kept[1]


def _read(folder: Path, name: str, remedy: str) -> str:
    try:
        return (folder / name).read_text(encoding="utf-8")
    except OSError as error:
        raise refusal(f"cannot read {name}: {error.strerror}", remedy, folder) from None


def _parsed(text: str, name: str, key: str, folder: Path) -> dict[str, Any]:
    """One of a run's JSON files, which is known by a key."""
    try:
        content = json.loads(text)
    except ValueError:
        content = None
    if not isinstance(content, dict) or key not in content:
        problem = f"{name} is not as a run writes it"
        raise refusal(problem, "restore the file, or run the case again", folder)
    return content


def _optional(package: str) -> Any:
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        message = f"to_{package} needs {package}: pip install {package}"
        raise ModuleNotFoundError(message, name=package) from None


class Result:
    """The output folder of a run, which may still be going.

    Tables are dicts of arrays by column. `summary`, `history` and `times` are read once.
    Snapshots count from 0, or back from -1, which is the last. A result of a run that has ended
    stays with that run, if a later one moves its files aside.
    """

    def __init__(self, folder: PathLike) -> None:
        self._folder = path_of(folder, "folder").absolute()
        remedy = "name the output folder of a run, such as out/sod"
        text = _read(self._folder, "summary.json", remedy)
        self.summary = _parsed(text, "summary.json", "status", self._folder)
        """How the run went: its `status`, `steps`, `time`, `state_hash` and so on."""
        # Its timings tell one run from another, but it changes when a run ends.
        self._signature = None if self.summary["status"] == "running" else text
        if self._signature is not None:
            # A restart moves only some snapshots aside, and its index of them counts anew.
            with suppress(CaseError):
                _ = self._series

    def __repr__(self) -> str:
        return f"<eider.Result of {str(self._folder)!r}: {self.summary['status']}>"

    @property
    def folder(self) -> Path:
        """Where its files are now, which is `previous-N` once a later run has moved them."""
        if self._signature is None or self._is_in(self._folder):
            return self._folder
        moved = next(filter(self._is_in, self._folder.glob("previous-*")), None)
        if moved is None:
            raise refusal(
                "the folder no longer holds the run of this result",
                "give each run an `output` of its own, or call eider.open for what is there now",
                self._folder,
            )
        self._folder = moved
        return moved

    @cached_property
    def history(self) -> dict[str, Array]:
        """The integrals, forces and probes at each recorded step."""
        return self._table("history.csv", "wait until the run has begun its steps")

    def surface(self, boundary: str) -> dict[str, Array]:
        """The final state of each face of one of `output.surfaces`."""
        remedy = f"run the case to its end with  surfaces = [{json.dumps(boundary)}]  in [output]"
        files = (self.folder / "surfaces").glob("*.csv")
        stem = next((file.stem for file in files if unquote(file.stem) == boundary), boundary)
        return self._table(f"surfaces/{stem}.csv", remedy)

    @property
    def profile(self) -> dict[str, Array]:
        """The means along `output.average.over`."""
        return self._table("profile.csv", "run the case with `over` in [output.average]")

    @property
    def times(self) -> Array:
        """That of each snapshot."""
        return np.array([entry["time"] for entry in self._series], dtype=np.float64)

    @property
    def field_names(self) -> list[str]:
        """The names that `field` takes."""
        return sorted(self._snapshot(-1).field_names())

    def field(self, name: str, snapshot: int = -1) -> Array:
        """A field of a snapshot, with a row for each cell. Vectors have three components."""
        opened = self._snapshot(snapshot)
        return by_cell(opened.field(name), opened.cells())

    @property
    def centres(self) -> Array:
        """The x, y and z of each cell of the last snapshot."""
        return self.centres_at(-1)

    def centres_at(self, snapshot: int) -> Array:
        """The same for any snapshot, as those of an adaptive run have other cells."""
        return self._snapshot(snapshot).centres().reshape(-1, 3)

    def to_xarray(self, snapshot: int = -1) -> Any:
        """A snapshot of a box as an `xarray.Dataset`, along z, y and x. It needs xarray.

        The box may be stretched. An axis with one cell is left out, and a vector has a further
        one, `component`.
        """
        xarray, opened = _optional("xarray"), self._snapshot(snapshot)
        found = lattice(opened.centres().reshape(-1, 3))
        if found is None:
            problem = "the cells do not stand in rows along x, y and z"
            raise refusal(problem, "use to_pyvista, or field and centres", self._folder)
        axes, cells = found
        coordinates: dict[str, object] = {name: at for name, at in axes.items() if len(at) > 1}
        names, variables = list(coordinates), {}
        for name in sorted(opened.field_names()):
            values = by_cell(opened.field(name), cells.size)
            further = dict(COMPONENTS[length] for length in values.shape[1:])
            coordinates |= further
            variables[name] = [*names, *further], values[cells.squeeze()]
        return xarray.Dataset(variables, coordinates | {"time": self.times[snapshot]})

    def to_pyvista(self, snapshot: int = -1) -> Any:
        """A snapshot of any mesh as a `pyvista.UnstructuredGrid`. It needs PyVista."""
        pyvista = _optional("pyvista")
        reader = import_module("vtkmodules.vtkIOHDF").vtkHDFReader()
        path = self._path(snapshot)
        if not reader.CanReadFile(str(path)):
            raise refusal("VTK cannot read the snapshot", "restore the file", path)
        reader.SetFileName(str(path))
        reader.Update()
        mesh = reader.GetOutputDataObject(0)
        if mesh.IsA("vtkUnstructuredGrid"):
            return pyvista.wrap(mesh)
        joiner = import_module("vtkmodules.vtkFiltersCore").vtkAppendFilter()
        blocks = mesh.NewIterator()
        blocks.InitTraversal()
        while not blocks.IsDoneWithTraversal():
            joiner.AddInputData(blocks.GetCurrentDataObject())
            blocks.GoToNextItem()
        joiner.Update()
        return pyvista.wrap(joiner.GetOutput())

    def _is_in(self, folder: Path) -> bool:
        try:
            return (folder / "summary.json").read_text(encoding="utf-8") == self._signature
        except OSError:
            return False

    @cached_property
    def _series(self) -> list[dict[str, Any]]:
        name, folder = "solution.vtkhdf.series", self.folder
        is_going = self._signature is None
        remedy = "wait for a snapshot" if is_going else "run the case with  snapshots = true"
        return list(_parsed(_read(folder, name, remedy), name, "files", folder)["files"])

    def _snapshot(self, number: int) -> Snapshot:
        return _opened(self._path(number))

    def _path(self, number: int) -> Path:
        count = len(self._series)
        if not hasattr(number, "__index__"):
            problem = f"snapshot cannot be {number!r}"
            raise refusal(problem, "give its number, which is its place in `times`")
        if not -count <= operator.index(number) < count:
            problem = f"there is no snapshot {number}, as the run has {count}"
            raise refusal(problem, "count from 0, or set `every` in [output]", self.folder)
        return self.folder / str(self._series[number]["name"])

    def _table(self, name: str, remedy: str) -> dict[str, Array]:
        # A run that is going, or was killed, may have left part of a row.
        lines = _read(self.folder, name, remedy).split("\n")[:-1]
        try:
            names, *rows = csv.reader(lines)
            values = np.array(rows, dtype=np.float64).reshape(len(rows), len(names))
        except ValueError as error:
            problem = f"{name} is not as a run writes it: {error}"
            raise refusal(problem, "restore the file, or run the case again", self.folder) from None
        # An apostrophe keeps a spreadsheet from taking a name for a formula.
        names = [re.sub(r"^'(?=\s*[=+@-])", "", name) for name in names]
        return dict(zip(names, values.T.copy()))


def open(folder: PathLike) -> Result:
    """Opens the output folder of a run, by the command or by `run`."""
    return Result(folder)
