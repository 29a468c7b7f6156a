"""Measuring again the pairs that a raster cannot resolve.

A few are measured one by one. Many get a raster of their own, which is planned for their shapes alone: the
small ones of a set, say. Those that are doubtful there too are mended in turn.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import UNIT, Block, Costs, Indices
from ..assignment.blockwise import Solution, solve_dense
from . import risk
from .rasterised import Rasterised
from .regions import RasterPlan, Regions

_Mask = NDArray[np.bool_]

_SIDE = 2048  # rows and columns that are handled at once
_MANY = 4  # pairs, that take about as long as rasterising a shape, apart from its rows
_ENTRY_SECONDS = 12e-9  # more, to overlap a pair on a raster and judge its risk, than to see that it is apart
_DEAR_SECONDS = 3e-5  # for one pair; cheaper ones are all mended in less time than more solves would take
_FINER = 2.5  # times less noise on each further raster
_DEEPEST = 6


def measured(a: Regions, b: Regions, noise: float, threads: int, wanted: _Mask | None = None) -> Costs:
    """Reference distances, with an rms error of at most `noise`: all, or those that are `wanted`."""
    costs = np.empty((len(a), len(b)), np.uint16)
    for start in range(0, len(a), step := _SIDE**2 // len(b) + 1):
        rows = slice(start, start + step)
        distances = np.zeros(costs[rows].shape)
        chosen = np.ones(distances.shape, bool) if wanted is None else wanted[rows]
        a.take(rows).fill_exactly(distances, chosen, b, threads, noise)
        costs[rows] = np.rint(UNIT * distances)
    return costs


class _Pairs(NamedTuple):
    """The `wanted` ones in a block of a matrix. `a` and `b` are the regions of its `rows` and `columns`."""

    rows: Indices
    columns: Indices
    a: Regions
    b: Regions
    wanted: _Mask

    def used(self) -> "_Pairs":
        """Without the rows and columns that have none."""
        i, j = (np.flatnonzero(self.wanted.any(axis=axis)) for axis in (1, 0))
        return _Pairs(
            self.rows[i], self.columns[j], self.a.take(i), self.b.take(j), self.wanted[i].take(j, 1)
        )


@dataclass(frozen=True, eq=False)
class Mender:
    """Mends the matrix of `a` and `b`, whose raster has these `risks`. If `odd`, so are the mended costs."""

    a: Regions
    b: Regions
    risks: risk.Risks
    noise: float
    odd: bool

    def mended(self, costs: Costs, rows: Indices, columns: Indices, threads: int) -> Costs:
        """The `costs` of some rows and columns, with the suspects' doubtful entries replaced."""
        for block in self._doubtful_blocks(rows, columns):
            self._mend(costs, block, threads)
        return costs

    def solve(self, whole: Block, threads: int) -> Solution:
        """The best matching on the `whole` raster's matrix, once that is mended.

        Most doubtful pairs are too far apart to matter, whatever their error. So if pairs are dear, only
        those are mended that could improve the matching at its prices, or be a shape's nearest; and then it
        is solved again.
        """
        costs, everything = whole.costs, np.arange(len(self.a))
        blocks = list(self._doubtful_blocks(everything, everything))
        if blocks and not self._is_dear(max(blocks, key=lambda block: np.count_nonzero(block.wanted))):
            while blocks:
                self._mend(costs, blocks.pop(), threads)
            whole = Block.of(costs)
        while True:
            solution, changed = solve_dense(whole, threads), False
            for block in blocks:
                i, j = block.rows, block.columns
                nearest = np.maximum.outer(whole.row_minima[i], whole.column_minima[j])
                limits = np.maximum(solution.levels[i, None] - solution.prices[j], nearest)
                wanted = block.wanted & (self.risks.least_costs(costs[np.ix_(i, j)], i, j) <= limits)
                if wanted.any():
                    self._mend(costs, block._replace(wanted=wanted), threads)
                    block.wanted[wanted], changed = False, True
            if not changed:
                return solution
            whole = Block.of(costs)

    def _doubtful_blocks(self, rows: Indices, columns: Indices) -> Iterator[_Pairs]:
        if not self.risks.any_suspect:
            return
        in_a, in_b = self.risks.suspects()
        for down, across in ((in_a[rows], np.ones(len(columns), bool)), (~in_a[rows], in_b[columns])):
            for i, j in itertools.product(_pieces(down), _pieces(across)):
                if (wanted := self.risks.doubtful(rows[i], columns[j])).any():
                    yield _Pairs(i, j, self.a.take(rows[i]), self.b.take(columns[j]), wanted)

    def _is_dear(self, pairs: _Pairs) -> bool:
        """Whether they would be measured one by one, and slowly."""
        if pairs.a.pair_seconds() < _DEAR_SECONDS:
            return False
        used = pairs.used()
        return not self._own_plan(used.wanted, used.a, used.b, 1)

    def _mend(self, costs: Costs, pairs: _Pairs, threads: int, depth: int = 1) -> None:
        rows, columns, a, b, wanted = pairs.used()
        part = costs[block := np.ix_(rows, columns)]
        part[wanted] = self._costs(wanted, a, b, threads, depth)[wanted] | self.odd
        costs[block] = part

    def _own_plan(self, wanted: _Mask, a: Regions, b: Regions, depth: int) -> RasterPlan | None:
        """If that is quicker than measuring. The rows that widening will add are nearly empty, and cheap."""
        most_rows = _rows_worth_making(wanted, a, b) if depth < _DEEPEST else 0
        plan = a.plan([a.pilots(), b.pilots()], self.noise / _FINER**depth) if most_rows > 0 else None
        return plan if plan and plan.rows < most_rows else None

    def _costs(self, wanted: _Mask, a: Regions, b: Regions, threads: int, depth: int) -> Costs:
        """Where `wanted`, each is a reference distance, or is from a raster on which its risk is harmless."""
        first = self._own_plan(wanted, a, b, depth)
        if not (plan := first and first.widened([a, b])):
            return measured(a, b, self.noise, threads, wanted)
        first_side, second_side = Rasterised.each([a, b], plan, self.noise, threads)
        left = wanted & first_side.doubtful(second_side, self.risks.harmless())
        if np.count_nonzero(left) > 0.9 * np.count_nonzero(wanted):  # not worth its overlaps
            del first_side, second_side
            return self._costs(
                wanted, a, b, threads, depth + 1 if plan.most_refinement > _FINER else _DEEPEST
            )
        costs = first_side.costs(second_side, threads)
        del first_side, second_side
        if left.any():
            self._mend(costs, _Pairs(np.arange(len(a)), np.arange(len(b)), a, b, left), threads, depth + 1)
        return costs


def _rows_worth_making(wanted: _Mask, a: Regions, b: Regions) -> float:
    """Those of a raster that takes as long as measuring the `wanted` pairs. Pairs that lie apart are free."""
    count, shapes = np.count_nonzero(wanted), len(a) + len(b)
    if count <= _MANY * shapes:
        return 0
    i, j = (slice(None, None, len(side) // 64 + 1) for side in (a, b))
    near = (np.count_nonzero(a.take(i).near(wanted[i, j], b.take(j))) + 1) / (wanted[i, j].sum() + 1)
    pair = (a.pair_seconds() + b.pair_seconds()) / 2
    return (
        float((count * near - _MANY * shapes) * pair - wanted.size * _ENTRY_SECONDS) / shapes / a.row_seconds
    )


def _pieces(chosen: _Mask) -> list[Indices]:
    indices = np.flatnonzero(chosen)
    return [indices[start : start + _SIDE] for start in range(0, len(indices), _SIDE)]
