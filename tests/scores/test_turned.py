import numpy as np
import pytest

import figures
import real_data
import shapebench as sb
from shapebench.benchmark.recovery import recover

QUICK = {"n_samples": 300, "rounds": 0, "rng": 0}


def no_correspondence(contours, *, closed, n_landmarks):
    return contours[:, np.linspace(0, contours.shape[1] - 1, n_landmarks, dtype=int)]


def eggs():
    """Ellipses that are a little wider at one end."""
    length, taper, bend = np.random.default_rng(0).normal(
        [[1.5], [0.04], [0]], [[0.1], [0.03], [0.04]], (3, 60)
    )
    x, y = figures.regular(48).T[:, :, None]
    outlines = np.stack([length * x, y * (1 + taper * x) + bend * x**2]).T
    return sb.model_from_outlines(outlines, closed=True, find_start=False)


def given_eggs():
    return sb.model_from_outlines(
        sb.read_shapes(real_data.path("inputs", "near-symmetric-eggs.csv")), closed=True
    )


@pytest.mark.parametrize("truth", [eggs, given_eggs, real_data.cells])
def test_on_nearly_symmetric_shapes_no_correspondence_is_far_worse_than_arc_length(truth):
    toy, plain = (sb.evaluate(m, truth(), n_shapes=400, **QUICK) for m in (no_correspondence, "arc-length"))
    assert toy.distance > 3 * plain.distance
    assert (toy.worse_than_mean, plain.worse_than_mean) == (True, False)


def test_two_wrong_starts_are_named():
    key = sb.generate("vertebra", n_shapes=200, rng=0)[1]
    landmarks = key.landmarks.copy()
    landmarks[0], landmarks[122] = np.roll(landmarks[0], 32, axis=0), np.roll(landmarks[122], -20, axis=0)
    score = sb.score(landmarks, key, **QUICK)
    assert score.turned == ("shape001", "shape123")
    assert np.flatnonzero(score.shape_errors > 0.02).tolist() == [0, 122]


def test_with_none_turned_the_fit_is_exactly_the_papers():
    challenge, key = sb.generate("callosum", n_shapes=50, rng=0)
    landmarks = sb.methods.get("arc-length")(challenge.contours, closed=True, n_landmarks=64)
    score = sb.score(landmarks, key, **QUICK)
    assert score.turned == ()
    assert (
        score.model_hash
        == sb.PointDistributionModel.fit(key.transforms.inverse().apply(landmarks), closed=True).hash
    )


@pytest.mark.parametrize(("degrees", "found"), [(25, False), (35, True), (-100, True), (180, True)])
def test_a_turned_shape_is_rotated_back_about_its_centroid(degrees, found):
    key = sb.generate("femur", n_shapes=30, rng=0)[1]
    landmarks = key.landmarks.copy()
    centroids = landmarks[:12].mean(axis=1, keepdims=True)
    landmarks[:12] = figures.rotated(landmarks[:12] - centroids, np.radians(degrees)) + centroids
    model, turned = recover(landmarks, key, 1)
    assert turned == key.challenge.ids[: 12 * found]
    assert np.allclose(model.covariance, recover(key.landmarks, key, 1)[0].covariance, atol=1e-12) == found


def test_a_truth_that_turns_its_own_shapes_has_none_turned():
    shapes = sb.load_model("callosum").sample(100, rng=0)
    angles = np.random.default_rng(0).uniform(-1.5, 1.5, 100)
    truth = sb.PointDistributionModel.fit(list(map(figures.rotated, shapes, angles)), closed=True)
    key = sb.generate(truth, n_shapes=100, rng=0)[1]
    assert (
        recover(key.landmarks, key, 1)[1]
        == recover(np.roll(key.landmarks, 9, axis=1)[:, ::2], key, 1)[1]
        == ()
    )


def test_landmarks_on_one_point_have_no_pose():
    key = sb.generate("callosum", n_shapes=10, rng=0)[1]
    landmarks = key.landmarks.copy()
    landmarks[3] = landmarks[3, 0]
    assert sb.score(landmarks, key, **QUICK).turned == ()
