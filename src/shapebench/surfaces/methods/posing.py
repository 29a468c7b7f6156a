"""Bringing a method's surfaces into one frame, and its points back onto each surface as that was given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _checks
from ..._progress import Meter
from ..._threads import parallel_map
from ..._types import Floats, Progress, Singles
from ...alignment import Similarities
from ...errors import InputError
from .. import geometry, oriented, pose_search
from ..kind import Surface
from ..mesh import Mesh, is_mesh, meshed, named
from ..registration import Target

SAMPLES = 4096  # on each surface

_BATCH = 8
_OFF_CLOUD = 0.004  # of a cloud's size: how far a landmark may lie from its nearest point


def check_count(n_landmarks: int) -> int:
    return _checks.count(n_landmarks, "n_landmarks", least=3, most=Surface.max_landmarks)


def shape_of(name: str, shape: Any) -> Mesh | Floats:
    """One of the surfaces that a method is given, checked: a mesh, or a cloud's points."""
    shape = meshed(shape)
    found = Mesh.of(shape, name) if is_mesh(shape) else _checks.points(shape, name, least=4, dimension=3)
    if not (geometry.area(found) if isinstance(found, Mesh) else np.ptp(found, axis=0).any()):
        raise InputError(f"{name} has no extent")
    return found


def target_of(shape: Mesh | Floats) -> Target:
    return Target(shape) if isinstance(shape, Mesh) else Target.of_cloud(shape)


@dataclass(frozen=True, eq=False)
class Posed:
    """Surfaces in the frame of the typical one among them, the `reference`, each with an rms radius of 1.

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
                steps, most = near[i] - feet, _OFF_CLOUD * geometry.size_of(shape)
                feet += steps / (np.linalg.norm(steps, axis=1, keepdims=True) / most).clip(1)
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
    reference, meter = pose_search.typical(samples, threads), Meter(len(shapes), progress)

    def best(points: Singles) -> Similarities:
        found = pose_search.search(samples[reference], points).transform
        meter.part()(1)
        return found

    poses = Similarities.joined(parallel_map(best, samples, threads))
    return Posed(shapes, oriented.moved(np.array(samples), poses.inverse()), poses.then(frames), reference)
