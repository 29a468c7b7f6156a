"""What every adapted package needs done before it runs and after."""

import numpy as np

from .... import _checks, alignment
from ...._types import Floats, ShapesLike
from ....errors import InputError
from ... import polylines
from ..contour_set import ContourSet


def prepared(contours: ShapesLike, closed: bool, n_landmarks: int) -> tuple[ContourSet, Floats]:
    """The contours, and the positions of evenly spaced landmarks."""
    if len(given := ContourSet.of(contours, closed=closed)) < 2:
        raise InputError("contours must hold at least 2 shapes, got 1")
    return given, given.even(_checks.count(n_landmarks, "n_landmarks", least=3))


def aligned(given: ContourSet, positions: Floats) -> Floats:
    """The points at `positions`, centred, rotated onto their mean and scaled to an rms radius of 1."""
    shapes: Floats = alignment.align(given.landmarks(positions)) * np.sqrt(len(positions))
    return shapes


def locate(points: Floats, samples: Floats, closed: bool) -> Floats:
    """The positions, in order, of m `points` near `samples` of one contour taken at equal arc length."""
    from scipy.optimize import isotonic_regression

    knots = polylines.vertex_positions(samples, closed=closed)
    positions = np.interp(
        polylines.project(samples, points, closed=closed)[0], knots, np.linspace(0, 1, len(knots))
    )
    if closed:
        positions -= np.round(positions - polylines.even_positions(len(points), closed=True))
    rising: Floats = isotonic_regression(positions).x
    return rising.clip(max=rising[0] + 1)
