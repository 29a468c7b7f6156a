"""Step C2 for surfaces: from a truth's samples to the meshes, point clouds or volumes of a challenge."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _checks
from .._random import Stream
from .._threads import parallel_map
from .._types import Floats
from ..alignment import Similarities
from ..benchmark.settings import Settings
from ..io.shapes import numbered_ids
from ..model import PointDistributionModel
from . import geometry, rotations
from .closure import Closure
from .mesh import Mesh, Surfaces

CLOUD_POINTS = 4096  # or four for each landmark, if that is more
VOLUME_CELLS = 10_000  # sides of a voxel, in the area

_NOISE_WAVES = 48
_SHORTEST_WAVE = 0.5  # in rms radii; the longest is four times that


def random_transforms(n: int, mean: Floats, max_rotation: float, rng: np.random.Generator) -> Similarities:
    """They act about the mean's centre. About a far origin, a shape's place would give them away."""
    draws = rng.uniform(-1, 1, (n, 4))
    matrices = 2.0 ** draws[:, :1, None] * rotations.random_rotations(n, max_rotation, rng)
    return Similarities(matrices, geometry.size_of(mean) * draws[:, 1:] - mean.mean(axis=0) @ matrices)


def present(
    truth: PointDistributionModel,
    landmarks: Floats,
    transforms: Similarities,
    settings: Settings,
    streams: Callable[[Stream], np.random.Generator],
    threads: int,
) -> tuple[Any, Floats]:
    """What a method is given, and the true vertices, which move with any noise."""
    from . import remeshing

    if settings.noise:
        landmarks = landmarks + _boundary_noise(
            truth.mean, len(landmarks), settings.noise, streams(Stream.NOISE)
        )
    vertices, closure = transforms.apply(landmarks), Closure.of(Mesh(truth.mean, truth.faces))
    first, *sources = streams(Stream.STARTS).spawn(1 + len(vertices))

    def each(make: Callable[[Mesh, np.random.Generator], Any], n_bytes: float) -> list[Any]:
        _checks.require_memory(2 * len(vertices) * n_bytes, f"a challenge of {len(vertices):,} shapes")
        return parallel_map(
            lambda i: make(closure.mesh(vertices[i]), sources[i]), range(len(sources)), threads
        )

    if settings.inputs == "point-clouds":
        size = max(CLOUD_POINTS, 4 * settings.n_landmarks)
        clouds = each(lambda mesh, rng: _rounded(geometry.scattered(mesh, size, rng)), 24 * size)
        return _checks.frozen(np.array(clouds)), vertices
    if settings.inputs == "volumes":
        trial = remeshing.voxelised(closure.mesh(vertices[0]), VOLUME_CELLS, first)
        made = each(lambda mesh, rng: remeshing.voxelised(mesh, VOLUME_CELLS, rng), trial.mask.size)
    else:
        _, cells = remeshing.remeshed(closure.mesh(vertices[0]), remeshing.LEAST_CELLS, first)

        def remesh(mesh: Mesh, rng: np.random.Generator) -> Mesh:
            found, _ = remeshing.remeshed(mesh, cells, rng)
            return Mesh(_rounded(found.vertices), found.faces)

        made = each(remesh, 75 * cells)
    return Surfaces(made, numbered_ids(len(made))).frozen(), vertices


def _rounded(points: Floats) -> Floats:
    """To single precision, which is all that many programs keep. A challenge then survives their files."""
    return points.astype(np.float32).astype(float)


def _boundary_noise(mean: Floats, n: int, noise: float, rng: np.random.Generator) -> Floats:
    """Each shape's displacement at the vertices: random plane waves, laid over the mean shape."""
    radius = geometry.rms_radius(mean)
    places, moves = (mean - mean.mean(axis=0)) / radius, np.empty((n, *mean.shape))
    for move in moves:
        directions = geometry.unit(rng.standard_normal((_NOISE_WAVES, 3))).T
        lengths = _SHORTEST_WAVE * 4 ** rng.random(_NOISE_WAVES)
        waves = np.cos(2 * np.pi * (places @ directions / lengths + rng.random(_NOISE_WAVES)))
        move[:] = waves @ rng.standard_normal((_NOISE_WAVES, 3))
    return np.asarray(moves * (noise * radius / np.sqrt(1.5 * _NOISE_WAVES)))
