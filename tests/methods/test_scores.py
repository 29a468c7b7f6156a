"""The methods recover most of what arc length loses, on truths whose landmarks are tied to features."""

import functools

import pytest

import real_data
import shapebench as sb
from methods.method_cases import OPTIMISERS
from shapebench.benchmark.calling import run_method


@functools.cache
def score(name, truth):
    model = real_data.model("hand") if truth == "real hand" else truth
    _, key = sb.generate(model, n_shapes=200, rng=0)
    return sb.score(run_method(name, key, threads=1), key, n_samples=400, rounds=3, threads=1)


@pytest.mark.parametrize(("truth", "share"), [("real hand", 0.75), ("bump", 0.5)])
@pytest.mark.parametrize("name", ["e-mdl", "mdl", "determinant"])
def test_the_description_length_methods_close_most_of_the_gap(name, truth, share):
    worst, found, best = (score(each, truth).excess for each in ("arc-length", name, "oracle"))
    assert worst - found > share * (worst - best) > 0


@pytest.mark.parametrize("name", OPTIMISERS)
def test_every_method_finds_the_hands_landmarks_better_than_arc_length(name):
    found = score(name, "hand")
    assert found.out_of_order == 0
    assert found.correspondence_error < score("arc-length", "hand").correspondence_error
