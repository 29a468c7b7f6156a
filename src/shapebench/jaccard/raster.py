"""Sets rasterised and compared on several threads. Importing this loads numba."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._threads import parallel_map
from .._types import Block, Costs
from .grid import Grid
from .kernels import GROUP, ITEM, Spans, overlaps, padded, spans
from .polygons import Polygons

_CHUNK = 512  # polygons rasterised in one task
_TASK_WORK = 2**28  # pairs of spans in one task: a few milliseconds
_TASK_GROUPS = 4  # more would not stay in the cache for whoever reads them


def _aligned(size: int, dtype: type[np.generic]) -> NDArray[Any]:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    raw = np.empty(size * np.dtype(dtype).itemsize + 64, np.uint8)
    skip = -raw.__array_interface__["data"][0] % 64
    return raw[skip : skip - 64].view(dtype)


def _join(parts: list[Spans]) -> Spans:
    sizes = np.cumsum([0] + [part.offsets[-1] for part in parts])
    return Spans(
        parts[0].grid,
        np.concatenate([part.items for part in parts], out=_aligned(sizes[-1] * ITEM, np.uint16)),
        np.concatenate([part.hulls for part in parts]),
        np.concatenate(
            [*(part.offsets[:-1] + size for part, size in zip(parts, sizes, strict=False)), sizes[-1:]]
        ),
        np.concatenate([part.areas for part in parts]),
        np.concatenate([part.travel for part in parts]),
    )


def rasterise(sets: list[Polygons], grid: Grid, threads: int) -> list[Spans]:
    """Each of the (non-empty) sets on the grid."""
    tasks = [(k, start) for k, polygons in enumerate(sets) for start in range(0, len(polygons), _CHUNK)]
    parts = parallel_map(
        lambda t: spans.rasterise(sets[t[0]].take(slice(t[1], t[1] + _CHUNK)), grid), tasks, threads
    )
    return parallel_map(
        lambda k: _join([p for p, task in zip(parts, tasks, strict=True) if task[0] == k]),
        range(len(sets)),
        threads,
    )


def row_blocks(a: Spans, b: Spans, threads: int) -> list[slice]:
    """The rows of `a`, cut into tasks of whole groups. The last are smaller, so that the threads end together."""
    most, blocks, start = min(_TASK_GROUPS, math.ceil(_TASK_WORK / GROUP / max(len(b.items) // 2, 1))), [], 0
    while start < len(a):
        stop = start + GROUP * min(most, math.ceil((len(a) - start) / GROUP / (2 * threads - 1)))
        blocks.append(slice(start, min(stop, len(a))))
        start = stop
    return blocks


def empty_costs(n_rows: int, n_columns: int) -> Costs:
    """Room for `block_distances`, padded both ways."""
    shape = padded(n_rows), padded(n_columns)
    return _aligned(math.prod(shape), np.uint16).reshape(shape)


def block_distances(a: Spans, rows: slice, b: Spans, out: Costs | None = None) -> Block:
    """The distances from one of `row_blocks` to all of `b`, in multiples of 1 / UNIT."""
    return overlaps.fill(empty_costs(rows.stop - rows.start, len(b)) if out is None else out, a, rows, b)
