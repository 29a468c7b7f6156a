"""Coherent point drift of a template, by pycpd."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .... import _checks, _threads
from ...._types import Floats, Progress
from ....methods.drift import drifting
from ... import geometry
from ...registration import Target
from ..posing import Posed
from .common import on_each_surface

_LEAST_TEMPLATE = 256  # points, however few landmarks are wanted
_CANDIDATES = 8  # random points for each one that is chosen


def drift_3d(
    surfaces: Any,
    *,
    n_landmarks: int,
    alpha: float = 2.0,
    beta: float = 2.0,
    n_points: int = 2048,
    tolerance: float = 1e-7,
    max_iterations: int = 100,
    sigma2: float | None = 0.1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Deform evenly spread points of a typical surface onto each surface, and project them.

    Args:
        alpha: the weight of smoothness.
        beta: the width of the deformation's kernel, in rms radii of the shape.
        n_points: evenly spread samples of each surface that the template is drawn to.
        tolerance: the change in the mixture's variance, in squared rms radii, at which a fit stops.
        max_iterations: of each fit.
        sigma2: the mixture's first variance, in squared rms radii. None is the package's own, about 0.7,
            which flattens the template so far that it may unfold as its mirror image.
    """
    n_landmarks, cores = _checks.count(n_landmarks, "n_landmarks", least=3), _threads.resolve(threads)
    n_points, size = _checks.count(n_points, "n_points", least=8), max(n_landmarks, _LEAST_TEMPLATE)
    moved = drifting(
        "pycpd-3d", alpha=alpha, beta=beta, tolerance=tolerance, max_iterations=max_iterations, sigma2=sigma2
    )
    _checks.require_memory(64 * cores * size * max(size, n_points), f"pycpd on {size:,} points")

    def prepare(together: Posed) -> Callable[[Target], Floats]:
        template = _spread(together.target(together.reference), size)
        # A cloud of few points has to give some twice.
        return lambda target: np.resize(moved(template, _spread(target, n_points)), (n_landmarks, 3))

    return on_each_surface(surfaces, prepare, cores, progress)


def _spread(target: Target, n: int) -> Floats:
    """n evenly spread points, or all of a smaller cloud's. The first few are evenly spread too."""
    points, mesh = target.samples, target.locator.mesh
    if points is not mesh.vertices:
        points = geometry.scattered(mesh, _CANDIDATES * n, np.random.default_rng(0))
    return points[geometry.farthest(points, min(n, len(points)))]
