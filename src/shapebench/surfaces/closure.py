"""Making any mesh bound a region: its faces are made to agree in their winding, and its holes are capped.

Either winding will do, since a point is inside where the surface winds round it at all. A mesh that is closed
and consistent is left exactly as it is. `csrc/surfaces/closure.hpp` does the work.
"""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from . import _native
from .mesh import Faces, Mesh


@dataclass(frozen=True, eq=False)
class Closure:
    """Closed `faces` for any vertices in one order.

    Each hole has a fan, from an apex at the mean of its rim. The apexes follow the vertices, and the fans are
    the last `n_caps` faces. If vertices were `welded`, the faces suit only meshes in which the same ones
    coincide. `idle` vertices are in no face, and are moved onto one that is, so that they stretch no grid.
    """

    faces: Faces
    n_caps: int
    idle: Indices
    welded: bool

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        return cls(*_native.closure(mesh.vertices, mesh.faces))

    @functools.cached_property
    def _rims(self) -> tuple[Faces, Indices, Indices]:
        """Their vertices, hole by hole; where each hole begins among those; and how many it has."""
        caps = self.faces[-self.n_caps :]
        sizes = np.bincount(caps[:, 2] - caps[:, 2].min())
        return caps[caps[:, 2].argsort(kind="stable"), 1], sizes.cumsum() - sizes, sizes[:, None]

    def extended(self, vertices: Floats) -> Floats:
        """(..., v, 3) vertices, or moves of them, followed by those of the apexes."""
        if len(self.idle):
            vertices = vertices.copy()
            vertices[..., self.idle, :] = vertices[..., self.faces[0, :1], :]
        if not self.n_caps:
            return vertices
        rims, starts, sizes = self._rims
        apexes = np.add.reduceat(vertices[..., rims, :], starts, axis=-2) / sizes
        return np.concatenate([vertices, apexes], axis=-2)

    def mesh(self, vertices: Floats) -> Mesh:
        return Mesh(self.extended(vertices), self.faces)

    def uncapped(self, vertices: Floats) -> Mesh:
        """Welded and consistently wound, but with its holes."""
        return Mesh(vertices, self.faces[: len(self.faces) - self.n_caps])


def closed(mesh: Mesh) -> Mesh:
    return Closure.of(mesh).mesh(mesh.vertices)


def applied(weights: Any, points: Floats) -> Floats:
    """A (k, v) matrix, sparse or not, times each set of (..., v, 3) points."""
    columns = np.moveaxis(points, -2, 0)
    product = weights @ columns.reshape(len(columns), -1)
    return np.ascontiguousarray(np.moveaxis(product.reshape(len(product), *columns.shape[1:]), 0, -2))


def sides(n: int, a: Indices, b: Indices, clash: NDArray[np.bool_]) -> Indices:
    """(2, n) labels, for n things as they are and for them flipped. Those with one label agree.

    `a[k]` and `b[k]` are neighbours, which `clash` unless one of them is flipped.
    """
    return _native.sides(n, a, b, clash)
