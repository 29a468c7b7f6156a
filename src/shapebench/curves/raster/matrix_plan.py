"""Choosing the scanlines for a matrix, so that most pairs pass the `error_bound` at the least cost.

All here is estimated. It decides how an entry is computed, never whether it is accepted.
"""

from typing import NamedTuple

import numpy as np

from ..._types import Floats, Indices
from .._native import ScanGrid, View, inliers, outline_stats
from ..polygons import PolygonSet
from .error_bound import END_ERROR, Choice, OutlineStats

DIRECTIONS = 24  # of the scanlines, that are tried beside the two axes

_PILOTS = 8  # of each set
_SAMPLE = 8192  # pairs that stand for all
_SLOPE_LIMITS = (0.0, 0.5, 1.0, 2.0, 3.0, 4.5, 7.0, 10.0, 15.0, 27.0)
_TRIAL_PITCH = 0.00618  # in a view where a shape's radius is about 1
_STEP_SHARE = 0.2  # of the tolerance, that is spent on rounding the ends
_GROUP = 64  # shapes; the kernel takes no less time for fewer
_MOST_ENDS = 2**28  # of both sets, which bounds the memory that spans take

# Rough costs in nanoseconds.
_EXACT_PER_VERTEX = 4.0
_EXACT_PER_CROSSING = 10.0  # of two chains that share a height
_PER_PAIR_OF_SPANS = 0.025
_PER_END = 2.0
_PER_VERTEX = 5.0  # to measure and to rasterise
_PLANNING = 1.5e6


class Plan(NamedTuple):
    grid: ScanGrid
    steepest: float  # the limit of the slopes in the bound


def plan(a: PolygonSet, b: PolygonSet, allowed: float, wanted: float, threads: int) -> Plan | None:
    """The cheapest scanlines for all pairs, or None if `wanted` exact distances are cheaper than any."""
    vertices = [float(side.sizes().mean()) for side in (a, b)]
    exact_cost = _EXACT_PER_VERTEX * sum(vertices)
    fixed_cost = _PLANNING + _PER_VERTEX * (len(a) * vertices[0] + len(b) * vertices[1])
    pilots = [a.pilots(_PILOTS), b.pilots(_PILOTS)]
    if allowed <= 0 or wanted * exact_cost < fixed_cost or (whitened := View.whitening(pilots)) is None:
        return None
    trial = _Trial(pilots, whitened, allowed)
    choice, pitch = trial.best_choice()
    stats = OutlineStats.of([a, b], choice, pitch, 0, threads)
    areas, sizes = trial.areas_like(stats, choice, len(a)), (stats.high - stats.low) @ np.ones(2)
    i, j = _sample(len(a), len(b))

    # A pair needs the grid to suit the larger of its shapes, so those count most in placing it.
    larger = np.where(sizes[i] > sizes[j], i, j)
    if (found := inliers(np.concatenate([stats.table, stats.table[larger[: 2 * len(sizes)]]]))) is None:
        return None
    members, (width, height) = found[0][: len(sizes)], found[2] - found[1]
    members &= stats.depth < 2 * ScanGrid.MAX_SLOTS
    if not (on_grid := members[i] & members[j]).any():
        return None
    i, j, larger = i[on_grid], j[on_grid], larger[on_grid]

    budgets = allowed * _unions(areas[i], areas[j], trial.nearness)
    per_step = END_ERROR * (stats.dy[i] + stats.dy[j])
    step = max(_middle(np.fmax(_STEP_SHARE * budgets / per_step, 0)), width / ScanGrid.MAX_WIDTH)
    pitches = stats.widest_pitches(i, j, budgets - step * per_step)
    depths, travel = np.maximum(stats.depth[i], stats.depth[j]), stats.dy[members].sum()
    most_levels = np.minimum(ScanGrid.MAX_LEVELS, 2 * ScanGrid.MAX_SLOTS_IN_ALL / depths)
    if not (possible := pitches > np.maximum(height / most_levels, travel / _MOST_ENDS)).any():
        return None

    # Serving the k least demanding pairs leaves the others to be exact. Find the best k.
    pairs, pitches = max(len(a), _GROUP) * max(len(b), _GROUP), np.sort(pitches[possible])[::-1]
    all_exact = wanted * (exact_cost + _EXACT_PER_CROSSING * _middle(depths) ** 2)
    per_pitch = pairs * _PER_PAIR_OF_SPANS * _middle(_pairs_of_spans(stats)[larger]) + _PER_END * travel
    costs = fixed_cost + per_pitch / pitches + all_exact * (1 - np.arange(1, len(pitches) + 1) / len(on_grid))
    if not costs.min() < all_exact:
        return None
    pitch = min(pitches[costs.argmin()], height / 16)
    return Plan(ScanGrid(choice[0], *found[1:], pitch, step, stats.depth[members].max(), None), choice[1])


def _sample(n: int, m: int) -> tuple[Indices, Indices]:
    """Pairs spread evenly over an n × m matrix. The second shapes are numbered on from the first."""
    k = np.arange(min(n * m, _SAMPLE), dtype=np.int64)
    # Steps of 1/ρ and 1/ρ², in 32-bit fractions, where ρ is the plastic number.
    return (k * 3242174889 & 0xFFFFFFFF) * n >> 32, ((k * 2447445414 & 0xFFFFFFFF) * m >> 32) + n


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _unions(first: Floats, second: Floats, distance: float) -> Floats:
    return np.maximum(np.maximum(first, second), (first + second) / (2 - distance))


def _pairs_of_spans(stats: OutlineStats) -> Floats:
    """That the kernel compares for two such shapes, at a pitch of 1. Of a row's spans, only some meet."""
    height = (stats.high - stats.low)[..., 1]
    pairs: Floats = np.fmax(height * (stats.dy / 2 / height) ** 1.5, 0)
    return pairs


def _fills(polygons: PolygonSet) -> Floats:
    """The share of its box that each region covers, even if the polygon crosses itself."""
    return 1 - polygons.paired(
        PolygonSet.of(polygons.boxes()[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], "boxes"), 1
    )


class _Trial:
    """What a few pilots of each set show."""

    def __init__(self, pilots: list[PolygonSet], whitened: View, allowed: float) -> None:
        self.pilots, self.whitened = pilots, whitened
        n, m = map(len, pilots)
        self.i, self.j = np.repeat(np.arange(n), m), np.tile(np.arange(n, n + m), n)
        few = slice(min(n, m, 3))
        # The pairs that fail are nearer than most.
        self.nearness = 0.7 * _middle(pilots[0].take(few).paired(pilots[1].take(few), 1))
        upright = self._stats([(whitened.along_axis(0), 0.0)])
        boxes, signed = upright.box_areas()[:, 0], abs(upright.area[:, 0])
        self.areas = np.concatenate([_fills(side) for side in pilots]) * boxes
        self.tangled = abs(signed - self.areas) > 0.1 * self.areas + 1e-12 * boxes
        self.budgets = (
            (1 - _STEP_SHARE) * allowed * _unions(self.areas[self.i], self.areas[self.j], self.nearness)
        )

    def best_choice(self) -> tuple[Choice, float]:
        """The direction and the slope limit that need the least work, and about the pitch that they need."""
        views = [self.whitened.turned(k, DIRECTIONS) for k in range(DIRECTIONS)]
        views += [self.whitened.along_axis(axis) for axis in (0, 1)]
        (view, _), _ = self._best([(view, limit) for view in views for limit in (0.0, 5.0)])
        return self._best([(view, limit) for limit in _SLOPE_LIMITS])

    def areas_like(self, stats: OutlineStats, choice: Choice, n: int) -> Floats:
        """The areas of both sets' regions, of which n are the first's.

        A signed area says little where windings cancel or add up. Such sets go by how pilots fill a box.
        """
        areas, first = np.abs(stats.area), len(self.pilots[0])
        for own, pilots in ((slice(n), slice(first)), (slice(n, None), slice(first, None))):
            if self.tangled[pilots].mean() > 0.25:
                fills = np.sort(np.fmax(self.areas / self._stats([choice]).box_areas()[:, 0], 0)[pilots])
                areas[own] = 0.8 * fills[len(fills) // 4] * stats.box_areas()[own]
        return np.asarray(areas)

    def _stats(self, choices: list[Choice]) -> OutlineStats:
        return OutlineStats(np.concatenate([outline_stats(s, choices, _TRIAL_PITCH, 0) for s in self.pilots]))

    def _best(self, choices: list[Choice]) -> tuple[Choice, float]:
        stats = self._stats(choices)
        pitches, spans = stats.widest_pitches(self.i, self.j, self.budgets[:, None]), _pairs_of_spans(stats)
        work = np.sort((spans[self.i] + spans[self.j]) / pitches, axis=0)
        # The hardest pairs are left out, since a stray among the pilots would decide alone.
        best = int(np.nan_to_num(work[: 3 * len(work) // 4 + 1].sum(axis=0), nan=np.inf).argmin())
        pitch = _middle(pitches[:, best])
        return choices[best], pitch if 0 < pitch < np.inf else _TRIAL_PITCH
