"""The solver, given float64, against the fastest of five others."""

import multiprocessing
import statistics

import numpy as np
import pytest

import peers
import shapebench as sb
from workloads import ANATOMIES, SOURCES, model, narrowed, polygons, seconds

FAMILIES = {
    "uniform": lambda rng, n: rng.random((n, n)),
    "geometric": lambda rng, n: np.hypot(*(rng.random((2, n, 1)) - rng.random((2, 1, n)))),
    "machol-wien": lambda rng, n: np.outer(np.arange(1.0, n + 1), np.arange(1.0, n + 1)),
    "tied": lambda rng, n: rng.integers(0, 10, (n, n)).astype(float),
    "wide": lambda rng, n: rng.random((n // 2, n)),
    "tall": lambda rng, n: rng.random((n, n // 2)),
}
ORDER = list(peers.SOLVERS)  # the last winner goes first, so that the others are stopped early


def fastest_peer(cost, repeats, total, ours):
    """Its name and least time. A peer is stopped once it cannot be the fastest, or is slower than us."""
    # Where we take many seconds, showing that no peer is as fast has to do.
    best = ("at least: none finished", max(1.2 * ours, min(8 * ours, 2.0), 0.5))
    context = multiprocessing.get_context("fork")
    for name in ORDER:
        receiver, sender = context.Pipe(duplex=False)

        def work(solve=peers.SOLVERS[name], sender=sender):
            for _ in range(repeats):
                time, pairs = seconds(lambda: solve(cost), 1)
                sender.send((time, cost[pairs].sum()))

        child = context.Process(target=work)
        child.start()
        for run in range(repeats):
            if not receiver.poll(0.2 + 1.2 * best[1]):  # the first term is for the fork and for cold caches
                break
            time, their_total = receiver.recv()
            assert total <= their_total * (1 + 1e-9), name
            best = min(best, (name, time), key=lambda entry: entry[1])
            if run > 0 and time > 2 * best[1]:
                break
        child.kill()
        child.join()
    ORDER.sort(key=lambda name: name != best[0])
    return best


@pytest.mark.parametrize("source", SOURCES)
def test_jaccard_matrices(source, note):
    ratios = []
    for name in ANATOMIES:
        truth = model(name, source)
        for kind, other in (("equal", truth), ("unequal", narrowed(truth))):
            cost = sb.jaccard_distance_matrix(polygons(truth, 0), polygons(other, 1))
            # Our own matrix comes in steps of 1 / 65535. Anyone else's would have no such ties.
            cost += np.random.default_rng(0).random(cost.shape) / 65535
            ours, pairs = seconds(lambda cost=cost: sb.linear_sum_assignment(cost), 9)
            peer, theirs = fastest_peer(cost, 3, cost[pairs].sum(), ours)
            ratios.append(theirs / ours)
            note(
                f"{name}, {kind}: {1e3 * ours:.1f} ms against {1e3 * theirs:.0f} ms ({peer}), "
                f"{theirs / ours:.1f}×"
            )
    note(
        f"geometric mean {statistics.geometric_mean(ratios):.1f}× (target 5×), "
        f"least {min(ratios):.1f}× (target 2×)"
    )
    assert min(ratios) >= 2
    assert statistics.geometric_mean(ratios) >= 5


@pytest.mark.parametrize("n", [200, 500, 1000, 5000])
@pytest.mark.parametrize("family", FAMILIES)
def test_standard_problems(family, n, note):
    # A peer's time can differ threefold between two matrices of one family, so the worst of several counts.
    is_slow = n == 5000 and family in ("geometric", "machol-wien")
    n_matrices = 1 if is_slow or family == "machol-wien" else 2 if n == 5000 else 5
    # A virtual machine can take 2 ms for each megabyte of memory that is new, so the first runs may be slow.
    repeats = 1 if is_slow else max(4, 4000 // n)
    results = []
    for seed in range(n_matrices):
        cost = FAMILIES[family](np.random.default_rng(seed), n)
        ours, pairs = seconds(lambda cost=cost: sb.linear_sum_assignment(cost), repeats)
        peer, theirs = fastest_peer(cost, repeats, cost[pairs].sum(), ours)
        results.append((theirs / ours, ours, theirs, peer))
    least, ours, theirs, peer = min(results)
    note(
        f"worst of {n_matrices}: {1e3 * ours:.2f} ms against {1e3 * theirs:.2f} ms ({peer}), "
        f"{least:.2f}× ({'target 1×' if n >= 1000 else 'no target'}); best {max(results)[0]:.1f}×"
    )
    assert least >= 1 or n < 1000
