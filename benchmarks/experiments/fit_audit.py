"""Fits again the constants that the 1e-4 of a matching rests on, and prints them beside those in use.

Run it after any change to a rasteriser, and for a new kind of shape. It takes a few minutes.
"""

import itertools
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import scipy.optimize

import shapebench as sb
from accuracy import polygons, rivals, solved
from shapebench._types import UNIT
from shapebench.assignment.blockwise import Solution
from shapebench.overlap import audit, risk

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "core"))
from test_unusual_shapes import UNUSUAL, miss, round_blobs

MATTERS = 2e-5, 3e-4  # the regrets that are fitted: a smaller one is harmless, and a larger plainly fails


class Case(NamedTuple):
    solution: Solution
    regret: float
    noise: float
    sampled_noise: float


def cases():
    """Matchings on rasters from the usual to 27 times too coarse, with their true regrets."""
    for name, n in itertools.product(sb.truths.SUITES["standard"], (100, 400, 900)):
        for k, (first, second) in enumerate(rivals(sb.load_model(name))):
            sets, exact = (polygons(first, n, 2 * k), polygons(second, n, 2 * k + 1)), None
            for coarseness in (1, 2, 3, 5, 9, 27):
                a, b, costs, solution = solved(*sets, coarseness)
                if exact is None:
                    exact = sb.jaccard_distance_matrix(a, b, tolerance=1e-6)
                    optimum = exact[scipy.optimize.linear_sum_assignment(exact)].mean()
                rows, matched = np.arange(n), exact[np.arange(n), solution.columns]
                on_raster = costs.among(rows, rows)
                gap = (solution.costs.mean() - on_raster[sb.linear_sum_assignment(on_raster)].mean()) / UNIT
                some = np.random.default_rng(k).permutation(n)[:16]
                sampled = audit.misleading_noise(costs, some, solution.columns[some], 2)
                yield Case(
                    solution, matched.mean() - optimum - gap, (solution.costs / UNIT - matched).std(), sampled
                )


def fit_regret(found):
    """The factors with the least estimates, by their geometric mean, that cover nine regrets in ten."""
    with mock.patch.object(audit, "REGRET_FACTORS", (0, 0)):  # what is left is the term for copies
        copies = np.array([audit.likely_regret(case.noise, case.solution) for case in found])
    terms = np.array([audit.regret_terms(case.noise, case.solution) for case in found])
    factors = np.array(list(itertools.product(np.arange(1, 101) / 100, np.arange(21) / 20)))
    estimates = np.maximum(factors @ terms.T, copies)
    covering = (estimates >= [case.regret for case in found]).mean(axis=1) >= 0.9
    return factors[covering][np.log(estimates[covering]).mean(axis=1).argmin()]


def fit_sampled_noise(found):
    """The least factor with which the second estimate covers every regret that the first one does."""
    found = [case for case in found if audit.likely_regret(case.noise, case.solution) >= case.regret]
    for factor in np.arange(1, 10, 0.05):
        estimates = (audit.likely_regret(min(c.noise, factor * c.sampled_noise), c.solution) for c in found)
        if all(estimate >= case.regret for estimate, case in zip(estimates, found, strict=True)):
            return factor
    return np.inf


def worst_miss(allowance):
    """Over the sets with a few unusual shapes that the tests search among."""
    misses = []
    with mock.patch.object(risk, "ALLOWANCE", allowance):
        for seed, (kind, n) in enumerate(itertools.product(UNUSUAL, (300, 2000)), 100):
            rng = np.random.default_rng(seed)
            blobs = round_blobs(rng, n)
            misses += [abs(miss(blobs, kind, rng, (1, 3, 6, 10, 25, 60))) for _ in range(30)]
    return max(misses)


if __name__ == "__main__":
    found = [case for case in cases() if MATTERS[0] < case.regret < MATTERS[1]]
    shares = [case.regret / audit.likely_regret(case.noise, case.solution) for case in found]
    print(
        f"{len(found)} regrets, over their estimates: median {np.median(shares):.2f}, worst {max(shares):.2f}"
    )
    print(f"REGRET_FACTORS: {fit_regret(found)}; in use {audit.REGRET_FACTORS}")
    print(
        f"SAMPLED_NOISE_FACTOR: at least {fit_sampled_noise(found):.2f}; in use {audit.SAMPLED_NOISE_FACTOR}"
    )
    print(f"ALLOWANCE: at most half the first that misses by 1e-4; in use {risk.ALLOWANCE:g}")
    for allowance in 1e-4 * 2.0 ** np.arange(7):
        print(f"  {allowance:7g}: worst miss {worst_miss(allowance):.1e}", flush=True)
