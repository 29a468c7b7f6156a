"""Eq. 4: the mean Jaccard distance over the cheapest one-to-one matching of two sets of regions.

Plan a raster, compute approximate costs on it, solve, and audit. If the audit fails, refine and repeat.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _threads
from .._types import UNIT, Costs, Floats, Indices, Progress
from ..assignment import pricing
from .approximate import MAX_DENSE, ApproximateCosts, RasterCache
from .audit import audit
from .regions import RasterPlan, Regions
from .rehearsal import rehearsed

_ALWAYS_EXACT = 12  # up to this many shapes, the whole matrix is exact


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


def memory_needed(n: int, bytes_each: int) -> int:
    """About how many bytes matching n shapes takes, if so many go to each pair beside the matrix."""
    return max(2 * n * n * (n <= MAX_DENSE), pricing.memory_needed(n)) + bytes_each * n


def target_noise(n: int, accuracy: float = Regions.accuracy) -> float:
    """The rms error of an entry to aim for.

    Few shapes average less of it away, and cost less to refine. Very many have ever closer choices, and would
    have to be matched twice if the audit failed.
    """
    return accuracy / 10 * math.sqrt(min(n, 2000)) * math.pow(min(MAX_DENSE / n, 1), 0.15)


def match(
    a: Regions, b: Regions, threads: int, progress: Progress | None = None, *, nearest: bool = False
) -> Matching:
    """Match two sets of equal size. The distances to the `nearest` shapes may be NaN unless asked for."""
    noise = target_noise(len(a), a.accuracy)

    def planned() -> RasterPlan | None:
        first = a.plan([a.pilots(), b.pilots()], noise)
        return rehearsed(first, lambda count: [a.pilots(count), b.pilots(count)], len(a), noise)

    preparations: list[Callable[[], Any]] = [
        lambda: (RasterCache(a, "a"), RasterCache(b, "b")),
        planned,
    ]
    with _threads.kept_threads():
        (first, second), plan = _threads.parallel_map(operator.call, preparations, threads)
        found = match_on(plan, first, second, threads, progress, nearest=nearest)
    columns = np.empty_like(second.order)
    columns[first.order] = second.order[found.columns]
    return replace(found, columns=columns, prices=found.prices[second.order.argsort()])


def match_on(
    plan: RasterPlan | None,
    a: RasterCache,
    b: RasterCache,
    threads: int,
    progress: Progress | None = None,
    *,
    nearest: bool = False,
) -> Matching:
    """Match two sets, in their caches' orders, on `plan` or on a finer or wider one."""
    if len(a) <= _ALWAYS_EXACT:
        plan = None
    refined = 1.0
    while True:
        costs = ApproximateCosts(a, b, plan, target_noise(len(a), a.regions.accuracy), threads, refined)
        solution = costs.solve(threads, progress, minima=nearest)
        bias, coarseness = audit(costs, solution, threads)
        if coarseness <= 1 or costs.plan is None:
            break
        # The coarseness falls a little faster than the noise does, which goes by the `convergence`.
        plan = costs.plan.finer(factor := max(1.5, 1.2 * math.pow(coarseness, 0.8 / a.regions.convergence)))
        refined *= factor
    if progress:
        progress(1.0)

    def corrected(entries: Indices | Costs) -> float:
        return min(max(float(entries.mean()) / UNIT - bias, 0.0), 1.0)

    in_b, in_a = map(corrected, solution.minima) if solution.minima else (math.nan, math.nan)
    return Matching(
        distance=corrected(solution.costs),
        columns=solution.columns,
        nearest_in_a=in_a,
        nearest_in_b=in_b,
        prices=solution.prices / UNIT,
    )
