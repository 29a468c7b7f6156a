"""The contours of one call, in the form that the methods work on."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ... import _checks
from ..._blas import single_threaded_blas
from ..._types import Complexes, Floats, Indices, ShapesLike
from ...alignment import as_points
from ...errors import InputError
from .. import polylines, preshapes, start
from ..splines import MAX_LANDMARKS

MIN_GAP = 0.1  # the default for the least gap between landmarks, as a share of the even gap

STEPS = 512  # each contour is tabulated at this many steps of equal arc length
_WORKING_POINTS = (32, 128)


@dataclass(frozen=True, eq=False)
class ContourSet:
    """Contours of one direction. A position is a share of a contour's length, from its common start.

    Attributes:
        starts: the common start on each curve, as a position from its first point.
        reversed: which curves were given the other way round.
    """

    curves: list[Floats]
    starts: Floats
    reversed: NDArray[np.bool_]
    closed: bool

    @classmethod
    @single_threaded_blas()
    def of(cls, contours: ShapesLike, *, closed: bool) -> Self:
        curves = _checks.point_sets(
            contours, "contours", least_points=3 if _checks.flag(closed, "closed") else 2
        )
        if not curves:
            raise InputError("contours is empty")
        against = start.backwards(curves, closed=closed)
        curves = start.turned_round(curves, against, closed=closed)
        return cls(curves, start.common_starts(curves) if closed else np.zeros(len(curves)), against, closed)

    @functools.cached_property
    def table(self) -> Complexes:
        """(n, steps + 1) points at equal arc length, each row centred and of unit norm.

        Optimisers read this, since finding a position in it takes no search.
        """
        _checks.require_memory(80 * STEPS * len(self), f"corresponding {len(self):,} contours")
        return preshapes.of(self.landmarks(np.linspace(0, 1, STEPS + 1)))

    def __len__(self) -> int:
        return len(self.curves)

    @functools.cached_property
    def areas(self) -> Floats:
        """What each row of the table encloses, but no less than a thousandth of a circle of its size."""
        twice = np.vecdot(self.table, np.roll(self.table, -1, axis=1)).imag
        areas: Floats = np.maximum(np.abs(twice) / 2, 1e-3 * np.pi / STEPS)
        return areas

    def even(self, n_points: int) -> Floats:
        return polylines.even_positions(n_points, closed=self.closed)

    def pilots(self, most: int) -> Indices:
        """The indices of up to `most` contours, from all through the set."""
        return np.linspace(0, len(self) - 1, min(most, len(self))).round().astype(np.int64)

    def trace(self, positions: Floats, rows: Indices | None = None) -> tuple[Complexes, Complexes]:
        """The tabulated points at (n, k) `positions`, and their derivatives by position.

        With `rows`, the positions are for those contours alone.
        """
        scaled = positions * STEPS
        steps = np.floor(scaled) if self.closed else np.floor(scaled).clip(0, STEPS - 1)
        index = steps.astype(np.int64) % STEPS
        index += (np.arange(len(self)) if rows is None else rows)[:, None] * (STEPS + 1)
        points = self.table.take(index)
        chords = self.table.take(index + 1) - points
        points += (scaled - steps) * chords
        chords *= STEPS
        return points, chords

    def landmarks(self, positions: Floats) -> Floats:
        """The points at (m,) or (n, m) `positions` on the contours as they were given."""
        rows = zip(self.curves, positions + self.starts[:, None], strict=True)
        return np.array([polylines.points_at(curve, row, closed=self.closed) for curve, row in rows])

    def preshapes(self, n_points: int) -> Complexes:
        """Of `n_points` tabulated points at equal arc length."""
        return preshapes.of(as_points(self.trace(np.tile(self.even(n_points), (len(self), 1)))[0]))


def medoid(contours: ContourSet) -> int:
    """The contour with the least sum of squared full Procrustes distances to the others."""
    z = contours.preshapes(64)
    fits = np.vecdot(z, z @ (z.conj().T @ z)).real
    return int(np.argmax(fits >= fits.max() * (1 - 1e-12)))  # round-off must not break a tie


def gaps(positions: Floats, closed: bool) -> Floats:
    """The arc length from each landmark to the next."""
    return np.diff(positions, append=positions[..., :1] + 1) if closed else np.diff(positions)


def widened(positions: Floats, floor: float | Floats, closed: bool) -> Floats:
    """Widen the gaps that are below `floor`, at the cost of the others."""
    room = gaps(positions, closed) - floor
    wide = np.where(room > 0, room, 0.1 * floor)
    wide *= room.sum(axis=1, keepdims=True) / wide.sum(axis=1, keepdims=True)
    spread = positions.copy()
    spread[:, 1:] += np.cumsum(wide - room, axis=1)[:, : positions.shape[1] - 1]
    return spread


def check_count(n_landmarks: int) -> int:
    return _checks.count(n_landmarks, "n_landmarks", least=3, most=MAX_LANDMARKS)


def check_gap(min_gap: float) -> float:
    return _checks.number(min_gap, "min_gap", least=0.001, most=0.9)


def working_points(n_points: int | None, n_landmarks: int) -> int:
    """How many points an objective sees: fewer than 32 say too little of a shape, and over 128 add little."""
    if n_points is None:
        return int(np.clip(n_landmarks, *_WORKING_POINTS))
    return _checks.count(n_points, "n_points", least=16, most=STEPS)
