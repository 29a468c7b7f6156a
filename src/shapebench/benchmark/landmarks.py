"""Checking what a method returned, and locating it along the contours."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._threads import parallel_map
from .._types import Floats
from ..errors import InputError, LandmarkError
from ..geometry import polylines, splines
from .challenge import Challenge, Key

# A landmark may lie this share of its contour's size from the polyline, beyond the spline's own bulge.
TOLERANCE = 0.005

# A contour's points do not resolve a cusp, so a landmark that lies up to one of their steps behind its
# predecessor still counts as in order.
_ORDER_SLACK = 1 / splines.POINTS_PER_CONTOUR

_SHAPES_PER_TASK = 50


@dataclass(frozen=True, eq=False)
class Placement:
    """Accepted landmarks, and where they and the true ones lie along each contour.

    Positions are shares of the length, measured in the direction that most shapes' landmarks run.
    """

    landmarks: Floats
    positions: Floats
    true_positions: Floats
    out_of_order: int


def as_array(returned: Any, challenge: Challenge) -> Floats:
    """`returned` as a finite (n, m, 2) array of the size that the challenge asked for."""
    ids, wanted = challenge.ids, challenge.n_landmarks
    returned = _checks.untensored(returned)
    if _checks.is_finite_stack(returned) and returned.shape[:2] == (len(ids), wanted):
        return np.array(returned, order="C")
    try:
        shapes = list(returned)
    except TypeError:
        hint = "; does the method lack a return statement?" if returned is None else ""
        raise LandmarkError(
            f"landmarks must have shape ({len(ids)}, {wanted}, 2), got {type(returned).__name__}{hint}"
        ) from None
    if len(shapes) != len(ids):
        raise LandmarkError(
            f"got landmarks for {len(shapes)} shapes, but the challenge has {len(ids)}: expected shape "
            f"({len(ids)}, {wanted}, 2). Were shapes dropped, or the axes put in another order?"
        )
    for i, shape in enumerate(shapes):
        name = f"shape {i} ({ids[i]})"
        try:
            shapes[i] = shape = _checks.points(shape, name)
        except InputError as error:
            raise LandmarkError(
                f"{error}. The method must return {wanted} finite rows of x, y for every contour"
            ) from None
        if len(shape) != wanted:
            hint = (
                "Is the first landmark repeated at the end?"
                if len(shape) == wanted + 1
                else "To score another count, generate the challenge with that n_landmarks."
            )
            raise LandmarkError(
                f"{name} has {len(shape)} landmarks, but the challenge asks for {wanted}. {hint}"
            )
    return np.array(shapes)


def place(returned: Any, key: Key, threads: int = 1) -> Placement:
    """Accept `returned` as landmarks on the key's contours, or raise `LandmarkError`."""
    # The oracle has the truth's count, whatever was asked for.
    landmarks = key.landmarks if returned is key.landmarks else as_array(returned, key.challenge)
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

    for part in (slice(m), slice(m, None)):
        for i in np.flatnonzero(
            ~_in_order(positions[:, part], closed) & ~_in_order(-positions[:, part], closed)
        ):
            positions[i, part] = polylines.project_in_sequence(
                contours[i], both[i, part], limits[i], closed=closed
            )
    forwards, backwards = (_in_order(sign * positions[:, :m], closed) for sign in (1, -1))
    if backwards.sum() > forwards.sum():
        forwards, positions = backwards, 1 - positions
    return Placement(landmarks, positions[:, :m], positions[:, m:], int((~forwards).sum()))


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
