"""Bringing surfaces into one frame, however they are turned. Every method but the baseline begins with it."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import _checks, alignment
from ..._progress import Meter
from ..._threads import parallel_map
from ..._types import Floats, Progress, Singles
from ...alignment import Similarities
from ...errors import InputError
from .. import geometry, oriented
from ..kind import Surface
from ..mesh import Mesh, Volume, is_mesh, named
from ..registration import Target

SAMPLES = 4096  # on each surface

REACH = 0.25  # of `oriented.nearest`, in rms radii
# Each stage has so many starts, points and steps. The best of one stage's poses are the next one's starts.
_STAGES = (61, 32, 3), (12, 64, 5), (4, 256, 8)
_OTHER_POSE = np.radians(25)
_CLEARLY = 1.1  # times better, for a pose to be preferred to the one that the shape came in
_CANDIDATES = 6  # for the reference
_BATCH = 8
_OFF_CLOUD = 0.004  # of a cloud's size: how far a landmark may lie from its nearest point


def check_count(n_landmarks: int) -> int:
    return _checks.count(n_landmarks, "n_landmarks", least=3, most=Surface.max_landmarks)


def shape_of(name: str, shape: Any) -> Mesh | Floats:
    """One of the surfaces that a method is given, checked: a mesh, or a cloud's points."""
    shape = shape.mesh() if isinstance(shape, Volume) else shape
    found = Mesh.of(shape, name) if is_mesh(shape) else _checks.points(shape, name, least=4, dimension=3)
    if not (geometry.area(found) if isinstance(found, Mesh) else np.ptp(found, axis=0).any()):
        raise InputError(f"{name} has no extent")
    return found


def target_of(shape: Mesh | Floats) -> Target:
    return Target(shape) if isinstance(shape, Mesh) else Target.of_cloud(shape)


class Poses(NamedTuple):
    """Distinct ways to lay a reference on a surface, the best first, and how far each misses."""

    poses: Similarities
    misses: Floats


@functools.cache
def _spread_rotations() -> Floats:
    """The 60 that map an icosahedron onto itself. The half turns about the axes are among them."""
    from scipy.spatial.transform import Rotation

    return np.asarray(Rotation.create_group("I").as_matrix())


def _axes(points: Singles) -> Floats:
    axes = np.linalg.eigh(np.cov(points[:, :3].T))[1]
    return np.asarray(axes * np.sign(np.linalg.det(axes)))


def _some(points: Singles, n: int) -> Singles:
    step = max(len(points) // n, 1)
    return points[step // 2 :: step]


def _misses(points: Singles, others: Singles) -> tuple[Singles, Floats]:
    """The partners of (b, q, 6) points among one set of others, and the mean square of each b's misses."""
    found = oriented.partners(others[None], points.reshape(1, -1, 6), REACH).reshape(points.shape)
    squares = np.square(found - points).mean(axis=1, dtype=float)
    return found, squares[:, :3].sum(axis=1) + REACH**2 * squares[:, 3:].sum(axis=1)


def search(reference: Singles, surface: Singles) -> Poses:
    """The rigid poses of one set of `oriented.sampled` points on another, by iterative closest points."""
    turns = np.concatenate([np.eye(3)[None], _axes(reference) @ _spread_rotations() @ _axes(surface).T])
    poses = Similarities(turns, np.zeros((len(turns), 3)))
    for count, n_points, steps in _STAGES:
        poses, points, others = (
            poses.take(slice(count)),
            _some(reference, n_points),
            _some(surface, 8 * n_points),
        )
        centre = points[:, :3].mean(axis=0)
        arms = points * np.repeat([1, REACH**2], 3) - np.append(centre, [0, 0, 0])
        for _ in range(steps):
            found = _misses(oriented.moved(points, poses), others)[0].astype(float)
            turns = alignment.best_rotations(arms.reshape(1, -1, 3), found.reshape(len(found), -1, 3))[0]
            poses = Similarities(turns, found[..., :3].mean(axis=1) - centre @ turns)
        there = _misses(oriented.moved(points, poses), others)[1]
        back = _misses(
            oriented.moved(_some(surface, n_points), poses.inverse()), _some(reference, 8 * n_points)
        )
        misses = np.sqrt((there + back[1]) / 2)
        # A symmetric shape fits as well in several poses. Then the one that it came in is the likeliest.
        as_given = np.trace(turns, axis1=1, axis2=2) > 2
        alike, kept = turns.reshape(-1, 9) @ turns.reshape(-1, 9).T > 1 + 2 * np.cos(_OTHER_POSE), list[int]()
        for k in np.argsort(misses / _CLEARLY**as_given, kind="stable"):
            if not alike[k, kept].any():
                kept.append(int(k))
        poses, misses = poses.take(np.array(kept)), misses[kept]
    return Poses(poses, misses)


def typical(samples: list[Singles], threads: int) -> int:
    """Of a few surfaces, the one that fits the nearer half of the others best."""
    few = range(0, len(samples), -(-len(samples) // _CANDIDATES))
    pairs = [(a, b) for a in range(len(few)) for b in range(a)]
    misses = np.zeros((len(few), len(few)))
    found = parallel_map(lambda p: search(samples[few[p[0]]], samples[few[p[1]]]).misses[0], pairs, threads)
    for (a, b), miss in zip(pairs, found, strict=True):
        misses[a, b] = misses[b, a] = miss
    return few[int(np.sort(misses, axis=1)[:, : len(few) // 2 + 1].sum(axis=1).argmin())]


@dataclass(frozen=True, eq=False)
class Posed:
    """Surfaces in the frame of the typical one among them, the `reference`, where its rms radius is 1.

    Attributes:
        shapes: as they were given.
        samples: (n, SAMPLES, 6) oriented points, in that frame.
        poses: from that frame to each surface's own.
    """

    shapes: list[Mesh | Floats]
    samples: Singles
    poses: Similarities
    reference: int

    @property
    def batches(self) -> list[slice]:
        """Surfaces to work on together. The threads have no say in this, so they change no result."""
        return [slice(k, k + _BATCH) for k in range(0, len(self.shapes), _BATCH)]

    def resampled(self, i: int, n: int) -> Singles:
        """Another number of a surface's points."""
        points, frame = oriented.sampled(self.shapes[i], n)
        return oriented.moved(points, frame.then(self.poses.take(slice(i, i + 1)).inverse())).squeeze(0)

    def landmarks(self, points: Singles, threads: int, progress: Progress) -> Floats:
        """(n, m, 3) on the surfaces as they were given, from oriented points that are on their samples."""
        near, meter = self.poses.apply(points[..., :3].astype(float)), Meter(len(points), progress)

        def on(i: int) -> Floats:
            shape = self.shapes[i]
            feet = target_of(shape).locator.nearest(near[i])
            if not isinstance(shape, Mesh):  # its surface is known only at its points, and near them
                steps = near[i] - feet
                lengths = np.linalg.norm(steps, axis=1, keepdims=True) / (
                    _OFF_CLOUD * geometry.size_of(shape)
                )
                feet += steps / lengths.clip(1)
            meter.part()(1)
            return feet

        return np.array(parallel_map(on, range(len(points)), threads))

    def target(self, i: int) -> Target:
        """A surface in the common frame."""
        shape, pose = self.shapes[i], self.poses.take(slice(i, i + 1)).inverse()
        points = pose.apply(np.asarray(shape)[None])[0]
        return target_of(Mesh(points, shape.faces) if isinstance(shape, Mesh) else points)


def sampled(surfaces: Any, threads: int) -> tuple[list[Mesh | Floats], list[Singles], Similarities]:
    """Each surface checked, and its `oriented.sampled` points and transform."""
    given = named(surfaces, "surfaces")
    _checks.count(len(given), "the number of surfaces")
    _checks.require_memory(100 * SAMPLES * len(given), f"registering {len(given):,} surfaces")
    shapes = parallel_map(lambda pair: shape_of(*pair), given, threads)
    samples, frames = zip(*parallel_map(lambda s: oriented.sampled(s, SAMPLES), shapes, threads), strict=True)
    return shapes, list(samples), Similarities.joined(frames)


def posed(surfaces: Any, threads: int, progress: Progress | None = None) -> Posed:
    """Meshes, volumes or point clouds, each of its own size and in its own pose."""
    shapes, samples, frames = sampled(surfaces, threads)
    reference, meter = typical(samples, threads), Meter(len(shapes), progress)

    def best(points: Singles) -> Similarities:
        found = search(samples[reference], points).poses.take(slice(1))
        meter.part()(1)
        return found

    poses = Similarities.joined(parallel_map(best, samples, threads))
    return Posed(shapes, oriented.moved(np.array(samples), poses.inverse()), poses.then(frames), reference)
