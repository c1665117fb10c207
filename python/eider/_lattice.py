"""Finds the axes of a mesh whose cells stand in rows and columns."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Coordinates are one if they differ by this share of the largest, which is round-off.
TOLERANCE = 1e-11


def lattice(centres: Array) -> tuple[dict[str, Array], NDArray[np.intp]] | None:
    """The coordinates along z, y and x, and the cell at each place. None if there are no such."""
    slack = TOLERANCE * np.abs(centres).max()
    axes, places = {}, []
    for name, values in zip("zyx", centres.T[::-1]):
        ordered = np.sort(values)
        axes[name] = ordered[np.diff(ordered, prepend=-np.inf) > slack]
        places.append(np.searchsorted(axes[name], values, side="right") - 1)
    shape = [len(axis) for axis in axes.values()]
    if math.prod(shape) != len(centres):
        return None
    cells = np.full(shape, -1, dtype=np.intp)
    cells[tuple(places)] = np.arange(len(centres))
    return (axes, cells) if cells.min() >= 0 else None
