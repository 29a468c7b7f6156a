"""Meshes for tests and experiments, and manifold3d's exact distances between them: the rays' slow twin."""

import functools
import itertools

import manifold3d
import numpy as np
import scipy.optimize
from scipy.spatial.transform import Rotation

import shapebench as sb


def manifold(mesh):
    made = manifold3d.Manifold(
        manifold3d.Mesh64(np.array(mesh.vertices, float), np.array(mesh.faces, np.uint64))
    )
    assert made.volume() > 0
    return made


def mesh_of(solid):
    mesh = solid.to_mesh64()
    return sb.Mesh(np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64))


def _distance(a, b):
    both = (a ^ b).volume()
    return 1 - both / (a.volume() + b.volume() - both)


def exact_paired(a, b):
    return np.array([_distance(manifold(x), manifold(y)) for x, y in zip(a, b, strict=True)])


def exact_matrix(a, b):
    pairs = itertools.product(map(manifold, a), map(manifold, b))
    return np.reshape([_distance(*pair) for pair in pairs], (len(a), len(b)))


def optimum(matrix):
    return matrix[scipy.optimize.linear_sum_assignment(matrix)].mean()


def moved(mesh, scale=1.0, shift=0.0, turn=None):
    vertices = mesh.vertices * scale + shift
    return sb.Mesh(vertices if turn is None else vertices @ turn, mesh.faces)


def joined(*meshes):
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return sb.Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def inside_out(mesh):
    return sb.Mesh(mesh.vertices, mesh.faces[:, ::-1])


def rotation(rng):
    return Rotation.random(None, rng).as_matrix()


BOX = mesh_of(manifold3d.Manifold.cube((1, 1, 1), True))


@functools.cache
def ball(segments=16):
    return mesh_of(manifold3d.Manifold.sphere(1, segments))


@functools.cache
def ring():
    return mesh_of(manifold3d.CrossSection.circle(0.3, 10).translate((1, 0)).revolve(20))


@functools.cache
def cone():
    """All its vertices but one lie in a plane, and its faces are long slivers."""
    return mesh_of(manifold3d.Manifold.cylinder(2, 1, 0, 300))


def _near_one(rng, by=0.1):
    return 1 + by * rng.uniform(-1, 1, 3)


def _hollow(mesh, scale, wall):
    return joined(moved(mesh, scale), inside_out(moved(mesh, scale - wall)))


def _cross(rng):
    plates = (
        moved(BOX, np.roll([1, 0.8, 0.02], k) * _near_one(rng), rng.normal(0, 0.003, 3)) for k in range(3)
    )
    return mesh_of(manifold3d.Manifold.batch_boolean(list(map(manifold, plates)), manifold3d.OpType.Add))


# Each draws one shape of a family whose members overlap.
FAMILIES = {
    "boxes": lambda rng: moved(BOX, [3, 2, 1] * _near_one(rng), rng.normal(0, 0.1, 3)),
    "whole boxes": lambda rng: moved(moved(BOX, 1, 0.5), rng.integers(4, 9, 3), rng.integers(0, 3, 3)),
    "thin plates": lambda rng: moved(BOX, [1, 1, 1e-3] * _near_one(rng), rng.normal(0, [0.05, 0.05, 2e-4])),
    "crossed plates": _cross,
    "hollow boxes": lambda rng: _hollow(BOX, [3, 2, 1] * _near_one(rng, 0.01), 0.06),
    "hollow balls": lambda rng: _hollow(ball(), _near_one(rng, 0.01), 0.03),
    "rings": lambda rng: moved(ring(), _near_one(rng), rng.normal(0, 0.05, 3)),
    "cones": lambda rng: moved(cone(), _near_one(rng), rng.normal(0, 0.05, 3)),
    "far parts": lambda rng: joined(*(moved(ball(8), _near_one(rng), 15 * end) for end in np.eye(4, 3))),
    "any size": lambda rng: moved(
        ball(int(rng.choice([8, 12, 16]))), 10 ** rng.uniform(-1.5, 0) * _near_one(rng)
    ),
}


def family(name, n, rng, turn=None):
    return [moved(FAMILIES[name](rng), turn=turn) for _ in range(n)]


def samples(truth, n, rng):
    return [sb.Mesh(vertices, truth.faces) for vertices in truth.sample(n, rng=rng)]


@functools.cache
def pebble(segments=24):
    """A small truth with no symmetry, whose modes also slide its vertices along the surface."""
    sphere, rng = ball(segments), np.random.default_rng(0)
    x, y, z = sphere.vertices.T
    mean = np.column_stack(
        [1.6 * x + 0.35 * y * y, (1 + 0.3 * x) * y + 0.3 * z * z, 0.7 * z + 0.3 * x * y + 0.25 * x * x]
    )
    waves = np.sin(sphere.vertices @ rng.normal(0, 1.3, (3, 6)) + rng.uniform(0, 6, 6))
    modes = 0.05 * waves.T[:, :, None] * rng.normal(size=(6, 1, 3))
    return sb.PointDistributionModel.fit(
        mean + np.tensordot(rng.normal(size=(60, 6)), modes, 1), faces=sphere.faces
    )
