"""How wrong a Jaccard distance can be on scanlines. docs/accuracy.md derives the bound.

On scanlines h apart, with ends rounded to steps q, the ratio J of intersection to union is wrong by at most

    own_a + own_b + (1 + J)/2 h²/16 (bending_a depth_b + bending_b depth_a)

over the union, where own = h flat + h²/16 bending (1 + depth)/2 + q h/2 ends. `csrc/curves/outline_terms.hpp`
defines the measures, and `_native.prove` tests each entry.
"""

from typing import TYPE_CHECKING, Self

import numpy as np

from ..._threads import parallel_map
from ..._types import Floats, Indices, Singles
from .._native import ScanGrid, View, outline_stats
from ..polygons import PolygonSet

if TYPE_CHECKING:
    from .rasteriser import Raster

Choice = tuple[View, float]  # the direction of the scanlines, and the limit of the slopes

END_ERROR = 0.501  # of a step: half for rounding an end, and the rest for the rasteriser's arithmetic

_TASK = 2**17  # vertices that a thread measures at a time
_MARGIN = 1.001  # for testing in single precision, with a rounded J


class OutlineStats:
    """The columns of a table from `_native.outline_stats`."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self.low, self.high = table[..., 0:2], table[..., 2:4]
        self.flat, self.bending, _, self.depth, self.ends, self.dx, self.dy, self.area = np.ascontiguousarray(
            np.moveaxis(table[..., 4:], -1, 0)
        )

    @classmethod
    def of(cls, sets: list[PolygonSet], choice: Choice, pitch: float, base: float, threads: int) -> Self:
        """Of all the sets' polygons, on the lines y = base + k pitch."""
        parts = []
        for polygons in sets:
            size = _TASK // int(polygons.sizes().mean()) + 1
            parts += [polygons.take(slice(k, k + size)) for k in range(0, len(polygons), size)]
        tables = parallel_map(lambda part: outline_stats(part, [choice], pitch, base)[:, 0], parts, threads)
        return cls(np.concatenate(tables))

    def box_areas(self) -> Floats:
        size = self.high - self.low
        return size[..., 0] * size[..., 1]

    def widest_pitches(self, i: Indices, j: Indices, budgets: Floats) -> Floats:
        """About the h at which the bound for shapes i and j, less the ends' part, is `budgets` of area."""
        own, bending, depth = self.bending * (1 + self.depth) / 2, self.bending, self.depth
        linear = self.flat[i] + self.flat[j]
        square = (own[i] + own[j] + bending[i] * depth[j] + bending[j] * depth[i]) / 16
        pitches: Floats = np.fmax(2 * budgets / (linear + np.sqrt(linear**2 + 4 * square * budgets)), 0)
        return pitches


def terms(stats: OutlineStats, rasters: "list[Raster]", grid: ScanGrid) -> Singles:
    """(4, shapes): own, h²/16 bending, depth and area, in cells. The stats must be of this grid."""
    h, q = grid.pitch, grid.step
    bending = stats.bending * (_MARGIN * h / q / 16)
    # The rasteriser's arithmetic also moves a vertex, by under h × rows / 2²⁴.
    own = _MARGIN * ((stats.flat + stats.dx * (grid.rows / 2**23)) / q + END_ERROR * stats.ends)
    fits = np.concatenate([raster.travel for raster in rasters]) >= 0
    areas = np.concatenate([spans.areas[: len(spans)] for spans, *_ in rasters])
    own = np.where(fits, own + bending * (1 + stats.depth) / 2, np.inf)
    return np.array([own, bending, stats.depth, areas], np.float32)
