"""Sets of polygons, as the kernels want them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _checks, _native
from .._types import Floats, Indices
from ..errors import InputError


class Spline(NamedTuple):
    """How control points make a polygon: by `weights` as in `geometry.splines`, or by fewer for a draft."""

    closed: bool
    weights: Floats
    draft_weights: Floats


@dataclass(frozen=True, eq=False)
class Packed:
    """Polygon i is `points[starts[i]:stops[i]]`, or the `spline` through those. They may hold NaN or inf.

    The kernels make a spline's vertices when they come to it, so a set of them is never in memory.
    """

    points: Floats
    starts: Indices
    stops: Indices
    spline: Spline | None = None

    @classmethod
    def from_array(cls, polygons: Floats, spline: Spline | None = None) -> Self:
        n, v, _ = polygons.shape
        bounds = np.arange(0, (n + 1) * v, v, dtype=np.int64)
        return cls(polygons.reshape(-1, 2), bounds[:-1], bounds[1:], spline)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, indices: Indices | slice) -> "Packed":
        return Packed(self.points, self.starts[indices], self.stops[indices], self.spline)

    def draft(self) -> "Packed":
        """The same shapes, perhaps with fewer vertices. Only a coarse raster uses them, under audit."""
        spline = self.spline and self.spline._replace(weights=self.spline.draft_weights)
        return Packed(self.points, self.starts, self.stops, spline)

    def most_vertices(self) -> int:
        """No polygon has more."""
        return int((self.stops - self.starts).max()) * (len(self.spline.weights) if self.spline else 1)

    def by_likeness(self) -> Indices:
        """An order in which like polygons are neighbours, which makes the matrix kernel quicker."""
        return _native.likeness_order(self)

    def boxes(self) -> Floats:
        """(n, 4): least x and y, then greatest. NaN for a polygon with a vertex that is not finite."""
        return _native.bounding_boxes(self)


def pack(value: Any, name: str) -> Packed:
    """`value` as polygons, without copying a float64 array. Finiteness is left to `require_finite`."""
    if isinstance(value, np.ndarray) and value.ndim == 3 and value.shape[1] >= 3 and value.shape[2] == 2:
        return Packed.from_array(_checks.real_array(value, name))
    curves = _checks.curves(value, name, least_points=3)
    sizes = np.array([len(curve) for curve in curves], dtype=np.int64)
    stops = np.cumsum(sizes)
    return Packed(np.concatenate([np.empty((0, 2)), *curves]), stops - sizes, stops)


def require_finite(polygons: Packed, name: str) -> None:
    if len(bad := np.flatnonzero(np.isnan(polygons.boxes()[:, 0]))):
        raise InputError(f"{name}[{bad[0]}] has a non-finite value (NaN or inf)")


def spread(polygons: Packed, count: int) -> Packed:
    """Up to `count` polygons from all over the set."""
    count = min(count, len(polygons))
    return polygons.take((2 * np.arange(count) + 1) * len(polygons) // (2 * count))
