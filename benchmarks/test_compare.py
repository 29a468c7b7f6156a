"""A whole comparison: against its own matchings, over threads, and on first use."""

import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import shapebench as sb
from shapebench.benchmark.calling import run_method
from shapebench.curves import splines
from workloads import ANATOMIES, in_new_process, model, require_at_most, seconds


def machine_gain():
    """What a second thread gains, just now, on work that shares nothing. A busy host gives well under 2."""

    def draw(threads):
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda seed: np.random.default_rng(seed).normal(size=500_000).sum(), range(160)))

    return seconds(lambda: draw(1), 1)[0] / seconds(lambda: draw(2), 1)[0]


@pytest.mark.parametrize(("name", "source"), [("kidney", "built-in"), ("hand", "real")])
def test_a_default_compare(name, source, note):
    truth = model(name, source)
    fitted = sb.PointDistributionModel.fit(truth.sample(800, rng=2), closed=truth.closed)
    a, b = (splines.outline(m.sample(2000, rng=k), closed=m.closed) for k, m in enumerate((truth, fitted)))
    # Each ratio is of neighbours in time, so that a machine that drifts in speed favours no side.
    times, calls, gains, controls, scores = [], [], [], [], set()
    for _ in range(3):
        controls.append(machine_gain())
        call, _ = seconds(lambda: sb.matching_distance(a, b, threads=2), 21)
        (two, score), (one, again) = (
            seconds(lambda t=threads: sb.compare(truth, fitted, rng=0, threads=t), 1) for threads in (2, 1)
        )
        times.append(two)
        calls.append(two / call)
        gains.append(one / two)
        scores |= {score, again}
    time, cost, gain, control = map(statistics.median, (times, calls, gains, controls))
    note(
        f"{time:.2f} s, as much as {cost:.0f} calls (target 150); "
        f"two threads {gain:.2f}× (target 1.8×; independent work {control:.2f}×)"
    )
    assert len(scores) == 1
    require_at_most(cost, 150)
    assert gain >= 0.9 * 1.8


@pytest.mark.parametrize(("source", "method"), [("built-in", "arc-length"), ("real", "e-mdl")])
@pytest.mark.parametrize("name", ANATOMIES)
def test_a_score_without_rounds(name, source, method, note):
    """The peer is the default score of protocol 1. It had no distance, so this times only its 50 rounds."""
    _, key = sb.generate(model(name, source), rng=0)
    landmarks = run_method(method, key)
    quick, score = seconds(lambda: sb.score(landmarks, key, rounds=0), 9)
    full, _ = seconds(lambda: sb.score(landmarks, key), 1)
    ratio, error = (full - quick) / quick, score.distance_se / score.distance
    note(f"{1000 * quick:.0f} ms, {ratio:.1f}× (target 15×); error {error:.1%} (target 2%)")
    assert ratio >= 0.9 * 15
    assert error < 0.02


@pytest.mark.parametrize(("name", "threads"), [("hand", 2), ("hand", 32)])
def test_the_memory_of_a_default_compare(name, threads, note):
    _, peak = in_new_process(f"sb.compare({name!r}, {name!r}, rng=0, threads={threads})")
    note(f"{peak / 1e6:.0f} MB (target 400)")
    assert peak < 400e6


@pytest.mark.parametrize(
    "statement",
    [
        "sb.compare('callosum', 'callosum', n_samples=100, rounds=1)",
        "sb.evaluate('arc-length', 'callosum', n_samples=100, rounds=1)",
    ],
    ids=["compare", "evaluate"],
)
def test_first_use(statement, tmp_path, note):
    def run(code, cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        return seconds(lambda: subprocess.check_call([sys.executable, "-c", code], env=environment), 1)[0]

    # Each ratio is of neighbours in time, so that a machine that drifts in speed favours no side.
    code, peer, ratios = f"import shapebench as sb; {statement}", "import numba, scipy.linalg", []
    for cache in "abcde":
        before, cold, warm, after = (run(line, cache) for line in (peer, code, code, peer))
        imports = (before + after) / 2
        ratios.append((imports, cold / imports, warm / imports))
    imports, cold, warm = map(statistics.median, zip(*ratios, strict=True))
    note(f"imports {imports:.2f} s; cold {cold:.1f}× (target 8×); warm {warm:.2f}× (target 2×)")
    require_at_most(cold, 8)
    require_at_most(warm, 2)
