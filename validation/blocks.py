"""Refined plasmas, whose snapshots have the layout `cells`."""

import numpy as np

from solution import Solution

CELLS = {"output.layout": "cells"}


def painted(solution: Solution, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A value for each cell, on a uniform mesh of the finest level. `shape` has x last."""
    corners = np.array(solution.corners())[:, :, : len(shape)][:, :, ::-1]
    lower, upper = corners.min((0, 1)), corners.max((0, 1))
    first, end = (
        np.rint((ends - lower) / (upper - lower) * shape).astype(int)
        for ends in (corners.min(1), corners.max(1))
    )
    widths, image = (end - first)[:, 0], np.full(shape, np.nan)
    for width in np.unique(widths):
        for step in np.ndindex((width,) * len(shape)):
            image[tuple((first[widths == width] + step).T)] = values[widths == width]
    return image


def show(axes, image: np.ndarray, levels: np.ndarray, title: str) -> None:
    """Draws a plane of values, with lines where the level changes."""
    axes.imshow(image, origin="lower")
    steps = np.unique(levels)[1:] - 0.5
    axes.contour(levels, steps, colors="w", linewidths=0.5)
    axes.set(title=title, xticks=[], yticks=[])
