"""Checks each snapshot in a folder against VTK's own sizes, and prints its time and cell count."""

import json
import sys
from pathlib import Path

from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOHDF import vtkHDFReader

folder = Path(sys.argv[1])
for entry in json.loads((folder / "solution.vtkhdf.series").read_text())["files"]:
    reader = vtkHDFReader()
    reader.SetFileName(str(folder / entry["name"]))
    reader.Update()
    sizes = vtkCellSizeFilter()
    sizes.SetInputConnection(reader.GetOutputPort())
    sizes.Update()
    grid = sizes.GetOutput()
    array = grid.GetCellData().GetArray
    for cell in range(grid.GetNumberOfCells()):
        size = sum(array(name).GetValue(cell) for name in ("Length", "Area", "Volume"))
        assert abs(size - array("volume").GetValue(cell)) < 1e-12, (grid.GetCellType(cell), size)
        assert array("velocity").GetTuple(cell) == (entry["time"], 2, 3)
    print(grid.GetFieldData().GetArray("TimeValue").GetValue(0), grid.GetNumberOfCells())
