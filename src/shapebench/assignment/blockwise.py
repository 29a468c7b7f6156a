"""Matching on 16-bit costs that are made a block of rows at a time: densely, or without keeping them."""

import functools
import threading
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .._threads import checkpoint, parallel_map
from .._types import Block, Costs, Floats, Indices, Progress
from . import _native

MAX_DENSE = 8192  # 134 MB

_GAP = 1.0  # the mean is proved within this many units of the optimum
_SHORTLIST = 1024
_GUIDE_ROWS = 2048
_BATCH = 64


class CostSource(Protocol):
    """An n × n matrix. Every method may be called from several threads at once."""

    n: int

    def empty(self) -> Costs:
        """Room for all of it."""

    def blocks(self, threads: int, kept: bool) -> list[slice]:
        """Its rows, cut into tasks. Costs that are not `kept` are read at once, so must fit the cache."""

    def block(self, rows: slice, out: Costs | None = None) -> Block:
        """One of `blocks`, written to the top of `out` if that is given."""

    def rows(self, indices: Indices) -> Costs:
        """Any few rows, with the same values as `block` gives."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A matching, in the costs' units.

    At the columns' `prices`, each row's column has the least cost plus price, to within the solver's gap.
    `margins` says, for some of the rows, how much dearer their third choice is at the final prices.
    """

    columns: Indices
    costs: Indices
    prices: NDArray[np.int32]
    margins: Floats
    row_minima: Costs
    column_minima: Costs


def memory_needed(n: int) -> int:
    """Bytes, apart from the source's own."""
    return 2 * n * n if n <= MAX_DENSE else n * (6 * _SHORTLIST + 200) + 2 * _GUIDE_ROWS**2


def solve(source: CostSource, threads: int, progress: Progress | None = None) -> Solution:
    if source.n <= MAX_DENSE:
        return solve_dense(source, threads)
    return solve_sparse(source, threads, progress, _SHORTLIST)


def solve_dense(source: CostSource, threads: int) -> Solution:
    room = source.empty()
    blocks = parallel_map(
        lambda rows: source.block(rows, room[rows.start :]), source.blocks(threads, kept=True), threads
    )
    _, by_row, by_column = zip(*blocks, strict=True)
    column_minima = functools.reduce(np.minimum, by_column)
    columns, costs, prices, margins = _native.match(
        room[: source.n, : source.n], column_minima, _GAP, threads, checkpoint
    )
    return Solution(columns, costs, prices, margins, np.concatenate(by_row), column_minima)


def _batches(rows: Indices) -> list[Indices]:
    return [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]


def _first_prices(source: CostSource, threads: int) -> NDArray[np.int32]:
    """Prices near the final ones, from a small problem on a random few rows and columns, the *guides*.

    Between unlike models a row's match may be far down its own ranking, so raw costs would shortlist the
    wrong columns.
    """
    guides = np.sort(
        np.random.default_rng(0).choice(source.n, min(_GUIDE_ROWS, source.n // 4), replace=False)
    )
    small = np.concatenate(parallel_map(lambda rows: source.rows(rows)[:, guides], _batches(guides), threads))
    small = np.ascontiguousarray(small)
    columns, costs, prices, _ = _native.match(small, small.min(axis=0), 8 * _GAP, threads, checkpoint)
    levels = (costs + prices[columns]).astype(np.int32)

    def highest_bids(part: Indices) -> NDArray[np.int32]:
        return np.asarray((levels[part, None] - source.rows(guides[part])).max(axis=0))

    # A guide's bid for a column is the price at which it would give up its own match for it. The very
    # highest bid mostly shows which column happens to lie near a guide. So each batch of guides gives its
    # highest, and the top quarter of those is averaged.
    bids = np.sort(parallel_map(highest_bids, _batches(np.arange(len(guides))), threads), axis=0)
    return np.asarray(bids[-len(bids) // 4 :].mean(axis=0), np.int32)


def solve_sparse(source: CostSource, threads: int, progress: Progress | None, shortlist: int) -> Solution:
    """Keep only each row's `shortlist` best columns, and a bound on the rest.

    A row is computed again whenever its shortlist no longer proves its best column. So the solver's bound on
    the gap holds over all pairs.
    """
    n = source.n
    solver = _native.SparseMatch(_first_prices(source, threads), shortlist, _GAP)
    row_minima, column_minima = np.empty(n, np.uint16), np.full(n, 0xFFFF, np.uint16)
    lock = threading.Lock()

    def first_pass(rows: slice) -> None:
        costs, row_minima[rows], least = source.block(rows)
        solver.refill(np.arange(rows.start, rows.stop), costs)
        with lock:
            np.minimum(column_minima, least, out=column_minima)
        if progress:
            progress(0.9 * rows.stop / n)

    parallel_map(first_pass, source.blocks(threads, kept=False), threads)
    while len(waiting := solver.run(threads, checkpoint)):
        # A batch costs the same however few rows it has, so fill up with those that are next to run out.
        count = min(n, (len(waiting) // (2 * _BATCH) + 1) * 2 * _BATCH)
        rows = np.sort(np.argpartition(solver.headroom(), count - 1)[:count])
        parallel_map(lambda batch: solver.refill(batch, source.rows(batch)), _batches(rows), threads)
    return Solution(*solver.solution(), row_minima, column_minima)
