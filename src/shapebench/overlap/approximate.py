"""The matrix that a matching is found on: quick, with small random errors that `audit` measures.

A proof for every entry would take several times as many rows as a mean over a matching needs. But an
audit could miss a pair that the raster cannot resolve, so `risk` finds those and they are computed exactly.
"""

import numpy as np

from .._types import UNIT, Block, Costs, Floats, Indices, Singles
from .regions import RasterPlan, Regions
from .risk import Risks
from .spans import Spans

_PATCH_COLUMNS = 2048


class RasterCache:
    """A set of regions in its `locality_order`. It keeps its latest raster, for use in a second matching."""

    def __init__(self, regions: Regions, name: str = "shapes") -> None:
        self.given, self.name, self.order = regions, name, regions.locality_order()
        self.regions = regions.take(self.order)
        self.plan: RasterPlan | None = None
        self.raster: tuple[Spans, Singles] | None = None

    def __len__(self) -> int:
        return len(self.regions)


def _rasterise(sets: list[RasterCache], plan: RasterPlan, threads: int) -> list[tuple[Spans, Singles]]:
    stale = [cache for cache in sets if cache.plan is not plan]
    for cache in stale:
        cache.raster = None  # frees its memory first
    made = sets[0].regions.rasterise([cache.regions for cache in stale], plan, threads)
    for cache, raster in zip(stale, made, strict=True):
        cache.plan, cache.raster = plan, raster
    return [cache.raster for cache in sets if cache.raster is not None]


class ApproximateCosts:
    """The distances between two sets of n shapes, as the solver's `CostSource`.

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
        while plan is not None:
            rasters = _rasterise([a, b], plan, threads)
            self._spans, self._risks = [spans for spans, _ in rasters], Risks(rasters, noise)
            if not widened and not self._risks.all_fit:
                require_finite()
                plan, widened = plan.widened([self.a, self.b]), True
                continue
            refinement = self._risks.best_refinement(plan, self.a.reference_cost)
            if refinement == 1 or not (finer := plan.finer(refinement)):
                break
            plan = finer
        if plan is None:
            require_finite()
        self.plan = plan

    def empty(self) -> Costs:
        if self.plan is None:
            return np.empty((self.n, self.n), np.uint16)
        from . import raster

        return raster.empty_costs(self.n, self.n)

    def blocks(self, threads: int, kept: bool) -> list[slice]:
        if self.plan is None:
            return [slice(i, min(i + 16, self.n)) for i in range(0, self.n, 16)]
        from . import raster

        small = not kept or self._risks.any_suspect  # patching takes several doubles for each entry
        return raster.row_blocks(self._spans[0], self._spans[1], threads, small)

    def block(self, rows: slice, out: Costs | None = None) -> Block:
        if self.plan is None:
            return Block.of(self._exact_rows(np.arange(rows.start, rows.stop), out))
        from . import raster

        block = raster.block_distances(self._spans[0], rows, self._spans[1], out)
        if not self._risks.any_suspect:
            return block
        return Block.of(self._patched(block.costs, np.arange(rows.start, rows.stop)))

    def rows(self, indices: Indices) -> Costs:
        if self.plan is None:
            return self._exact_rows(indices, None)
        from . import raster

        ((chosen, _),) = self.a.rasterise([self.a.take(indices)], self.plan, 1)
        block = raster.block_distances(chosen, slice(0, len(indices)), self._spans[1])
        return self._patched(block.costs, indices)

    def relative_risks(self, columns: Indices) -> Floats:
        """How risky the entry in `columns` is for each row, as a multiple of the usual risk."""
        return np.zeros(self.n) if self.plan is None else self._risks.relative(columns)

    def _exact_rows(self, rows: Indices, out: Costs | None) -> Costs:
        costs = np.empty((len(rows), self.n), np.uint16) if out is None else out[: len(rows)]
        self._make_exact(costs, rows, np.arange(len(rows)), np.arange(self.n))
        return costs

    def _patched(self, costs: Costs, rows: Indices) -> Costs:
        """`costs`, with the doubtful entries of the suspects' rows and columns made exact."""
        in_a, in_b = self._risks.suspects()
        suspect = in_a[rows]
        if suspect.any():
            self._make_exact(costs, rows, np.flatnonzero(suspect), np.arange(self.n))
        if in_b.any() and not suspect.all():
            self._make_exact(costs, rows, np.flatnonzero(~suspect), np.flatnonzero(in_b))
        return costs

    def _make_exact(self, costs: Costs, rows: Indices, chosen: Indices, columns: Indices) -> None:
        """Make the doubtful among `costs[chosen][:, columns]` exact. `costs` holds the matrix's `rows`."""
        for start in range(0, len(columns), _PATCH_COLUMNS):
            part = columns[start : start + _PATCH_COLUMNS]
            wanted = np.ones((len(chosen), len(part)), bool)
            if self.plan is not None:
                wanted = self._risks.doubtful(rows[chosen], part)
            i, j = wanted.any(axis=1), wanted.any(axis=0)
            if i.any():
                block = np.ix_(chosen[i], part[j])
                distances: Floats = costs[block] / UNIT
                a, b = self.a.take(rows[chosen[i]]), self.b.take(part[j])
                a.fill_exactly(distances, wanted[i][:, j], b, 1, self.noise / self.refined)
                costs[block] = np.rint(UNIT * distances)
