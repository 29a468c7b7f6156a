"""Eq. 4: the mean Jaccard distance over the cheapest one-to-one matching of two sets of polygons.

The matching is found on a quick raster, and then audited with exact distances. The result is above the
true optimum by what the raster's noise and the solver's gap cost, and off by the audit's sampling error.
The three are kept under 1e-4 together, by auditing more pairs or by starting again on a finer raster.
"""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _checks, _threads
from ._types import UNIT, Costs, CurvesLike, Floats, Indices, Progress
from .assignment import blockwise
from .errors import InputError
from .jaccard import exact
from .jaccard.layout import Layout
from .jaccard.polygons import Packed, pack, require_finite, spread
from .jaccard.sketch import Sample, Sketch

_BUDGET = 9e-5  # what the solver's gap leaves of 1e-4
_MAX_REGRET = 6e-5
_STANDARD_ERRORS = 4.5
_FIRST_AUDIT = 352  # pairs of the usual risk
_RISKY = 1.4  # times the usual risk; above it, a pair is more likely to be audited
_ALWAYS_EXACT = 12  # up to this many shapes, the whole matrix is exact
_PILOTS = 6  # from each set


@dataclass(frozen=True, eq=False)
class Matching:
    """The cheapest matching of two sets, a and b.

    Attributes:
        distance: the mean Jaccard distance of the matched pairs.
        columns: `a[i]` is matched to `b[columns[i]]`.
        nearest_in_a: the mean distance from a shape of b to the nearest shape of a.
        nearest_in_b: the same from a to b. Both are read off the raster, less the matched pairs' mean
            error; they are not audited themselves.
        prices: the solver's dual variables, one for each shape of b. On the raster, every shape of a is
            matched to the shape that has the least distance plus price.
    """

    distance: float
    columns: Indices
    nearest_in_a: float
    nearest_in_b: float
    prices: Floats


def matching_distance(
    a: CurvesLike, b: CurvesLike, *, threads: int | None = None, progress: Progress | None = None
) -> Matching:
    """Match two equally large sets of polygons; the distance is within 1e-4 of the exact optimum.

    Polygons are as for `jaccard_distance_matrix`. Past 8,192 of them, no N × N matrix is kept.

    This is no score for a generator of shapes: one that has collapsed to its mean can get a lower distance
    than a perfect one. Use `compare_samples` for that.
    """
    threads = _threads.resolve(threads)
    first, second = pack(a, "a"), pack(b, "b")
    if len(first) != len(second) or not len(first):
        raise InputError(
            f"a and b must hold equally many polygons, and at least one; got {len(first)} and {len(second)}"
        )
    _checks.require_memory(memory_needed(len(first)), f"matching {len(first):,} shapes")
    return match_polygons(first, second, threads, progress)


def match_polygons(first: Packed, second: Packed, threads: int, progress: Progress | None = None) -> Matching:
    """Plan a raster for two sets of equal size, and match them on it."""
    pilots = [spread(first, _PILOTS), spread(second, _PILOTS)]
    preparations: list[Callable[[], Any]] = [
        lambda: (first.by_likeness(), second.by_likeness()),
        lambda: Layout.for_pilots(pilots, target_noise(len(first))),
    ]
    with _threads.crew():
        (rows, columns), layout = _threads.parallel_map(operator.call, preparations, threads)
        found = match(
            Sample(first.take(rows), lambda: require_finite(first, "a")),
            Sample(second.take(columns), lambda: require_finite(second, "b")),
            layout,
            threads,
            progress,
        )
    partners = np.empty_like(columns)
    partners[rows] = columns[found.columns]
    return replace(found, columns=partners, prices=found.prices[columns.argsort()])


def memory_needed(n: int) -> int:
    """About how many bytes matching n shapes takes, with the rasters of typical outlines."""
    return blockwise.memory_needed(n) + 6000 * n


def target_noise(n: int) -> float:
    """The rms error of an entry to aim for. Few shapes average less of it away, and cost less to refine."""
    return 1e-5 * math.sqrt(min(n, 2000))


def match(
    a: Sample, b: Sample, layout: Layout | None, threads: int, progress: Progress | None = None
) -> Matching:
    """Match two samples, on `layout` or on a finer or wider one."""
    n = len(a)
    if n <= _ALWAYS_EXACT:
        layout = None
    while True:
        sketch = Sketch(a, b, layout, target_noise(n), threads)
        solution = blockwise.solve(sketch, threads, progress)
        bias, excess = _audit(sketch, solution, threads)
        if excess <= 1 or sketch.layout is None:
            break
        layout = sketch.layout.finer(max(1.5, 1.2 * excess ** (1 / 2)))
    if progress:
        progress(1.0)

    def corrected(costs: Indices | Costs) -> float:
        return min(max(float(costs.mean()) / UNIT - bias, 0.0), 1.0)

    return Matching(
        distance=corrected(solution.costs),
        columns=solution.columns,
        nearest_in_a=corrected(solution.column_minima),
        nearest_in_b=corrected(solution.row_minima),
        prices=solution.prices / UNIT,
    )


def _regret(noise: float, solution: blockwise.Solution) -> float:
    """How much dearer than the optimum a matching is likely to be, if its costs had rms error `noise`.

    Noise moves a row to another column with a chance of about noise / margin, and then costs about its own
    size. The cubic term takes over when most rows are in doubt. The factors are fitted to matchings on coarse
    rasters, and err on the high side.

    Copies of one shape are another matter: they tie, share one error, and are all misled together. Up to a
    tenth of the rows tie by chance.
    """
    margins = solution.margins / UNIT
    doubt = float(np.mean(noise / (margins + 0.6 * noise + 1e-12)))
    copies = max(np.count_nonzero(margins < noise / 8) / len(margins) - 0.1, 0)
    return noise * max(0.14 * doubt + 0.3 * doubt**3, math.sqrt(copies))


def _misleading_noise(sketch: Sketch, rows: Indices, columns: Indices, threads: int) -> float:
    """A generous figure for the rms error, less what whole rows and columns share: that moves no match."""
    truth = exact.matrix(sketch.a.take(rows), sketch.b.take(columns), threads)
    errors = sketch.rows(rows)[:, columns] / UNIT - truth
    return 1.7 * float((errors - errors.mean(axis=0) - errors.mean(axis=1, keepdims=True)).std())


@functools.lru_cache(maxsize=1)
def _lots(n: int) -> Floats:
    """A number from 0 to 1 for each row. The row is audited once its chance of that is above its number."""
    return (np.random.default_rng(0).permutation(n) + 0.5) / n


def _audit(sketch: Sketch, solution: blockwise.Solution, threads: int) -> tuple[float, float]:
    """The raster's mean error on the matched pairs, and a figure above 1 if the raster is too coarse.

    Every pair has at least the chance `share` of being measured. A risky pair has a greater one, up to
    certainty, so that a few large errors cannot hide. Each error then stands for 1 / chance pairs.
    """
    n, columns = sketch.n, solution.columns
    boost = (sketch.relative_risks(columns) / _RISKY).clip(1, n) ** 3
    lots = _lots(n) / boost
    rows, errors = np.empty(0, np.int64), np.empty(0)
    done, share = 0.0, min(_FIRST_AUDIT / n, 1)
    while True:
        more = np.flatnonzero((done <= lots) & (lots < share))
        truth = exact.listed(sketch.a, more, sketch.b, columns[more], threads)
        rows = np.concatenate([rows, more])
        errors = np.concatenate([errors, solution.costs[more] / UNIT - truth])
        weights = np.maximum(1 / (share * boost[rows]), 1)
        bias = float(weights @ errors / weights.sum())
        squares = weights * (errors - bias) ** 2
        noise = math.sqrt(squares.sum() / weights.sum())
        if (regret := _regret(noise, solution)) > _MAX_REGRET:
            some = _lots(n).argsort()[:16]
            regret = _regret(min(noise, _misleading_noise(sketch, some, columns[some], threads)), solution)
        excess = max(regret / _MAX_REGRET, noise / (3 * target_noise(n)))
        variance = float(squares @ (weights - 1)) / n**2  # of `bias`; it falls as 1 / share - 1
        allowed = ((_BUDGET - regret) / _STANDARD_ERRORS) ** 2
        if excess > 1 or variance <= allowed:
            return bias, excess
        done, share = share, min(1.1 / (1 + (1 / share - 1) * allowed / variance), 1)
