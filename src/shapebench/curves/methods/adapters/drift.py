"""Coherent point drift of a template, by pycpd."""

import numpy as np

from .... import _checks
from ...._types import Floats, Progress, ShapesLike
from ....methods.drift import drifting
from ....methods.quiet import quietly
from ... import polylines
from .common import aligned, locate, prepared


def drift(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    alpha: float = 2.0,
    beta: float = 2.0,
    n_points: int = 256,
    tolerance: float = 1e-5,
    max_iterations: int = 100,
    progress: Progress | None = None,
) -> Floats:
    """Deform the mean's evenly spaced landmarks onto each contour, project them, and restore their order.

    Args:
        alpha: the weight of smoothness.
        beta: the width of the deformation's kernel, in rms radii of the shape.
        n_points: samples of each contour that the template is drawn to.
        tolerance: the change in the mixture's variance, in squared rms radii, at which a fit stops.
        max_iterations: of each fit.
    """
    n_points = _checks.count(n_points, "n_points", least=8)
    moved = drifting("pycpd", alpha=alpha, beta=beta, tolerance=tolerance, max_iterations=max_iterations)
    with quietly():
        given, _ = prepared(contours, closed, n_landmarks)
        targets, positions = aligned(given, given.even(n_points)), []
        template = polylines.resample(targets.mean(axis=0), n_landmarks, closed=closed)
        for target in targets:
            positions.append(locate(moved(template, target), target, closed))
            if progress:
                progress(len(positions) / len(targets))
    return given.landmarks(np.array(positions))
