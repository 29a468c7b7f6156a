"""Checking a matching that was found on a raster against reference distances, to within their `accuracy`.

Three things part its mean from the true optimum:

- the solver's gap, which is proved to be tiny;
- the raster's mean error on the matched pairs, its *bias*. This is measured on a random sample of them and
  taken off, which leaves the sample's own error;
- the *regret*: the raster's noise has led some rows to a slightly worse column. This is estimated.

The sample grows until the last two fit the budget. If the regret alone is too large, the raster is too
coarse. benchmarks/experiments/fit_audit.py fits the constants of the regret.
"""

import functools
import math

import numpy as np

from .._types import UNIT, Floats, Indices
from ..assignment.blockwise import Solution
from .approximate import ApproximateCosts

REGRET_FACTORS = 0.21, 0.1  # of the two `regret_terms`; they cover nine regrets in ten
SAMPLED_NOISE_FACTOR = 1.7  # the most by which `misleading_noise` falls short
MAX_REGRET = 0.6  # of the accuracy

_BUDGET = 0.9  # of the accuracy; the solver's gap has the rest
_STANDARD_ERRORS = 4.5
_FIRST_SAMPLE = 352  # pairs of the usual risk
_OVERSAMPLED = 1.4  # times the usual risk; above it, a pair is more likely to be measured


@functools.lru_cache(maxsize=1)
def _lottery(n: int) -> Floats:
    return (np.random.default_rng(0).permutation(n) + 0.5) / n


def audit(
    costs: ApproximateCosts, solution: Solution, threads: int, tickets: Floats | None = None
) -> tuple[float, float]:
    """The bias, and the raster's *coarseness*, which is above 1 if it needs more rows.

    Each row has a ticket from 0 to 1, and is measured once its chance of that exceeds its ticket. Every row
    has at least the chance `share`. A risky one has more, up to certainty, so that a few large errors cannot
    hide. Each error then stands for 1 / chance pairs.
    """
    n, columns = costs.n, solution.columns
    budget, max_regret = _BUDGET * costs.a.accuracy, MAX_REGRET * costs.a.accuracy
    tickets = _lottery(n) if tickets is None else tickets
    boost = (costs.relative_risks(columns) / _OVERSAMPLED).clip(1, n) ** 3
    thresholds = tickets / boost
    rows, errors = np.empty(0, np.int64), np.empty(0)
    done, share, misleading = 0.0, min(_FIRST_SAMPLE / n, 1), None
    while True:
        more = np.flatnonzero((done <= thresholds) & (thresholds < share))
        exact = _reference(costs, more, columns[more], threads)
        rows = np.concatenate([rows, more])
        errors = np.concatenate([errors, solution.costs[more] / UNIT - exact])
        weights = np.maximum(1 / (share * boost[rows]), 1)
        bias = float(weights @ errors / weights.sum())
        squares = weights * (errors - bias) ** 2
        noise = math.sqrt(squares.sum() / weights.sum())
        if (regret := likely_regret(noise, solution)) > max_regret:
            if misleading is None:
                some = tickets.argsort()[:16]
                misleading = SAMPLED_NOISE_FACTOR * misleading_noise(costs, some, columns[some], threads)
            regret = likely_regret(min(noise, misleading), solution)
        coarseness = max(regret / max_regret, noise / (3 * costs.noise))
        variance = float(squares @ (weights - 1)) / n**2  # of `bias`; it falls as 1 / share - 1
        allowed = ((budget - regret) / _STANDARD_ERRORS) ** 2
        if coarseness > 1 or variance <= allowed:
            return bias, coarseness
        done, share = share, min(1.1 / (1 + (1 / share - 1) * allowed / variance), 1)


def _reference(costs: ApproximateCosts, rows: Indices, columns: Indices, threads: int) -> Floats:
    return costs.a.take(rows).estimates(costs.b.take(columns), threads, _reference_noise(costs))


def _reference_noise(costs: ApproximateCosts) -> float:
    """References that are not exact are several times better than the raster, and their errors average."""
    return max(costs.noise / costs.refined / 3, costs.a.noise_for_mean(1))


def likely_regret(noise: float, solution: Solution) -> float:
    """How much dearer than the optimum a matching is likely to be, if its costs had rms error `noise`.

    Copies of one shape tie, share one error, and are all misled together, which the `regret_terms` do not
    cover. Up to a tenth of the rows tie by chance.
    """
    copies = max(float(np.mean(solution.margins / UNIT < noise / 8)) - 0.1, 0)
    return max(float(np.dot(REGRET_FACTORS, regret_terms(noise, solution))), noise * math.sqrt(copies))


def regret_terms(noise: float, solution: Solution) -> tuple[float, float]:
    """Noise moves a row to another column with a chance of about noise / margin, and then costs about its own
    size. That is the first term. The second takes over when most rows are in doubt."""
    doubt = float(np.mean(noise / (solution.margins / UNIT + 0.6 * noise + 1e-12)))
    return noise * doubt, noise * doubt**3


def misleading_noise(costs: ApproximateCosts, rows: Indices, columns: Indices, threads: int) -> float:
    """The `unshared` error in a block of the matrix."""
    a, b = costs.a.take(rows), costs.b.take(columns)
    exact = a.block_estimates(b, costs.plan, threads, _reference_noise(costs))
    return unshared(costs.among(rows, columns) / UNIT - exact)


def unshared(errors: Floats) -> float:
    """Their rms, less what whole rows and columns share: that moves no match."""
    return float((errors - errors.mean(axis=0) - errors.mean(axis=1, keepdims=True)).std())
