"""Draws a field on a 2D mesh of any shapes."""

from matplotlib.collections import PolyCollection


def draw_field(axes, solution, values, label, **style):
    outlines = [corners[:, :2] for corners in solution.corners()]
    field = PolyCollection(outlines, array=values, antialiased=False, **style)
    axes.add_collection(field)
    axes.set_aspect("equal")
    axes.figure.colorbar(field, ax=axes, label=label, shrink=0.8)
