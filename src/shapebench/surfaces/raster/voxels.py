"""What lies inside a closed mesh, on a plain grid: as a binary image, and as where the rays meet it."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Indices
from ..mesh import Mesh
from . import casting, frames
from .batches import Batch
from .grid import MOST_STEPS, Grid, frame_of
from .windings import Windings


def _boundary_ends(mesh: Mesh, grid: Grid) -> tuple[Indices, Indices]:
    """The rows and depths at which rays enter the region and leave it, in turn and in order."""
    (hits,) = casting.cast(Batch([mesh]), grid.repeated(1))
    assert hits.on_grid[0]
    inside = Windings(grid.rows).boundaries(hits, np.empty((1, grid.size[1])))
    ends = inside.ends[: inside.starts[1]]
    places = np.sort(ends >> 17 << 16 | ends & 0xFFFF)
    return places >> 16, places & 0xFFFF


def enclosed(mesh: Mesh) -> float:
    """The volume, to a few per cent."""
    (frame,) = frames.fitted(batch := Batch([mesh]))
    grid = Grid.over(frame, batch.boxes(frame)[0], (256, 256), MOST_STEPS, 0)
    _, depths = _boundary_ends(mesh, grid)
    return float((depths[1::2] - depths[::2]).sum() * np.exp(-np.linalg.slogdet(grid.frame[1:4])[1]))


class Crossings:
    """Where a mesh's region begins and ends along one axis's lines of nodes.

    The mesh is in the indices of an array of nodes of this `shape`, and must lie within them.
    """

    def __init__(self, mesh: Mesh, shape: tuple[int, ...], axis: int) -> None:
        self._axes, self._shape = [(axis + 1) % 3, (axis + 2) % 3, axis], shape
        columns, lines, self._length = (shape[k] for k in self._axes)
        self._columns, fineness = columns, MOST_STEPS // self._length
        frame = frame_of(np.zeros(3), np.eye(3)[:, self._axes] * [1, 1, fineness])
        rows, depths = _boundary_ends(mesh, Grid(frame, (columns, lines), MOST_STEPS, None))
        self._places = rows * self._length + depths / fineness  # along all the lines, laid end to end

    def inside(self) -> NDArray[np.bool_]:
        """Whether each node is."""
        size = math.prod(self._shape)
        runs = np.diff(np.concatenate([[0], np.ceil(self._places), [size]])).astype(np.int64)
        flat = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        order = [self._axes[1], self._axes[0], self._axes[2]]
        return np.ascontiguousarray(
            flat.reshape([self._shape[k] for k in order]).transpose(np.argsort(order))
        )

    def beyond(self, nodes: Indices) -> Floats:
        """How far past each of (k, 3) nodes the crossing lies that is nearest the next edge's middle."""
        column, line, depth = nodes[:, self._axes].T
        starts = (line * self._columns + column) * self._length + depth
        places = np.concatenate([[-np.inf], self._places, [np.inf]])
        after = np.searchsorted(places, starts + 0.5)
        before, ahead = places[after - 1] - starts, places[after] - starts
        return np.asarray(np.where(before + ahead > 1, before, ahead))

    def greatest(self) -> Floats:
        """By column and line: where the region ends last, or −inf."""
        found = np.full(math.prod(self._shape) // self._length, -np.inf)
        rows, depths = np.divmod(self._places, self._length)
        np.maximum.at(found, rows.astype(np.int64), depths)
        return found.reshape(-1, self._columns).T
