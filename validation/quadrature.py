"""Averages a function over the cells of a mesh, independently of the solver."""

from itertools import product

import numpy as np

POINTS_PER_AXIS = 5
# Each VTK cell type as a line, square or cube with some corners repeated. The last axis is fastest.
CORNERS = {
    3: [0, 1],
    5: [0, 1, 2, 2],
    9: [0, 1, 3, 2],
    10: [0, 1, 2, 2, 3, 3, 3, 3],
    12: [0, 1, 3, 2, 4, 5, 7, 6],
    13: [0, 1, 2, 2, 3, 4, 5, 5],
    14: [0, 1, 3, 2, 4, 4, 4, 4],
}


def cell_averages(solution, function):
    """`function` takes an array with one row of coordinates for each cell."""
    types, corners = solution.cell_types(), solution.corners()
    averages = np.empty(len(types))
    for cell_type in np.unique(types):
        cells = np.flatnonzero(types == cell_type)
        cubes = np.array([corners[cell] for cell in cells])[:, CORNERS[cell_type]]
        averages[cells] = average_over_cubes(cubes, function)
    return averages


def average_over_cubes(cubes, function):
    dimension = cubes.shape[1].bit_length() - 1
    # By corner, so that each map from the unit cube is one product of matrices.
    cubes = np.ascontiguousarray(cubes[:, :, :dimension].transpose(1, 0, 2))
    rule = list(zip(*np.polynomial.legendre.leggauss(POINTS_PER_AXIS)))
    integral = volume = 0
    for point in product(rule, repeat=dimension):
        factors = [[(1 - node) / 2, (1 + node) / 2] for node, _ in point]
        slopes = [[*factors[:axis], [-1, 1], *factors[axis + 1 :]] for axis in range(dimension)]
        jacobian = np.stack([blend(cubes, slope) for slope in slopes], axis=-1)
        share = abs(np.linalg.det(jacobian)) * np.prod([weight for _, weight in point])
        integral += share * function(blend(cubes, factors))
        volume += share
    return integral / volume


def blend(cubes, factors):
    """Sums the corners, each weighted by the product of its factor along each axis."""
    return np.tensordot(np.prod(list(product(*factors)), axis=1), cubes, axes=1)
