"""The starts of closed contours, and the directions of open ones, that are worth matching in detail."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..._types import Complexes, Indices
from .. import preshapes
from .contour_set import STEPS, ContourSet

_POINTS = 128  # whole outlines are compared at this many points, each of which is a possible start
_DOUBT = 6  # a candidate's misfit is at most this many times its contour's least, or the median of those
_MOST = 8  # for each contour, apart from the start that its bends suggest
_APART = 9  # matching can move a start by this many points, so a nearer one would only repeat it
_SAME = 3  # the start that bends suggest is dropped if another is this near


@dataclass(frozen=True, eq=False)
class Candidates:
    """Ways to read contours. The first n are each contour's best by the whole outline.

    Attributes:
        owners: the contours' indices.
        starts: in steps of the table.
        backwards: whether an open contour is read from its end.
        turns: the factors that rotate them onto the mean.
    """

    owners: Indices
    starts: Indices
    backwards: NDArray[np.bool_]
    turns: Complexes

    @classmethod
    def of(cls, given: ContourSet, typical: int) -> Self:
        """`typical` is the index of a contour whose bends stand for the group's."""
        z = given.preshapes(_POINTS)
        mean = preshapes.mean(z)
        # In a frame of the mean's own, single precision rounds alike whatever frames the contours came in.
        mean *= directions(mean[np.abs(mean).argmax()]).conj()
        if given.closed:
            overlaps = preshapes.overlaps_by_start(z, mean)
            owners, ways = _in_doubt(overlaps, _APART)
            # A round outline says nothing of its start, so the one where its bends fit best is tried too.
            chords = np.roll(z, -1, axis=1) - z
            bends = directions(chords * np.roll(chords, 1, axis=1).conj())
            by_bends = preshapes.overlaps_by_start(bends, bends[typical]).real.argmax(axis=1) + ways[typical]
            new = np.setdiff1d(owners, owners[_apart(ways, by_bends[owners]) <= _SAME])
            owners, ways = np.append(owners, new), np.append(ways, by_bends[new] % _POINTS)
            starts, backwards = ways * (STEPS // _POINTS), np.zeros(len(ways), bool)
        else:
            overlaps = np.column_stack([z @ mean.conj(), z[:, ::-1] @ mean.conj()])
            owners, ways = _in_doubt(overlaps, 0)
            starts, backwards = np.zeros_like(ways), ways == 1
        return cls(owners, starts, backwards, np.exp(-1j * np.angle(overlaps[owners, ways])))

    def __len__(self) -> int:
        return len(self.owners)

    def take(self, rows: Indices) -> Self:
        return type(self)(self.owners[rows], self.starts[rows], self.backwards[rows], self.turns[rows])

    def points(self, given: ContourSet, margin: int) -> Complexes:
        """The table's points as each candidate reads them, with `margin` more at both ends."""
        z: Complexes = (given.table[self.owners] * self.turns[:, None]).astype(np.complex64)
        if given.closed:
            laps = sliding_window_view(np.tile(z[:, :-1], 3), STEPS + 2 * margin + 1, axis=1)
            return laps[np.arange(len(z)), (self.starts - margin) % STEPS]
        z[self.backwards] = z[self.backwards, ::-1]
        return np.pad(z, ((0, 0), (margin, margin)), mode="reflect", reflect_type="odd")


def directions(z: Complexes) -> Complexes:
    """Angles as unit complex numbers, which do not jump where a hairpin bends past half a turn."""
    return z * (1 / (np.abs(z) + 1e-20))


def _apart(a: Indices, b: Indices) -> Indices:
    """The number of points between starts, the shorter way round."""
    apart: Indices = np.minimum((a - b) % _POINTS, (b - a) % _POINTS)
    return apart


def _in_doubt(overlaps: Complexes, apart: int) -> tuple[Indices, Indices]:
    """The rows and columns of the good overlaps: each row's best, then each one's next best, and so on."""
    misfits, ways = 1 - np.abs(overlaps) ** 2, np.arange(overlaps.shape[1])
    best = misfits.min(axis=1).clip(1e-9)
    limits, found = _DOUBT * np.maximum(best, np.median(best)), []
    for _ in range(_MOST):
        way = misfits.argmin(axis=1)
        found.append(np.stack([np.arange(len(way)), way])[:, misfits.min(axis=1) <= limits])
        misfits[_apart(ways, way[:, None]) <= apart] = np.inf
    rows, columns = np.hstack(found)
    return rows, columns
