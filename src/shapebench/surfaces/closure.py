"""Making any mesh bound a region: its faces are made to agree in their winding, and its holes are capped.

Either winding will do, since a point is inside where the surface winds round it at all. A mesh that is closed
and consistent is left exactly as it is.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from ._native import is_closed
from .mesh import Faces, Mesh

_SAME_PLACE = 1.23e-9  # of the mesh's size; no round number, so that round coordinates are far from a step

# Times three whole numbers, with overflow, it gives one that is as good as unique, and far quicker to sort.
_SCRAMBLE = np.array([0x6C8E9CF570932BD5, 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D])


@dataclass(frozen=True, eq=False)
class Closure:
    """Closed `faces` for any vertices in one order.

    Each hole has a fan, from an apex at the mean of its rim. The apexes follow the vertices, and `rims` is
    the sparse matrix that gives them; None if there is no hole. If vertices were `welded`, the faces suit
    only meshes in which the same ones coincide. `idle` vertices are in no face, and are moved onto one that
    is, so that they stretch no grid.
    """

    faces: Faces
    rims: Any
    idle: Indices
    welded: bool

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        faces, rims, welded, n = mesh.faces, None, False, len(mesh.vertices)
        if not is_closed(faces):
            faces = _welded(mesh)
            welded, faces = not np.array_equal(faces, mesh.faces), _consistent(faces)
            if not is_closed(faces):
                faces, rims = _capped(faces, n)
        used = np.zeros(n + len(faces), bool)
        used[faces] = True
        return cls(faces, rims, np.flatnonzero(~used[:n]), welded)

    def extended(self, vertices: Floats) -> Floats:
        """(..., v, 3) vertices, or moves of them, followed by those of the apexes."""
        if len(self.idle):
            vertices = vertices.copy()
            vertices[..., self.idle, :] = vertices[..., self.faces[0, :1], :]
        if self.rims is None:
            return vertices
        return np.concatenate([vertices, applied(self.rims, vertices)], axis=-2)

    def mesh(self, vertices: Floats) -> Mesh:
        return Mesh(self.extended(vertices), self.faces)

    def uncapped(self, vertices: Floats) -> Mesh:
        """Welded and consistently wound, but with its holes."""
        return Mesh(
            vertices, self.faces if self.rims is None else self.faces[self.faces[:, 2] < len(vertices)]
        )


def closed(mesh: Mesh) -> Mesh:
    return Closure.of(mesh).mesh(mesh.vertices)


def applied(weights: Any, points: Floats) -> Floats:
    """A (k, v) matrix, sparse or not, times each set of (..., v, 3) points."""
    columns = np.moveaxis(points, -2, 0)
    product = weights @ columns.reshape(len(columns), -1)
    return np.ascontiguousarray(np.moveaxis(product.reshape(len(product), *columns.shape[1:]), 0, -2))


def _edges(faces: Faces) -> tuple[Indices, Indices]:
    """The start and the end of each face's three edges."""
    return faces.ravel().astype(np.int64), faces[:, [1, 2, 0]].ravel().astype(np.int64)


def _welded(mesh: Mesh) -> Faces:
    """With one index for all the vertices at one place, as files that repeat them need."""
    offsets = mesh.vertices - mesh.vertices[0]
    places = np.rint(offsets / (_SAME_PLACE * np.abs(offsets).max() or 1)).astype(np.int64)
    _, first, place = np.unique(places @ _SCRAMBLE, return_index=True, return_inverse=True)
    return first[place][mesh.faces].astype(np.int32)


def components(n: int, a: Indices | Faces, b: Indices | Faces) -> Indices:
    """Labels for n things, of which `a[k]` and `b[k]` are joined."""
    from scipy.sparse import coo_array, csgraph

    joins = coo_array((np.ones(len(a), bool), (a, b)), shape=(n, n))
    return np.asarray(csgraph.connected_components(joins, directed=False)[1], np.int64)


def sides(n: int, a: Indices, b: Indices, clash: NDArray[np.bool_]) -> Indices:
    """(2, n) labels, for n things as they are and for them flipped. Those with one label agree.

    `a[k]` and `b[k]` are neighbours, which `clash` unless one of them is flipped.
    """
    shifts = n * clash
    labels = components(2 * n, np.concatenate([a, a + n]), np.concatenate([b + shifts, b + n - shifts]))
    return labels.reshape(2, n)


def _consistent(faces: Faces) -> Faces:
    """In each connected part, the faces that are wound against the majority are flipped."""
    if is_closed(faces):
        return faces
    # A face that is repeated, or has no three corners, would only hide which faces are neighbours.
    corners = np.sort(faces, axis=1)
    firsts = np.sort(np.unique(corners @ _SCRAMBLE, return_index=True)[1])
    proper = firsts[(np.diff(corners[firsts], axis=1) > 0).all(axis=1)]
    faces = faces[proper] if len(proper) else faces
    (starts, ends), n = _edges(faces), len(faces)
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order = keys.argsort(kind="stable")
    _, first, count = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[first[count == 2]], order[first[count == 2] + 1]
    kept, flipped = sides(n, one // 3, other // 3, starts[one] == starts[other])
    votes = np.bincount(kept, minlength=2 * n) * 2 * n - np.arange(2 * n)  # labels settle a tie
    return np.where((votes[kept] < votes[flipped])[:, None], faces[:, ::-1], faces)


def _capped(faces: Faces, n_vertices: int) -> tuple[Faces, Any]:
    """With the fans, and the `rims`."""
    from scipy.sparse import csr_array

    starts, ends = _rim_edges(faces)
    holes = _holes(starts, ends)
    rims = csr_array((1 / np.bincount(holes)[holes], (holes, starts)), shape=(holes.max() + 1, n_vertices))
    return np.concatenate([faces, np.column_stack([ends, starts, n_vertices + holes])], dtype=np.int32), rims


def _rim_edges(faces: Faces) -> tuple[Indices, Indices]:
    """The edges that no edge in the other direction cancels."""
    starts, ends = _edges(faces)
    keys, edge = np.unique(np.minimum(starts, ends) << 32 | np.maximum(starts, ends), return_inverse=True)
    net = np.bincount(edge, np.sign(ends - starts)).astype(np.int64)
    low, high, rising = (np.repeat(x, np.abs(net)) for x in (keys >> 32, keys & 0xFFFFFFFF, net > 0))
    return np.where(rising, low, high), np.where(rising, high, low)


def _holes(starts: Indices, ends: Indices) -> Indices:
    """Which hole each edge of a rim belongs to. Holes that touch are one."""
    labels = components(int(starts.max()) + 1, starts, ends)[starts]
    return np.asarray(np.unique(labels, return_inverse=True)[1], np.int64)
