"""The baseline for surfaces: rigid alignment, and then the nearest points to a mean."""

from typing import Any

import numpy as np

from ... import _checks, _threads
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Progress
from ...alignment import Similarities
from .. import geometry, registration
from ..mesh import named
from .posing import shape_of, target_of

_POINTS, _STEPS = 128, 10  # of an alignment
_CLEARLY = 1.25  # times better, for a pose to be preferred to the one that the shape came in


@single_threaded_blas()
def closest_point(
    surfaces: Any,
    *,
    n_landmarks: int,
    iterations: int = 3,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Lay a mean set of points on each surface, take the nearest points there, and average those.

    The first mean is spread evenly over the first surface. Sizes are made equal, by their rms radii, and the
    alignment is rigid after that. `surfaces` may be meshes, point clouds or volumes.
    """
    n_landmarks = _checks.count(n_landmarks, "n_landmarks", least=3)
    iterations, cores = _checks.count(iterations, "iterations"), _threads.resolve(threads)
    shapes = named(surfaces, "surfaces")
    _checks.count(len(shapes), "the number of surfaces")
    first = target_of(shape_of(*shapes[0]))
    points = first.samples
    if len(points) < 4 * n_landmarks and points is not first.locator.mesh.vertices:
        points = geometry.scattered(first.locator.mesh, 4 * n_landmarks, np.random.default_rng(0))
    # These come in an order in which the first few are evenly spread too. More of them may steady the fit.
    mean = (points[geometry.farthest(points, max(n_landmarks, _POINTS))] - first.centre) / first.radius
    poses: list[Similarities | None] = [None] * len(shapes)
    meter = Meter(iterations * len(shapes), progress)

    def nearest(i: int) -> tuple[Floats, Floats]:
        """On shape i, in its own frame and in the mean's."""
        target = target_of(shape_of(*shapes[i]))
        starts = poses[i] or registration.starts(mean, target, thorough=False)
        fits = registration.refine(mean[:_POINTS], target, starts, _STEPS, rescale=False)
        best = 0 if fits.misses[0] < _CLEARLY * fits.misses.min() else fits.misses.argmin()
        pose = poses[i] = fits.poses.take(slice(best, best + 1))
        found = target.locator.nearest(pose.apply(mean[None])[0])
        meter.part()(1)
        return found, pose.inverse().apply(found[None])[0]

    for _ in range(iterations):
        landmarks, aligned = np.stack(_threads.parallel_map(nearest, range(len(shapes)), cores), axis=1)
        mean = aligned.mean(axis=0)
    return np.asarray(landmarks[:, :n_landmarks])
