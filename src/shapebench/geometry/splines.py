"""Uniform Catmull-Rom splines through landmarks, with reflected phantom points at open ends."""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import _native
from .._types import Floats

POINTS_PER_CONTOUR = 512

# Rows: the coefficients of 1, t, t², t³. Columns: the four control points around a segment.
_CUBIC = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def n_segments(n_points: int, closed: bool) -> int:
    return n_points if closed else n_points - 1


def points_per_segment(n_points: int, closed: bool, resolution: int = POINTS_PER_CONTOUR) -> int:
    """Steps that give about `resolution` points a contour, and at least 4 a segment at the default."""
    return math.ceil(resolution / min(n_segments(n_points, closed), POINTS_PER_CONTOUR // 4))


def _padded(points: Floats, closed: bool) -> Floats:
    if closed:
        return np.concatenate([points[..., -1:, :], points, points[..., :2, :]], axis=-2)
    before = 2 * points[..., :1, :] - points[..., 1:2, :]
    after = 2 * points[..., -1:, :] - points[..., -2:-1, :]
    return np.concatenate([before, points, after], axis=-2)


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


@functools.cache
def _outline_weights(steps: int) -> Floats:
    """A chord cuts off the area p'' Δt² / 12 per unit length, always on the inside of a bend. Moving each
    vertex outwards by that much cancels the bias that vertices on the spline would give."""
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
    n, m, _ = points.shape
    segments = n_segments(m, closed)
    segment = np.minimum(parameters.astype(np.int64), segments - 1)
    t = parameters - segment
    segment += segments * np.arange(n)[:, None]
    windows = sliding_window_view(_padded(points, closed).view(np.complex128)[..., 0], 4, axis=-1)
    coefficients = _CUBIC @ windows.reshape(-1, 4).T
    value = coefficients[3][segment]
    for power in (2, 1, 0):
        value *= t
        value += coefficients[power][segment]
    curve: Floats = value[..., None].view(np.float64)
    return curve
