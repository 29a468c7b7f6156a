"""Each optimising method takes under a minute on 800 contours, and grows about linearly with their number.

guided-mdl takes at most three times as long as e-mdl.
"""

import functools

import pytest

import shapebench as sb
from workloads import seconds

METHODS = ["guided-mdl", "sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "determinant", "mdl"]


@functools.cache
def key_of(truth, n_shapes):
    return sb.generate(truth, n_shapes=n_shapes, rng=0)[1]


def measured(name, truth, n_shapes, **options):
    """The seconds that a method takes, once its answer is checked."""
    key, method = key_of(truth, n_shapes), sb.methods.get(name)
    given = key.challenge
    options |= {"closed": given.closed, "n_landmarks": given.n_landmarks}
    time, landmarks = seconds(lambda: method(given.contours, **options), 1)
    assert sb.score(landmarks, key, n_samples=20, rounds=0).out_of_order == 0
    return time


@pytest.mark.parametrize("name", METHODS)
def test_under_a_minute_and_about_linear(name, note):
    _, usual, many = (measured(name, "callosum", n) for n in (10, 800, 3200))  # the first loads any kernel
    note(f"{usual:.1f} s for 800 shapes (target 60); {many:.1f} s for 3,200, {many / usual:.1f}× that")
    assert usual < 60
    assert many / usual < 8  # 4 is linear and 16 quadratic; the larger arrays leave the cache


@pytest.mark.parametrize("truth", sb.truths.SUITES["standard"])
def test_guided_mdl_on_one_thread_against_e_mdl(truth, note):
    measured("guided-mdl", truth, 10)  # loads its kernel
    ratio = measured("guided-mdl", truth, 800, threads=1) / measured("e-mdl", truth, 800)
    note(f"{ratio:.1f}× as long (target at most 3×)")
    assert ratio <= 3
