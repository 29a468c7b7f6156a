"""Frames to look at polygons in, and the grids laid over them.

Jaccard distance survives any affine map, so the frame is free. It is taken where a typical shape is round
and of radius about 1, and turned to whichever direction makes the least work.
"""

import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _native
from .._types import Floats
from .polygons import Packed

MAX_ROWS = 16384  # a crossing's scanline, direction and x share 31 bits
MAX_WIDTH = 65534

_THINNEST = 1e-6  # for shapes thinner than this, rounding in the frame itself would matter
_REACH = 8  # a shape further than this many typical sizes from the rest is left off their grid
_MAX_SLOTS = 48
_MAX_STAGE = 2**17  # rows × slots


def turns(count: int) -> Floats:
    """Rotations over half a circle. None is along an axis or a diagonal, as drawn shapes' long edges tend to be."""
    angles = (np.arange(count) + 0.381966) * np.pi / count
    return np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)


@dataclass(frozen=True, eq=False)
class View:
    """A vertex is seen at `matrix @ (vertex - origin)`. Scanlines run along x."""

    origin: Floats
    matrix: Floats

    @classmethod
    def rounding(cls, shapes: Floats) -> Self | None:
        """The view in which (n, v, 2) `shapes` are round on average, or None if they are all but lines."""
        with np.errstate(all="ignore"):
            centres = np.einsum("nvk->nk", shapes) / shapes.shape[1]
            offsets = shapes - centres[:, None]
            sizes = np.abs(offsets).reshape(len(shapes), -1).max(axis=1)
            typical = np.argsort(sizes)[len(sizes) // 2]
            x, y = (offsets / np.where(sizes > 0, sizes, 1)[:, None, None]).reshape(-1, 2).T
            xx, xy, yy = (np.einsum("i,i", *pair) / len(x) for pair in ((x, x), (x, y), (y, y)))
            rest = yy - xy * xy / xx  # a Cholesky factor, written out
            if not (1e-290 < sizes[typical] < 1e290 and xx * rest > (_THINNEST * (xx + yy)) ** 2):
                return None
        matrix = np.array([[1, 0], [-xy / xx, 1]]) / np.sqrt([[2 * xx], [2 * rest]])
        return cls(centres[typical], matrix / sizes[typical])

    def turned(self, turn: Floats) -> Self:
        return type(self)(self.origin, turn @ self.matrix)

    def measure(self, polygons: Packed, steepest: float = 0.0) -> "Roughness":
        return Roughness(_native.roughness(polygons, np.concatenate([self.origin, *self.matrix]), steepest))


class Roughness:
    """What `csrc/roughness.hpp` measures, for each polygon of a set."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self.low, self.high = table[:, 0:2], table[:, 2:4]
        self.flat, self.bending, self.chains, self.dx, self.dy, self.area = table[:, 4:].T

    @classmethod
    def joined(cls, parts: "list[Roughness]") -> Self:
        return cls(np.concatenate([part.table for part in parts]))

    def core(self) -> np.typing.NDArray[np.bool_]:
        """The shapes that are neither far from the others nor huge beside them."""
        with np.errstate(all="ignore"):
            centres, middle = self.low / 2 + self.high / 2, len(self.table) // 2
            centre = centres[np.argsort(centres[:, 0])[middle]]
            reach = _REACH * np.sort((self.high - self.low).max(axis=1))[middle]
            return np.asarray(((self.low >= centre - reach) & (self.high <= centre + reach)).all(axis=1))


@dataclass(frozen=True, eq=False)
class Grid:
    """`rows` rows `pitch` apart, each of `width` steps of `step`, from `corner` of `view`.

    `slots` is the most spans that a shape may have in one row. Rows are strips, or else lines.
    """

    view: View
    corner: Floats
    pitch: float
    step: float
    rows: int
    width: int
    slots: int
    strips: bool

    @classmethod
    def over(
        cls, view: View, low: Floats, high: Floats, pitch: float, step: float, chains: float, *, strips: bool
    ) -> Self:
        """A grid that holds the box from `low` to `high`: as fine as asked, or as fine as can be."""
        span_x, span_y = high - low
        pitch, step = max(pitch, span_y / (MAX_ROWS - 3)), max(step, span_x / (MAX_WIDTH - 5))
        rows, width = math.ceil(span_y / pitch) + 2, math.ceil(span_x / step) + 4
        slots = min(int(chains) // 2 + 1, _MAX_SLOTS, _MAX_STAGE // rows)
        return cls(view, low - [2 * step, 0.618 * pitch], pitch, step, rows, width, slots, strips)

    @functools.cached_property
    def frame(self) -> Floats:
        """The kernel's form: an origin, then for x and for y two factors and an offset."""
        scale = np.array([[self.step], [self.pitch]])
        return np.concatenate(
            [self.view.origin, *(np.column_stack([self.view.matrix, -self.corner]) / scale)]
        )
