"""Arc length along polylines. A position is a fraction of the whole length, from 0 to 1."""

import numpy as np

from .. import _native
from .._types import Complexes, Floats


def as_complex(points: Floats) -> Complexes:
    """(..., 2) points as x + iy."""
    return np.ascontiguousarray(points).view(np.complex128)[..., 0]


def as_points(z: Complexes) -> Floats:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(z)[..., None].view(np.float64)


def signed_area(curve: Floats) -> float:
    """Positive for a counter-clockwise curve. An open one is closed by its chord."""
    z = as_complex(curve - curve[0])
    return float((z[:-1].conj() * z[1:]).imag.sum() / 2)


def reverse(curve: Floats, *, closed: bool) -> Floats:
    """The curve traced the other way. A closed one keeps its first point."""
    return np.concatenate([curve[:1], curve[:0:-1]]) if closed else curve[::-1].copy()


def _path(curve: Floats, closed: bool) -> Floats:
    return np.concatenate([curve, curve[..., :1, :]], axis=-2) if closed else curve


def vertex_positions(curve: Floats, *, closed: bool) -> Floats:
    """The position of each vertex; on a closed curve, the first one comes again at 1."""
    z = as_complex(_path(curve, closed))
    lengths = np.zeros(len(z))
    np.cumsum(np.abs(z[1:] - z[:-1]), out=lengths[1:])
    return lengths / (lengths[-1] or 1.0)


def points_at(curve: Floats, positions: Floats, *, closed: bool) -> Floats:
    """The points of `curve` at `positions`, which wrap around if it is closed."""
    z = as_complex(_path(curve, closed))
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
    return _native.project(_path(curves, closed), points)


def project_in_sequence(curve: Floats, points: Floats, reach: float, *, closed: bool) -> Floats:
    """Positions for `points` that travel least along `curve`, where it passes within `reach` more than once.

    Where a curve crosses or touches itself, the nearest point may lie on the wrong branch. Slower than
    `project`.
    """
    z, knots = as_complex(_path(curve, closed)), vertex_positions(curve, closed=closed)
    edges, offsets = np.diff(z), as_complex(points)[:, None] - z[:-1]
    shares = (offsets / np.where(edges == 0, np.inf, edges)).real.clip(0, 1)
    distances = np.abs(offsets - shares * edges)
    around = np.pad(distances, ((0, 0), (1, 1)), mode="wrap" if closed else "edge")
    passes = (distances <= around[:, :-2]) & (distances <= around[:, 2:])
    passes &= distances <= np.maximum(reach, distances.min(axis=1, keepdims=True))
    positions = knots[:-1] + shares * np.diff(knots)

    # The cheapest sequence that ends on each pass of the latest point; nearness only breaks ties.
    sequences, costs = np.empty((1, 0)), np.zeros(1)
    for position, distance, chosen in zip(positions, distances / (reach or 1.0), passes, strict=True):
        steps = position[chosen] - sequences[:, -1:] if sequences.size else np.zeros((1, chosen.sum()))
        totals = (
            costs[:, None] + np.abs(steps - np.round(steps) if closed else steps) + 1e-6 * distance[chosen]
        )
        sequences, costs = (
            np.column_stack([sequences[totals.argmin(axis=0)], position[chosen]]),
            totals.min(axis=0),
        )
    return np.asarray(sequences[costs.argmin()])
