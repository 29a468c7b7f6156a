import dataclasses

import numpy as np
import pytest
from scipy import linalg, stats

import shapebench as sb
import twins
from shapebench._random import Stream, stream
from shapebench.benchmark.coupling import couple
from shapebench.curves import splines
from truths import spoilers

QUICK = {"n_samples": 300, "rounds": 0, "rng": 0}


def refitted(truth, n=60, every=1):
    return sb.PointDistributionModel.fit(truth.sample(n, rng=1)[:, ::every], closed=truth.closed)


def discs(deviation):
    """Circles whose radius is normal about 1."""
    angles = np.arange(32) * np.pi / 16
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return sb.PointDistributionModel(circle, deviation**2 * np.outer(circle, circle), closed=True)


@pytest.mark.parametrize("name", ["femur", "bump"])
def test_against_shapely_and_scipy_on_the_same_draws(name):
    truth = sb.load_model(name)
    model = refitted(truth, n=5, every=3)
    score = sb.compare(truth, model, n_samples=20, rounds=0, rng=5)
    drawn = couple(truth, model).sample(20, stream(5, Stream.COUPLED_SAMPLES))
    a, b, mean = (
        [twins.catmull_rom(s, truth.closed, 1500 // len(s)) for s in side] for side in (*drawn, [truth.mean])
    )
    assert score.distance == pytest.approx(twins.least_mean(twins.jaccard_matrix(a, b)), abs=1e-4)
    assert score.spread == pytest.approx(twins.jaccard_matrix(a, mean).mean(), abs=1e-4)


def test_against_the_known_transport_distance_of_discs():
    z = stats.norm.ppf((np.arange(600) + 0.5) / 600)
    areas = np.meshgrid((1 + 0.05 * z) ** 2, (1 + 0.1 * z) ** 2)
    limit = twins.least_mean(1 - np.minimum(*areas) / np.maximum(*areas))
    score = sb.compare(discs(0.05), discs(0.1), rounds=0, rng=0)
    assert score.distance == pytest.approx(limit, abs=3 * score.distance_se)


@pytest.mark.parametrize("swapped", [False, True])
def test_each_side_of_a_coupling_is_a_sample_of_its_own_model(swapped):
    truth = sb.load_model("callosum")
    models = [spoilers.truncated(truth, 3), refitted(truth, n=30, every=4)][:: -1 if swapped else 1]
    pair = couple(*models)
    identity = np.eye(len(pair.remainder))
    assert pair.rotation.T @ pair.rotation + pair.remainder.T @ pair.remainder == pytest.approx(
        identity, abs=1e-9
    )
    for model, shapes in zip(models, pair.sample(20_000, np.random.default_rng(0)), strict=True):
        fitted = sb.PointDistributionModel.fit(shapes, closed=True)
        assert linalg.norm(fitted.covariance - model.covariance) < 0.04 * linalg.norm(model.covariance)


@pytest.mark.parametrize("name", ["callosum", "hand"])
def test_the_landmarks_order_and_number_do_not_matter(name):
    truth = sb.load_model(name)
    model = sb.PointDistributionModel.fit(shapes := truth.sample(300, rng=0), closed=truth.closed)
    relabelled = np.roll(shapes, 20 * truth.closed, axis=1)[:, ::-1]
    denser = splines.catmull_rom(shapes, closed=truth.closed, steps=3)
    for landmarks, most in ((relabelled, 1e-4), (denser, 0.003)):
        other = sb.PointDistributionModel.fit(landmarks, closed=truth.closed)
        assert sb.compare(model, other, **QUICK).distance < most


def test_modes_that_only_slide_are_coupled_too():
    square = np.array([[x, 0.0] for x in range(8)] + [[7, 3], [0, 3]])
    slide = np.zeros_like(square)
    slide[3, 0] = 0.1
    model = sb.PointDistributionModel(square, np.outer(slide, slide), closed=True)
    first, second = couple(model, model).sample(10, np.random.default_rng(0))
    assert first == pytest.approx(second)


def test_a_seeds_result_does_not_hang_on_the_signs_or_the_null_directions(monkeypatch):
    truth = spoilers.jittered(spoilers.truncated(sb.load_model("kidney"), 3), 0.05)  # many equal variances
    model = refitted(truth, n=10)
    expected = sb.compare(truth, model, **QUICK).distance
    eigh = np.linalg.eigh

    def another_eigh(matrix):
        order = np.random.default_rng(0).permutation(len(matrix))
        values, vectors = eigh(matrix[np.ix_(order, order)])
        return values, -vectors[order.argsort()]

    monkeypatch.setattr(np.linalg, "eigh", another_eigh)
    again = [sb.PointDistributionModel(m.mean, m.covariance, closed=False) for m in (truth, model)]
    assert not np.allclose(np.abs(again[0].modes), np.abs(truth.modes))
    assert sb.compare(*again, **QUICK).distance == pytest.approx(expected, abs=1e-6)


def test_the_mean_shape_alone_scores_the_spread_and_worse_models_are_marked():
    truth = sb.load_model("kidney")
    alone, wide = (sb.compare(truth, spoilers.rescaled(truth, factor), **QUICK) for factor in (0, 3))
    assert alone.distance == pytest.approx(alone.spread, abs=1e-9)
    assert (alone.worse_than_mean, wide.worse_than_mean) == (False, True)


def test_models_without_variance_or_area_and_a_single_sample():
    still = spoilers.rescaled(sb.load_model("kidney"), 0)
    point = sb.PointDistributionModel(np.zeros((5, 2)), np.zeros((10, 10)), closed=False)
    assert sb.compare(still, still, **QUICK).distance == pytest.approx(0, abs=1e-9)
    assert sb.compare(still, point, **QUICK).distance == sb.compare(point, "kidney", **QUICK).distance == 1
    assert sb.compare("kidney", still, n_samples=1, rounds=0).distance_se is None


@pytest.mark.parametrize("name", ["bump", "hand"])  # the matching moves most of the bumps, and no hand
def test_the_standard_error_is_the_scatter_over_seeds(name):
    truth = sb.load_model(name)
    model = refitted(truth)
    scores = [sb.compare(truth, model, n_samples=150, rounds=0, rng=seed) for seed in range(40)]
    scatter = np.std([score.distance for score in scores], ddof=1)
    assert np.mean([score.distance_se for score in scores]) == pytest.approx(scatter, rel=0.3)


def test_scores_with_arrays_can_be_compared_and_kept_in_a_set():
    score, again = (sb.evaluate("arc-length", "femur", n_shapes=10, **QUICK) for _ in range(2))
    assert len({score, again, dataclasses.replace(score, shape_errors=score.shape_errors[::-1])}) == 2
    assert not score.shape_errors.flags.writeable
