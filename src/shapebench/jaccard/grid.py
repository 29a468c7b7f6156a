"""Frames to look at polygons in, and the grids laid over them.

Jaccard distance survives any affine map, so the frame is free. It is taken where a typical shape is round
and of radius about 1, and turned to whichever direction makes the least work.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._types import Floats
from .polygons import Packed

MAX_LEVELS = 16384  # an end's row, direction and x share 31 bits
TALLEST = _native.TALLEST_STRIP  # levels in one strip
MAX_WIDTH = 65534

_MAX_SLOTS = 48
_MAX_STAGE = 2**17  # levels × slots


def turns(count: int) -> Floats:
    """Rotations over half a circle. They avoid the axes and diagonals, where drawn shapes have long edges."""
    angles = (np.arange(count) + 0.381966) * np.pi / count
    return np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)


@dataclass(frozen=True, eq=False)
class View:
    """A vertex is seen at `matrix @ (vertex - origin)`. Scanlines run along x."""

    origin: Floats
    matrix: Floats

    @classmethod
    def rounding(cls, pilots: list[Packed]) -> Self | None:
        """The view in which the shapes are round on average, or None if they are all but lines."""
        found = _native.rounding(pilots)
        return None if found is None else cls(*found)

    def turned(self, turn: Floats) -> Self:
        return type(self)(self.origin, turn @ self.matrix)

    def measure(self, polygons: Packed, steepest: float = 0.0) -> "Roughness":
        return Roughness(_native.roughness(polygons, self, steepest))


class Roughness:
    """What `csrc/roughness.hpp` measures, for each polygon of a set."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self.low, self.high = table[:, 0:2], table[:, 2:4]
        self.flat, self.bending, self.chains, self.dx, self.dy, self.area = table[:, 4:].T

    @classmethod
    def joined(cls, parts: "list[Roughness]") -> Self:
        return cls(np.concatenate([part.table for part in parts]))

    def core(self, margin: float = 0.0) -> "Core | None":
        """None if no shape is in it. `margin` is added on each side of its box, as a share of the box."""
        found = _native.core(self.table, margin)
        return None if found is None else Core(*found)


class Core(NamedTuple):
    """The shapes that are neither far from the others nor huge beside them, and what they keep to."""

    members: NDArray[np.bool_]
    low: Floats
    high: Floats
    chains: float


@dataclass(frozen=True, eq=False)
class Grid:
    """`levels` levels `pitch` apart, each of `width` steps of `step`, from `corner` of `view`.

    Its *rows* are the lines between the levels, or else `strips` of a few levels. `row_of` gives each
    level's row. `slots` is the most spans that a shape may have in one row.
    """

    view: View
    corner: Floats
    pitch: float
    step: float
    levels: int
    width: int
    slots: int
    strips: bool
    row_of: NDArray[np.int32]
    coarse: bool = False  # so much so that drafts of the polygons add little to its error

    @classmethod
    def over(
        cls, view: View, low: Floats, high: Floats, pitch: float, step: float, chains: float,
        heights: Callable[[Floats], NDArray[np.uint8]] | None = None,
    ) -> Self:  # fmt: skip
        """A grid that holds the box from `low` to `high`: as fine as asked, or as fine as can be.

        Its rows are strips if `heights` is given, which says how many levels one should have at each y.
        """
        span_x, span_y = (high - low).tolist()
        widest = MAX_WIDTH // (TALLEST if heights else 1)  # a strip's ends are in cells, so they grow with it
        pitch, step = max(pitch, span_y / (MAX_LEVELS - 3)), max(step, span_x / (widest - 5))
        levels, width = math.ceil(span_y / pitch) + 2, math.ceil(span_x / step) + 4
        slots = min(int(chains) // 2 + 1, _MAX_SLOTS, _MAX_STAGE // levels)
        corner, row_of = low - [2 * step, 0.618 * pitch], np.arange(levels, dtype=np.int32)
        if heights:
            twelfths = 12 // heights(corner[1] + pitch * row_of)
            row_of = (twelfths.cumsum(dtype=np.int32) - twelfths) // 12
        return cls(view, corner, pitch, step, levels, width, slots, bool(heights), row_of)

    @property
    def rows(self) -> int:
        return int(self.row_of[-1]) + 1

    @property
    def frame(self) -> Floats:
        """The kernel's form: an origin, then for x and for y two factors and an offset."""
        (xx, xy), (yx, yy) = self.view.matrix.tolist()
        (x, y), q, h = self.corner.tolist(), self.step, self.pitch
        return np.array([*self.view.origin.tolist(), xx / q, xy / q, -x / q, yx / h, yy / h, -y / h])
