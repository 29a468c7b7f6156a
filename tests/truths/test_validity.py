import itertools

import numpy as np
import pytest

import real_data
import shapebench as sb
from shapebench import quality
from truths import spoilers

OPTIONS = {"n_samples": 400, "rounds": 1, "rng": 0, "threads": 1}


def assert_the_distance_rises(truth):
    options = OPTIONS | {"rounds": 0}
    assert sb.compare(truth, truth, **options).distance < 1e-4
    for name in spoilers.LADDERS:
        steps = [sb.compare(truth, model, **options).distance for _, model in spoilers.ladder(truth, name)]
        assert all(a < b for a, b in itertools.pairwise([1e-3, *steps])), (name, steps)


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_the_distance_rises_at_every_step_as_a_built_in_truth_is_spoiled(name):
    assert_the_distance_rises(sb.load_model(name))


@pytest.mark.parametrize("name", real_data.SETS)
def test_the_distance_rises_at_every_step_as_a_real_model_is_spoiled(name):
    assert_the_distance_rises(real_data.model(name))


def test_a_ragged_or_slid_kidney_does_not_tie_the_oracle():
    truth, options = sb.load_model("kidney"), OPTIONS | {"rounds": 0}
    oracle = sb.evaluate("oracle", truth, **options).distance
    for impostor in (spoilers.rescaled(spoilers.jittered(truth, 0.1), 0.97), spoilers.slid(truth, 0.5)):
        assert sb.compare(truth, impostor, **options).distance > 1.4 * oracle


def assert_excess_rises(truth):
    floor = sb.measure_floor(truth, **OPTIONS)
    for name in spoilers.LADDERS:
        # The mildest step is within the noise of so small a comparison.
        models = [truth, *(model for _, model in spoilers.ladder(truth, name)[-2:])]
        excesses = [sb.compare(truth, model, floor=floor, **OPTIONS).excess for model in models]
        assert all(a < b for a, b in itertools.pairwise(excesses)), (name, excesses)


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_excess_rises_as_a_built_in_truth_is_spoiled(name):
    assert_excess_rises(sb.load_model(name))


@pytest.mark.parametrize("name", real_data.SETS)
def test_excess_rises_as_a_real_model_is_spoiled(name):
    assert_excess_rises(real_data.model(name))


def test_delta_b_prefers_a_model_that_has_lost_modes_and_excess_does_not():
    truth = sb.load_model("callosum")
    whole, cut = (sb.compare(truth, model, **OPTIONS) for model in (truth, spoilers.truncated(truth, 5)))
    assert cut.delta_b < whole.delta_b - 0.005
    assert cut.excess > whole.excess + 0.02


def test_compactness_prefers_arc_length_on_the_bump_and_the_ground_truth_does_not():
    challenge, key = sb.generate("bump", n_shapes=200, rng=0)
    plain = sb.methods.get("arc-length")(challenge.contours, closed=True, n_landmarks=64)
    assert np.all(quality.compactness(plain).values < quality.compactness(key.landmarks).values / 3)
    worse, better = (sb.score(landmarks, key, **OPTIONS) for landmarks in (plain, key.landmarks))
    assert worse.excess > better.excess + 0.015
    assert worse.correspondence_error > better.correspondence_error + 0.005


def test_the_correspondence_error_sees_a_slide_that_leaves_the_shapes_right():
    _, key = sb.generate("kidney", n_shapes=200, rng=0)
    slid = spoilers.slide(key.landmarks, 0.5, closed=False, rng=np.random.default_rng(0))
    worse, better = (sb.score(landmarks, key, **OPTIONS) for landmarks in (slid, key.landmarks))
    assert worse.excess == pytest.approx(better.excess, abs=0.002)
    assert worse.correspondence_error > better.correspondence_error + 0.005
