"""Sets rasterised and compared on several threads. Importing this loads numba."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._threads import parallel_map
from .._types import Block, Costs, Indices
from .devices import Device
from .grid import Grid
from .kernels import GROUP, ITEM, Spans, overlaps, padded, spans
from .polygons import Polygons

_CHUNK = 512  # polygons rasterised in one task
_TASK_WORK = 2**28  # pairs of spans in one task: a few milliseconds
_TASK_GROUPS = 4  # more would not stay in the cache for whoever reads them
_CUDA_TASK_ENTRIES = 2**21


# glibc hands free memory back whenever it holds twice the largest block yet freed. Freeing one large block
# stops that from happening after every round, at a tenth of the round's time in page faults.
np.empty(30 * 2**20, np.uint8)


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


def rasterise_part(polygons: Polygons, indices: Indices | slice, grid: Grid) -> Spans:
    return spans.rasterise(polygons.draft(indices) if grid.coarse else polygons.take(indices), grid)


def rasterise(sets: list[Polygons], grid: Grid, threads: int) -> list[Spans]:
    """Each of the (non-empty) sets on the grid."""
    tasks = [
        (k, slice(i, i + _CHUNK)) for k, polygons in enumerate(sets) for i in range(0, len(polygons), _CHUNK)
    ]
    parts = parallel_map(lambda task: rasterise_part(sets[task[0]], task[1], grid), tasks, threads)
    return parallel_map(
        lambda k: _join([p for p, task in zip(parts, tasks, strict=True) if task[0] == k]),
        range(len(sets)),
        threads,
    )


def row_blocks(a: Spans, b: Spans, threads: int, device: Device = "cpu") -> list[slice]:
    """The rows of `a`, cut into tasks of whole groups."""
    if device == "cuda":
        step = GROUP * math.ceil(_CUDA_TASK_ENTRIES / GROUP / len(b))
        return [slice(start, min(start + step, len(a))) for start in range(0, len(a), step)]
    most = min(_TASK_GROUPS, math.ceil(_TASK_WORK / GROUP / max(len(b.items) // 2, 1)))
    blocks, start = [], 0
    while start < len(a):  # the last tasks are smaller, so that the threads end together
        stop = start + GROUP * min(most, math.ceil((len(a) - start) / GROUP / (2 * threads - 1)))
        blocks.append(slice(start, min(stop, len(a))))
        start = stop
    return blocks


def empty_costs(n_rows: int, n_columns: int) -> Costs:
    """Room for `block_distances`, padded both ways."""
    shape = padded(n_rows), padded(n_columns)
    return _aligned(math.prod(shape), np.uint16).reshape(shape)


def block_distances(
    a: Spans, rows: slice, b: Spans, out: Costs | None = None, device: Device = "cpu"
) -> Block:
    """The distances from one of `row_blocks` to all of `b`, in multiples of 1 / UNIT."""
    out = empty_costs(rows.stop - rows.start, len(b)) if out is None else out
    if device == "cpu":
        return overlaps.fill(out, a, rows, b)
    from .kernels import overlaps_cuda

    return overlaps_cuda.fill(out, a, rows, b)
