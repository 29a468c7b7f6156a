"""Sharing the kernels' work among threads. Importing this loads numba."""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from .. import _checks
from .._threads import parallel_map
from .._types import Block, Costs
from .buffers import aligned_empty
from .kernels import GROUP, ITEM, LANES, overlaps, padded
from .spans import Spans

_CHUNK = 512  # shapes rasterised in one task, if threads share them
_CHUNK_SLOTS = 2**24  # that a task may have to fill, so that Ctrl-C is heard on the finest grids
_USUAL_SLOTS = 6  # more than a group of most shapes needs in an average row
_ITEM_BYTES = 2 * ITEM
_MOST_UNCOUNTED = 2**30  # bytes that are set aside for one set without counting its items
_TASK_WORK = 2**31  # pairs of spans in one task: tens of milliseconds
_SMALL_TASK = 4  # groups; more would not stay in the cache for whoever reads them


def filled(
    sizes: list[int], rows: int, slots: int, fill: Callable[[int, slice, Spans], None], threads: int,
    *, deep: bool = False,
) -> list[Spans]:  # fmt: skip
    """The spans of sets of these sizes. `fill(k, part, out)` must rasterise that part of the k-th set.

    How many items a set needs is known only afterwards. If a guess was too small, all is done again. So
    where the rows may be `deep`, with many spans each, or are very many, a few groups are counted first.
    """
    chunk = min(_CHUNK if threads > 1 else 4 * _CHUNK, padded(_CHUNK_SLOTS // (rows * slots) + 1))
    tasks = [(k, slice(first, first + chunk)) for k, n in enumerate(sizes) for first in range(0, n, chunk)]

    def attempt(capacities: list[int]) -> list[Spans]:
        out = [_empty_spans(n, rows, slots, capacity) for n, capacity in zip(sizes, capacities, strict=True)]
        parallel_map(lambda task: fill(*task, out[task[0]]), tasks, threads)
        return out

    def guess(k: int) -> int:
        """Memory that is never touched costs nothing, so this is generous."""
        groups = padded(sizes[k]) // LANES
        usual = groups * rows * min(slots, _USUAL_SLOTS)
        if usual * _ITEM_BYTES <= _MOST_UNCOUNTED and not (deep and sizes[k] >= _CHUNK):
            return usual
        count, tried = min(math.ceil(groups / 16), 4), _empty_spans(sizes[k], rows, slots, 0)
        firsts = [(2 * j + 1) * groups // (2 * count) * LANES for j in range(count)]
        parallel_map(lambda first: fill(k, slice(first, first + LANES), tried), firsts, threads)
        likely = tried.n_items * groups // count
        _checks.require_memory(likely * _ITEM_BYTES, f"rasterising {sizes[k]:,} shapes on {rows:,} rows")
        return min(max(2 * likely, min(usual, _MOST_UNCOUNTED // _ITEM_BYTES)), groups * rows * slots)

    guesses = list(map(guess, range(len(sizes))))
    found = attempt(guesses)
    needed = [side.n_items for side in found]
    if all(map(operator.le, needed, guesses)):
        return found
    del found
    return attempt(needed)


def _empty_spans(n: int, rows: int, slots: int, capacity: int) -> Spans:
    """Room for `capacity` items, and a spare one."""
    items, hulls = aligned_empty((capacity + 1) * ITEM), np.empty((capacity + 1) * 2, np.uint16)
    offsets, areas = np.zeros((padded(n) // LANES, rows + 1), np.int64), np.zeros(padded(n), np.int32)
    return Spans(n, slots, items, offsets, hulls, areas, claimed=np.zeros(1, np.int64))


def row_blocks(a: Spans, b: Spans, threads: int, small: bool) -> list[slice]:
    """The shapes of `a`, which are the matrix's rows, cut into tasks of whole groups."""
    most = math.ceil(_TASK_WORK / GROUP / max(b.n_items * LANES, 1))
    most = min(most, _SMALL_TASK) if small else most
    blocks, start = [], 0
    while start < len(a):  # the last tasks are smaller, so that the threads end together
        stop = start + GROUP * min(most, math.ceil((len(a) - start) / GROUP / (2 * threads - 1)))
        blocks.append(slice(start, min(stop, len(a))))
        start = stop
    return blocks


def _empty_costs(n_rows: int, n_columns: int) -> Costs:
    """Room for `block_distances`, padded both ways."""
    shape = padded(n_rows), padded(n_columns)
    return aligned_empty(math.prod(shape)).reshape(shape)


def block_distances(a: Spans, rows: slice, b: Spans, out: Costs | None = None) -> Block:
    """The distances from one of `row_blocks` to all of `b`, in multiples of 1 / UNIT."""
    out = _empty_costs(rows.stop - rows.start, len(b)) if out is None else out
    return overlaps.fill(out, a, rows, b)


def all_distances(a: Spans, b: Spans, threads: int) -> Block:
    room = _empty_costs(len(a), len(b))
    blocks = parallel_map(
        lambda rows: block_distances(a, rows, b, room[rows.start :]),
        row_blocks(a, b, threads, small=False),
        threads,
    )
    _, by_row, by_column = zip(*blocks, strict=True)
    return Block(room[: len(a), : len(b)], np.concatenate(by_row), functools.reduce(np.minimum, by_column))
