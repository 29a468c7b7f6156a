"""Step C4 for curves: finding a method's landmarks along their contours."""

from typing import NamedTuple

import numpy as np

from .._threads import parallel_map
from .._types import Floats
from ..benchmark.challenge import Key
from ..errors import LandmarkError
from . import polylines, splines

# A landmark may lie this share of its contour's size from the polyline, beyond the spline's own bulge.
TOLERANCE = 0.005

# A contour's points do not resolve a cusp, so a landmark that lies up to one of their steps behind its
# predecessor still counts as in order.
_ORDER_SLACK = 1 / splines.POINTS_PER_CONTOUR

_SHAPES_PER_TASK = 50


class Placement(NamedTuple):
    """Where the method's landmarks and the true ones lie, as shares of each contour's length.

    They are measured in the direction that most shapes' landmarks run.
    """

    positions: Floats
    true_positions: Floats
    out_of_order: int


def place(landmarks: Floats, key: Key, threads: int = 1) -> Placement:
    """Find (n, m, 2) `landmarks` and the true ones on the key's contours, or raise `LandmarkError`."""
    contours, closed, m = key.challenge.contours, key.challenge.closed, landmarks.shape[1]
    both = np.concatenate([landmarks, key.landmarks], axis=1)
    projections = parallel_map(
        lambda rows: polylines.project_each(contours[rows], both[rows], closed=closed),
        [slice(start, start + _SHAPES_PER_TASK) for start in range(0, len(both), _SHAPES_PER_TASK)],
        threads,
    )
    positions, distances = (np.concatenate(part) for part in zip(*projections, strict=True))

    sizes = np.hypot(np.ptp(key.landmarks[..., 0], axis=1), np.ptp(key.landmarks[..., 1], axis=1))
    limits = TOLERANCE * sizes + distances[:, m:].max(axis=1)
    misses = distances[:, :m].max(axis=1)
    for i in np.flatnonzero(misses > limits):
        limits[i] += _bulge(contours[i], closed)
    if len(off := np.flatnonzero(misses > limits)):
        i = off[0]
        raise LandmarkError(
            f"shape {i} ({key.challenge.ids[i]}): landmark {distances[i, :m].argmax()} is off its contour by "
            f"{misses[i] / sizes[i]:.1%} of the contour's size, where {limits[i] / sizes[i]:.1%} is allowed "
            f"({len(off)} of {len(contours)} shapes are affected). "
            f"{_likely_cause(landmarks, key, i, limits[i])}"
        )

    # Landmarks that seem out of order may have been found on the wrong branch of a contour that nears itself.
    for part in (slice(m), slice(m, None)):
        in_order = _in_order(positions[:, part], closed) | _in_order(-positions[:, part], closed)
        for i in np.flatnonzero(~in_order):
            found = polylines.project_in_sequence(contours[i], both[i, part], limits[i], closed=closed)
            positions[i, part] = found
    forwards, backwards = (_in_order(sign * positions[:, :m], closed) for sign in (1, -1))
    if backwards.sum() > forwards.sum():
        forwards, positions = backwards, 1 - positions
    return Placement(positions[:, :m], positions[:, m:], int((~forwards).sum()))


def _bulge(contour: Floats, closed: bool) -> float:
    """How far the spline through a contour's points strays from the polyline through them."""
    spline = splines.catmull_rom(contour, closed=closed, steps=6)
    return float(polylines.project(contour, spline, closed=closed)[1].max())


def _likely_cause(landmarks: Floats, key: Key, i: int, limit: float) -> str:
    contours, closed = key.challenge.contours, key.challenge.closed

    def fits(contour: Floats, points: Floats, slack: float = 1) -> bool:
        return bool(polylines.project(contour, points, closed=closed)[1].max() <= slack * limit)

    if fits(contours[i], landmarks[i, :, ::-1]):
        return "It fits with x and y swapped: return the columns as x, y."
    if fits(contours[i], landmarks[i], slack=10):
        return (
            "It is close, so it was probably predicted, smoothed, rounded or slid along a tangent: project "
            "it back, or have that done with reproject=True (--reproject)."
        )
    for j, contour in enumerate(contours):
        if fits(contour, landmarks[i]):
            return f"It fits contour {j} instead: return the shapes in the order given."
    return (
        "The landmarks were probably left in an aligned frame (centred, scaled or rotated). Return them in "
        "the coordinates of the contours as given, or have them put back with reproject=True (--reproject)."
    )


def _in_order(positions: Floats, closed: bool) -> np.typing.NDArray[np.bool_]:
    """Whether each row rises, going round at most once if `closed`."""
    slack = min(_ORDER_SLACK, 0.25 / positions.shape[1])
    if closed:
        steps = (np.roll(positions, -1, axis=1) - positions + slack) % 1
        return np.asarray(steps.sum(axis=1) < 1.5)
    return np.asarray((np.diff(positions, axis=1) >= -slack).all(axis=1))
