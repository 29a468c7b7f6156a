"""Grids of parallel rays. The rays are the *rows* of `overlap`.

A *frame* is an affine map, which leaves Jaccard distances as they are. It is a (5, 3) array: a point x goes
to (x − frame[0]) @ frame[1:4] + frame[4]. A grid's frame gives coordinates (u, v, depth), in which ray (i, j)
runs through (i, j) and is row j × columns + i.

A flat face that lies along the rays would make a whole line of them err alike. So a *staggered* grid shifts
each line of rays along itself by a random share of a cell, and each column likewise. Errors along an edge
then cancel, and what is left of them can be read off the sums over lines and columns: see `variance`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._types import Floats, Indices

BITS = 16  # of a cell's width, in integer coordinates
CELL = 1 << BITS
MOST_SIDE = 4096  # so that products of those coordinates fit in 64 bits
MOST_STEPS = 2**16 - 2

PAD = 4  # zeros round a run of sums
USUAL_SHARE = 0.4  # of the error that `variance` allows for, that smooth shapes have

_FLATTEST = 1e-14  # the least variance that is told from none, as a share of the greatest


def frame_of(origin: Floats, matrix: Floats) -> Floats:
    return np.ascontiguousarray(np.concatenate([origin[None], matrix, np.zeros((1, 3))]))


def _turn(a: float, b: float, c: float) -> Floats:
    """The rotation with the quaternion (1, a, b, c), by Cayley's formula."""
    skew = np.array([[0, -c, b], [c, 0, -a], [-b, a, 0]])
    return np.linalg.solve(np.eye(3) - skew, np.eye(3) + skew)


TILT = _turn(0.17, 0.23, 0.31)


def whitening(point_sets: Sequence[Floats]) -> Floats:
    """A frame in which the points spread alike in all directions, so that a thin plate is as easy as a cube.

    Its third axis is tilted from the one along which they are thinnest, since flat faces often lie along it.
    """
    points = np.concatenate([points[:: len(points) // 256 + 1] for points in point_sets])
    centre = points.sum(axis=0) / len(points)
    points = points - centre
    points /= (size := np.abs(points).max() or 1.0)
    variances, axes = np.linalg.eigh(points.T @ points)
    scales = size * np.sqrt(variances + _FLATTEST * (variances[2] or 1.0))
    return frame_of(centre, (axes / scales)[:, ::-1] @ TILT)


@functools.cache
def _shifts() -> Indices:
    return np.random.default_rng(0).integers(CELL, size=8 * MOST_SIDE)


@dataclass(frozen=True, eq=False)
class Grid:
    """`size` is the number of columns and of lines, and depths are whole numbers from 0 to `steps`.

    `stagger` chooses among independent ways to shift the rays; None leaves them unshifted.
    """

    frame: Floats
    size: tuple[int, int]
    steps: int
    stagger: int | None

    @classmethod
    def over(cls, frame: Floats, box: Floats, size: tuple[int, int], steps: int, stagger: int) -> Self:
        """A staggered grid that covers a (2, 3) box in `frame`, with a hair to spare."""
        extent = np.array([*size, steps])
        scale = (extent - 2e-3) / np.maximum(box[1] - box[0], 1e-300)
        fitted = frame * scale
        fitted[0], fitted[4] = frame[0], fitted[4] + 1e-3 - box[0] * scale
        return cls(fitted, size, steps, stagger)

    @property
    def rows(self) -> int:
        return self.size[0] * self.size[1]

    @functools.cached_property
    def shifts(self) -> tuple[Indices, Indices, int]:
        """Each line's and each column's, in units of 1 / CELL; and the most that any can be."""
        if self.stagger is None:
            return np.zeros(self.size[1], np.int64), np.zeros(self.size[0], np.int64), 0
        first, second = (self.stagger * stride % (7 * MOST_SIDE) for stride in (1009, 5003))
        return _shifts()[first:], _shifts()[::-1][second : second + self.size[0]].copy(), CELL - 1


def variance(sums: Floats) -> Floats:
    """About the most that a total over a staggered grid can vary, from its sums over lines and over columns.

    The true sums change smoothly from one to the next, and their errors are independent. So a fourth
    difference is nearly all error, with 1 + 16 + 36 + 16 + 1 times the variance of one sum. Most errors show
    in both the lines and the columns, so on smooth shapes this overstates: see USUAL_SHARE.
    """
    differences = np.convolve(sums.ravel(), [1, -4, 6, -4, 1], "same").reshape(sums.shape)
    return np.asarray(np.vecdot(differences, differences) / 70)


def n_sums(grid: Grid) -> int:
    """Line j is at PAD + j, and column i at 2 PAD + lines + i. The rest stay 0."""
    return sum(grid.size) + 3 * PAD
