"""The matrix that matching starts from: quick, with small random errors that the caller audits.

A proof for every entry would take several times as many rows as a mean over a matching needs. But an
audit could miss a pair that the grid cannot resolve, so `risk` finds those and they are computed exactly.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .._threads import parallel_map
from .._types import UNIT, Block, Costs, Floats, Indices
from . import exact
from .grid import Grid
from .layout import Layout
from .polygons import Packed
from .risk import Risks, SetRisks

if TYPE_CHECKING:
    from .kernels import Spans

_PATCH_COLUMNS = 2048


class Sample:
    """A set of polygons that remembers its latest raster. `check` raises if one of them is not finite."""

    def __init__(self, polygons: Packed, check: Callable[[], None] = lambda: None) -> None:
        self.polygons, self.check = polygons, check
        self.raster: tuple[Spans, SetRisks] | None = None

    def __len__(self) -> int:
        return len(self.polygons)


def _require_finite(*samples: Sample) -> None:
    """The rasteriser rejects a bad vertex for free, so this is needed only where it rejected something."""
    for sample in samples:
        sample.check()


def _rasterise(samples: list[Sample], grid: Grid, threads: int) -> "list[tuple[Spans, SetRisks]]":
    from . import raster

    stale = [sample for sample in samples if sample.raster is None or sample.raster[0].grid is not grid]
    for sample in stale:
        sample.raster = None
    made = raster.rasterise([sample.polygons for sample in stale], grid, threads)
    for sample, spans, risks in zip(stale, made, parallel_map(SetRisks.of, made, threads), strict=True):
        sample.raster = spans, risks
    return [sample.raster for sample in samples if sample.raster is not None]


class Sketch:
    """The distances between two samples of n shapes, a block of rows at a time.

    `layout` is widened or refined if the shapes call for it. Without one, every distance is exact.
    """

    def __init__(self, a: Sample, b: Sample, layout: Layout | None, noise: float, threads: int) -> None:
        self.a, self.b, self.n = a.polygons, b.polygons, len(a)
        widened = False
        while layout is not None:
            self._spans, (risks_a, risks_b) = zip(*_rasterise([a, b], layout.grid, threads), strict=True)
            self._risks = Risks(risks_a, risks_b, noise)
            if not widened and not self._risks.all_fit:
                _require_finite(a, b)
                layout, widened = layout.widened([self.a, self.b]), True
                continue
            refinement = self._risks.best_refinement(layout.grid)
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

        small = not kept or self._risks.any_odd  # patching takes several doubles for each entry
        return raster.row_blocks(self._spans[0], self._spans[1], threads, small)

    def block(self, rows: slice, out: Costs | None = None) -> Block:
        """One of `blocks`, written to the top of `out` if that is given."""
        if self.layout is None:
            return Block.of(self._exact_rows(np.arange(rows.start, rows.stop), out))
        from . import raster

        block = raster.block_distances(self._spans[0], rows, self._spans[1], out)
        if not self._risks.any_odd:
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

    def relative_risks(self, columns: Indices) -> Floats:
        """How risky the entry in `columns` is for each row, as a multiple of the usual risk."""
        return np.zeros(self.n) if self.layout is None else self._risks.relative(columns)

    def _exact_rows(self, rows: Indices, out: Costs | None) -> Costs:
        costs = np.empty((len(rows), self.n), np.uint16) if out is None else out[: len(rows)]
        self._make_exact(costs, rows, np.arange(len(rows)), np.arange(self.n))
        return costs

    def _patched(self, costs: Costs, rows: Indices) -> Costs:
        odd_a, odd_b = self._risks.odd()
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
                wanted = self._risks.doubtful(rows[chosen], part)
            i, j = wanted.any(axis=1), wanted.any(axis=0)
            if i.any():
                block = np.ix_(chosen[i], part[j])
                distances: Floats = costs[block] / UNIT
                exact.fill(distances, wanted[i][:, j], self.a.take(rows[chosen[i]]), self.b.take(part[j]), 1)
                costs[block] = np.rint(UNIT * distances)
