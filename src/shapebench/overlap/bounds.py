"""Lower bounds on all the distances between two rasterised sets, and single distances on demand.

`csrc/overlap/signatures.hpp` explains the bound. It falls short of a distance by a share of it, so it rules
out nearly all pairs between like models. Between models that are far apart it may rule out none.
"""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from .._threads import parallel_map
from .._types import Costs, Floats, Indices
from ..assignment import blockwise
from . import _native
from .buffers import aligned_empty
from .spans import Spans

_CELLS_PER_ROOT = 7  # of a shape's number of spans
_CELLS_PER_SPAN = 3  # across a band
_LEAST_DOUBT = 5  # pairs of a row, even between like models
_TRIAL = 64, 512  # shapes of each set: the least and the most


class Bounds:
    """`rows_in` gives bounds, which are even. `measure` and `measured` give distances, which are odd."""

    def __init__(self, a: Spans, b: Spans, heights: Indices, threads: int) -> None:
        work, cells = (a.depths + b.depths) / 2, _cells(a, b)
        deep = max(work.sum() / max(np.count_nonzero(work > 0.5), 1), 1)  # spans in a row that has any
        bands = _bands(work.reshape(heights.shape), cells / (_CELLS_PER_SPAN * deep))
        scheme = _native.Scheme(a, b, bands, heights, cells)
        self.n = len(a)
        (self._a, self._a_signatures), (self._b, self._b_signatures) = parallel_map(
            lambda spans: (_by_shape(spans), _native.Signatures(spans, scheme)), [a, b], threads
        )
        self.measure = self._a.measure(self._b)

    @classmethod
    def if_useful(cls, a: Spans, b: Spans, heights: Indices, threads: int) -> Self | None:
        """None if it would be quicker to measure every pair."""
        if not _is_quicker(a, b, _LEAST_DOUBT):
            return None
        bounds = cls(a, b, heights, threads)
        return bounds if _is_quicker(a, b, bounds.likely_doubt()) else None

    def rows_in(self, columns: Indices | None) -> Callable[[Indices], Costs]:
        b, n = (
            (self._b_signatures, self.n)
            if columns is None
            else (self._b_signatures.take(columns), len(columns))
        )

        def rows(indices: Indices) -> Costs:
            out = np.empty((len(indices), n + -n % 16), np.uint16)
            self._a_signatures.fill_bounds(indices, b, out)
            return out[:, :n]

        return rows

    def measured(self, rows: Indices, columns: Indices) -> Costs:
        return self._a.measured(rows, self._b, columns)

    def likely_doubt(self) -> float:
        """About how many pairs of a row the bound will not rule out, at the best matching's prices.

        That is counted in a matching of a few shapes, and taken to grow as a power of their number.
        """
        m = min(max(self.n // 64, _TRIAL[0]), _TRIAL[1], self.n)
        some = np.arange(m) * self.n // m
        found = blockwise.solve_roughly(self.measured(some, some))
        doubt = np.count_nonzero(self.rows_in(some)(some) + found.prices <= found.levels[:, None]) / m
        return float(doubt ** (math.log(self.n) / math.log(m)))


def _cells(a: Spans, b: Spans) -> int:
    return 8 * math.ceil(_CELLS_PER_ROOT * math.sqrt((a.depths + b.depths).sum() / 2) / 8 + 0.01)


def _is_quicker(a: Spans, b: Spans, doubt: float) -> bool:
    """From rough costs of one row, in nanoseconds. They decide how a matching is found, never how well."""
    n, work, spans = len(a), a.work(b), (a.depths + b.depths).sum() / 2
    one_pair = 60 + 0.05 * work + 0.25 * spans
    bounded = 15_000 + 12 * spans + n * (0.4 + 0.006 * _cells(a, b)) + (40 + 4 * doubt) * one_pair
    return bool(bounded < n * (1.5 + 0.02 * work))


def _by_shape(spans: Spans) -> _native.ShapeSpans:
    return _native.ShapeSpans(spans, aligned_empty(_native.ShapeSpans.room(spans)))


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
