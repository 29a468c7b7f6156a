"""The rough pose of one surface on another of the same structure, however it is turned.

It works on `oriented.sampled` points, and takes about a fiftieth of a second. `registration` is for points
that must lie exactly on a mesh.
"""

import functools
from typing import NamedTuple

import numpy as np

from .. import alignment
from .._threads import parallel_map
from .._types import Floats, Singles
from ..alignment import Similarities
from . import oriented

REACH = 0.25  # of `oriented.nearest`, in rms radii

# Each stage has so many starts, points and steps. The best of one stage's poses are the next one's starts.
_STAGES = (61, 32, 3), (12, 64, 5), (4, 256, 8)
_DENSER = 8  # times as many points are there to be paired with
_OTHER_POSE = np.radians(25)
_AS_GIVEN = np.radians(60)
_CLEARLY = 1.1  # times better, for a pose to be preferred to the one that the shape came in
_CANDIDATES = 6  # for the typical surface


class Pose(NamedTuple):
    """One rigid transform, and the rms by which the two surfaces then miss each other."""

    transform: Similarities
    miss: float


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


def _paired(source: Singles, poses: Similarities, target: Singles, n: int) -> tuple[Floats, Floats]:
    """In each of b poses: the (b, n, 6) partners of n of the source's points, and their mean squared miss."""
    points, others = oriented.moved(_some(source, n), poses), _some(target, _DENSER * n)
    found = oriented.partners(others[None], points.reshape(1, -1, 6), REACH).reshape(points.shape)
    squares = np.square(found - points).mean(axis=1, dtype=float)
    return found.astype(float), squares[:, :3].sum(axis=1) + REACH**2 * squares[:, 3:].sum(axis=1)


def _ranked(turns: Floats, misses: Floats) -> list[int]:
    """The distinct poses, the best first. A symmetric shape has several, and is likeliest to be as given."""
    flat, kept = turns.reshape(-1, 9), list[int]()
    as_given = np.trace(turns, axis1=1, axis2=2) > 1 + 2 * np.cos(_AS_GIVEN)
    alike = flat @ flat.T > 1 + 2 * np.cos(_OTHER_POSE)  # the trace of AᵀB
    for k in np.argsort(misses / _CLEARLY**as_given, kind="stable"):
        if not alike[k, kept].any():
            kept.append(int(k))
    return kept


def search(reference: Singles, surface: Singles) -> Pose:
    """Lay `reference` on `surface` by iterative closest points, from many starts."""
    turns = np.concatenate([np.eye(3)[None], _axes(reference) @ _spread_rotations() @ _axes(surface).T])
    poses = Similarities(turns, np.zeros((len(turns), 3)))
    for count, n, steps in _STAGES:
        poses, points = poses.take(slice(count)), _some(reference, n)
        # Places and normals are both vectors that the rotation must match.
        centre = points[:, :3].mean(axis=0)
        arms = points * np.repeat([1, REACH**2], 3) - np.append(centre, [0, 0, 0])
        for _ in range(steps):
            found = _paired(reference, poses, surface, n)[0]
            turns = alignment.best_rotations(arms.reshape(1, -1, 3), found.reshape(len(found), -1, 3))[0]
            poses = Similarities(turns, found[..., :3].mean(axis=1) - centre @ turns)
        there, back = _paired(reference, poses, surface, n), _paired(surface, poses.inverse(), reference, n)
        misses = np.sqrt((there[1] + back[1]) / 2)
        order = np.array(_ranked(turns, misses))
        poses, misses = poses.take(order), misses[order]
    return Pose(poses.take(slice(1)), float(misses[0]))


def typical(samples: list[Singles], threads: int) -> int:
    """Of a few surfaces, the one that fits the nearer half of the others best."""
    few = range(0, len(samples), -(-len(samples) // _CANDIDATES))
    pairs = [(a, b) for a in range(len(few)) for b in range(a)]
    misses = np.zeros((len(few), len(few)))
    found = parallel_map(lambda p: search(samples[few[p[0]]], samples[few[p[1]]]).miss, pairs, threads)
    for (a, b), miss in zip(pairs, found, strict=True):
        misses[a, b] = misses[b, a] = miss
    return few[int(np.sort(misses, axis=1)[:, : len(few) // 2 + 1].sum(axis=1).argmin())]
