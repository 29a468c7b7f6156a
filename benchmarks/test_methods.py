"""Each optimising method takes under a minute on 800 contours, and about ten times as long on 8,000.
guided-mdl takes at most three times as long as e-mdl.

SHAPEBENCH_BENCH_SHAPES sets the smaller count, for a quick trial.
"""

import functools
import os
import time

import pytest

import shapebench as sb
from shapebench import quality

METHODS = ["guided-mdl", "sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "determinant", "mdl"]
N_SHAPES = int(os.environ.get("SHAPEBENCH_BENCH_SHAPES", 800))


@functools.cache
def key_of(truth, n_shapes):
    return sb.generate(truth, n_shapes=n_shapes, rng=0)[1]


def timed(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def run(name, key, **options):
    given, method = key.challenge, sb.methods.get(name)
    return timed(method, given.contours, closed=given.closed, n_landmarks=given.n_landmarks, **options)


def check(landmarks, key):
    assert sb.score(landmarks, key, n_samples=50, rounds=1).out_of_order == 0


@pytest.mark.parametrize("truth", ["kidney", "callosum", "femur"])
@pytest.mark.parametrize("name", METHODS)
def test_under_a_minute(benchmark, name, truth):
    benchmark.group = f"methods, {truth}, n = {N_SHAPES}"
    key = key_of(truth, N_SHAPES)
    landmarks, seconds = benchmark.pedantic(run, (name, key))
    check(landmarks, key)
    assert seconds < 60


@pytest.mark.parametrize("truth", sb.truths.SUITES["standard"])
def test_guided_mdl_on_one_thread_takes_at_most_three_times_as_long_as_e_mdl(benchmark, truth):
    benchmark.group = f"guided-mdl on one thread, n = {N_SHAPES}"
    key = key_of(truth, N_SHAPES)
    run("guided-mdl", key_of(truth, 10))  # compiles its kernel
    landmarks, seconds = benchmark.pedantic(run, ("guided-mdl", key), {"threads": 1})
    check(landmarks, key)
    benchmark.extra_info["ratio to e-mdl"] = ratio = seconds / run("e-mdl", key)[1]
    assert ratio <= 3


@pytest.mark.parametrize("name", METHODS)
def test_about_linear_in_the_number_of_shapes(benchmark, name):
    benchmark.group = f"methods, callosum, n = {10 * N_SHAPES}"
    _, small = run(name, key_of("callosum", N_SHAPES))
    key = key_of("callosum", 10 * N_SHAPES)
    landmarks, large = benchmark.pedantic(run, (name, key))
    check(landmarks, key)
    benchmark.extra_info["growth"] = large / small
    assert large / small < 20  # 10 is linear and 100 quadratic; the larger arrays leave the cache


@pytest.mark.parametrize("distance", ["landmark", "jaccard"])
def test_leave_one_out_takes_seconds(benchmark, distance):
    benchmark.group = f"generalisation, n = {N_SHAPES}"
    landmarks = key_of("callosum", N_SHAPES).landmarks
    options = {"distance": distance, "closed": True}
    curve, seconds = benchmark.pedantic(timed, (quality.generalisation, landmarks), options)
    assert curve.values[-1] < curve.values[0]
    assert seconds < 10
