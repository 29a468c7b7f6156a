"""The matrix that matching starts from: quick, with small random errors that the caller audits.

A proof for every entry would take several times as many rows as a mean over a matching needs. But an
audit could miss a pair that the grid cannot resolve (shapes far away, tiny, slivers, combs), so those are
computed exactly.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .. import _native
from .._types import UNIT, Block, Costs, Floats, Indices
from . import exact
from .grid import MAX_LEVELS, Grid
from .layout import Layout
from .polygons import Packed

if TYPE_CHECKING:
    from .kernels import Spans

_ROWS_PER_EXACT_PAIR = 1.5e5  # one exact pair costs as much as this many rows of one pair
_PATCH_COLUMNS = 2048


class Sample:
    """A set of polygons that remembers its latest raster. `check` raises if one of them is not finite."""

    def __init__(self, polygons: Packed, check: Callable[[], None] = lambda: None) -> None:
        self.polygons, self.check = polygons, check
        self.spans: Spans | None = None

    def __len__(self) -> int:
        return len(self.polygons)


def _require_finite(*samples: Sample) -> None:
    """The rasteriser rejects a bad vertex for free, so this is needed only where it rejected something."""
    for sample in samples:
        sample.check()


def _rasterise(samples: list[Sample], grid: Grid, threads: int) -> "list[Spans]":
    from . import raster

    stale = [sample for sample in samples if sample.spans is None or sample.spans.grid is not grid]
    for sample in stale:
        sample.spans = None
    for sample, spans in zip(
        stale, raster.rasterise([s.polygons for s in stale], grid, threads), strict=True
    ):
        sample.spans = spans
    return [sample.spans for sample in samples if sample.spans is not None]


def _errors(travel: np.typing.NDArray[np.float32]) -> np.typing.NDArray[np.float32]:
    return np.where(travel >= 0, travel / 2, np.inf)


class _Exposure:
    """The most that a raster can be wrong by, over the area: half of its travel.

    That is far above the usual error, but it singles out the shapes for which the usual error says nothing.
    Such a shape is *odd*. Its pairs are judged one by one: a small shape beside a large one is harmless.
    """

    def __init__(self, spans: "list[Spans]", noise: float) -> None:
        self.spans, self.noise = spans, noise
        self.own, self.usual, worst = _native.exposures(*spans)
        self.all_fit, self.any_odd = worst < math.inf, worst > self.limit()

    @property
    def odd(self) -> np.typing.NDArray[np.bool_]:
        """(2, n), for a and for b."""
        return self.own > self.limit()

    def limit(self, refinement: float = 1) -> float:
        """Of one shape's exposure on this grid, if the grid that is used will be `refinement` times finer."""
        return min(max(4 * self.usual, 40 * self.noise * refinement), 0.15 * refinement)

    def doubtful(self, rows: Indices, columns: Indices, refinement: float = 1) -> np.typing.NDArray[np.bool_]:
        a, b = self.spans
        errors = _errors(a.travel[rows, None]) + _errors(b.travel[columns])
        areas = np.maximum(a.areas[rows, None], b.areas[columns])
        return np.asarray(errors >= 2 * self.limit(refinement) * areas)

    def best_refinement(self, grid: Grid) -> float:
        """How much finer than `grid` a grid is cheapest, counting the pairs that must be exact."""
        if not self.any_odd:
            return 1
        n = len(self.spans[0])
        some = np.arange(0, n, math.ceil(n / 128))
        odd_a, odd_b = map(np.flatnonzero, self.odd)

        def cost(refinement: float) -> float:
            by_row = self.doubtful(odd_a[:: len(odd_a) // 128 + 1], some, refinement)
            by_column = self.doubtful(some, odd_b[:: len(odd_b) // 128 + 1], refinement)
            patched = sum(
                len(odd) * part.mean() for odd, part in ((odd_a, by_row), (odd_b, by_column)) if len(odd)
            )
            return float(refinement * grid.rows * (n + 600) + patched * _ROWS_PER_EXACT_PAIR)

        return min((2.0**k for k in range(max(0, int(math.log2(MAX_LEVELS / grid.levels))) + 1)), key=cost)


class Sketch:
    """The distances between two samples of n shapes, a block of rows at a time.

    `layout` is widened or refined if the shapes call for it. Without one, every distance is exact.
    """

    def __init__(self, a: Sample, b: Sample, layout: Layout | None, noise: float, threads: int) -> None:
        self.a, self.b, self.n = a.polygons, b.polygons, len(a)
        widened = False
        while layout is not None:
            self._spans = _rasterise([a, b], layout.grid, threads)
            self._exposure = _Exposure(self._spans, noise)
            if not widened and not self._exposure.all_fit:
                _require_finite(a, b)
                layout, widened = layout.widened([self.a, self.b]), True
                continue
            refinement = self._exposure.best_refinement(layout.grid)
            if refinement == 1 or not (finer := layout.finer(refinement)):
                break
            layout = finer
        if layout is None:
            _require_finite(a, b)
        self.layout = layout

    def empty(self) -> Costs:
        """Room for the whole matrix, padded as `block` needs."""
        if self.layout is None:
            return np.empty((self.n, self.n), np.uint16)
        from . import raster

        return raster.empty_costs(self.n, self.n)

    def blocks(self, threads: int, kept: bool) -> list[slice]:
        if self.layout is None:
            return [slice(i, min(i + 16, self.n)) for i in range(0, self.n, 16)]
        from . import raster

        small = not kept or self._exposure.any_odd  # patching takes several doubles for each entry
        return raster.row_blocks(self._spans[0], self._spans[1], threads, small)

    def block(self, rows: slice, out: Costs | None = None) -> Block:
        """One of `blocks`, written to the top of `out` if that is given."""
        if self.layout is None:
            return Block.of(self._exact_rows(np.arange(rows.start, rows.stop), out))
        from . import raster

        block = raster.block_distances(self._spans[0], rows, self._spans[1], out)
        if not self._exposure.any_odd:
            return block
        return Block.of(self._patched(block.costs, np.arange(rows.start, rows.stop)))

    def rows(self, indices: Indices) -> Costs:
        """Any few rows, with the same values as `block` gives."""
        if self.layout is None:
            return self._exact_rows(indices, None)
        from . import raster

        (chosen,) = raster.rasterise([self.a.take(indices)], self.layout.grid, 1)
        block = raster.block_distances(chosen, slice(0, len(indices)), self._spans[1])
        return self._patched(block.costs, indices)

    def _exact_rows(self, rows: Indices, out: Costs | None) -> Costs:
        costs = np.empty((len(rows), self.n), np.uint16) if out is None else out[: len(rows)]
        self._make_exact(costs, rows, np.arange(len(rows)), np.arange(self.n))
        return costs

    def _patched(self, costs: Costs, rows: Indices) -> Costs:
        odd_a, odd_b = self._exposure.odd
        odd = odd_a[rows]
        if odd.any():
            self._make_exact(costs, rows, np.flatnonzero(odd), np.arange(self.n))
        if odd_b.any() and not odd.all():
            self._make_exact(costs, rows, np.flatnonzero(~odd), np.flatnonzero(odd_b))
        return costs

    def _make_exact(self, costs: Costs, rows: Indices, chosen: Indices, columns: Indices) -> None:
        """Make the doubtful among `costs[chosen][:, columns]` exact. `costs` holds the matrix's `rows`."""
        for start in range(0, len(columns), _PATCH_COLUMNS):
            part = columns[start : start + _PATCH_COLUMNS]
            wanted = np.ones((len(chosen), len(part)), bool)
            if self.layout is not None:
                wanted = self._exposure.doubtful(rows[chosen], part)
            i, j = wanted.any(axis=1), wanted.any(axis=0)
            if i.any():
                block = np.ix_(chosen[i], part[j])
                distances: Floats = costs[block] / UNIT
                exact.fill(distances, wanted[i][:, j], self.a.take(rows[chosen[i]]), self.b.take(part[j]), 1)
                costs[block] = np.rint(UNIT * distances)
