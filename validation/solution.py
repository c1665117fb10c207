"""Reads the final state and the history from an output folder."""

import json

import h5py
import numpy as np


class Solution:
    def __init__(self, folder):
        self.folder = folder
        self.summary = json.loads((folder / "summary.json").read_text())

    def __getitem__(self, field):
        return self._read(f"CellData/{field}")

    def mean(self, values):
        """The average by volume of one value for each cell."""
        return np.average(values, weights=self["volume"])

    def seconds(self) -> float:
        """Those of the steps, without setup."""
        return 1e-3 * self.summary["ms_per_step"] * self.summary["steps"]

    def history(self, column):
        return np.genfromtxt(self.folder / "history.csv", delimiter=",", names=True)[column]

    def surface(self, boundary: str) -> np.ndarray:
        """The faces of one of `output.surfaces`, with their columns by name."""
        return np.genfromtxt(self.folder / f"surfaces/{boundary}.csv", delimiter=",", names=True)

    def profile(self) -> np.ndarray:
        """The means along `output.average.over`, with their columns by name."""
        return np.genfromtxt(self.folder / "profile.csv", delimiter=",", names=True)

    def snapshot(self, number: int, field: str) -> np.ndarray:
        """A field of one that came before the last."""
        return self._read(f"CellData/{field}", f"snapshots/solution-{number:06}.vtkhdf")

    def cell_types(self):
        return self._read("Types")

    def corners(self):
        """The coordinates of each cell's corners."""
        points = self._read("Points")[self._read("Connectivity")]
        return np.split(points, self._read("Offsets")[1:-1])

    def centres(self):
        return np.array([corners.mean(axis=0) for corners in self.corners()])

    def _read(self, dataset, name=None):
        with h5py.File(self.folder / (name or self.summary["solution"])) as snapshot:
            return snapshot["VTKHDF"][dataset][:]
