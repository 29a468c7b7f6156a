"""The solids that a template is put together from, by signed distance: negative inside, positive outside.

Only the zero level has to be right, so the distances are approximate away from the surface.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..._types import Floats

Triple: TypeAlias = tuple[float, float, float]
Ball: TypeAlias = tuple[float, float, float, float]  # a centre and a radius

# The x, y and z of a grid's nodes, as three arrays that broadcast against each other.
Grid: TypeAlias = Sequence[Floats]


def ellipsoid(grid: Grid, centre: Triple, radii: Triple) -> Floats:
    squares = sum(((along - at) / radius) ** 2 for along, at, radius in zip(grid, centre, radii, strict=True))
    return np.asarray((np.sqrt(squares) - 1) * min(radii))


def tube(grid: Grid, *balls: Ball, stretch: Triple = (1, 1, 1)) -> Floats:
    """What a ball sweeps on its way through `balls`. `stretch` scales the ball along each axis."""

    def segment(start: Ball, end: Ball) -> Floats:
        step = np.subtract(end[:3], start[:3]) / stretch
        offsets = [(grid[axis] - start[axis]) / stretch[axis] for axis in range(3)]
        ahead = sum(offset * part for offset, part in zip(offsets, step, strict=True)) / (step @ step)
        nearest = np.clip(ahead, 0, 1)
        squares = sum(offset**2 for offset in offsets) - nearest * (2 * ahead - nearest) * (step @ step)
        return np.asarray(np.sqrt(np.abs(squares)) - start[3] - nearest * (end[3] - start[3]))

    return functools.reduce(np.minimum, itertools.starmap(segment, itertools.pairwise(balls)))


def union(*solids: Floats, fillet: float) -> Floats:
    """The solids joined, with each crease filled in to about `fillet` on either side."""

    def joined(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.minimum(a, b) - np.maximum(fillet - np.abs(a - b), 0) ** 2 / (4 * fillet))

    return functools.reduce(joined, solids)


def without(solid: Floats, *cuts: Floats, fillet: float) -> Floats:
    """The solid with `cuts` taken out of it, and the edges rounded."""
    return -union(-solid, *cuts, fillet=fillet)
