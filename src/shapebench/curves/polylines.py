"""Arc length along polylines. A position is a fraction of the whole length, from 0 to 1."""

import math

import numpy as np

from .._types import Floats
from ..alignment import as_complex, as_points
from . import _native


def signed_area(curve: Floats) -> float:
    """Positive for a counter-clockwise curve. An open one is closed by its chord."""
    z = as_complex(curve - curve[0])
    return float((z[:-1].conj() * z[1:]).imag.sum() / 2)


def repeats_first(points: Floats) -> bool:
    """Whether the last of (v, 2) `points` is the first one again, to within single precision."""
    return math.dist(points[0], points[-1]) <= 1e-6 * math.dist(points[0], points[len(points) // 2])


def reverse(curve: Floats, *, closed: bool) -> Floats:
    """The curve traced the other way. A closed one keeps its first point."""
    return np.concatenate([curve[:1], curve[:0:-1]]) if closed else curve[::-1].copy()


def traced(curve: Floats, closed: bool) -> Floats:
    """The vertices as a pen passes them: a closed curve ends on its first again."""
    return np.concatenate([curve, curve[..., :1, :]], axis=-2) if closed else curve


def vertex_positions(curve: Floats, *, closed: bool) -> Floats:
    """The position of each vertex; on a closed curve, the first one comes again at 1."""
    z = as_complex(traced(curve, closed))
    lengths = np.zeros(len(z))
    np.cumsum(np.abs(z[1:] - z[:-1]), out=lengths[1:])
    return lengths / (lengths[-1] or 1.0)


def points_at(curve: Floats, positions: Floats, *, closed: bool) -> Floats:
    """The points of `curve` at `positions`, which wrap around if it is closed."""
    z = as_complex(traced(curve, closed))
    return as_points(
        np.interp(positions % 1 if closed else positions, vertex_positions(curve, closed=closed), z)
    )


def even_positions(n_points: int, *, closed: bool) -> Floats:
    return np.linspace(0.0, 1.0, n_points, endpoint=not closed)


def resample(curve: Floats, n_points: int, *, closed: bool) -> Floats:
    """`n_points` at equal arc length from the curve's first point."""
    return points_at(curve, even_positions(n_points, closed=closed), closed=closed)


def resample_all(curves: list[Floats], n_points: int, starts: Floats, *, closed: bool) -> Floats:
    """(n, n_points, 2): points at equal arc length on each curve, from its own start position."""
    even = even_positions(n_points, closed=closed)
    return np.array(
        [points_at(c, start + even, closed=closed) for c, start in zip(curves, starts, strict=True)]
    )


def project(curve: Floats, points: Floats, *, closed: bool) -> tuple[Floats, Floats]:
    """For each of `points`: the position of the nearest point of `curve`, and the distance to it."""
    positions, distances = project_each(curve[None], points[None], closed=closed)
    return positions[0], distances[0]


def project_each(curves: Floats, points: Floats, *, closed: bool) -> tuple[Floats, Floats]:
    """`project` for (n, v, 2) `curves`, each with its own set of (n, q, 2) `points`."""
    return _native.project(traced(curves, closed), points)


def project_in_sequence(curve: Floats, points: Floats, reach: float, *, closed: bool) -> Floats:
    """Positions for `points` that travel least along `curve`, where it passes within `reach` more than once.

    Where a curve crosses or touches itself, the nearest point may lie on the wrong branch. Slower than
    `project`.
    """
    path, knots = traced(curve, closed), vertex_positions(curve, closed=closed)
    edges = np.stack([path[:-1], path[1:]], axis=1)  # each as a curve of its own
    shares, distances = (a.T for a in project_each(edges, np.tile(points, (len(edges), 1, 1)), closed=False))
    # A *pass* is an edge that is nearer to a point than its two neighbours are, and is within reach.
    around = np.pad(distances, ((0, 0), (1, 1)), mode="wrap" if closed else "edge")
    passes = (distances <= around[:, :-2]) & (distances <= around[:, 2:])
    passes &= distances <= np.maximum(reach, distances.min(axis=1, keepdims=True))
    positions = knots[:-1] + shares * np.diff(knots)

    # Dynamic programming over the points. For each pass of the latest one, keep the sequence of passes that
    # ends there with the least travel. Nearness only breaks ties.
    sequences, costs = np.empty((1, 0)), np.zeros(1)
    for position, distance, chosen in zip(positions, distances / (reach or 1.0), passes, strict=True):
        steps = position[chosen] - sequences[:, -1:] if sequences.size else np.zeros((1, chosen.sum()))
        travel = np.abs(steps - np.round(steps) if closed else steps)
        totals = costs[:, None] + travel + 1e-6 * distance[chosen]
        sequences = np.column_stack([sequences[totals.argmin(axis=0)], position[chosen]])
        costs = totals.min(axis=0)
    return np.asarray(sequences[costs.argmin()])
