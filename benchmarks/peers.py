"""What can be assembled from other libraries, each used as well as we know how."""

import lap
import lapjv
import lapsolverc
import numpy as np
import scipy.optimize
from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment
from pycocotools import mask

SIDE = 256


def masks(polygons, low, high):
    """(n, SIDE²) float32, with the box from `low` to `high` stretched over the whole image."""
    pixels = ((polygons - low) * (SIDE / (high - low))).reshape(len(polygons), -1)
    images = mask.decode(mask.frPyObjects(pixels.tolist(), SIDE, SIDE))  # Fortran-ordered, shapes last
    return images.T.reshape(len(polygons), -1).astype(np.float32)


def mask_distances(a, b):
    low = np.array([min(a[..., k].min(), b[..., k].min()) for k in (0, 1)])
    high = np.array([max(a[..., k].max(), b[..., k].max()) for k in (0, 1)])
    first, second = masks(a, low, high), masks(b, low, high)
    ones = np.ones(SIDE * SIDE, np.float32)
    both = first @ second.T
    return 1 - both / ((first @ ones)[:, None] + second @ ones - both)


def mask_matching_distance(a, b):
    cost = mask_distances(a, b)
    return float(cost[np.arange(len(a)), lapjv.lapjv(cost)[0]].mean())


def _squared(cost):
    n, m = cost.shape
    return cost if n == m else np.pad(cost, ((0, max(m - n, 0)), (0, max(n - m, 0))))


def _pairs(cost, columns):
    columns = np.asarray(columns)[: len(cost)]
    rows = np.flatnonzero((columns >= 0) & (columns < cost.shape[1]))
    return rows, columns[rows]


def _or_tools(cost):
    square = _squared(cost)
    n = len(square)
    whole = square.astype(np.int64) if square.max() > 2 else np.rint(square * 2**24).astype(np.int64)
    solver, indices = SimpleLinearSumAssignment(), np.arange(n, dtype=np.int32)
    solver.add_arcs_with_cost(np.repeat(indices, n), np.tile(indices, n), whole.ravel())
    solver.solve()
    return _pairs(cost, [solver.right_mate(row) for row in range(n)])


# Each takes a float64 matrix and returns rows and columns. lapjv works in float32 and OR-Tools at 24 bits,
# so they are timed at a looser precision than shapebench keeps.
SOLVERS = {
    "lapjv": lambda cost: _pairs(cost, lapjv.lapjv(_squared(cost).astype(np.float32))[0]),
    "SciPy": scipy.optimize.linear_sum_assignment,
    "lap": lambda cost: _pairs(
        cost, lap.lapjv(cost, extend_cost=cost.shape[0] != cost.shape[1], return_cost=False)[0]
    ),
    "lapsolver": lambda cost: tuple(lapsolverc.solve_dense(cost)),
    "OR-Tools": _or_tools,
}
