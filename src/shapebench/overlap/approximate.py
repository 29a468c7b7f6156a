"""The matrix that a matching is found on: quick, with small random errors that `audit` measures.

A proof for every entry would take several times as many rows as a mean over a matching needs. But an
audit could miss a pair that the raster cannot resolve, so `risk` finds those, and `mending` measures them
again.
"""

from collections.abc import Callable

import numpy as np

from .._types import Block, Costs, Floats, Indices, Progress, Singles
from ..assignment import blockwise, pricing
from . import mending
from .bounds import Bounds
from .regions import RasterPlan, Regions
from .risk import Risks
from .spans import AnySpans, Spans

MAX_DENSE = 8192  # shapes whose matrix may be kept: 134 MB


class RasterCache:
    """A set of regions in its `locality_order`. It keeps its latest raster, for use in a second matching."""

    def __init__(self, regions: Regions, name: str = "shapes") -> None:
        regions = regions.simplified()
        self.given, self.name, self.order = regions, name, regions.locality_order()
        self.regions = regions.take(self.order)
        self.plan: RasterPlan | None = None
        self.raster: tuple[AnySpans, Singles] | None = None

    def __len__(self) -> int:
        return len(self.regions)


def _rasterise(sets: list[RasterCache], plan: RasterPlan, threads: int) -> list[tuple[AnySpans, Singles]]:
    stale = [cache for cache in sets if cache.plan is not plan]
    for cache in stale:
        cache.raster = None  # frees its memory first
    made = sets[0].regions.rasterise([cache.regions for cache in stale], plan, threads)
    for cache, raster in zip(stale, made, strict=True):
        cache.plan, cache.raster = plan, raster
    return [cache.raster for cache in sets if cache.raster is not None]


class ApproximateCosts:
    """The distances between two sets of n shapes, and their best matching.

    `plan` is widened or refined if the shapes call for it. Without one, every distance is exact.
    It was planned for an rms error of `noise`, and audits have since had it `refined` so many times.
    """

    def __init__(
        self, a: RasterCache, b: RasterCache, plan: RasterPlan | None, noise: float, threads: int,
        refined: float = 1,
    ) -> None:  # fmt: skip
        def require_finite() -> None:
            """A rasteriser rejects a bad vertex for free, so this is needed only if it rejects something."""
            for cache in (a, b):
                cache.given.require_finite(cache.name)

        self.a, self.b, self.n, self.noise = a.regions, b.regions, len(a), noise
        self.refined, widened = refined, False
        if plan and not all(cache.plan is plan or cache.regions.may_fit(plan) for cache in (a, b)):
            plan, widened = plan.widened([self.a, self.b]), True
        while plan is not None:
            rasters = _rasterise([a, b], plan, threads)
            self._spans, self._risks = [spans for spans, _ in rasters], Risks(rasters, noise)
            if not widened and not self._risks.all_fit:
                require_finite()
                plan, widened = plan.widened([self.a, self.b]), True
                continue
            refinement = self._risks.best_refinement(plan)
            if refinement == 1 or not (finer := plan.finer(refinement)):
                break
            plan = finer
        if plan is None:
            require_finite()
        self.plan = plan
        self._bounds: Bounds | None = None
        if plan is None:
            return
        # On shortlists, the suspects would be mended more than once.
        first, second = self._spans
        may_bound = self.n > MAX_DENSE or not self._risks.any_suspect
        if may_bound and isinstance(first, Spans) and isinstance(second, Spans):  # a GPU measures every pair
            self._bounds = Bounds.if_useful(
                first, second, plan.heights, lambda k: self._overlaps_in(k, threads)(k), threads
            )
        self._mender = mending.Mender(self.a, self.b, self._risks, noise / refined, odd=bool(self._bounds))

    def solve(
        self, threads: int, progress: Progress | None = None, *, minima: bool = False
    ) -> blockwise.Solution:
        if self._bounds or self.n > MAX_DENSE:
            return pricing.solve(self, threads, progress, minima=minima)
        if self.plan is None:
            costs = mending.measured(self.a, self.b, self.noise / self.refined, threads)
            return blockwise.solve_dense(Block.of(costs), threads)
        return self._mender.solve(self._spans[0].distances(self._spans[1], threads), threads)

    def among(self, rows: Indices, columns: Indices) -> Costs:
        """A part of the matrix, with no entry that is only a bound."""
        costs = self.rows_in(columns, 1)(rows)
        return np.where(costs & 1, costs, self._bounds.measured(rows, columns)) if self._bounds else costs

    def relative_risks(self, columns: Indices) -> Floats:
        """How risky the entry in `columns` is for each row, as a multiple of the usual risk."""
        return np.zeros(self.n) if self.plan is None else self._risks.relative(columns)

    # With `n`, these four make it the `CostSource` of `pricing`.

    @property
    def measure(self) -> blockwise.Measure | None:
        return self._bounds.measure if self._bounds else None

    def sieve(self, threads: int) -> blockwise.Sieve | None:  # a mended cost may be below its bound
        return self._bounds.sieve(threads) if self._bounds and not self._risks.any_suspect else None

    def batch(self, columns: int) -> int:
        # Mending a batch takes a pass over its columns, and a GPU needs much work at once.
        if self.plan is None or self._risks.any_suspect or not isinstance(self._spans[0], Spans):
            return min(max(2**24 // columns // 64 * 64, 64), 1024)
        return min(max(2**18 // columns // 16 * 16, 16), 256) if self._bounds else 64

    def rows_in(self, columns: Indices | None, threads: int) -> Callable[[Indices], Costs]:
        chosen = np.arange(self.n) if columns is None else columns
        if self.plan is None:
            return lambda rows: mending.measured(
                self.a.take(rows), self.b.take(chosen), self.noise / self.refined, 1
            )
        plain = self._bounds.rows_in(columns) if self._bounds else self._overlaps_in(columns, threads)
        return lambda rows: self._mender.mended(plain(rows), rows, chosen, 1)

    def _overlaps_in(self, columns: Indices | None, threads: int) -> Callable[[Indices], Costs]:
        def spans(regions: Regions, threads: int) -> AnySpans:
            return regions.rasterise([regions], self.plan, threads)[0][0]

        b = self._spans[1] if columns is None else spans(self.b.take(columns), threads)
        return lambda rows: spans(self.a.take(rows), 1).distances(b, 1).costs
