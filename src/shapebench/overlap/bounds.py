"""Lower bounds on all the distances between two rasterised sets, and single distances on demand.

`csrc/overlap/signatures.hpp` explains the bound. It falls short of a distance by a share of it, so it rules
out nearly all pairs between like models. Between models that are far apart it may rule out none.
"""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from .._threads import checkpoint, parallel_map
from .._types import Costs, Floats, Indices
from ..assignment import blockwise
from . import _native
from .buffers import aligned_empty
from .spans import Spans

Among = Callable[[Indices], Costs]

_CELLS_PER_ROOT = 5, 9, 16  # of a shape's number of spans: the signatures that are tried
_WORK_PER_CELL = 18  # tangled shapes are dear to measure, so their signatures are no shorter than this gives
_MOST_CELLS = 4096
_CELLS_PER_SPAN = 3  # across a band
_LEAST_DOUBT = 5  # pairs of a row, even between like models
_TRIAL = 64, 512  # shapes of each set: the least and the most


class Bounds:
    """`rows_in` gives bounds, which are even. `measure` and `measured` give distances, which are odd.

    Of a few lengths of signature, it has the one with the least `cost`. Costs are rough nanoseconds for one
    row: they decide how a matching is found, and never how well. If that cost is not below `most`, it is
    left unfinished. `among(some)` gives the distances between those shapes of both sets.
    """

    def __init__(
        self, a: Spans, b: Spans, heights: Indices, among: Among, threads: int, most: float = math.inf
    ) -> None:
        self.n, self.cost = len(a), math.inf
        m = min(max(self.n // 64, _TRIAL[0]), _TRIAL[1], self.n)
        some = np.arange(m) * self.n // m
        trial = blockwise.solve_roughly(among(some))
        for cells in _lengths(a, b):
            if _cost(a, b, cells, _LEAST_DOUBT) >= self.cost:
                break
            signatures = _signatures(a, b, heights, cells, threads)
            # The pairs of a row that the bound leaves in doubt grow about as a power of the number of shapes.
            values = _bounds(signatures[0].take(some), signatures[1].take(some), m, m) + trial.prices
            doubt = (np.count_nonzero(values <= trial.levels[:, None]) / m) ** math.log(self.n, max(m, 2))
            if (cost := _cost(a, b, cells, doubt)) < self.cost:
                self._signatures, self.cost = signatures, cost
            if doubt > self.n / 4:  # no length would be of use
                break
        if self.cost < most:
            self._a, self._b = parallel_map(_by_shape, [a, b], threads)
            self.measure = self._a.measure(self._b)

    @classmethod
    def if_useful(cls, a: Spans, b: Spans, heights: Indices, among: Among, threads: int) -> Self | None:
        """None if it would be quicker to measure every pair."""
        if _cost(a, b, _lengths(a, b)[0], _LEAST_DOUBT) >= (most := _cost_without(a, b)):
            return None
        bounds = cls(a, b, heights, among, threads, most)
        return bounds if bounds.cost < most else None

    def rows_in(self, columns: Indices | None) -> Callable[[Indices], Costs]:
        a, b = self._signatures
        chosen = np.arange(self.n) if columns is None else columns
        blocks = b.take(chosen)
        return lambda rows: _bounds(a.take(rows), blocks, len(rows), len(chosen))

    def sieve(self, threads: int) -> blockwise.Sieve:
        a, b = self._signatures

        def sifter(columns: Indices) -> blockwise.Sifter:
            blocks = b.take(columns)
            return lambda rows, wanted: [
                blockwise.Entries(*hits) for hits in a.take(rows).sift(blocks, wanted)
            ]

        row_order, column_order = parallel_map(lambda side: side.order(checkpoint), [a, b], threads)
        return blockwise.Sieve(row_order, column_order, sifter)

    def measured(self, rows: Indices, columns: Indices) -> Costs:
        return self._a.measured(rows, self._b, columns)


def _spans_each(a: Spans, b: Spans) -> float:
    return float((a.depths + b.depths).sum()) / 2


def _cost_without(a: Spans, b: Spans) -> float:
    return len(a) * (1.5 + 0.02 * a.work(b))


def _cost(a: Spans, b: Spans, cells: int, doubt: float) -> float:
    spans = _spans_each(a, b)
    one_pair = 60 + 0.03 * a.work(b) + 0.47 * spans
    pairs = 70 + min(len(a) / 1000, 6) * (doubt - _LEAST_DOUBT)  # larger sets are priced more often
    return 15_000 + 20 * spans + len(a) * (0.4 + 0.006 * cells) + pairs * one_pair


def _lengths(a: Spans, b: Spans) -> list[int]:
    root, least = math.sqrt(_spans_each(a, b)), (a.work(b) - _spans_each(a, b)) / _WORK_PER_CELL
    wanted = (min(max(per_root * root, least), _MOST_CELLS) for per_root in _CELLS_PER_ROOT)
    return sorted({8 * math.ceil(cells / 8 + 0.01) for cells in wanted})


def _by_shape(spans: Spans) -> _native.ShapeSpans:
    return _native.ShapeSpans(spans, aligned_empty(_native.ShapeSpans.room(spans)))


def _bounds(rows: _native.SignatureBlocks, columns: _native.SignatureBlocks, m: int, n: int) -> Costs:
    out = np.empty((m, n + -n % 32), np.uint16)
    rows.fill_bounds(columns, out)
    return out[:, :n]


def _signatures(a: Spans, b: Spans, heights: Indices, cells: int, threads: int) -> list[_native.Signatures]:
    work = (a.depths + b.depths) / 2
    deep = max(work.sum() / max(np.count_nonzero(work > 0.5), 1), 1)  # spans in a row that has any
    bands = _bands(work.reshape(heights.shape), cells / (_CELLS_PER_SPAN * deep))
    scheme = _native.Scheme(a, b, bands, heights, cells)
    return parallel_map(lambda spans: _native.Signatures(spans, scheme), [a, b], threads)


def _bands(work: Floats, count: float) -> Indices:
    """Rows that lie in (lines, columns), put in about `count` compact bands that have like `work`."""
    across = math.ceil(math.sqrt(count)) if work.shape[1] > 1 else 1
    along = math.ceil(count / across)
    strips = _parts(work.sum(axis=1), along)
    by_strip = np.zeros((along, work.shape[1]))
    np.add.at(by_strip, strips, work)
    return strips[:, None] * across + _parts(by_strip, across)[strips]


def _parts(weights: Floats, count: int) -> Indices:
    """Which of `count` runs of like weight each entry of the last axis is in."""
    ends = weights.cumsum(axis=-1)
    return np.asarray((ends - weights / 2) * count / (ends[..., -1:] + 1e-6), np.int64)
