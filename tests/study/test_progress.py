"""Bars move while one of our own methods runs. A user's method is never given a callback."""

import functools

import pytest

import shapebench as sb
from shapebench.study.process import Process, ProcessLost

SMALL = {"n_shapes": 4, "n_samples": 20, "rounds": 0, "rng": 0, "threads": 1}


@pytest.fixture
def reporting():
    pytest.importorskip("pycpd")
    return sb.methods.get("pycpd", n_points=32)


def test_the_method_takes_the_first_half_of_a_score(reporting):
    shares = []
    sb.evaluate(reporting, "hand", progress=shares.append, **SMALL)
    assert shares[:4] == [0.125, 0.25, 0.375, 0.5]
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("isolate", [True, False])
def test_a_study_hears_of_each_shape(reporting, isolate):
    shares = []
    study = sb.run_study(
        "hand", {"m": reporting}, repeats=1, isolate=isolate, progress=shares.append, **SMALL
    )
    assert {0.0625, 0.125, 0.1875, 0.25} <= set(shares)  # the oracle's cell is the second half
    assert shares == sorted(shares)
    assert "progress" not in study.plan.options["m"]


def test_a_callback_that_raises_ends_the_study_and_fails_no_cell(reporting, tmp_path):
    def give_up(share):
        if share == 0.0625:
            raise LookupError

    with pytest.raises(LookupError):
        sb.run_study("hand", reporting, repeats=1, isolate=False, progress=give_up, out=tmp_path, **SMALL)
    assert not sb.load_study(tmp_path).failures


def test_a_users_method_keeps_the_word_for_itself(reporting):
    seen = []

    def own(contours, *, closed, n_landmarks, progress="off", **more):
        seen.append((progress, sorted(more)))
        return sb.methods.get("arc-length")(contours, closed=closed, n_landmarks=n_landmarks)

    @functools.wraps(reporting.func)
    def disguised(*arguments, **keywords):
        return own(*arguments, **keywords)

    for method in (own, disguised):
        sb.evaluate(method, "hand", progress=lambda share: None, **SMALL)
    assert seen == [("off", ["rng", "threads"]), ("off", [])]
    with pytest.raises(sb.InputError, match="the benchmark sets it"):
        sb.methods.get("pycpd", progress=print)


def test_a_call_that_never_stops_reporting_still_meets_its_time_limit(module):
    module("chatty", "def run(progress):\n    while True:\n        progress(0.5)\n")
    with Process() as process, pytest.raises(ProcessLost, match="ran out of time"):
        process.call(__import__("chatty").run, progress=lambda share: None, time_limit=0.05)
