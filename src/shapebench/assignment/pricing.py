"""Matching without the whole matrix of true costs.

A *value* is a cost plus its column's price, and a row's *level* is the value of its own column. Each row
keeps a shortlist of its best columns, and a *ceiling*: no other column has a value below that. The solver
sees only a few of the listed columns, the *edges*. Then the others are *priced*: one whose value may be below
the row's level is measured and becomes an edge, and the solver goes on. That ends when the gap is proved over
all pairs, and not just the edges.

A row is listed from all its entries, unless the source has a *sieve*. A sample of its entries then sets a
limit, and the sieve finds those below it.
"""

import itertools
import math
import threading

import numpy as np
from numpy.typing import NDArray

from .._threads import checkpoint, parallel_map
from .._types import UNIT, Costs, Indices, Progress
from . import _native
from .blockwise import GAP, Condition, CostSource, Entries, Solution, Values, solve_roughly

_SHORTLIST = 96, 512  # the least and the most columns that a row usually lists
_LEAST_SIFTED = 8000  # rows; with fewer, a sieve spares less than it costs
_SIFTED_SHORTLIST = 128  # the most
_SIFTED_BATCH = 256  # rows
_SAMPLED = 8  # of the columns that a row lists, so many are in the sample that sets its limit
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


class _Minima:
    """The least true cost so far in each row and in each column. Threads may lower them at once."""

    def __init__(self, source: CostSource) -> None:
        self.measure, self.lock = source.measure, threading.Lock()
        self.by_row, self.by_column = np.full((2, source.n), UNIT, np.uint16)

    def lower(self, rows: Indices, *entries: Entries) -> None:
        own = self.by_column.copy()
        least = [_native.minima(rows, part, self.measure, own) for part in entries]
        with self.lock:
            self.by_row[rows] = np.min([self.by_row[rows], *least], axis=0)
            np.minimum(self.by_column, own, out=self.by_column)

    def conditions(self, rows: Indices) -> list[Condition]:
        """An entry that meets neither lowers nothing."""
        zeros = np.zeros(len(self.by_column), np.int32)
        return [(self.by_row[rows].astype(np.int32), zeros), (zeros[: len(rows)], zeros - self.by_column)]


class _Shortlists:
    """The lists are the `solver`'s. Their `ceilings` hold at `prices`, which may be older than its own."""

    def __init__(self, source: CostSource, threads: int) -> None:
        n, self.source, self.threads = source.n, source, threads
        self.sieve = source.sieve(threads) if n >= _LEAST_SIFTED else None
        self.whole_rows = source.rows_in(None, threads)
        self.prices, self.ceilings = self._first_prices(), np.empty(n, np.int32)
        self.solver = _native.SparseMatch(source.measure, self.prices, GAP)
        self.usual_length, self.row_order = _usual_length(n, source.measure is not None), np.arange(n)
        if self.sieve:
            self.usual_length = min(self.usual_length, _SIFTED_SHORTLIST)
            self.row_order = self.sieve.row_order
            self.sample = self.sieve.column_order[:: self.usual_length // _SAMPLED]
            self.sampled_rows = source.rows_in(self.sample, threads)
            self.sift = self.sieve.sifter(self.sieve.column_order)
        self.most_length = 4 * self.usual_length

    def admit(self) -> Values:
        """Price the listed columns. Returns the least value in each list."""
        return self.solver.admit(self.threads, checkpoint)

    def fill(self, progress: Progress | None, *, minima: bool) -> tuple[Costs, Costs] | None:
        """List every row. Returns the least cost in each row and in each column, if `minima` are wanted."""
        n, counter = self.source.n, itertools.count(1)
        batches, least = self._batches(self.row_order, n), _Minima(self.source) if minima else None
        if least and self.sieve:  # so that few entries of the first batches are below their columns' minima
            some = np.array_split(self.row_order[:: n // 128 + 1], min(n, 8))
            parallel_map(lambda rows: least.lower(rows, Entries(self.whole_rows(rows))), some, self.threads)

        def task(batch: int) -> None:
            self._relist(batches[batch], least)
            if progress:
                progress(0.7 * next(counter) / len(batches))

        # Like rows are neighbours, and in their own order would lower a column's minimum again and again.
        parallel_map(task, np.random.default_rng(0).permutation(len(batches)).tolist(), self.threads)
        return (least.by_row, least.by_column) if least else None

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
        stale = (self.ceilings < levels)[self.row_order]
        if (behind := rises < rise).any():
            self._extend(self.row_order[~stale], behind)
        parallel_map(self._relist, self._batches(self.row_order[stale], n), self.threads)

    def _extend(self, rows: Indices, chosen: NDArray[np.bool_]) -> None:
        """Add to some rows' lists those of the `chosen` columns that are below their ceilings."""
        if self.sieve:
            sift = self.sieve.sifter(self.sieve.column_order[chosen[self.sieve.column_order]])
        else:
            part = self.source.rows_in(columns := np.flatnonzero(chosen), self.threads)

        def task(some: Indices) -> None:
            ceilings = self.ceilings[some]
            entries = sift(some, [(ceilings, self.prices)])[0] if self.sieve else Entries(part(some), columns)
            self.solver.extend(some, entries, ceilings)

        parallel_map(task, self._batches(rows, int(chosen.sum())), self.threads)

    def _relist(self, rows: Indices, minima: _Minima | None = None) -> None:
        if self.sieve:
            sample = Entries(self.sampled_rows(rows), self.sample)
            limits = self.solver.limits(rows, sample, _SAMPLED) + 1  # with its ties
            if minima:
                minima.lower(rows, sample)
            conditions = [(limits, self.prices), *(minima.conditions(rows) if minima else [])]
            entries, *nearest = self.sift(rows, conditions)
        else:
            limits = self.solver.limits(rows, entries := Entries(self.whole_rows(rows)), self.usual_length)
            nearest = [entries]
        if minima:
            minima.lower(rows, *nearest)
        least, most = self.usual_length // 4, self.most_length
        self.ceilings[rows] = self.solver.relist(rows, entries, limits, least, most)

    def _batches(self, rows: Indices, columns: int) -> list[Indices]:
        size = _SIFTED_BATCH if self.sieve else self.source.batch(columns)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _first_prices(self) -> Values:
        """Prices near the final ones, from a small problem on a random few rows and columns, the *guides*.

        Between unlike models a row's match may be far down its own ranking, so raw costs would shortlist the
        wrong columns.
        """
        n = self.source.n
        guides = np.random.default_rng(0).permutation(n)[: min(max(n // 16, _GUIDES[0]), _GUIDES[1])]
        among_guides = self.source.rows_in(guides, self.threads)
        small = parallel_map(among_guides, self._batches(guides, len(guides)), self.threads)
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
        if self.source.measure:  # small batches of bounds cost no more, and give enough to average
            size = min(size, math.ceil(len(guides) / 32))
        batches = np.array_split(np.arange(len(guides)), math.ceil(len(guides) / size))
        offers = np.sort(np.transpose(parallel_map(best_offers, batches, self.threads)))
        return np.asarray(-4 * offers[:, : math.ceil(len(batches) / 4)].mean(axis=1), np.int32)
