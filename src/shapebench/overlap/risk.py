"""Finding the few shapes whose error on a raster may be far above the others'.

A few pilots plan the raster and a sample audits it, so both can miss a few unusual shapes, such as thin bars
or specks. So the rasteriser reports every shape's *risk*: about the most cells that it can get wrong. A
pair's risk is the mean of its two shapes' over the larger area, which is about the most that its distance can
be wrong by.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._types import UNIT, Costs, Floats, Indices, Singles
from .regions import RasterPlan
from .spans import AnySpans

_Mask = NDArray[np.bool_]

# The mean, over all shapes, of the risk above the harmless that may be left in the matrix.
# benchmarks/experiments/fit_audit.py fits it.
ALLOWANCE = 4e-4

HIGHEST = 0.1  # a share of the area; above it, the raster no longer shows the shape at all
_MENDING = 8  # what one of many doubtful pairs costs, in pairs of the raster


def doubtful(a: tuple[Singles, Singles], b: tuple[Singles, Singles], harmless: float) -> _Mask:
    """The pairs whose risk is not harmless, from each set's risks and areas, in cells."""
    (cells, areas), (other_cells, other_areas) = a, b
    spare, other_spare = 2 * harmless * areas - cells, 2 * harmless * other_areas - other_cells
    return np.asarray((other_cells >= spare[:, None]) & (cells[:, None] >= other_spare))


class Risks:
    """The risks of two sets, on a raster that was planned for an rms error of `noise`.

    Risky shapes could mislead the matching, and no audit of the matched pairs would show the pair that was
    passed over. So the riskiest are *suspects*, and their *doubtful* pairs must be measured again. Not all
    their pairs are doubtful: a small shape beside a large one is harmless.

    A method that takes a `refinement` answers for a raster that is so many times finer.
    """

    def __init__(self, rasters: Sequence[tuple[AnySpans, Singles]], noise: float) -> None:
        self.noise, self.n = noise, len(rasters[0][0])
        self.cells = np.array([risks for _, risks in rasters])  # each of these has a row for a and one for b
        self.areas = np.array([spans.areas[: self.n] for spans, _ in rasters], np.float32)
        self.shares = self.cells / self.areas.clip(1)
        self._rising = np.sort(self.shares, axis=None)
        # Each pair holds a shape of the riskier set, so that set's median is the usual.
        self.usual = float(np.partition(self.shares, self.n // 2)[:, self.n // 2].max())
        worst = float(self._rising[-1])
        self.all_fit = worst < math.inf
        self.any_suspect = worst >= self.harmless(1) and worst >= self._least_suspect(1)

    def harmless(self, refinement: float = 1) -> float:
        """The risk up to which errors are the common noise that the audit allows for."""
        return min(max(2 * self.usual, 10 * self.noise * refinement), HIGHEST * refinement)

    def _least_suspect(self, refinement: float) -> float:
        """The risk from which a shape is a suspect.

        One shape moves the mean by at most its risk over n. So shapes above the harmless are let through, the
        least risky first, until they have used up the `ALLOWANCE`.
        """
        harmless, highest = self.harmless(refinement), HIGHEST * refinement
        above = self._rising[self._rising.searchsorted(np.float32(harmless)) :]
        beyond = above[(above - harmless).cumsum() > ALLOWANCE * self.n * refinement]
        return min(float(beyond[0]), highest) if len(beyond) else highest

    def suspects(self, refinement: float = 1) -> _Mask:
        return np.asarray(self.shares >= self._least_suspect(refinement))

    def doubtful(self, rows: Indices, columns: Indices, refinement: float = 1) -> _Mask:
        first, second = ((self.cells[k, some], self.areas[k, some]) for k, some in enumerate((rows, columns)))
        return doubtful(first, second, self.harmless(refinement))

    def least_costs(self, costs: Costs, rows: Indices, columns: Indices) -> Singles:
        """What the raster's `costs` of these pairs would be, if both shapes' whole risks had raised them."""
        cells, areas = (np.add.outer(both[0, rows], both[1, columns]) for both in (self.cells, self.areas))
        unions = areas / (2 - costs / np.float32(UNIT))
        return np.asarray(costs - UNIT * cells / (unions - cells).clip(1e-6))

    def relative(self, columns: Indices) -> Floats:
        """For each shape of a and its match in b, the greater risk of the two, as a multiple of the usual."""
        greater: Floats = np.maximum(self.shares[0], self.shares[1, columns], dtype=float)
        return greater / min(self.usual, HIGHEST)

    def best_refinement(self, plan: RasterPlan) -> float:
        """How much finer than `plan` a raster is cheapest, counting the pairs that must be mended."""
        if not self.any_suspect:
            return 1
        some = np.arange(0, self.n, math.ceil(self.n / 128))

        def cost(refinement: float) -> float:
            in_a, in_b = map(np.flatnonzero, self.suspects(refinement))
            by_row = self.doubtful(in_a[:: len(in_a) // 128 + 1], some, refinement)
            by_column = self.doubtful(some, in_b[:: len(in_b) // 128 + 1], refinement)
            patched = sum(len(s) * part.mean() for s, part in ((in_a, by_row), (in_b, by_column)) if len(s))
            return float(refinement * (self.n + 600) + _MENDING * patched)

        return min((2.0**k for k in range(max(0, int(math.log2(plan.most_refinement))) + 1)), key=cost)
