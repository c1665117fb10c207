"""Measures every snapshot of a run."""

import json

import h5py
import numpy as np


def over_time(solution, measure):
    """The snapshots' times, and `measure` of the fields of each."""
    entries = json.loads((solution.folder / "solution.vtkhdf.series").read_text())["files"]
    values = []
    for entry in entries:
        with h5py.File(solution.folder / entry["name"]) as snapshot:
            fields = snapshot["VTKHDF/CellData"]
            values.append(measure({name: field[:] for name, field in fields.items()}))
    return np.array([entry["time"] for entry in entries]), np.array(values)
