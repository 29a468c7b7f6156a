"""Exact distances, from the edges' crossings, or by a slower sweep where edges touch or coincide."""

import numpy as np

from .. import _native
from .._threads import checkpoint, parallel_map
from .._types import Floats, Indices
from .polygons import Packed

_PAIRS_PER_TASK = 64, 1024  # the least and the most


def listed(a: Packed, rows: Indices, b: Packed, columns: Indices, threads: int) -> Floats:
    """The distance between `a[rows[k]]` and `b[columns[k]]` for each k. The polygons must be finite."""
    # A lone thread takes large tasks: each one contends for the GIL with the rounds that run beside it.
    least, most = _PAIRS_PER_TASK
    size = min(max(-(-len(rows) // (5 * threads - 4)), least), most)

    def task(start: int) -> Floats:
        part = slice(start, start + size)
        first, second = a.take(rows[part]), b.take(columns[part])
        distances = _native.distances_by_crossings(first, second, checkpoint)
        if len(left := np.isnan(distances).nonzero()[0]):
            distances[left] = _native.distances_by_sweep(first.take(left), second.take(left), checkpoint)
        return distances

    return np.concatenate([np.empty(0), *parallel_map(task, range(0, len(rows), size), threads)])


def fill(out: Floats, wanted: np.typing.NDArray[np.bool_], a: Packed, b: Packed, threads: int) -> None:
    """Set `out[i, j]` wherever `wanted[i, j]`."""
    p, q = a.boxes(), b.boxes()
    for start in range(0, len(a), step := max(1, 2**20 // len(b))):
        part = slice(start, start + step)
        near = wanted[part].copy()
        for axis in (0, 1):
            near &= (p[part, axis, None] < q[:, axis + 2]) & (q[:, axis] < p[part, axis + 2, None])
        out[part][wanted[part]] = 1.0
        rows, columns = np.nonzero(near)
        out[part][near] = listed(a, rows + start, b, columns, threads)


def matrix(a: Packed, b: Packed, threads: int) -> Floats:
    out = np.empty((len(a), len(b)))
    fill(out, np.broadcast_to(True, out.shape), a, b, threads)
    return out
