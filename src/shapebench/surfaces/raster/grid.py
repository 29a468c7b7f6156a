"""Grids of parallel rays. The rays are the *rows* of `overlap`.

A *frame* is an affine map, which leaves Jaccard distances as they are. It is a (5, 3) array: a point x goes
to (x − frame[0]) @ frame[1:4] + frame[4]. A grid's frame gives coordinates (u, v, depth), in which ray (i, j)
runs through (i, j) and is row j × columns + i.

On a regular grid, the errors along a straight edge can all be alike. So a *staggered* grid shifts each line
of rays along itself, by a random share of a cell. The lines' errors are then independent, and can be read off
their sums: see `variances`.
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._types import Floats, Indices

MOST_SIDE = 4096  # columns or lines
MOST_STEPS = 2**16 - 2
USUAL_SHARE = 0.4  # of the error that `variances` allows for, that smooth shapes have

_UNBIASED_PHASE = 0.2113  # a root of x² − x + 1/6, as in the Euler-Maclaurin formula
_UNSHIFTED = 16 * MOST_SIDE  # the place in `all_shifts` where the random ones end


def frame_of(origin: Floats, matrix: Floats) -> Floats:
    """Of one origin and matrix, or of a stack of each."""
    frame = np.zeros((*origin.shape[:-1], 5, 3))
    frame[..., 0, :], frame[..., 1:4, :] = origin, matrix
    return frame


@functools.cache
def _random_shares() -> Floats:
    return 0.001 + 0.998 * np.random.default_rng(0).random(_UNSHIFTED)


@functools.cache
def all_shifts() -> Floats:
    """Each grid's lines take a stretch of these. The zeros are twice too many, since the cast reads ahead."""
    return np.concatenate([_random_shares(), np.zeros(2 * MOST_SIDE)])


def _first_shift(stagger: Any) -> Any:
    return stagger * 1009 % (_UNSHIFTED - MOST_SIDE - 1)


def _covering(frame: Floats, box: Floats, extents: Indices, stagger: Any) -> Floats:
    """A frame in which a (2, 3) box of `frame` fills `extents`, with a cell to spare. All may be stacks.

    The box's sides touch the mesh, so lines that always met them alike would bias the volume. So their phase
    is random; or for `stagger` 0, that at which the leading term of the bias is 0.
    """
    phase = np.where(stagger, _random_shares()[-stagger % _UNSHIFTED], _UNBIASED_PHASE)
    scale = (extents - 1) / np.maximum(box[..., 1, :] - box[..., 0, :], 1e-300)
    fitted = frame.copy()
    fitted[..., 1:, :] *= scale[..., None, :]
    fitted[..., 4, :] += phase[..., None] - box[..., 0, :] * scale
    return fitted


class Grids(NamedTuple):
    """A grid for each mesh of a batch, as the kernels take them.

    A row of `layouts` has the columns, the lines, the steps, and the grid's place in `all_shifts`.
    """

    frames: Floats
    layouts: Indices

    @classmethod
    def over(cls, frames: Floats, boxes: Floats, extents: Indices, staggers: Indices) -> Self:
        """As `Grid.over`. A row of `extents` has the columns, the lines and the steps."""
        layouts = np.column_stack([extents, _first_shift(staggers)])
        return cls(_covering(frames, boxes, extents, staggers), layouts)

    def repeated(self, times: int) -> Self:
        return type(self)(self.frames.repeat(times, axis=0), self.layouts.repeat(times, axis=0))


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
        """A staggered grid that covers a (2, 3) box in `frame`, with a cell to spare."""
        return cls(_covering(frame, box, np.array([*size, steps]), stagger), size, steps, stagger)

    @property
    def rows(self) -> int:
        return self.size[0] * self.size[1]

    def repeated(self, times: int) -> Grids:
        first = _UNSHIFTED if self.stagger is None else _first_shift(self.stagger)
        return Grids(self.frame[None], np.array([[*self.size, self.steps, first]])).repeated(times)


def variances(sums: Floats) -> Floats:
    """About the most that totals over staggered grids can vary, from their (n, lines) sums over the lines.

    The true sums mostly change smoothly from line to line. So a fourth difference is nearly all error, with
    1 + 16 + 36 + 16 + 1 times the variance of one sum. Where they jump, as at a flat face that lies in a
    line's plane, the lines cannot tell where, and the differences allow for that too.
    """
    apart = np.zeros((len(sums), sums.shape[1] + 4))  # so that one convolution serves them all
    apart[:, :-4] = sums
    differences = np.convolve(apart.ravel(), [1.0, -4, 6, -4, 1])[:-4].reshape(apart.shape)
    return np.asarray(np.einsum("ij,ij->i", differences, differences) / 70)
