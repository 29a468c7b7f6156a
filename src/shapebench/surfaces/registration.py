"""Laying points on a surface by a rotation, a shift and perhaps a scale: iterative closest points."""

from typing import NamedTuple, Self

import numpy as np

from .._types import Floats, Indices
from ..alignment import Similarities
from . import geometry, rotations
from .geometry import Locator
from .mesh import Mesh

_SAMPLES = 2048
_DAMPING = 1e-4
_LONGEST_STEP = 0.35  # in radians, rms radii and the logarithm of the scale
_SETTLED = 1e-7
_MOST_RESCALING = (
    1.5  # beside that which makes the two sizes equal. Points that shrink far enough fit anything
)
_RANDOM_STARTS = 56
_ROUGH = 64, 8  # points and steps with which every start is tried
_FINE = 512, 30  # and with which the best few go on
_FINALISTS = 6
_OTHER_POSE = 0.2  # rms radii by which the points differ


class Target:
    """A surface to lay points on. `samples` are spread evenly over it."""

    def __init__(self, mesh: Mesh, samples: Floats | None = None) -> None:
        self.locator = Locator(mesh)
        self.samples = (
            geometry.scattered(mesh, _SAMPLES, np.random.default_rng(0)) if samples is None else samples
        )
        self.centre, self.radius = self.samples.mean(axis=0), geometry.rms_radius(self.samples)

    @classmethod
    def of_cloud(cls, points: Floats) -> Self:
        """Each point is a face."""
        return cls(Mesh(points, np.arange(len(points), dtype=np.int32)[:, None].repeat(3, axis=1)), points)

    def misses(self, placed: Floats) -> Floats:
        """The steps from (..., 3) points to the surface."""
        return self.locator.nearest(placed.reshape(-1, 3)).reshape(placed.shape) - placed


class Fits(NamedTuple):
    """Ways to lay points on a target, the best first, and their rms misses in the points' own units."""

    poses: Similarities
    misses: Floats

    def take(self, indices: Indices | slice) -> "Fits":
        return Fits(self.poses.take(indices), self.misses[indices])


def standardised(points: Floats) -> Floats:
    """Centred, and of rms radius 1."""
    return np.asarray((points - points.mean(axis=0)) / geometry.rms_radius(points))


def starts(points: Floats, target: Target, *, thorough: bool) -> Similarities:
    """For `standardised` points: no rotation, those that match the principal axes, and perhaps many more."""
    own, theirs = (np.linalg.eigh(np.cov(side.T))[1] for side in (points, target.samples))
    signs = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * np.sign(
        np.linalg.det(own @ theirs)
    )
    others = rotations.random_rotations(_RANDOM_STARTS * thorough, 180, np.random.default_rng(0))
    turns = np.concatenate([np.eye(3)[None], own * signs[:, None] @ theirs.T, others])
    return Similarities(target.radius * turns, np.tile(target.centre, (len(turns), 1)))


def refine(points: Floats, target: Target, poses: Similarities, steps: int, *, rescale: bool) -> Fits:
    """Gauss-Newton steps on the distances to the surface, from each pose of some centred points."""
    matrices, shifts, growth = poses.matrices, poses.shifts, np.zeros(len(poses.shifts))
    for step in range(steps + 1):
        turned = points @ matrices
        misses = target.misses(turned + shifts[:, None])
        if step == steps:
            break
        away, arms = geometry.unit(misses), turned / target.radius
        slopes = np.concatenate(
            [np.cross(arms, away), away, rescale * np.vecdot(arms, away)[..., None]], axis=2
        )
        pull = slopes.mT @ np.vecdot(misses, away)[..., None] / target.radius
        moves = np.linalg.solve(slopes.mT @ slopes + _DAMPING * len(points) * np.eye(7), pull)[..., 0]
        lengths = np.linalg.norm(moves, axis=1, keepdims=True)
        if lengths.max() < _SETTLED:
            break
        moves /= np.maximum(lengths / _LONGEST_STEP, 1)
        grown = (growth + moves[:, 6]).clip(-np.log(_MOST_RESCALING), np.log(_MOST_RESCALING))
        matrices = np.exp(grown - growth)[:, None, None] * matrices @ rotations.about(moves[:, :3])
        shifts, growth = shifts + target.radius * moves[:, 3:6], grown
    rms = np.sqrt(np.square(misses).sum(axis=2).mean(axis=1)) / np.linalg.norm(matrices[:, 0], axis=1)
    return Fits(Similarities(matrices, shifts), rms)


def _distinct(fits: Fits, points: Floats, radius: float) -> Fits:
    """The best first, and each pose once."""
    placed, kept = points @ fits.poses.matrices + fits.poses.shifts[:, None], list[int]()
    for k in np.argsort(fits.misses, kind="stable"):
        if (np.square(placed[kept] - placed[k]).sum(axis=2).mean(axis=1) > (_OTHER_POSE * radius) ** 2).all():
            kept.append(int(k))
    return fits.take(np.array(kept))


def search(points: Floats, target: Target, *, thorough: bool) -> Fits:
    """The best few similarities that lay `standardised` points on `target`, however they are turned."""
    some = points[geometry.farthest(points, min(len(points), _FINE[0]))]
    few = some[: _ROUGH[0]]
    rough = refine(few, target, starts(points, target, thorough=thorough), _ROUGH[1], rescale=False)
    finalists = _distinct(rough, few, target.radius).take(slice(_FINALISTS))
    return _distinct(refine(some, target, finalists.poses, _FINE[1], rescale=True), few, target.radius)


def overlays(model: Mesh, truth: Mesh) -> Similarities:
    """The ways to lay one mean shape on another that are nearly as good as the best."""
    source = Target(model)
    fits = search(standardised(source.samples), Target(truth), thorough=True)
    good = fits.take(np.flatnonzero(fits.misses <= 1.5 * fits.misses[0] + 1e-3))
    matrices = good.poses.matrices / source.radius
    return Similarities(matrices, good.poses.shifts - source.centre @ matrices)
