"""Coherent point drift of a template, by pycpd."""

import numpy as np

from .... import _checks
from ...._types import Floats, ShapesLike
from ... import polylines
from .common import aligned, locate, prepared
from .quiet import package, quietly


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
) -> Floats:
    """Deform the mean's evenly spaced landmarks onto each contour, project them, and restore their order.

    Args:
        alpha: the weight of smoothness.
        beta: the width of the deformation's kernel, in rms radii of the shape.
        n_points: samples of each contour that the template is drawn to.
        tolerance: the change in the mixture's variance, in squared rms radii, at which a fit stops.
        max_iterations: of each fit.
    """
    settings = {
        "alpha": _checks.number(alpha, "alpha", least=1e-9),
        "beta": _checks.number(beta, "beta", least=1e-9),
        "tolerance": _checks.number(tolerance, "tolerance", least=1e-15),
        "max_iterations": _checks.count(max_iterations, "max_iterations"),
    }
    n_points = _checks.count(n_points, "n_points", least=8)
    pycpd = package("pycpd")
    with quietly():
        given, _ = prepared(contours, closed, n_landmarks)
        targets = aligned(given, given.even(n_points))
        template = polylines.resample(targets.mean(axis=0), n_landmarks, closed=closed)
        positions = [
            locate(
                pycpd.DeformableRegistration(X=target, Y=template, **settings).register()[0], target, closed
            )
            for target in targets
        ]
    return given.landmarks(np.array(positions))
