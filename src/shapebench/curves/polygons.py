"""Sets of polygons: the regions of curves."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _checks
from .._threads import checkpoint, parallel_map
from .._types import Floats, Indices, Singles
from ..overlap.regions import Regions
from ..overlap.spans import Spans
from . import _native, splines

_PAIRS_PER_TASK = 64, 1024  # the least and the most


class Spline(NamedTuple):
    """How control points make a polygon: by `weights` as in `splines`, or by fewer for a *draft*."""

    closed: bool
    weights: Floats
    draft_weights: Floats


@dataclass(frozen=True, eq=False)
class PolygonSet(Regions):
    """Polygon i is `points[starts[i]:stops[i]]`, or the `spline` through those. They may hold NaN or inf.

    The kernels make a spline's vertices when they come to it, so a set of them is never in memory.
    """

    points: Floats
    starts: Indices
    stops: Indices
    spline: Spline | None = None

    @classmethod
    def of(cls, shapes: Any, name: str) -> Self:
        """A user's polygons, without copying a float64 array. Finiteness is left to `require_finite`."""
        if isinstance(shapes, np.ndarray) and shapes.shape[2:] == (2,) and shapes.shape[1] >= 3:
            return cls._from_stack(_checks.real_array(shapes, name), None)
        polygons = _checks.point_sets(shapes, name, least_points=3)
        sizes = np.array([len(polygon) for polygon in polygons], dtype=np.int64)
        return cls._from_stops(np.concatenate([np.empty((0, 2)), *polygons]), np.cumsum(sizes))

    @classmethod
    def inside_splines(cls, landmarks: Floats, closed: bool, resolution: int) -> Self:
        """The polygons that `splines.outline` would make of (n, m, 2) landmarks."""
        resolutions = resolution, min(resolution, splines.LEAST_RESOLUTION)
        weights = (splines.outline_weights(landmarks.shape[1], closed, r) for r in resolutions)
        return cls._from_stack(np.ascontiguousarray(landmarks), Spline(closed, *weights))

    @classmethod
    def _from_stack(cls, points: Floats, spline: Spline | None) -> Self:
        n, v, _ = points.shape
        bounds = np.arange(0, (n + 1) * v, v, dtype=np.int64)
        return cls(points.reshape(-1, 2), bounds[:-1], bounds[1:], spline)

    @classmethod
    def _from_stops(cls, points: Floats, stops: Indices) -> Self:
        return cls(points, np.r_[0, stops][:-1], stops)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, indices: Indices | slice) -> Self:
        return type(self)(self.points, self.starts[indices], self.stops[indices], self.spline)

    def draft(self) -> Self:
        """The same shapes, perhaps with fewer vertices. Only a coarse raster uses them, under audit."""
        spline = self.spline and self.spline._replace(weights=self.spline.draft_weights)
        return dataclasses.replace(self, spline=spline)

    def sizes(self) -> Indices:
        """No polygon has more vertices."""
        return (self.stops - self.starts) * (len(self.spline.weights) if self.spline else 1)

    def pair_seconds(self) -> float:
        return 6e-7 + 9e-9 * float(self.sizes().mean())

    def simplified(self) -> Self:
        """Polygons that repeat their vertices are cut down to their corners, if a quarter or less is left."""
        found = _native.corners(self, int(self.take(slice(1)).sizes().sum()) // 4)
        return self._from_stops(*found) if found else self

    def locality_order(self) -> Indices:
        return _native.locality_order(self)

    def boxes(self) -> Floats:
        return _native.bounding_boxes(self)

    def extents(self, other: Self) -> tuple[Floats, Floats]:
        """Also across the shapes' usual direction, since the boxes of slanted slivers are mostly empty."""
        view = _native.View.whitening([self.pilots(), other.pilots()]) or _native.View()
        return _native.extents(self, view), _native.extents(other, view)

    def paired(self, other: Self, threads: int) -> Floats:
        """Exact distances, from the edges' crossings, or by a slower sweep where edges touch or coincide."""
        # A lone thread takes large tasks: each one contends for the GIL with the rounds that run beside it.
        least, most = _PAIRS_PER_TASK
        size = min(max(-(-len(self) // (5 * threads - 4)), least), most)

        def task(start: int) -> Floats:
            a, b = (side.take(slice(start, start + size)) for side in (self, other))
            distances = _native.distances_by_crossings(a, b, checkpoint)
            if len(left := np.isnan(distances).nonzero()[0]):
                distances[left] = _native.distances_by_sweep(a.take(left), b.take(left), checkpoint)
            return distances

        return np.concatenate([np.empty(0), *parallel_map(task, range(0, len(self), size), threads)])

    @classmethod
    def plan(cls, pilots: list[Self], noise: float) -> _native.StripPlan | None:
        return _native.StripPlan.for_pilots([*pilots], noise)

    @classmethod
    def rasterise(
        cls, sets: list[Self], plan: _native.StripPlan, threads: int
    ) -> list[tuple[Spans, Singles]]:
        from .raster.rasteriser import rasterise

        made = rasterise(
            [polygons.draft() if plan.drafts else polygons for polygons in sets], plan.grid, threads
        )
        return parallel_map(lambda raster: (raster.spans, _native.risks(*raster, plan.grid)), made, threads)

    def clipped(self, plan: _native.StripPlan) -> tuple[Self, Indices]:
        points, stops, cut = _native.clipped(self, plan.grid)
        return self._from_stops(points, stops), np.flatnonzero(cut)

    def fill_matrix(self, out: Floats, other: Self, tolerance: float, threads: int) -> None:
        from .raster import matrix

        matrix.fill(out, self, other, tolerance, threads)
