"""Uniform Catmull-Rom splines through landmarks, with reflected phantom points at open ends."""

import functools
import math

import numpy as np

from .._types import Floats
from ..alignment import as_complex, as_points
from . import _native, polylines

MAX_LANDMARKS = 4096
POINTS_PER_CONTOUR = 512
LEAST_RESOLUTION = 256

# Rows: the coefficients of 1, t, t², t³. Columns: the four control points around a segment.
_CUBIC = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def n_segments(n_points: int, closed: bool) -> int:
    return n_points if closed else n_points - 1


def points_per_segment(n_points: int, closed: bool, resolution: int = POINTS_PER_CONTOUR) -> int:
    """Steps that give about `resolution` points a contour, and at least 4 a segment at the default."""
    return math.ceil(resolution / min(n_segments(n_points, closed), POINTS_PER_CONTOUR // 4))


def _weights(steps: int) -> Floats:
    return np.asarray(np.vander(np.arange(steps) / steps, 4, increasing=True) @ _CUBIC)


def _apply(weights: Floats, points: Floats, closed: bool) -> Floats:
    """Give every segment the points `weights @ (its four control points)`."""
    shapes = points.reshape(-1, *points.shape[-2:])
    curves = _native.splines(shapes, weights, closed)
    return curves.reshape(*points.shape[:-2], *curves.shape[1:])


def catmull_rom(points: Floats, *, closed: bool, steps: int) -> Floats:
    """Points on the splines through (..., m, 2) `points`, `steps` to a segment."""
    return _apply(_weights(steps), points, closed)


def drawn(points: Floats, closed: bool) -> Floats:
    """Enough points of one spline to look smooth. A closed one ends where it began."""
    return polylines.traced(catmull_rom(points, closed=closed, steps=-(-256 // len(points))), closed)


@functools.cache
def _outline_weights(steps: int) -> Floats:
    """Weights for vertices that lie just outside the spline, so that their polygon has the spline's area.

    A chord cuts off the area p'' Δt² / 12 per unit length, always on the inside of a bend. Each vertex is
    moved outwards by that much.
    """
    share = np.ones(steps)  # a segment's first vertex stays put, so its two neighbours make up its share
    share[0] = 0
    share[1] += 0.5
    share[-1] += 0.5
    curvature = 2 * _CUBIC[2] + np.outer(6 * np.arange(steps) / steps, _CUBIC[3])
    return np.asarray(_weights(steps) - share[:, None] * curvature / (12 * steps**2))


def outline_weights(n_points: int, closed: bool, resolution: int) -> Floats:
    """(steps, 4): each segment's vertices in `outline`, as sums of the four control points around it."""
    return _outline_weights(points_per_segment(n_points, closed, resolution))


def outline(points: Floats, *, closed: bool, resolution: int = POINTS_PER_CONTOUR) -> Floats:
    """Polygons that stand for the splines' regions when areas are measured."""
    return _apply(outline_weights(points.shape[-2], closed, resolution), points, closed)


def evaluate(points: Floats, parameters: Floats, *, closed: bool) -> Floats:
    """The splines through (n, m, 2) `points` at (n, v) `parameters`; landmark j is at parameter j."""
    segments = n_segments(points.shape[1], closed)
    segment = np.minimum(parameters.astype(np.int64), segments - 1)
    t = parameters - segment
    # With the cubic's rows as weights, a segment's four "points" are its coefficients of 1, t, t² and t³.
    coefficients = as_complex(_apply(_CUBIC, points, closed))
    segment *= 4
    segment += coefficients.shape[1] * np.arange(len(points))[:, None]
    value = coefficients.ravel()[3:].take(segment)
    for power in (2, 1, 0):
        value *= t
        value += coefficients.ravel()[power:].take(segment)
    return as_points(value)
