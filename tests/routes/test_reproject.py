"""Landmarks are moved by a known similarity, so the right answer is where they were."""

import numpy as np
import pytest
import shapely

import figures
import real_data
import shapebench as sb
from shapebench import alignment
from shapebench.benchmark import display
from shapebench.curves import polylines, splines
from shapebench.curves.kind import Curve
from shapebench.curves.reproject import put_back

SETTINGS = {"n_samples": 30, "rounds": 1, "threads": 1}


def reproject(landmarks, challenge):
    return put_back(np.array(landmarks), challenge)[0]


def moved(landmarks):
    rng = np.random.default_rng(0)
    z = polylines.as_complex(landmarks)
    size, turn, x, y = rng.normal(size=(4, len(z), 1))
    return polylines.as_points(np.exp(4 * size + 9j * turn) * (z + x + 1j * y))


def along(challenge, positions):
    """Points at `positions` from a random start, every other shape's in reverse."""
    starts = np.random.default_rng(1).random(len(challenge.ids)) * challenge.closed
    return np.array(
        [
            polylines.points_at(contour, start + positions, closed=challenge.closed)[:: (-1) ** i]
            for i, (contour, start) in enumerate(zip(challenge.contours, starts, strict=True))
        ]
    )


def worst_miss(found, expected):
    return (np.linalg.norm(found - expected, axis=2).max(axis=1) / np.ptp(expected, axis=1).max(axis=1)).max()


def spacing(kind):
    rng = np.random.default_rng(2)
    bunched = np.cumsum(rng.gamma(0.15, size=64))
    return {
        "even": np.linspace(0, 0.99, 64),
        "bunched": bunched / bunched[-1],
        "few": np.linspace(0, 0.9, 8),
        "half": np.linspace(0.2, 0.7, 32),
        "shuffled": rng.random(40),
    }[kind]


@pytest.mark.parametrize("kind", ["even", "bunched", "few", "half", "shuffled"])
@pytest.mark.parametrize("truth", sb.truths.SUITES["standard"])
def test_points_of_the_contour_return_exactly(truth, kind):
    challenge, _ = sb.generate(truth, n_shapes=3, rng=0)
    landmarks = along(challenge, spacing(kind))
    assert worst_miss(reproject(moved(landmarks), challenge), landmarks) < 1e-9


@pytest.mark.parametrize("truth", sb.truths.SUITES["standard"])
def test_true_landmarks_return_even_with_jitter(truth):
    challenge, key = sb.generate(truth, n_shapes=8, rng=0)
    assert worst_miss(reproject(moved(key.landmarks), challenge), key.landmarks) < 0.005
    sizes = np.ptp(key.landmarks, axis=1).max(axis=1)[:, None, None]
    jittered = key.landmarks + 0.002 * sizes * np.random.default_rng(0).normal(size=key.landmarks.shape)
    found = reproject(moved(jittered), challenge)
    assert worst_miss(found, key.landmarks) < 0.012
    for contour, points in zip(challenge.contours, found, strict=True):
        assert polylines.project(contour, points, closed=challenge.closed)[1].max() < 1e-12


def test_real_cells():
    outlines = real_data.outlines("cells_osteosarcoma.csv")
    contours = np.array([polylines.resample(outline, 512, closed=True) for outline in outlines])
    challenge = sb.Challenge(contours, Curve(True), 64, tuple(map(str, range(len(contours)))))
    landmarks = along(challenge, spacing("even"))
    assert worst_miss(reproject(moved(landmarks), challenge), landmarks) < 1e-9


@pytest.mark.parametrize("curve", ["polyline", "spline"])
def test_control_point_inputs_admit_both_curves(curve):
    challenge, _ = sb.generate("hand", n_shapes=3, inputs="control-points", rng=0)
    points = challenge.contours
    on_spline = splines.catmull_rom(points, closed=False, steps=3)[:, 1::3]
    landmarks = on_spline if curve == "spline" else (points[:, 1:] + points[:, :-1]) / 2
    assert np.array_equal(reproject(landmarks, challenge), landmarks)
    assert worst_miss(reproject(moved(landmarks), challenge), landmarks) < 1e-3


def test_landmarks_on_their_contours_stay_put_and_the_score_says_so():
    challenge, key = sb.generate("starfish", n_shapes=6, rng=0)
    mixed = np.concatenate([key.landmarks[:3], moved(key.landmarks)[3:]])
    given = mixed.copy()
    assert np.array_equal(reproject(mixed, challenge)[:3], key.landmarks[:3])
    assert np.array_equal(mixed, given)
    assert sb.score(mixed, key, reproject=True, **SETTINGS).reprojected
    untouched = sb.score(key.landmarks.copy(), key, reproject=True, **SETTINGS)
    assert untouched == sb.score(key.landmarks, key, **SETTINGS)


def test_a_speck_that_happens_to_lie_on_the_contour_is_not_taken_as_placed():
    challenge, key = sb.generate("kidney", n_shapes=2, rng=0)
    specks = key.landmarks[:, :1] + 1e-4 * (key.landmarks - key.landmarks[:, :1])
    assert worst_miss(reproject(specks, challenge), key.landmarks) < 1e-3


def test_evaluate_reprojects_when_asked():
    def aligning(contours, *, closed, n_landmarks):
        return alignment.align(sb.methods.get("arc-length")(contours, closed=closed, n_landmarks=n_landmarks))

    settings = {"n_shapes": 8, "rng": 0, **SETTINGS}
    with pytest.raises(sb.LandmarkError, match="off its contour"):
        sb.evaluate(aligning, "callosum", **settings)
    score = sb.evaluate(aligning, "callosum", reproject=True, **settings)
    assert score.reprojected
    assert score.delta_b == pytest.approx(sb.evaluate("arc-length", "callosum", **settings).delta_b, abs=1e-6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x[::-1], "no rotation, scale and shift fits"),
        (lambda x: x * [1, 1.3], "no rotation, scale and shift fits"),
        (lambda x: x[..., ::-1], "mirror image"),
        (lambda x: x[:, ::16], "5 different landmarks"),
        (lambda x: 0 * x, "5 different landmarks"),
    ],
)
def test_what_does_not_fit_is_refused(spoil, message):
    challenge, key = sb.generate("callosum", n_shapes=2, rng=0)
    with pytest.raises(sb.LandmarkError, match=rf"shape 0 \(shape1\).*{message}"):
        reproject(spoil(moved(key.landmarks)), challenge)


def test_a_symmetric_contour_is_refused():
    turns = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    ellipse = np.stack([2 * np.cos(turns), np.sin(turns)], axis=-1)[None]
    with pytest.raises(sb.LandmarkError, match="more than one way"):
        reproject(moved(ellipse[:, ::8]), sb.Challenge(ellipse, Curve(True), 64, ("a",)))


def sizes_of(landmarks):
    return np.linalg.norm(np.ptp(landmarks, axis=1), axis=1)[:, None]


def predicted(landmarks, kind):
    """Off by about 1% of their size, each by itself or in smooth waves."""
    rng, (n, m, _) = np.random.default_rng(3), landmarks.shape
    waves = np.sqrt(2) * np.sin(np.linspace(0, 8 * np.pi, m)[:, None] + rng.uniform(0, 7, (n, 1, 2)))
    offsets = rng.normal(size=(n, m, 2)) if kind == "scattered" else waves
    return landmarks + 0.01 * sizes_of(landmarks)[..., None] * offsets


@pytest.mark.parametrize("kind", ["scattered", "smooth"])
@pytest.mark.parametrize("truth", sb.truths.SUITES["standard"])
def test_landmarks_beside_the_contour_go_to_its_nearest_points_and_the_score_says_how_far(truth, kind):
    challenge, key = sb.generate(truth, n_shapes=6, rng=0)
    given = predicted(key.landmarks, kind)
    curves = (shapely.linearrings if challenge.closed else shapely.linestrings)(challenge.contours)
    moves = shapely.shortest_line(curves[:, None], shapely.points(given))
    nearest = shapely.get_coordinates(shapely.get_point(moves, 0)).reshape(given.shape)
    assert worst_miss(reproject(given, challenge), nearest) < 1e-9

    score = sb.score(given, key, reproject=True, **SETTINGS)
    miss = (shapely.length(moves) / sizes_of(given)).mean()
    assert score.reprojection_miss == pytest.approx(miss)
    assert score.distance == pytest.approx(sb.score(nearest, key, **SETTINGS).distance, abs=1e-6)
    assert sb.Score.from_dict(score.to_dict()) == score
    assert f"mean distance of {miss:.2%}" in display.remarks([score], False)[-1]
    with pytest.raises(sb.LandmarkError, match="reproject=True"):
        sb.score(given, key, **SETTINGS)


@pytest.mark.parametrize("m", [4, 64])
def test_landmarks_beside_a_symmetric_contour_need_no_transform(m):
    circle = figures.regular(512)
    found = reproject([1.025 * circle[:: 512 // m]], sb.Challenge(circle[None], Curve(True), m, ("a",)))
    assert found[0] == pytest.approx(circle[:: 512 // m], abs=1e-4)


def test_a_frame_that_is_only_slightly_off_is_still_undone():
    challenge, _ = sb.generate("hand", n_shapes=3, rng=0)
    landmarks = along(challenge, spacing("bunched"))
    shifted = landmarks + 0.01 * sizes_of(landmarks)[..., None]
    assert worst_miss(reproject(shifted, challenge), landmarks) < 1e-9


@pytest.mark.parametrize("truth", ["femur", "hand"])
def test_rough_landmarks_in_an_aligned_frame_return_only_to_their_own_contours(truth):
    challenge, key = sb.generate(truth, n_shapes=8, rng=0)
    given = predicted(key.landmarks, "scattered")
    found = reproject(moved(given), challenge)
    assert (np.linalg.norm(found - reproject(given, challenge), axis=2) / sizes_of(given)).mean() < 0.005
    with pytest.raises(sb.LandmarkError, match="no rotation, scale and shift fits"):
        reproject(moved(np.roll(key.landmarks, 5, axis=0)), challenge)
