"""What can be assembled from other libraries, each used as well as we know how, on two cores.

Polygons become run lengths by pycocotools, and masks by hotcoco, which decodes them several times faster.
The masks are packed into bits, and NumKong counts the bits in which they differ. OpenCV fills large masks a
little faster, but half a pixel too wide, which no size of mask makes up for.
"""

import functools
import mmap
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import hotcoco
import lap
import lapjv
import lapsolverc
import numkong
import numpy as np
import scipy.optimize
from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment
from pycocotools import mask

CORES = 2

_CACHE = 2**19  # bytes that one step works on, so that the next finds them in the cache
_TASK = 125  # shapes

_threads = ThreadPoolExecutor(CORES)
_shared_points, _shared_bits = mmap.mmap(-1, 2**28), mmap.mmap(-1, 2**30)  # forked workers inherit them


def _each(function, *arguments):
    return list(_threads.map(function, *arguments))


def _parts(n, size):
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def bit_distances(bits, n):
    """Jaccard distances from the first n rows of packed bits to the other rows, in float32."""
    parts = _parts(len(bits), _TASK)

    def survey(part):
        words = bits[part].view(np.uint64)
        areas = np.bitwise_count(words).sum(axis=1, dtype=np.uint32)
        return areas, np.bitwise_or.reduce(words), np.bitwise_and.reduce(words)

    areas, in_any, in_all = zip(*_each(survey, parts), strict=True)
    areas = np.concatenate(areas, dtype=np.float32)
    varying = np.flatnonzero((np.bitwise_or.reduce(in_any) ^ np.bitwise_and.reduce(in_all)).view(np.uint8))
    kept = np.empty((len(bits), len(varying)), np.uint8)
    _each(lambda part: bits[part].take(varying, axis=1, out=kept[part], mode="clip"), parts)
    cost = np.empty((n, len(bits) - n), np.float32)

    def fill(columns):
        packed = numkong.hammings_pack(kept[n:][columns])
        differing = np.asarray(numkong.hammings_packed(kept[:n], packed)).astype(np.float32)
        twice_union = areas[:n, None] + areas[n:][columns]
        twice_union += differing
        differing += differing
        np.divide(differing, twice_union, out=cost[:, columns])

    _each(fill, _parts(cost.shape[1], 2 * _TASK))
    return cost


def bit_matching_distance(bits, n):
    cost = bit_distances(bits, n)
    return float(cost[np.arange(n), lapjv.lapjv(cost)[0]].mean(dtype=np.float64))


@functools.cache
def _workers():
    """pycocotools keeps the GIL. The first call starts these processes, and must not be timed."""
    return multiprocessing.get_context("fork").Pool(CORES)


def _shared(n, vertices, side):
    points = np.ndarray((n, vertices, 2), np.float64, _shared_points)
    return points, np.ndarray((n, side * side // 8), np.uint8, _shared_bits)


def _fill_masks(part, n, vertices, side, low, high):
    points, bits = (array[part] for array in _shared(n, vertices, side))
    pixels = (points.reshape(len(points), -1) - np.tile(low, vertices)) * np.tile(
        side / (high - low), vertices
    )
    runs = mask.frPyObjects(list(pixels), side, side)
    for few in _parts(len(runs), max(_CACHE // side**2, 1)):
        images = hotcoco.mask.decode(runs[few])  # Fortran-ordered, shapes last
        bits[few] = np.packbits(images.T.reshape(-1, side * side), axis=1)


def _mask_bits(a, b, side):
    """The box round all the polygons is stretched over the mask, whose `side` is a multiple of 8."""
    n, vertices = len(a) + len(b), a.shape[1]
    points, bits = _shared(n, vertices, side)

    def share(polygons, out):
        out[:] = polygons
        flat = polygons.reshape(len(polygons), -1)
        return np.concatenate([flat.min(axis=0), flat.max(axis=0)]).reshape(-1, 2)

    extremes = np.concatenate(_each(share, (a, b), np.split(points, [len(a)])))
    box = extremes.min(axis=0), extremes.max(axis=0)
    _workers().starmap(_fill_masks, [(part, n, vertices, side, *box) for part in _parts(n, _TASK)], 1)
    return bits


def mask_distances(a, b, side):
    return bit_distances(_mask_bits(a, b, side), len(a))


def mask_matching_distance(a, b, side):
    return bit_matching_distance(_mask_bits(a, b, side), len(a))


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
