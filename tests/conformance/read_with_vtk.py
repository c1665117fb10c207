"""Prints, as JSON, the cell count and the fields that VTK finds in a run's last snapshot."""

import json
import sys
from pathlib import Path

from vtkmodules.vtkIOHDF import vtkHDFReader

folder = Path(sys.argv[1])
reader = vtkHDFReader()
reader.SetFileName(str(folder / json.loads((folder / "summary.json").read_text())["solution"]))
reader.Update()
grid = reader.GetOutput()
seen = {"cells": grid.GetNumberOfCells()}
for array in map(grid.GetCellData().GetArray, range(grid.GetCellData().GetNumberOfArrays())):
    seen[array.GetName()] = [array.GetValue(index) for index in range(array.GetNumberOfValues())]
print(json.dumps(seen))
