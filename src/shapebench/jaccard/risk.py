"""Finding the few shapes whose error on the strips may be far above the others'.

Pilots plan the strips and a sample audits them, and both can miss a few shapes: those with a long level edge,
thin bars, tiny shapes, combs. So every shape's *risk* is measured: about the most area that its strips can
get wrong (`csrc/risk.hpp` says how). A pair's risk is the mean of its two shapes' over the larger area, which
is about the most that its distance can be wrong by.
"""

import math
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._types import Floats, Indices
from .grid import MAX_LEVELS, Grid

if TYPE_CHECKING:
    from .kernels import Spans

_Singles = NDArray[np.float32]
_Mask = NDArray[np.bool_]

_HIGHEST = 0.1  # a share of the area; above it, the strips no longer show the shape at all
_ALLOWANCE = 4e-4  # the mean, over all shapes, of the risk above the harmless that may be left in the matrix
_ROWS_PER_EXACT_PAIR = 1.5e5  # one exact pair costs as much as this many rows of one pair


class SetRisks(NamedTuple):
    """The risks of one set's shapes: in cells, and as shares of `areas`. They are infinite off the grid."""

    cells: _Singles
    shares: _Singles
    areas: NDArray[np.int32]

    @classmethod
    def of(cls, spans: "Spans") -> Self:
        cells, shares = _native.risks(spans)
        return cls(cells, shares, spans.areas)


class Risks:
    """The risks of two sets, on strips that were planned for an rms error of `noise`.

    Risky shapes could mislead the matching, and no audit of the matched pairs would show the pair that was
    passed over. So the riskiest are *odd*, and their *doubtful* pairs must be made exact. Not all their pairs
    are doubtful: a small shape beside a large one is harmless.

    A method that takes a `refinement` answers for a grid that is so many times finer.
    """

    def __init__(self, a: SetRisks, b: SetRisks, noise: float) -> None:
        self.a, self.b, self.noise, self.n = a, b, noise, len(a.shares)
        self._rising = np.sort(np.concatenate([a.shares, b.shares]))
        self.usual, worst = float(self._rising[self.n]), float(self._rising[-1])
        self.all_fit = worst < math.inf
        self.any_odd = worst >= self._harmless(1) and worst >= self._least_odd(1)  # the first test is quicker

    def _harmless(self, refinement: float) -> float:
        """The risk up to which errors are the common noise that the audit allows for."""
        return min(max(2 * self.usual, 10 * self.noise * refinement), _HIGHEST * refinement)

    def _least_odd(self, refinement: float) -> float:
        """One shape moves the mean by at most its risk over n, so a few are left to the audit."""
        harmless, highest = self._harmless(refinement), _HIGHEST * refinement
        above = self._rising[self._rising.searchsorted(np.float32(harmless)) :]
        beyond = above[(above - harmless).cumsum() > _ALLOWANCE * self.n * refinement]
        return min(float(beyond[0]), highest) if len(beyond) else highest

    def odd(self, refinement: float = 1) -> tuple[_Mask, _Mask]:
        """For a and for b."""
        least = self._least_odd(refinement)
        return self.a.shares >= least, self.b.shares >= least

    def doubtful(self, rows: Indices, columns: Indices, refinement: float = 1) -> _Mask:
        cells = self.a.cells[rows, None] + self.b.cells[columns]
        areas = np.maximum(self.a.areas[rows, None], self.b.areas[columns])
        return np.asarray(cells >= 2 * self._harmless(refinement) * areas)

    def relative(self, columns: Indices) -> Floats:
        """For each shape of a and its match in b, the greater risk of the two, as a multiple of the usual."""
        return np.maximum(self.a.shares, self.b.shares[columns], dtype=float) / min(self.usual, _HIGHEST)

    def best_refinement(self, grid: Grid) -> float:
        """How much finer than `grid` a grid is cheapest, counting the pairs that must be exact."""
        if not self.any_odd:
            return 1
        some = np.arange(0, self.n, math.ceil(self.n / 128))

        def cost(refinement: float) -> float:
            odd_a, odd_b = map(np.flatnonzero, self.odd(refinement))
            by_row = self.doubtful(odd_a[:: len(odd_a) // 128 + 1], some, refinement)
            by_column = self.doubtful(some, odd_b[:: len(odd_b) // 128 + 1], refinement)
            patched = sum(
                len(odd) * part.mean() for odd, part in ((odd_a, by_row), (odd_b, by_column)) if len(odd)
            )
            return float(refinement * grid.rows * (self.n + 600) + patched * _ROWS_PER_EXACT_PAIR)

        return min((2.0**k for k in range(max(0, int(math.log2(MAX_LEVELS / grid.levels))) + 1)), key=cost)
