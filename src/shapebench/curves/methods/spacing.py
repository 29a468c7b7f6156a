"""Where along the common parameter the landmarks go, so that the spline through them follows the contours.

Evenly spaced landmarks cut corners and fingertips. The choice is one for the whole group, so it leaves the
correspondence as it is.
"""

import numpy as np

from ..._threads import checkpoint
from ..._types import Floats, Indices
from ...alignment import as_complex, as_points
from .. import splines
from .contour_set import ContourSet, gaps
from .warps import Warps

_GRID = 256
_STRAIGHT = (
    0.5  # is added to the curvature, which is 1 on a circle, so that straight stretches get points too
)

_PILOTS = 16  # the spline's error is measured on this many contours,
_PROBES = 4  # at the quarters of each segment
_ALONG = 0.15  # the weight of an error along the contour, which is harmless until the spline overshoots
_TRIALS = np.array([0, -0.4, -0.15, 0.15, 0.4])  # moves of a landmark, as shares of the room beside it
_SWEEPS = (1,) * 8 + (1 / 3,) * 4  # each scales those moves
_LEAST_GAP = 0.25  # as a share of the even gap
_MOST = 128  # more landmarks than this follow a contour about as closely as its table does


def by_curvature(given: ContourSet, warps: Warps, pieces: int) -> Floats:
    """`pieces` + 1 parameters from 0 to 1, as dense as the square root of the group's mean curvature.

    That makes every chord stray equally far from its arc.
    """
    grid, rows = np.linspace(0, 1, _GRID + 1), given.pilots(_GRID)
    chords = np.diff(given.trace(warps.positions(grid)[rows], rows)[0])
    chords = np.pad(chords, ((0, 0), (2, 2)), mode="wrap" if given.closed else "edge")
    # Signed turns are averaged, so that noise cancels. Each piece takes those of the four vertices around it.
    turns = (
        np.convolve(np.angle(chords[:, 1:] * chords[:, :-1].conj()).mean(axis=0), [1, 3, 3, 1], "valid") / 8
    )
    covered = np.append(0, np.sqrt(np.abs(turns) * _GRID / (2 * np.pi) + _STRAIGHT)).cumsum()
    return np.interp(np.linspace(0, covered[-1], pieces + 1), covered, grid)


def positions_at(warps: Warps, parameters: Floats, *, closed: bool) -> Floats:
    """`warps.positions`, for parameters that may run past a closed contour's start."""
    laps = np.floor(parameters) * closed
    positions: Floats = warps.positions(parameters - laps) + laps
    return positions


def spline_errors(given: ContourSet, positions: Floats, rows: Indices) -> Floats:
    """For (k, m) `positions` on the contours `rows`: each segment's squared distance from its contour, summed
    along it."""
    closed, m = given.closed, positions.shape[1]
    # The same spline through the positions says which point of the contour each probe stands for. On a closed
    # contour positions do not repeat, but their lead over even ones does.
    leads = np.stack([positions - given.even(m), np.zeros_like(positions)], axis=-1)
    leads = splines.catmull_rom(leads, closed=closed, steps=_PROBES)[..., 0]
    points, tangents = given.trace(leads + given.even(leads.shape[1]), rows)
    spline = splines.catmull_rom(as_points(given.trace(positions, rows)[0]), closed=closed, steps=_PROBES)
    misses = (as_complex(spline) - points) * tangents.conj() / (np.abs(tangents) + 1e-12)
    lengths = gaps(positions, closed)
    squares = np.square(np.abs(misses.imag) + _ALONG * np.abs(misses.real))[:, : _PROBES * lengths.shape[1]]
    errors: Floats = squares.reshape(*lengths.shape, _PROBES).sum(axis=2) * lengths
    return errors


def fitted(given: ContourSet, warps: Warps, m: int, min_gap: float) -> Floats:
    """m parameters, moved from `by_curvature`'s for as long as the spline's error falls."""
    closed, segments = given.closed, splines.n_segments(m, given.closed)
    parameters, rows = by_curvature(given, warps, segments)[:m], given.pilots(_PILOTS)
    knots = warps.knots()
    at_knots = warps.positions(knots)[rows]
    movable = np.arange(m) if closed else np.arange(1, m - 1)
    for scale in _SWEEPS if m <= _MOST else ():
        checkpoint()
        # A landmark shapes four segments, so every fourth one can try its moves at the same time.
        for movers in (movable[first::4] for first in range(4)):
            room = (gaps(parameters, closed) - max(min_gap, _LEAST_GAP) / segments).clip(0)
            moves, trials = scale * _TRIALS[:, None], np.tile(parameters, (len(_TRIALS), 1))
            trials[:, movers] += moves * np.where(moves > 0, room[movers], room[movers - 1])
            laps = np.floor(trials) * closed
            positions = np.vstack([np.interp(trials - laps, knots, row) + laps for row in at_knots])
            errors = spline_errors(given, positions, rows.repeat(len(trials)))
            errors = errors.reshape(len(rows), len(trials), -1).sum(axis=0)
            errors = np.pad(errors, ((0, 0), (2, 1)), mode="wrap" if closed else "constant")
            totals = sum(errors[:, movers + k] for k in range(4))
            # Rounding keeps a landmark still on a straight stretch, where all of its errors are round-off.
            parameters[movers] = trials[np.round(totals, 16).argmin(axis=0), movers]
    return parameters
