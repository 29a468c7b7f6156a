"""How wrong a Jaccard distance can be on scanlines. docs/accuracy.md derives the bound.

On scanlines h apart, with ends rounded to steps q, the areas of the intersection and the union of two
polygons are wrong by at most

    h/2 (flat_a + flat_b) + h²/16 (bending_a + bending_b)(chains_a + chains_b)
        + q h/2 (crossings_a + crossings_b)

between them, and their Jaccard distance by that much over the union.
"""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Indices
from .. import _native
from ..polygons import PolygonSet

if TYPE_CHECKING:
    from .rasteriser import Raster

_END_ERROR = 0.55  # of a step: half for rounding an end, and the rest for the rasteriser's arithmetic
_STEP_SHARE = 0.2  # of the tolerance, that a grid is planned to spend on rounding the ends


class OutlineStats:
    """Each polygon's measures in the bound. `csrc/curves/outline_stats.hpp` defines them."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self.low, self.high = table[:, 0:2], table[:, 2:4]
        self.flat, self.bending, self.chains, self.dx, self.dy, self.area = table[:, 4:].T

    @classmethod
    def of(cls, sets: list[PolygonSet], view: _native.View, steepest: float) -> Self:
        return cls(np.concatenate([_native.outline_stats(polygons, view, steepest) for polygons in sets]))

    def widest_pitches(self, chains: float, allowed: float) -> Floats:
        """The h at which each shape just keeps to its half of `allowed`, against one of so many chains."""
        budget = 0.97 * (1 - _STEP_SHARE) * allowed / 2 * np.abs(self.area)
        linear, square = self.flat / 2, self.bending * (self.chains + chains) / 16
        pitches: Floats = 2 * budget / (linear + np.sqrt(linear**2 + 4 * square * budget))
        return np.nan_to_num(pitches, posinf=0)

    def widest_steps(self, allowed: float) -> Floats:
        """The same for q."""
        steps: Floats = _STEP_SHARE * allowed / 2 * np.abs(self.area) / (_END_ERROR * self.dy)
        return steps


class ErrorBound:
    """One set's terms of the bound, on the grid that it was rasterised on."""

    def __init__(self, stats: OutlineStats, raster: "Raster", grid: _native.ScanGrid) -> None:
        h, q = grid.pitch, grid.step
        # The rasteriser's arithmetic also moves a vertex, by under h × rows / 2²⁴.
        own = h * (stats.flat / 2 + stats.dx * grid.rows / 2**23) + _END_ERROR * q * (
            stats.dy + h * stats.chains
        )
        self.own = np.where(raster.travel >= 0, own, np.inf)
        self.bending, self.chains = stats.bending * h * h / 16, stats.chains
        self.area = raster.spans.areas[: len(own)] * h * q

    def loose(self, other: Self, allowed: float) -> Indices:
        """The shapes that might take more than their half of `allowed`, against some shape of `other`."""
        most_chains = other.chains[np.isfinite(other.own)].max(initial=0)
        error = self.own + self.bending * (self.chains + most_chains)
        return np.flatnonzero(~(error < allowed / 2 * self.area))

    def passes(self, i: Indices, other: Self, allowed: float) -> NDArray[np.bool_]:
        """Whether the bound holds for shapes `i` against each of `other`. A union is at least either area."""
        error = (self.bending[i, None] + other.bending) * (self.chains[i, None] + other.chains)
        error += self.own[i, None] + other.own
        return np.asarray(error < allowed * np.maximum(self.area[i, None], other.area))
