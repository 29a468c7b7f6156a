"""Surfaces as *oriented points*: rows of six numbers, a place and the outward unit normal there.

Pairing by place alone would take the far side of a thin plate for the near one, and a groove for the ridge
beside it. Sets hold a power of two of points, in an order that keeps neighbours together. So every fourth
point, say, is an even sample too, and the nearest are found quickly.
"""

import numpy as np

from .._types import Floats, Indices, Singles
from ..alignment import Similarities
from . import _native, geometry
from .closure import Closure, sides
from .mesh import Mesh

REFLECTION = np.array([-1, 1, 1, -1, 1, 1], np.float32)

_GROUP = 8  # points that the search takes together, so their order does not matter
_NEIGHBOURS = 10  # that give a cloud's point its tangent plane
_LANDING = 0.05  # a reach, in rms radii: enough to tell the two sides of a plate apart
_PLASTIC = 1.324717957244746  # multiples of its inverse powers fill a square evenly


def ordered(points: Singles) -> Singles:
    """Halved across their longest side, and each half likewise."""
    parts = points[None]
    while parts.shape[1] > _GROUP:
        places = np.ascontiguousarray(parts[..., :3].mT)
        along = places[np.arange(len(parts)), np.ptp(places, axis=2).argmax(axis=1)]
        order = along.argpartition(parts.shape[1] // 2, axis=1)
        order += parts.shape[1] * np.arange(len(parts))[:, None]
        parts = parts.reshape(-1, 6).take(order, axis=0).reshape(2 * len(parts), -1, 6)
    return parts.reshape(-1, 6)


def _on_mesh(mesh: Mesh, n: int) -> tuple[Floats, Floats]:
    """Each face gets its share of the points. An open mesh's caps say which way is out, and get none."""
    closure = Closure.of(mesh)
    whole, own = closure.mesh(mesh.vertices), closure.uncapped(mesh.vertices)
    facing = geometry.face_normals(own)
    covered, steps = np.sqrt(np.vecdot(facing, facing)).cumsum(), np.arange(n) + 0.5
    u, v = np.outer([1 / _PLASTIC, 1 / _PLASTIC**2], steps) % 1
    weights = np.column_stack([1 - np.sqrt(u), np.sqrt(u) * v, np.sqrt(u) * (1 - v)])
    feet = geometry.Feet(np.searchsorted(covered, steps / n * covered[-1]), weights, np.zeros(n))
    normals = geometry.outwards(whole) * geometry.unit(geometry.at_vertices(own, facing))
    return feet.on(own), feet.on(Mesh(normals, own.faces))


def _of_cloud(cloud: Floats, n: int) -> tuple[Floats, Floats]:
    """Each normal is that of its neighbours' plane. Signs spread along a spanning tree (Hoppe et al.)."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    points = np.unique(cloud, axis=0)
    points = points[np.random.default_rng(0).permutation(len(points))[:n]]
    count, k = len(points), min(_NEIGHBOURS, len(points))
    near = KDTree(points).query(points, k)[1]
    offsets = points[near] - points[near].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(offsets.mT @ offsets)[1][..., 0]

    # A sign is passed on where it is surest: to a parallel plane, along a step that lies in both.
    a, b = np.arange(count).repeat(k - 1), near[:, 1:].ravel()
    steps = geometry.unit(points[b] - points[a])
    doubt = 2 - abs(np.vecdot(normals[a], normals[b])) + abs(np.vecdot(steps, normals[[a, b]])).sum(axis=0)
    ends = a.astype(np.int32), b.astype(np.int32)  # SciPy 1.13 takes no other indices here
    tree = csgraph.minimum_spanning_tree(coo_array((doubt, ends), shape=(count, count)))
    a, b = tree.nonzero()
    labels = sides(count, a, b, np.vecdot(normals[a], normals[b]) < 0)
    flux = np.vecdot(normals, points - points.mean(axis=0))
    votes = np.bincount(labels.ravel(), np.concatenate([flux, -flux]))
    normals[votes[labels[0]] < 0] *= -1
    return np.resize(points, (n, 3)), np.resize(normals, (n, 3))


def sampled(shape: Mesh | Floats, n: int) -> tuple[Singles, Similarities]:
    """n points of a mesh or a cloud, centred and of rms radius 1; and the transform that takes them back."""
    places, normals = _on_mesh(shape, n) if isinstance(shape, Mesh) else _of_cloud(shape, n)
    centre, radius = places.mean(axis=0), geometry.rms_radius(places)
    points = np.column_stack([(places - centre) / radius, geometry.unit(normals)]).astype(np.float32)
    return ordered(points), Similarities(radius * np.eye(3)[None], centre[None])


def moved(points: Singles, poses: Similarities) -> Singles:
    """(b, p, 6), from one set or b of them."""
    matrices = np.zeros((len(poses.shifts), 6, 6), np.float32)
    matrices[:, :3, :3] = poses.matrices
    matrices[:, 3:, 3:] = poses.matrices / np.linalg.norm(poses.matrices[:, :1], axis=2, keepdims=True)
    result: Singles = points @ matrices
    result[..., :3] += poses.shifts[:, None].astype(np.float32)
    return result


def nearest(points: Singles, queries: Singles, reach: float) -> Indices:
    """(b, q): for each query, the nearest of its set of (b, p, 6) points, as an index into all b × p.

    A difference of 1 in the normal, a turn of 60°, counts as much as a distance of `reach`.
    """
    weights = np.array([1, 1, 1, reach, reach, reach], np.float32)
    found = _native.nearest_oriented(points * weights, queries * weights)
    found += points.shape[1] * np.arange(len(points))[:, None]
    return found


def partners(points: Singles, queries: Singles, reach: float) -> Singles:
    """The `nearest` points themselves."""
    return points.reshape(-1, 6).take(nearest(points, queries, reach), axis=0)


def landed(points: Singles, surfaces: Singles) -> Singles:
    """(b, q, 6) points moved along their normals onto b sampled surfaces, whose normals they take."""
    found = partners(surfaces, points, _LANDING)
    normals = found[..., 3:] + points[..., 3:]
    misses = np.vecdot(found[..., :3] - points[..., :3], normals) / np.vecdot(normals, normals).clip(1)
    found[..., :3] = points[..., :3] + misses[..., None] * normals
    return found


def mean(points: Singles) -> Singles:
    """Of n sets that correspond."""
    result = points.mean(axis=0, dtype=float)
    result[:, 3:] = geometry.unit(result[:, 3:])
    return np.asarray(result, np.float32)
