"""The matrix's error against `tolerance`, and the matching's against exact areas and an exact solver."""

import time

import numpy as np
import scipy.optimize

import shapebench as sb
from shapebench._types import UNIT
from shapebench.curves import splines
from shapebench.curves.polygons import PolygonSet
from shapebench.overlap import matching
from shapebench.overlap.approximate import ApproximateCosts, RasterCache
from shapebench.overlap.audit import audit

ANATOMIES = ("kidney", "callosum", "femur", "hand")


def polygons(model, n, seed):
    return splines.catmull_rom(model.sample(n, rng=seed), closed=model.closed, steps=4)


def matrix_errors(n=400):
    sets = [[polygons(sb.load_model(name), n, seed) for seed in (0, 1)] for name in ANATOMIES]
    truths = [sb.jaccard_distance_matrix(a, b, tolerance=1e-6) for a, b in sets]
    sb.jaccard_distance_matrix(*sets[0])
    print("tolerance  worst error  rms error  ns an entry")
    for tolerance in (0.1, 1e-2, 2e-3, 5e-4, 1e-4):
        start = time.perf_counter()
        found = [sb.jaccard_distance_matrix(a, b, tolerance=tolerance) for a, b in sets]
        seconds, errors = time.perf_counter() - start, np.subtract(found, truths)
        each = 1e9 * seconds / errors.size
        print(f"{tolerance:9g}  {abs(errors).max():11.1e}  {errors.std():9.1e}  {each:11.0f}")


def exact_optimum(a, b):
    """Lower bounds are made exact where they are matched, until the cheapest matching has only exact ones."""
    tolerance = 1e-6 if len(a) < 1000 else 5e-4
    cost = sb.jaccard_distance_matrix(a, b, tolerance=tolerance)
    if tolerance == 1e-6:
        return cost[scipy.optimize.linear_sum_assignment(cost)].mean()
    cost, known = cost - tolerance, np.zeros(cost.shape, bool)
    while not known[pairs := sb.linear_sum_assignment(cost)].all():
        rows, columns = (side[~known[pairs]] for side in pairs)
        cost[rows, columns], known[rows, columns] = sb.paired_distances(a[rows], b[columns]), True
    return cost[scipy.optimize.linear_sum_assignment(cost)].mean()


def rivals(truth):
    def changed(spread, shift=0.0, jitter=0.0):
        size = np.sqrt(truth.mean.var(axis=0).sum())
        covariance = truth.covariance * spread**2 + (jitter * size) ** 2 * np.eye(truth.mean.size)
        return sb.PointDistributionModel(truth.mean + shift * size, covariance, closed=truth.closed)

    yield truth, truth
    yield truth, changed(0.5)
    yield truth, changed(1, jitter=0.02)
    yield truth, changed(1, shift=0.2)
    yield changed(0.05), changed(0.05)


def matching_errors():
    print("    N  cases  worst error  mean error")
    for n in (20, 100, 400, 2000):
        truths = [sb.load_model(name) for name in (ANATOMIES if n > 1000 else sb.truths.SUITES["standard"])]
        cases = [pair for truth in truths for pair in list(rivals(truth))[: 3 if n > 1000 else None]]
        sets = (
            (polygons(first, n, 2 * k), polygons(second, n, 2 * k + 1))
            for k, (first, second) in enumerate(cases)
        )
        errors = np.array([sb.matching_distance(a, b).distance - exact_optimum(a, b) for a, b in sets])
        print(f"{n:5}  {len(errors):5}  {abs(errors).max():11.1e}  {errors.mean():10.1e}", flush=True)


def solved(a, b, coarseness=1):
    """The sets in the order that a matching puts them in, their costs on a first raster, and the solution."""
    noise = matching.target_noise(len(a))
    caches = [RasterCache(PolygonSet.of(side, "a")) for side in (a, b)]
    plan = PolygonSet.plan([cache.regions.pilots() for cache in caches], coarseness * noise)
    costs = ApproximateCosts(*caches, plan, noise, 2)
    return a[caches[0].order], b[caches[1].order], costs, costs.solve(2)


def unlucky_audits(n=2000, draws=1000):
    """Match once, then audit the same matching again and again, each time on other pairs."""
    rng, worst = np.random.default_rng(0), []
    for name in ANATOMIES:
        for k, (first, second) in enumerate(list(rivals(sb.load_model(name)))[:3]):
            a, b, costs, solution = solved(polygons(first, n, 2 * k), polygons(second, n, 2 * k + 1))
            uncorrected = solution.costs.mean() / UNIT - exact_optimum(a, b)
            audits = [audit(costs, solution, 2, (rng.permutation(n) + 0.5) / n) for _ in range(draws)]
            worst += [abs(uncorrected - bias) for bias, coarseness in audits if coarseness <= 1]
    print(f"worst error over {len(worst)} audits that passed: {max(worst):.1e}")


if __name__ == "__main__":
    matrix_errors()
    matching_errors()
    unlucky_audits()
