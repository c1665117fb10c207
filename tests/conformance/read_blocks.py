"""VTK and yt find in the layout `blocks` what the layout `cells` holds, at the same places."""

import os
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
import yt
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellCenters
from vtkmodules.vtkIOHDF import vtkHDFReader

# The second has no block left on its base level, and the last is uniform.
CASES = [
    (1, "{ levels = 2, block = 8 }"),
    (2, "{ levels = 2, block = 4, where = '1 + (x > 0.3)' }"),
    (3, "{ levels = 1, block = 4, where = 'x + y > 0.6' }"),
    (2, None),
]


def run(folder, dimension, refine, layout):
    settings = [
        f"mesh={{ cells = {[16, 8, 4][:dimension]}, lower = -0.5, upper = 0.5 }}",
        "initial={ rho = '2 + (x > 0) + y*z', p = '2 + y', B = [1, 'x', 'x*x'] }",
        "time.steps=3",
        f"output.layout={layout}",
        *([f"refine={refine}"] if refine else []),
    ]
    command = [os.environ["EIDER"], "run", "cases/brio_wu.toml", "--output", folder / layout]
    command += [word for setting in settings for word in ("--set", setting)]
    subprocess.run(command, check=True, capture_output=True)
    return folder / layout / "snapshots/solution-000000.vtkhdf"


def table(centres, *fields):
    rows = np.column_stack([np.round(centres, 12), *fields])
    return rows[np.lexsort(rows[:, : centres.shape[1]].T)]


def from_cells(path, dimension):
    with h5py.File(path) as file:
        grid = file["VTKHDF"]
        corners = grid["Points"][:][grid["Connectivity"][:]].reshape(-1, 2**dimension, 3)
        fields = grid["CellData/rho"][:], grid["CellData/B"][:]
        return table(corners.mean(1)[:, :dimension], *fields)


def from_vtk(path, dimension):
    reader = vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    blocks, parts = reader.GetOutput(), []
    assert blocks.CheckValidity()
    for level in range(blocks.GetNumberOfLevels()):
        for number in range(blocks.GetNumberOfBlocks(level)):
            centres = vtkCellCenters()
            centres.SetInputData(blocks.GetDataSetAsCartesianGrid(level, number))
            centres.Update()
            points = centres.GetOutput()
            arrays = [points.GetPoints().GetData()]
            arrays += [points.GetPointData().GetArray(name) for name in ("rho", "B")]
            parts.append([vtk_to_numpy(array).copy() for array in arrays])
    centres, *fields = map(np.concatenate, zip(*parts))
    return table(centres[:, :dimension], *fields)


def from_yt(path, dimension):
    cells = yt.load(path).all_data()
    centres = np.column_stack([cells["index", axis].d for axis in "xyz"[:dimension]])
    field = [cells["gdf", f"B_{axis}"].d for axis in "xyz"]
    return table(centres, cells["gas", "density"].d, *field)


for dimension, refine in CASES:
    with tempfile.TemporaryDirectory() as name:
        expected = from_cells(run(Path(name), dimension, refine, "cells"), dimension)
        path = run(Path(name), dimension, refine, "blocks")
        for read in (from_vtk, from_yt):
            np.testing.assert_array_equal(read(path, dimension), expected, read.__name__)
print("all agree")
