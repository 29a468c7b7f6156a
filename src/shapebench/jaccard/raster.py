"""Sets rasterised and compared on several threads. Importing this loads numba."""

import math
import operator

import numpy as np

from .._threads import parallel_map
from .._types import Block, Costs
from .grid import Grid
from .kernels import GROUP, LANES, Spans, aligned_empty, overlaps, padded, spans
from .polygons import Packed

_CHUNK = 512  # polygons rasterised in one task, if threads share them
_USUAL_SLOTS = 6  # more than a group of most shapes needs in an average row
_TASK_WORK = 2**31  # pairs of spans in one task: tens of milliseconds
_SMALL_TASK = 4  # groups; more would not stay in the cache for whoever reads them


# glibc hands free memory back whenever it holds twice the largest block yet freed. Freeing one large block
# stops that from happening after every round, at a tenth of the round's time in page faults.
np.empty(30 * 2**20, np.uint8)


def rasterise(sets: list[Packed], grid: Grid, threads: int) -> list[Spans]:
    """Each of the (non-empty) sets on the grid."""
    sets = [polygons.draft() for polygons in sets] if grid.coarse else sets
    chunk = _CHUNK if threads > 1 else 4 * _CHUNK
    tasks = [(k, first) for k, polygons in enumerate(sets) for first in range(0, len(polygons), chunk)]

    def attempt(capacities: list[int]) -> list[Spans]:
        def fill(task: tuple[int, int]) -> None:
            k, first = task
            spans.fill(out[k], first, sets[k].take(slice(first, first + chunk)))

        out = [Spans.empty(len(s), grid, capacity) for s, capacity in zip(sets, capacities, strict=True)]
        parallel_map(fill, tasks, threads)
        return out

    # Memory that is never touched costs nothing, so the guess is generous.
    guesses = [
        padded(len(polygons)) // LANES * grid.rows * min(grid.slots, _USUAL_SLOTS) for polygons in sets
    ]
    found = attempt(guesses)
    needed = [side.n_items for side in found]
    if all(map(operator.le, needed, guesses)):
        return found
    del found
    return attempt(needed)


def row_blocks(a: Spans, b: Spans, threads: int, small: bool) -> list[slice]:
    """The rows of `a`, cut into tasks of whole groups."""
    most = math.ceil(_TASK_WORK / GROUP / max(b.n_items * LANES, 1))
    most = min(most, _SMALL_TASK) if small else most
    blocks, start = [], 0
    while start < len(a):  # the last tasks are smaller, so that the threads end together
        stop = start + GROUP * min(most, math.ceil((len(a) - start) / GROUP / (2 * threads - 1)))
        blocks.append(slice(start, min(stop, len(a))))
        start = stop
    return blocks


def empty_costs(n_rows: int, n_columns: int) -> Costs:
    """Room for `block_distances`, padded both ways."""
    shape = padded(n_rows), padded(n_columns)
    return aligned_empty(math.prod(shape)).reshape(shape)


def block_distances(a: Spans, rows: slice, b: Spans, out: Costs | None = None) -> Block:
    """The distances from one of `row_blocks` to all of `b`, in multiples of 1 / UNIT."""
    out = empty_costs(rows.stop - rows.start, len(b)) if out is None else out
    return overlaps.fill(out, a, rows, b)
