"""The Jaccard distance of one pair of meshes, on a grid of its own that is as fine as the pair needs."""

import itertools
import math
import statistics
from collections.abc import Iterator

import numpy as np

from ..._threads import checkpoint
from ...errors import InputError
from ..mesh import Mesh
from . import casting, frames, windings
from .grid import MOST_SIDE, MOST_STEPS, Grid, variance

_STEPS_PER_RAY = 64  # of depth, for each ray along a side
_LEAST_ENDS = 1000  # fewer could have missed whole parts, and say little of their own error
_MOST_GROWTH = 4.0
_FIRST_SIDE = 2.6  # over the root of the noise; enough for a compact bone
_LEAST_SIDE = 32
_MOST_REPEATS = 100
_FAR_TOO_COARSE = 1.7  # times the error that was asked for
_MEMORY = 0.7  # the weight of the earlier pairs' needs
_OTHER_STAGGER = 7919


def _allowed(side: int) -> int:
    return min(max(side, _LEAST_SIDE), MOST_SIDE)


class Gauge:
    """Measures pairs to a standard error of `noise`, as each grid's own sums estimate it. For one thread."""

    def __init__(self, noise: float) -> None:
        self.noise, self._casters = noise, (casting.Caster(), casting.Caster())
        self._first_side = _allowed(round(_FIRST_SIDE / math.sqrt(noise)))
        self._side: int | None = None

    def distance(self, a: Mesh, b: Mesh) -> float:
        """For closed, finite meshes. It depends on them alone."""
        return self._refined(a, b, self._first_side, itertools.count(), self.noise)[0]

    def estimate(self, a: Mesh, b: Mesh, index: int) -> float:
        """The same, with an error that has no bias and is independent from one `index` to another.

        A grid's estimate of its error goes with the error itself, so keeping only the grids that look good
        would bias the mean. So the pair before chooses the grid, which is kept unless it is far too coarse.
        """
        staggers = itertools.count(1 + index, _OTHER_STAGGER)
        if self._side is None:
            _, self._side = self._refined(a, b, self._first_side, staggers, self.noise)
        distance, needed = self._refined(a, b, self._side, staggers, _FAR_TOO_COARSE * self.noise)
        self._side = round(self._side**_MEMORY * needed ** (1 - _MEMORY))
        return distance

    def _refined(
        self, a: Mesh, b: Mesh, side: int, staggers: Iterator[int], most_error: float
    ) -> tuple[float, int]:
        """The distance on the first grid that is fine enough, and the side that such a pair needs."""
        frame = frames.fitted([a.vertices, b.vertices])
        first, second = casting.box(a.vertices, frame), casting.box(b.vertices, frame)
        if (first[0] >= second[1]).any() or (second[0] >= first[1]).any():
            return 1.0, side
        box = np.array([np.minimum(first[0], second[0]), np.maximum(first[1], second[1])])

        def measure(side: int) -> tuple[float, float]:
            checkpoint()
            steps = min(_STEPS_PER_RAY * side, MOST_STEPS)
            return self._on_grid(a, b, Grid.over(frame, box, (side, side), steps, next(staggers)))

        while True:
            distance, error = measure(side)
            if error > most_error and side == MOST_SIDE:  # no grid is finer, so several are averaged
                if (repeats := (error / self.noise) ** 2) > _MOST_REPEATS:
                    raise InputError(
                        "two meshes are too thin or too scattered for rays to measure their Jaccard "
                        f"distance to a standard error of {self.noise:.1g}"
                    )
                return statistics.fmean(measure(side)[0] for _ in range(math.ceil(repeats))), side
            # The error falls a little more slowly than the number of rays rises.
            growth = min(max(1.1 * (error / self.noise) ** 0.6, 1 / _MOST_GROWTH), _MOST_GROWTH)
            side = _allowed(math.ceil(side * growth))
            if error <= most_error:
                return distance, side

    def _on_grid(self, a: Mesh, b: Mesh, grid: Grid) -> tuple[float, float]:
        """The distance and its standard error."""
        ends, other_ends = self._casters[0].cast(a, grid), self._casters[1].cast(b, grid)
        assert ends is not None and other_ends is not None  # noqa: PT018
        n, sums = len(ends) + len(other_ends), windings.overlap(ends, other_ends, grid)
        in_one, in_either = sums.sum(axis=1).tolist()
        if n < _LEAST_ENDS or not in_either:  # with no volume, the distance is 1
            return 1.0, math.inf if n < _LEAST_ENDS else 0.0
        distance = in_one / in_either
        return distance, math.sqrt(variance(sums[0] - distance * sums[1])) / in_either
