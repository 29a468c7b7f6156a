"""The Jaccard distance of one pair of meshes, on a grid of its own that is as fine as the pair needs."""

import math
from typing import Any

import numpy as np

from ..._threads import checkpoint
from ...errors import InputError
from ...overlap.kernels.compilation import kernel
from ...overlap.kernels.vectors import pointer
from ..mesh import Mesh
from . import casting
from .grid import MOST_SIDE, MOST_STEPS, Grid, variance, whitening

_STEPS_PER_RAY = 64  # of depth, for each ray along a side
_LEAST_ENDS = 1000  # fewer could have missed whole parts, and say little of their own error
_MOST_GROWTH = 4.0
_FIRST_SIDE = 2.6  # over the root of the noise; enough for a compact bone
_LEAST_SIDE = 32


class Gauge:
    """Measures pairs to a standard error of `noise`, as each grid's own sums estimate it. For one thread.

    If it `learns`, a pair starts from the grid that the one before needed, which is quicker.
    """

    def __init__(self, noise: float, *, learns: bool = False) -> None:
        self.noise, self.learns, self._casters = noise, learns, (casting.Caster(), casting.Caster())
        self._first_side = max(round(_FIRST_SIDE / math.sqrt(noise)), _LEAST_SIDE)

    def distance(self, a: Mesh, b: Mesh, stagger: int) -> float:
        """For closed, finite meshes. Errors are independent between one `stagger` and another."""
        frame = whitening([a.vertices, b.vertices])
        first, second = casting.box(a.vertices, frame), casting.box(b.vertices, frame)
        if (first[0] >= second[1]).any() or (second[0] >= first[1]).any():
            return 1.0
        box = np.array([np.minimum(first[0], second[0]), np.maximum(first[1], second[1])])
        side = self._first_side
        while True:
            checkpoint()
            grid = Grid.over(frame, box, (side, side), min(_STEPS_PER_RAY * side, MOST_STEPS), stagger)
            distance, error = self._on_grid(a, b, grid)
            # The error falls a little more slowly than the number of rays rises.
            growth = min(1.12 * (error / self.noise) ** 0.6, _MOST_GROWTH)
            if error <= self.noise:
                if self.learns:
                    self._first_side = min(max(round(side * max(growth, 0.5) ** 0.5), _LEAST_SIDE), MOST_SIDE)
                return distance
            if side == MOST_SIDE:
                raise InputError(
                    f"two meshes are too thin or too scattered for {grid.rows:,} rays to measure their "
                    f"Jaccard distance to a standard error of {self.noise:.1g}"
                )
            side = min(math.ceil(side * growth), MOST_SIDE)

    def _on_grid(self, a: Mesh, b: Mesh, grid: Grid) -> tuple[float, float]:
        """The distance and its standard error."""
        ends, other_ends = self._casters[0].cast(a, grid), self._casters[1].cast(b, grid)
        assert ends is not None and other_ends is not None  # noqa: PT018
        n, sums = len(ends) + len(other_ends), np.zeros((2, grid.size[1]))
        scratch = (
            np.zeros(grid.steps + 2, np.int32),
            np.empty(n, np.uint32),
            np.zeros(2 * grid.rows, np.int16),
        )
        _sweep(ends, other_ends, grid.size[0], *scratch, sums)
        in_one, in_either = sums.sum(axis=1).tolist()
        if not in_either:  # with no volume, the distance is 1
            return 1.0, math.inf if n < _LEAST_ENDS and grid.size[0] < MOST_SIDE else 0.0
        distance = in_one / in_either
        error = math.sqrt(variance(sums[0] - distance * sums[1])) / in_either
        return distance, error if n >= _LEAST_ENDS else math.inf


@kernel
def _sweep(
    a_: Any, b_: Any, columns: int, starts_: Any, sorted_: Any, windings_: Any, sums_: Any
) -> None:  # fmt: skip
    """Add up, by line, the length of the rays that is inside just one mesh, and inside either.

    All the ends are taken in order of depth, and each ray keeps the two meshes' winding numbers. That needs
    no sorting within a ray, and so has no branch that is hard to predict.
    """
    a, b, starts, in_order = pointer(a_), pointer(b_), pointer(starts_), pointer(sorted_)
    windings, sums, stride = pointer(windings_), pointer(sums_), sums_.shape[1]
    for k in range(len(a_)):
        starts[(a[k] & 0xFFFF) + 1] += 1
    for k in range(len(b_)):
        starts[(b[k] & 0xFFFF) + 1] += 1
    for depth in range(1, len(starts_)):
        starts[depth] += starts[depth - 1]
    # A sorted end is its key and then a bit for its mesh.
    for k in range(len(a_)):
        depth = a[k] & 0xFFFF
        in_order[starts[depth]], starts[depth] = a[k] >> 16 << 1, starts[depth] + 1
    for k in range(len(b_)):
        depth = b[k] & 0xFFFF
        in_order[starts[depth]], starts[depth] = b[k] >> 16 << 1 | 1, starts[depth] + 1

    k, reciprocal = 0, 1 / columns
    for depth in range(len(starts_) - 1):
        while k < starts[depth]:
            end = np.int64(in_order[k])
            ray, own = end >> 2, (end >> 2 << 1) | (end & 1)
            before = windings[own]
            windings[own] = after = before + (end & 2) - 1
            # Leaving a mesh at this depth adds the depth to its length, and entering takes it away.
            change = depth * (np.int64(before != 0) - np.int64(after != 0))
            in_other = np.int64(windings[own ^ 1] != 0)
            in_one, in_either = change * (1 - 2 * in_other), change * (1 - in_other)
            line = np.int64((ray + 0.5) * reciprocal)
            sums[line] += in_one
            sums[stride + line] += in_either
            k += 1
