"""Grids of parallel rays. The rays are the *rows* of `overlap`.

A *frame* is an affine map, which leaves Jaccard distances as they are. It is a (5, 3) array: a point x goes
to (x − frame[0]) @ frame[1:4] + frame[4]. A grid's frame gives coordinates (u, v, depth), in which ray (i, j)
runs through (i, j) and is row j × columns + i.

On a regular grid, the errors along a straight edge can all be alike. So a *staggered* grid shifts each line
of rays along itself, by a random share of a cell. The lines' errors are then independent, and can be read off
their sums: see `variance`.
"""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._types import Floats

MOST_SIDE = 4096  # columns or lines
MOST_STEPS = 2**16 - 2
USUAL_SHARE = 0.4  # of the error that `variance` allows for, that smooth shapes have

_UNBIASED_PHASE = 0.2113  # a root of x² − x + 1/6, as in the Euler-Maclaurin formula


def frame_of(origin: Floats, matrix: Floats) -> Floats:
    return np.ascontiguousarray(np.concatenate([origin[None], matrix, np.zeros((1, 3))]))


@functools.cache
def _shifts() -> Floats:
    return 0.001 + 0.998 * np.random.default_rng(0).random(16 * MOST_SIDE)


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
        """A staggered grid that covers a (2, 3) box in `frame`, with a cell to spare.

        The box's sides touch the mesh, so lines that always met them alike would bias the volume. So their
        phase is random; or for `stagger` 0, that at which the leading term of the bias is 0.
        """
        phase = _shifts()[-stagger % len(_shifts())] if stagger else _UNBIASED_PHASE
        scale = (np.array([*size, steps]) - 1) / np.maximum(box[1] - box[0], 1e-300)
        fitted = frame * scale
        fitted[0], fitted[4] = frame[0], fitted[4] + phase - box[0] * scale
        return cls(fitted, size, steps, stagger)

    @property
    def rows(self) -> int:
        return self.size[0] * self.size[1]

    @functools.cached_property
    def shifts(self) -> Floats:
        """Each line's."""
        if self.stagger is None:
            return np.zeros(self.size[1])
        return _shifts()[self.stagger * 1009 % (15 * MOST_SIDE - 1) :]


def variance(sums: Floats) -> float:
    """About the most that a total over a staggered grid can vary, from its sums over the lines.

    The true sums mostly change smoothly from line to line. So a fourth difference is nearly all error, with
    1 + 16 + 36 + 16 + 1 times the variance of one sum. Where they jump, as at a flat face that lies in a
    line's plane, the lines cannot tell where, and the differences allow for that too.
    """
    differences = np.convolve(sums, [1, -4, 6, -4, 1])
    return float(differences @ differences) / 70
