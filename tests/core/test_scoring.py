import dataclasses
import json

import numpy as np
import pytest

import shapebench as sb
import twins
from shapebench import alignment
from shapebench._random import Stream, stream
from shapebench.benchmark import comparison
from shapebench.benchmark.coupling import Coupling
from shapebench.curves import polylines, splines
from shapebench.curves.correspondence import correspondence_errors
from shapebench.curves.placement import place
from shapebench.curves.raster import rasteriser

QUICK = {"n_samples": 60, "rounds": 2}
arc_length = sb.methods.get("arc-length")


def scaled(model, factor):
    return sb.PointDistributionModel(model.mean, model.covariance * factor**2, closed=model.closed)


@pytest.fixture(scope="module")
def key():
    return sb.generate("callosum", n_shapes=30, rng=0)[1]


def test_compare_against_shapely_and_scipy_on_the_same_draws():
    truth = sb.load_model("femur")
    model = sb.PointDistributionModel.fit(truth.sample(20, rng=0)[:, ::3], closed=False)
    score = sb.compare(truth, model, n_samples=16, rounds=1, rng=5)

    def curves(side, purpose, copy):
        return [
            twins.catmull_rom(s, False, 1500 // len(s))
            for s in side.sample(16, rng=stream(5, purpose, 0, copy))
        ]

    t = [curves(truth, Stream.TRUTH_SAMPLES, copy) for copy in (0, 1)]
    m = [curves(model, Stream.MODEL_SAMPLES, copy) for copy in (0, 1)]
    across = twins.jaccard_matrix(t[0], m[0])
    floors = [twins.least_mean(twins.jaccard_matrix(*pair)) for pair in (t, m)]
    assert [score.delta_b, score.floor, score.model_floor] == pytest.approx(
        [twins.least_mean(across), *floors], abs=1e-4
    )
    assert score.excess == pytest.approx(twins.least_mean(across) - min(floors), abs=2e-4)
    assert score.nearest_truth == pytest.approx(across.min(axis=0).mean(), abs=1e-4)
    assert score.nearest_model == pytest.approx(across.min(axis=1).mean(), abs=1e-4)
    means = [[twins.catmull_rom(side.mean, False, 200)] for side in (truth, model)]
    assert score.mean_shape_distance == pytest.approx(twins.jaccard_matrix(*means)[0, 0], abs=1e-5)


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_doubling_the_resolution_changes_little(name):
    truth = sb.load_model(name)
    gap = np.linalg.norm(np.diff(truth.mean, axis=0), axis=1).mean()
    rough = sb.PointDistributionModel(
        truth.mean, truth.covariance + (0.2 * gap) ** 2 * np.eye(128), closed=truth.closed
    )
    usual, doubled = (
        sb.compare(truth, rough, n_samples=200, rounds=1, rng=0, resolution=r) for r in (512, 1024)
    )
    assert doubled.delta_b == pytest.approx(usual.delta_b, abs=1e-4)


def test_excess_catches_the_narrow_model_that_delta_b_rewards():
    truth = sb.load_model("callosum")
    same, narrow = (sb.compare(truth, scaled(truth, f), n_samples=1000, rounds=4, rng=0) for f in (1, 0.85))
    assert narrow.delta_b < same.delta_b
    assert abs(same.excess) < 0.002 < 0.01 < narrow.excess


def test_one_seed_gives_one_score_by_every_route():
    challenge, key = sb.generate("kidney", n_shapes=20, rng=3)
    landmarks = arc_length(challenge.contours, closed=False, n_landmarks=64)
    options = {"n_samples": 400, "rounds": 3}
    expected = sb.score(landmarks, key, rng=3, threads=1, **options)
    assert sb.score(landmarks, key, threads=7, **options) == expected
    assert sb.score(landmarks, key, floor=sb.measure_floor("kidney", rng=3, **options), **options) == expected
    assert sb.evaluate(arc_length, "kidney", n_shapes=20, rng=3, threads=2, **options) == expected
    assert sb.score(landmarks, key, rng=4, **options).delta_b != expected.delta_b


@pytest.mark.parametrize(
    "rng", [None, np.random.default_rng(0), np.random.SeedSequence(1), [1, 2], np.int32(5)]
)
def test_the_recorded_seed_repeats_the_score(rng):
    score = sb.evaluate("oracle", "bump", n_shapes=10, rng=rng, **QUICK)
    assert sb.evaluate("oracle", "bump", n_shapes=10, rng=score.protocol.seed, **QUICK) == score


def test_no_sample_is_used_twice(monkeypatch):
    drawn, sample = [], sb.PointDistributionModel.scores

    def recorded(self, n, rng):
        drawn.append(rng.bit_generator.state["state"]["state"])
        return sample(self, n, rng)

    monkeypatch.setattr(sb.PointDistributionModel, "scores", recorded)
    monkeypatch.setattr(
        comparison, "couple", lambda a, b: Coupling.from_agreement(a, b, np.eye(len(a.modes), len(b.modes)))
    )
    sb.evaluate("oracle", "kidney", n_shapes=20, rng=0, **QUICK)
    assert len(set(drawn)) == len(drawn) >= 9


def test_each_sample_set_is_rasterised_once(monkeypatch):
    counts, rasterise = [], rasteriser.rasterise
    monkeypatch.setattr(
        rasteriser, "rasterise", lambda sets, *rest: counts.append(len(sets)) or rasterise(sets, *rest)
    )
    sb.evaluate("arc-length", "kidney", n_shapes=200, rounds=3, rng=0)
    assert sum(counts) == 2 + 4 * 3


def test_a_floor_from_other_settings_is_refused():
    with pytest.raises(ValueError, match="floor was measured under"):
        sb.compare("kidney", "kidney", rng=0, floor=sb.measure_floor("femur", rng=0, **QUICK), **QUICK)


def test_open_and_closed_models_are_not_compared():
    with pytest.raises(ValueError, match="truth is open and the model is closed"):
        sb.compare("kidney", "callosum")


def test_a_request_that_cannot_fit_is_refused_before_the_method_runs():
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        sb.evaluate(lambda *_, **__: pytest.fail("ran"), "kidney", n_samples=10**9)
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        sb.generate("kidney", n_shapes=10**9)


def test_a_score_is_strict_json_and_comes_back(key):
    shares = []
    for rounds in (0, 1, 3):
        score = sb.score(key.landmarks, key, n_samples=40, rounds=rounds, progress=shares.append)
        assert sb.Score.from_dict(json.loads(json.dumps(score.to_dict(), allow_nan=False))) == score
    assert score.delta_b_se == pytest.approx(np.std(score.delta_b_rounds, ddof=1) / np.sqrt(3))
    assert (score.protocol.n_shapes, score.protocol.inputs, score.protocol.truth_hash) == (
        30,
        "resampled",
        key.truth.hash,
    )
    assert shares[5:] == pytest.approx(np.arange(1, 11) / 10)


@pytest.mark.parametrize("name", ["kidney", "callosum"])
def test_the_challenge_does_not_give_the_answer_away(name):
    challenge, key = sb.generate(name, n_shapes=200, rng=0)
    assert {field.name for field in dataclasses.fields(challenge)} == {
        "shapes",
        "kind",
        "n_landmarks",
        "ids",
    }
    steps = np.linalg.norm(np.diff(challenge.contours, axis=1), axis=2)
    assert np.quantile(np.abs(steps / steps.mean(axis=1, keepdims=True) - 1), 0.9) < 0.03
    placed = place(key.landmarks, key)
    spacing = placed.positions[:, 1:-1] * (challenge.contours.shape[1] - (not challenge.closed))
    assert abs(np.exp(2j * np.pi * spacing).mean()) < 0.1
    if challenge.closed:
        assert abs(np.exp(2j * np.pi * placed.positions[:, 0]).mean()) < 0.2


def test_control_points_are_the_answer():
    challenge, key = sb.generate("femur", n_shapes=5, inputs="control-points", rng=0)
    assert (challenge.contours == key.landmarks).all()
    assert key.transforms.inverse().apply(key.landmarks) == pytest.approx(
        key.truth.sample(5, rng=stream(0, Stream.SHAPES, 5, 0))
    )


@pytest.mark.parametrize("name", ["kidney", "callosum"])
def test_boundary_noise_has_the_size_asked_for(name):
    (clean, key), (noisy, noisy_key) = (
        sb.generate(name, n_shapes=100, noise=noise, rng=0) for noise in (0, 0.02)
    )
    moved = key.transforms.inverse().apply(noisy.contours) - key.transforms.inverse().apply(clean.contours)
    assert np.sqrt((moved**2).sum(axis=2).mean() / key.truth.mean.var(axis=0).sum()) == pytest.approx(
        0.02, rel=0.05
    )
    assert place(noisy_key.landmarks, noisy_key).out_of_order == 0


def test_a_method_gets_what_it_accepts_and_cannot_spoil_the_key():
    seen = {}

    def careless(contours, *, closed, n_landmarks, rng, threads):
        seen.update(rng=rng, threads=threads, n_landmarks=n_landmarks)
        landmarks = arc_length(contours, closed=closed, n_landmarks=n_landmarks)
        contours[:] = 0
        return landmarks.tolist()

    options = {"n_shapes": 10, "n_landmarks": 20, "rng": 0, "threads": 1, **QUICK}
    assert sb.evaluate(careless, "kidney", **options) == sb.evaluate("arc-length", "kidney", **options)
    assert isinstance(seen.pop("rng"), np.random.Generator)
    assert seen == {"threads": 1, "n_landmarks": 20}
    assert sb.evaluate("oracle", "kidney", **options).correspondence_error == pytest.approx(0, abs=1e-12)


def spoil_one(landmarks, change):
    return [change(shape) if i == 4 else shape for i, shape in enumerate(landmarks)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: None, "return statement"),
        (lambda x: x[1:], "29 shapes, but the challenge has 30"),
        (lambda x: x.transpose(0, 2, 1), r"shape 0 .* must have shape \(points, 2\)"),
        (lambda x: x[:, ::2], "shape 0 .* has 32 landmarks, but the challenge asks for 64"),
        (lambda x: spoil_one(x, lambda s: [*s, s[0]]), "shape 4 .* repeated at the end"),
        (lambda x: spoil_one(x, lambda s: s * np.nan), "shape 4 .* non-finite"),
        (alignment.align, "shape 0 .* aligned frame"),
        (lambda x: x - x.mean(axis=1, keepdims=True), "aligned frame"),
        (lambda x: x * 1e300, "aligned frame"),
        (lambda x: x[..., ::-1], "x and y swapped"),
        (lambda x: x[::-1], "fits contour 29"),
        (lambda x: spoil_one(x, lambda s: s + 0.015 * np.ptp(s, axis=0).max()), "shape 4 .* project it back"),
    ],
)
def test_bad_landmarks_name_the_shape_and_the_cause(key, spoil, message):
    with pytest.raises(sb.LandmarkError, match=message):
        sb.score(spoil(key.landmarks), key)


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
@pytest.mark.parametrize("inputs", ["resampled", "control-points"])
def test_points_on_the_polyline_or_on_its_spline_are_accepted(name, inputs):
    challenge, key = sb.generate(name, n_shapes=60, inputs=inputs, rng=1)
    closed = challenge.closed
    assert place(key.landmarks, key).out_of_order == 0
    on_polyline = [polylines.resample(c, 64, closed=closed) for c in challenge.contours]
    assert place(np.array(on_polyline), key).out_of_order == 0
    for through in (challenge.contours, key.landmarks):
        on_spline = [
            polylines.resample(c, 64, closed=closed)
            for c in splines.catmull_rom(through, closed=closed, steps=9)
        ]
        assert place(np.array(on_spline), key).positions.shape == (60, 64)


@pytest.mark.parametrize("name", ["kidney", "callosum"])
def test_landmarks_out_of_order_are_scored_and_counted(name):
    key = sb.generate(name, n_shapes=20, rng=0)[1]
    landmarks = key.landmarks.copy()
    landmarks[:3, [10, 11]] = landmarks[:3, [11, 10]]
    landmarks[5] = landmarks[5, ::-1]
    assert sb.score(landmarks, key, **QUICK).out_of_order == 4
    backwards = sb.score(key.landmarks[:, ::-1], key, **QUICK)
    assert (backwards.out_of_order, backwards.correspondence_error) == (0, pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize("closed", [True, False])
def test_the_correspondence_error_against_its_definition(closed):
    rng = np.random.default_rng(0)
    knots = np.sort(np.arange(8) / 8 + rng.uniform(0.01, 0.11, (9, 8)), axis=1)
    true = rng.random((9, 5))
    starts = rng.random((9, 1)) * closed
    ends = (
        np.column_stack([knots, knots[:, 0] + 1])
        if closed
        else np.pad(knots, ((0, 0), (1, 1)), constant_values=((0, 0), (0, 1)))
    )
    misses = np.full((9, 9, 5), np.nan)
    for i, j in np.argwhere(~np.eye(9, dtype=bool)):
        miss = np.interp(true[i] + closed * (true[i] < ends[i, 0]), ends[i], ends[j]) - true[j]
        misses[i, j] = np.minimum(miss % 1, -miss % 1) if closed else abs(miss)
    by_shape, by_landmark = correspondence_errors((knots + starts) % 1, (true + starts) % 1, closed=closed)
    assert by_landmark == pytest.approx(np.nanmean(misses, axis=(0, 1)))
    assert by_shape == pytest.approx(np.nanmean(misses + misses.transpose(1, 0, 2), axis=(1, 2)) / 2)


def test_one_bad_shape_does_not_mark_the_few_that_it_is_paired_with():
    true = np.tile(np.arange(8) / 8 + 0.01, (800, 1))
    found = true.copy()
    found[100] = (found[100] + 0.3) % 1
    by_shape, by_landmark = correspondence_errors(found, true, closed=True)
    assert by_shape == pytest.approx(np.where(np.arange(800) == 100, 0.3, 0.3 / 799))
    assert by_shape.mean() == pytest.approx(by_landmark.mean())


def test_the_errors_say_where_on_the_outline_a_method_fails():
    key = sb.generate("kidney", n_shapes=40, rng=0)[1]
    places = np.tile(np.arange(64.0), (40, 1))
    places[:, 20] += np.random.default_rng(0).uniform(-0.8, 0.8, 40)
    score = sb.score(splines.evaluate(key.landmarks, places, closed=False), key, n_samples=20, rounds=0)
    assert np.flatnonzero(score.landmark_errors > 1e-4).tolist() == [20]
    assert score.shape_errors.shape == (40,)


def test_without_rounds_the_distance_is_the_same_and_the_rest_is_missing(key):
    quick, full = (sb.score(key.landmarks, key, n_samples=60, rounds=rounds) for rounds in (0, 2))
    assert (quick.distance, quick.distance_se, quick.spread) == (full.distance, full.distance_se, full.spread)
    assert np.isnan([quick.excess, quick.delta_b, quick.floor, quick.excess_se]).all()
    assert (quick.to_dict()["excess"], quick.nearest_truth) == (None, None)
    assert "excess" not in repr(quick)


def test_training_shapes_are_in_no_test_challenge(tmp_path):
    def shapes(**options):
        key = sb.generate("femur", n_shapes=50, **options)[1]
        return set(key.transforms.inverse().apply(key.landmarks)[:, 0, 0].round(10))

    training = shapes(split="train", rng=0)
    assert training == shapes(split="train", rng=0)
    assert not any(training & shapes(rng=seed) for seed in range(20))
    sb.save_key(sb.generate("femur", n_shapes=5, split="train", rng=0)[1], tmp_path / "key")
    key = sb.load_key(tmp_path / "key")
    score = sb.score(key.landmarks, key, **QUICK)
    assert score == sb.evaluate("oracle", "femur", n_shapes=5, split="train", rng=0, **QUICK)
    assert score.protocol.split == "train"
    with pytest.raises(sb.InputError, match="split must be 'test' or 'train'"):
        sb.generate("femur", split="validation")


def test_arc_length_finds_its_own_start(key):
    landmarks = arc_length(key.challenge.contours, closed=True, n_landmarks=64)
    assert sb.score(landmarks, key, **QUICK).correspondence_error < 0.015


def test_true_landmarks_at_a_cusp_are_in_order():
    key = sb.generate("hand", rng=2)[1]  # on one shape, the web between two fingers folds
    assert place(key.landmarks, key).out_of_order == 0


@pytest.mark.parametrize("jitter", [0, 0.03])
def test_drafts_are_audited_against_the_full_resolution(jitter, monkeypatch):
    truth = sb.load_model("callosum")
    covariance = truth.covariance + jitter**2 * truth.mean.var(axis=0).sum() * np.eye(128)
    model = sb.PointDistributionModel(truth.mean, covariance, closed=True)
    sizes, rasterise = set(), rasteriser.rasterise

    def recorded(sets, *rest):
        sizes.update(size for polygons in sets for size in polygons.sizes())
        return rasterise(sets, *rest)

    monkeypatch.setattr(rasteriser, "rasterise", recorded)
    floor = sb.measure_floor(model, n_samples=1000, rounds=1, rng=5)
    assert sizes == {256}
    a, b = (
        splines.outline(model.sample(1000, rng=stream(5, Stream.TRUTH_SAMPLES, 0, copy)), closed=True)
        for copy in (0, 1)
    )
    columns = sb.linear_sum_assignment(sb.jaccard_distance_matrix(a, b))[1]
    assert floor.rounds[0] == pytest.approx(sb.paired_distances(a, b[columns]).mean(), abs=1e-4)
