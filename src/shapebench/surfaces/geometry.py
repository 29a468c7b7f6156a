"""Normals, areas and nearest points of meshes, and points that spread over them."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Floats, Indices, Singles
from . import _native
from .mesh import Faces, Mesh


def face_normals(mesh: Mesh) -> Floats:
    """Each is as long as its face's area."""
    a, b, c = (mesh.vertices.take(corner, axis=0) for corner in mesh.faces.T)
    return np.cross(b - a, c - a) / 2


def unit(vectors: Floats) -> Floats:
    """A vector of length 0 stays so."""
    return np.asarray(
        vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(np.finfo(vectors.dtype).tiny)[..., None]
    )


def at_vertices(mesh: Mesh, values: Floats) -> Floats:
    """(v, k): the sums of (f, k) values over each vertex's faces."""
    corners, n = mesh.faces.ravel(), len(mesh.vertices)
    return np.column_stack([np.bincount(corners, column.repeat(3), n) for column in values.T]).astype(float)


def outwards(mesh: Mesh) -> int:
    """1 if a closed mesh's face normals point out of it, and otherwise -1."""
    return -1 if _native.Meshes([mesh]).volumes_and_reaches()[0][0] < 0 else 1


def vertex_normals(mesh: Mesh) -> tuple[Floats, Floats]:
    """Of a closed mesh: outward unit normals, and the area that each vertex stands for."""
    normals = face_normals(mesh)
    sums = at_vertices(mesh, np.column_stack([normals, np.linalg.norm(normals, axis=1) / 3]))
    return outwards(mesh) * unit(sums[:, :3]), sums[:, 3]


def area(mesh: Mesh) -> float:
    return float(np.linalg.norm(face_normals(mesh), axis=1).sum())


def size_of(points: Floats) -> float:
    """Twice the greatest distance from the points' mean: about their diameter, however they are turned."""
    return 2 * float(np.linalg.norm(points - points.mean(axis=0), axis=1).max())


def rms_radius(points: Floats) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))


class Feet(NamedTuple):
    """Points on a mesh, each as a face and the weights of its corners, and how far they are from queries."""

    faces: Indices
    weights: Floats
    distances: Floats

    def on(self, mesh: Mesh) -> Floats:
        """The same points of any mesh with those faces."""
        corners = mesh.vertices.take(mesh.faces.take(self.faces, axis=0), axis=0)
        return np.asarray((self.weights[:, None] @ corners)[:, 0])


class Locator:
    """Finds the nearest points of a mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self._tree = mesh, _native.BoxTree(mesh.vertices, mesh.faces)

    def feet(self, points: Floats) -> Feet:
        return Feet(*self._tree.nearest(points))

    def nearest(self, points: Floats) -> Floats:
        return self.feet(points).on(self.mesh)

    def distances(self, points: Floats) -> Floats:
        return self.feet(points).distances


def scattered(mesh: Mesh, n: int, rng: np.random.Generator) -> Floats:
    """n independent points, uniform in area."""
    areas = np.linalg.norm(face_normals(mesh), axis=1)
    faces = rng.choice(len(areas), n, p=areas / areas.sum())
    return Feet(faces, rng.dirichlet(np.ones(3), n), np.zeros(n)).on(mesh)


def farthest(points: Floats | Singles, n: int) -> Indices:
    """n of the points, each the farthest from those before it. The first is the farthest from their mean."""
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T)
    chosen, gaps = [int(np.square(columns).sum(axis=0).argmax())], np.full(len(points), np.inf)
    while len(chosen) < n:
        np.minimum(gaps, np.square(columns - columns[:, chosen[-1], None]).sum(axis=0), out=gaps)
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)


def subdivided(faces: Faces, n_vertices: int) -> tuple[Faces, Any]:
    """Each face cut into four, and the sparse matrix that gives the new mesh's vertices from the old."""
    from scipy import sparse

    pairs = np.sort(np.stack([faces, faces[:, [1, 2, 0]]], axis=-1), axis=-1).reshape(-1, 2)
    edges, index = np.unique(pairs, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = faces.T, index.reshape(-1, 3).T + n_vertices
    finer = np.array([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]).transpose(2, 0, 1).reshape(-1, 3)
    places = np.arange(len(edges)).repeat(2), edges.ravel()
    middles = sparse.csr_array((np.full(edges.size, 0.5), places), shape=(len(edges), n_vertices))
    return finer.astype(np.int32), sparse.vstack([sparse.eye_array(n_vertices), middles], format="csr")


def spread_evenly(mesh: Mesh, n: int) -> Any:
    """The sparse (n, v) matrix that gives n evenly spread points of any mesh with these faces.

    They are vertices, unless there are too few of those to choose from.
    """
    from scipy import sparse

    faces, weights = mesh.faces, sparse.eye_array(len(mesh.vertices), format="csr")
    while len(used := np.unique(faces)) < 2 * n:
        faces, step = subdivided(faces, weights.shape[0])
        weights = step @ weights
    weights = weights[used]
    return weights[farthest(weights @ mesh.vertices, n)]
