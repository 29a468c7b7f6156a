"""From a solid to its template: a mesh of well-shaped triangles, which are smaller where the surface bends.

A fine mesh from marching cubes is divided into compact cells by Lloyd's algorithm. Each cell gives a vertex,
and each place where three cells meet gives a triangle.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..._types import Floats, Indices
from ..marching import boundary_of
from ..mesh import Mesh
from .solids import Grid, Triple

N_VERTICES = 1500
_LLOYD_STEPS = 25


def template(solid: Callable[[Grid], Floats], low: Triple, high: Triple, *, spacing: float) -> Mesh:
    """The surface of a solid that lies between the corners `low` and `high`, first found at this spacing."""
    fine = _level_set(solid, low, high, spacing)
    # With the normal as three more coordinates, a turn counts as a distance, so cells shrink at ridges.
    points = np.column_stack([fine.vertices, 3 * spacing * _vertex_normals(fine)])
    centres = _even_centres(points)
    cells = _cells(points, fine, KDTree(points).query(centres)[1])[fine.faces]
    faces = cells[(cells != np.roll(cells, 1, axis=1)).all(axis=1)]
    return Mesh(centres[:, :3], faces.astype(np.int32))


def _vertex_normals(mesh: Mesh) -> Floats:
    a, b, c = mesh.vertices[mesh.faces.T]
    normals = np.zeros_like(mesh.vertices)
    np.add.at(normals, mesh.faces, np.cross(b - a, c - a)[:, None])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def _level_set(solid: Callable[[Grid], Floats], low: Triple, high: Triple, spacing: float) -> Mesh:
    # A grid that shared a symmetry with the solid would give ties, and round-off would decide the mesh.
    origin = low - spacing * np.sqrt([0.2, 0.3, 0.5])
    distances = solid(np.ix_(*(np.arange(a, b, spacing) for a, b in zip(origin, high, strict=True))))

    def crossing(axis: int, nodes: Indices) -> Floats:
        here, there = distances[*nodes.T], distances[*(nodes + np.eye(3, dtype=int)[axis]).T]
        return np.asarray(here / (here - there))

    found = boundary_of(distances < 0, crossing)
    return Mesh(origin + spacing * found.vertices, found.faces)


def _even_centres(points: Floats) -> Floats:
    """Farthest-point sampling, after which each centre moves to the mean of the points nearest to it."""
    chosen, gaps, columns = [], np.full(len(points), np.inf), points.T.copy()
    for _ in range(N_VERTICES):
        chosen.append(np.argmax(gaps))
        gaps = np.minimum(gaps, np.square(columns - columns[:, chosen[-1], None]).sum(axis=0))
    centres: Floats = points[chosen]
    for _ in range(_LLOYD_STEPS):
        cells = KDTree(centres).query(points)[1]
        centres = np.column_stack([np.bincount(cells, column) for column in columns])
        centres /= np.bincount(cells)[:, None]
    return centres


def _cells(points: Floats, mesh: Mesh, seeds: Indices) -> Indices:
    """The number of the seed that is nearest to each vertex along the edges, so no cell is in two pieces."""
    starts, ends = mesh.faces.ravel(), np.roll(mesh.faces, 1, axis=1).ravel()
    edges = sparse.csr_array((np.linalg.norm(points[starts] - points[ends], axis=1), (starts, ends)))
    nearest = dijkstra(edges, indices=seeds, min_only=True, return_predecessors=True)[2]
    numbers = np.zeros(len(points), np.int64)
    numbers[seeds] = np.arange(len(seeds))
    return np.asarray(numbers[nearest])
