"""Reads an output folder."""

import csv
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from ._native import Snapshot
from ._settings import PathLike, refusal

Array = NDArray[np.float64]


def by_cell(values: Array, cells: int) -> Array:
    """A row for each cell, or a number if that is all it has."""
    return values if values.size == cells else values.reshape(cells, -1)


class Result:
    """The output folder of a run, which may still be going.

    Tables are dicts of arrays by column. `summary`, `history` and `times` are read once.
    Snapshots count from 0, or back from -1, which is the last.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        """Where it is."""
        text = self._read("summary.json", "name the output folder of a run, such as out/sod")
        self.summary: dict[str, Any] = json.loads(text)
        """How the run went: its `status`, `steps`, `time`, `state_hash` and so on."""
        self._last_opened: tuple[str, Snapshot] | None = None

    def __repr__(self) -> str:
        return f"<eider.Result of {str(self.folder)!r}: {self.summary['status']}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_last_opened": None}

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
        return self._snapshot(-1).field_names()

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

    @cached_property
    def _series(self) -> list[dict[str, Any]]:
        text = self._read("solution.vtkhdf.series", "run the case with  snapshots = true")
        return list(json.loads(text)["files"])

    def _snapshot(self, number: int) -> Snapshot:
        count = len(self._series)
        if not -count <= number < count:
            problem = f"there is no snapshot {number}, as the run has {count}"
            raise refusal(problem, "count from 0, or set `every` in [output]", self.folder)
        name = self._series[number]["name"]
        opened = self._last_opened
        if opened is None or opened[0] != name:
            opened = self._last_opened = name, Snapshot(self.folder / name)
        return opened[1]

    def _read(self, name: str, remedy: str) -> str:
        try:
            return (self.folder / name).read_text(encoding="utf-8")
        except OSError as error:
            raise refusal(f"cannot read {name}: {error.strerror}", remedy, self.folder) from None

    def _table(self, name: str, remedy: str) -> dict[str, Array]:
        # A run that is going, or was killed, may have left part of a row.
        lines = self._read(name, remedy).split("\n")[:-1]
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
