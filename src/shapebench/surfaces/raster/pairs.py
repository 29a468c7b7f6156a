"""The Jaccard distances of pairs of meshes, each on a grid of its own that is as fine as the pair needs."""

import math

import numpy as np

from ..._types import Floats, Indices
from ...errors import InputError
from . import frames
from .batches import AnyBatch, Batch
from .casting import cast
from .grid import MOST_SIDE, MOST_STEPS, Grids, variances
from .windings import Windings

_STEPS_PER_RAY = 64  # of depth, for each ray along a side
_LEAST_ENDS = 1000  # fewer could have missed whole parts, and say little of their own error
_MOST_GROWTH = 4.0
_FIRST_SIDE = 2.6  # over the root of the noise; enough for a compact bone
_LEAST_SIDE = 32
_MOST_REPEATS = 100
_FAR_TOO_COARSE = 1.7  # times the error that was asked for
_OTHER_STAGGER = 7919  # from one of a pair's grids to its next
_TRIAL_STAGGER = 1000 * _OTHER_STAGGER  # further on than any pair gets


def _allowed(sides: Floats) -> Indices:
    return np.clip(sides, _LEAST_SIDE, MOST_SIDE).astype(np.int64)


class Gauge:
    """Measures each pair of neighbours in a `batch`, to a standard error of `noise`, as each grid's own sums
    estimate it. The meshes must be closed and finite."""

    def __init__(self, batch: AnyBatch, noise: float) -> None:
        self.noise, self._batch = noise, batch
        self._first_side = int(_allowed(np.rint(_FIRST_SIDE / math.sqrt(noise))))
        self._frames = frames.fitted(self._batch, runs=len(self._batch) // 2)
        boxes = self._batch.boxes(self._frames)
        low, high = (boxes[:, k].reshape(-1, 2, 3) for k in (0, 1))
        self._near = np.flatnonzero((low.max(axis=1) < high.min(axis=1)).all(axis=1))
        self._boxes = np.stack([low.min(axis=1), high.max(axis=1)], axis=1)

    def distances(self) -> Floats:
        """Each depends on its own pair alone."""
        return self._refined(self._first_side, np.zeros(len(self._frames), np.int64), 1, self.noise)[0]

    def usual_side(self) -> int:
        """Of the grids that pairs like these need."""
        staggers = _TRIAL_STAGGER + np.arange(len(self._frames))
        needed = self._refined(self._first_side, staggers, _OTHER_STAGGER, _FAR_TOO_COARSE * self.noise)[1]
        return int(np.median(needed[self._near])) if len(self._near) else self._first_side

    def estimates(self, side: int, first: int) -> Floats:
        """The distances, with errors that have no bias. The pairs are numbered from `first`, and those with
        different numbers have independent errors.

        A grid's estimate of its error goes with the error itself, so keeping only the grids that look good
        would bias the mean. So other grids choose the `side`, which is kept unless it is far too coarse.
        """
        staggers = 1 + first + np.arange(len(self._frames))
        return self._refined(side, staggers, _OTHER_STAGGER, _FAR_TOO_COARSE * self.noise)[0]

    def _refined(
        self, side: int, staggers: Indices, stride: int, most_error: float
    ) -> tuple[Floats, Indices]:
        """Each pair's distance on its first grid that is fine enough, and the side that such a pair needs.

        A pair's `staggers` go up by `stride` from one grid to the next.
        """
        distances, sides, pairs = np.ones(len(staggers)), np.full(len(staggers), side), self._near
        while len(pairs):
            distances[pairs], errors = self._on_grids(pairs, tried := sides[pairs], staggers[pairs])
            staggers, coarse = staggers + stride, errors > most_error
            for k in np.flatnonzero(coarse & (tried == MOST_SIDE)):
                distances[pairs[k]] = self._averaged(pairs[k], errors[k], staggers[pairs[k]], stride)
            # The error falls a little more slowly than the number of rays rises.
            growths = np.clip(1.1 * (errors / self.noise) ** 0.6, 1 / _MOST_GROWTH, _MOST_GROWTH)
            sides[pairs] = _allowed(np.ceil(tried * growths))
            pairs = pairs[coarse & (tried < MOST_SIDE)]
        return distances, sides

    def _averaged(self, pair: int, error: float, stagger: int, stride: int) -> float:
        """Over several of the finest grids, of which one alone has this `error`."""
        if (repeats := (error / self.noise) ** 2) > _MOST_REPEATS:
            raise InputError(
                "two meshes are too thin or too scattered for rays to measure their Jaccard "
                f"distance to a standard error of {self.noise:.1g}"
            )
        steps = np.arange(n := math.ceil(repeats))
        return float(
            self._on_grids(np.full(n, pair), np.full(n, MOST_SIDE), stagger + stride * steps)[0].mean()
        )

    def _on_grids(self, pairs: Indices, sides: Indices, staggers: Indices) -> tuple[Floats, Floats]:
        """The distances and their standard errors."""
        extents = np.column_stack([sides, sides, np.minimum(_STEPS_PER_RAY * sides, MOST_STEPS)])
        grids = Grids.over(self._frames[pairs], self._boxes[pairs], extents, staggers).repeated(2)
        sums, ends = self._line_sums(np.add.outer(2 * pairs, [0, 1]).ravel(), grids)
        in_both = sums[1::2, 1]
        in_either = sums[::2, 0] + sums[1::2, 0] - in_both
        in_one, unions = in_either - in_both, in_either.sum(axis=1)
        is_seen, divisors = ends[::2] + ends[1::2] >= _LEAST_ENDS, unions.clip(1)
        distances = np.where(is_seen & (unions > 0), in_one.sum(axis=1) / divisors, 1.0)  # 1 with no volume
        errors = np.sqrt(variances(in_one - distances[:, None] * in_either)) / divisors
        return distances, np.where(is_seen, errors, np.inf)

    def _line_sums(self, chosen: Indices, grids: Grids) -> tuple[Floats, Floats]:
        """The `Windings.overlaps` of the `chosen` meshes, and each one's number of ends."""
        assert isinstance(self._batch, Batch)
        lines = int(grids.layouts[:, 1].max())
        windings, sums, ends = Windings(lines**2), np.zeros((len(chosen), 2, lines)), np.empty(len(chosen))
        for hits in cast(self._batch, grids, chosen, together=2):
            assert hits.on_grid.all()
            windings.overlaps(hits, sums[hits.part])
            ends[hits.part] = hits.starts[1:] - hits.starts[:-1]
        return sums, ends
