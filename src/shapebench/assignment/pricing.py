"""Matching without the whole matrix of true costs.

A *value* is a cost plus its column's price, and a row's *level* is the value of its own column. Each row
keeps a shortlist of its best columns, and a *ceiling*: no other column has a value below that. The solver
sees only a few of the listed columns, the *edges*. Then the others are *priced*: one whose value may be below
the row's level is measured and becomes an edge, and the solver goes on. That ends when the gap is proved over
all pairs, and not just the edges.
"""

import itertools
import math
import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._threads import checkpoint, parallel_map
from .._types import UNIT, Costs, Indices, Progress
from . import _native
from .blockwise import GAP, CostSource, Solution, Values, solve_roughly

Result = TypeVar("Result")

_SHORTLIST = 96, 1024  # the least and the most columns that a row usually lists
_GUIDES = 64, 2048
_FIRST_REACH = 16.0  # see `CostScaling::run`


def memory_needed(n: int) -> int:
    """Bytes, apart from the source's own."""
    return n * (7 * _usual_length(n) + 500) + 4 * min(n, _GUIDES[1]) ** 2


def _usual_length(n: int, bounded: bool = False) -> int:
    """Bounds are cheap to make again, so their lists are shorter."""
    return min(max(n // (96 if bounded else 32), _SHORTLIST[0]), _SHORTLIST[1])


def solve(source: CostSource, threads: int, progress: Progress | None = None, *, minima: bool) -> Solution:
    lists = _Shortlists(source, threads)
    found, reach = lists.fill(progress, minima=minima), _FIRST_REACH
    lists.admit()
    while True:
        solved, levels, prices = lists.solver.solve(reach, threads, checkpoint)
        if not solved:  # the first time, better edges from the same lists are nearly always enough
            if reach > _FIRST_REACH:
                lists.reprice(levels, prices)
            reach *= 4
        least = lists.admit()
        while solved and (levels - least).mean() <= GAP:  # so far, that is within the lists alone
            if lists.prices is prices and (levels - np.minimum(least, lists.ceilings)).mean() <= GAP:
                return Solution(*lists.solver.solution(), found)
            lists.reprice(levels, prices)
            least = lists.admit()


class _Shortlists:
    """The lists are the `solver`'s. Their `ceilings` hold at `prices`, which may be older than its own."""

    def __init__(self, source: CostSource, threads: int) -> None:
        self.source, self.threads = source, threads
        self.whole_rows = source.rows_in(None, threads)
        self.prices, self.ceilings = self._first_prices(), np.empty(source.n, np.int32)
        self.solver = _native.SparseMatch(source.measure, self.prices, GAP)
        self.usual_length = _usual_length(source.n, source.measure is not None)
        self.most_length = 4 * self.usual_length

    def admit(self) -> Values:
        """Price the listed columns. Returns the least value in each list."""
        return self.solver.admit(self.threads, checkpoint)

    def fill(self, progress: Progress | None, *, minima: bool) -> tuple[Costs, Costs] | None:
        """List every row. Returns the least cost in each row and in each column, if `minima` are wanted."""
        n, lock, counter = self.source.n, threading.Lock(), itertools.count(1)
        batches = self._batches(np.arange(n), n)
        by_row, by_column = np.full((2, n), UNIT, np.uint16)

        def task(batch: int) -> None:
            self._relist(rows := batches[batch], costs := self.whole_rows(rows))
            if minima:
                by_row[rows] = _native.minima(rows, costs, self.source.measure, own := by_column.copy())
                with lock:
                    np.minimum(by_column, own, out=by_column)
            if progress:
                progress(0.7 * next(counter) / len(batches))

        # Like rows are neighbours, and in their own order would lower a column's minimum again and again.
        parallel_map(task, np.random.default_rng(0).permutation(len(batches)).tolist(), self.threads)
        return (by_row, by_column) if minima else None

    def reprice(self, levels: Values, prices: Values) -> None:
        """Bring the ceilings to new `prices`, and list anew the rows whose `levels` are then above them.

        All ceilings may rise by any one amount, if the columns whose prices rose less are looked at again.
        The amount is chosen for the fewest rows and columns in all.
        """
        n, rises = self.source.n, prices - self.prices
        if prices is self.prices:  # some lists were too short for all that may beat their rows' levels
            self.most_length = min(4 * self.most_length, 4 * n)
        amounts = np.sort(rises)
        rows_spared = np.sort(levels - self.ceilings).searchsorted(amounts, "right")
        rise = amounts[np.argmin(np.arange(n) - rows_spared)]
        self.prices, self.ceilings = prices, self.ceilings + rise
        stale = self.ceilings < levels
        if len(columns := np.flatnonzero(rises < rise)):
            part = self.source.rows_in(columns, self.threads)
            self._each(
                lambda rows: self.solver.extend(rows, columns, part(rows), self.ceilings[rows]),
                np.flatnonzero(~stale),
                len(columns),
            )
        self._each(lambda rows: self._relist(rows, self.whole_rows(rows)), np.flatnonzero(stale), n)

    def _relist(self, rows: Indices, costs: Costs) -> None:
        self.ceilings[rows] = self.solver.relist(rows, costs, self.usual_length, self.most_length)

    def _batches(self, rows: Indices, columns: int) -> list[Indices]:
        size = self.source.batch(columns)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _each(self, task: Callable[[Indices], Result], rows: Indices, columns: int) -> list[Result]:
        return parallel_map(task, self._batches(rows, columns), self.threads)

    def _first_prices(self) -> Values:
        """Prices near the final ones, from a small problem on a random few rows and columns, the *guides*.

        Between unlike models a row's match may be far down its own ranking, so raw costs would shortlist the
        wrong columns.
        """
        n = self.source.n
        guides = np.random.default_rng(0).permutation(n)[: min(max(n // 16, _GUIDES[0]), _GUIDES[1])]
        small = self._each(self.source.rows_in(guides, self.threads), guides, len(guides))
        levels = solve_roughly(np.concatenate(small), self.threads).levels
        shortfalls = ((levels.max() - levels) // 4).astype(np.uint16)  # in quarters, so that sums fit 16 bits

        def best_offers(part: Indices) -> Costs:
            offers = self.whole_rows(guides[part]) >> 2
            offers += shortfalls[part, None]
            return np.asarray(offers.min(axis=0))

        # A guide would give up its own match for a column at its level less the column's cost. The very
        # highest such price mostly shows which column happens to lie near a guide. So each batch of guides
        # gives its highest, and the top quarter of those is averaged.
        size = max(self.source.batch(n), 32)
        batches = np.array_split(np.arange(len(guides)), math.ceil(len(guides) / size))
        offers = np.sort(np.transpose(parallel_map(best_offers, batches, self.threads)))
        return np.asarray(-4 * offers[:, : math.ceil(len(batches) / 4)].mean(axis=1), np.int32)
