import copy
import pickle
import signal
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import figures
import real_data
import shapebench as sb
from shapebench import PointDistributionModel, _threads
from shapebench.curves import polylines


def lopsided(n, seed=0):
    rng = np.random.default_rng(seed)
    ring = figures.regular(60) * [1.6, 1] + 0.3 * figures.regular(60)[:, :1] ** 2
    return np.array(
        [ring * np.linalg.norm(figures.blob(rng, 60, 0.03), axis=1, keepdims=True) for _ in range(n)]
    )


def test_fit_is_the_sample_mean_and_covariance():
    landmarks = np.random.default_rng(0).normal(size=(30, 5, 2))
    model = PointDistributionModel.fit(landmarks, closed=False)
    assert model.mean == pytest.approx(landmarks.mean(axis=0))
    assert model.covariance == pytest.approx(np.cov(landmarks.reshape(30, 10).T))


def test_samples_have_the_models_moments():
    model = PointDistributionModel.fit(np.random.default_rng(0).normal(size=(30, 4, 2)), closed=True)
    again = PointDistributionModel.fit(model.sample(100_000, rng=1), closed=True)
    assert again.mean == pytest.approx(model.mean, abs=0.02)
    assert again.covariance == pytest.approx(model.covariance, abs=0.03)


def test_repeated_eigenvalues_give_stable_samples():
    nudge = np.random.default_rng(0).normal(size=(8, 8)) * 1e-16
    covariance = np.diag([1.0, 1, 1, 1, 0.25, 0.25, 0, 0])
    a, b = (
        PointDistributionModel(figures.SQUARE, c, closed=True)
        for c in (covariance, covariance + nudge + nudge.T)
    )
    assert a.sample(50, rng=0) == pytest.approx(b.sample(50, rng=0), abs=1e-12)


def test_a_fit_with_equal_variances_samples_as_its_covariance_does():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 3)))[0].T.reshape(3, 4, 2)
    shapes = figures.SQUARE + np.concatenate([axes, -axes])
    models = [PointDistributionModel.fit(shapes[::way], closed=True) for way in (1, -1)]
    models.append(PointDistributionModel(figures.SQUARE, np.cov(shapes.reshape(6, 8).T), closed=True))
    assert models[0].variances == pytest.approx([0.4] * 3)
    assert np.ptp([model.sample(50, rng=0) for model in models], axis=0).max() < 1e-12


def test_a_model_of_many_landmarks_takes_memory_in_proportion_to_its_data(tmp_path):
    shapes = figures.regular(4096) + np.random.default_rng(0).normal(size=(60, 4096, 2)) / 1e4
    sb.model_from_landmarks(shapes[:, ::64], closed=True)  # importing takes memory too
    tracemalloc.start()
    try:
        model = PointDistributionModel.fit(shapes, closed=True)
        sb.save_model(model, tmp_path / "m.npz")
        assert sb.load_model(tmp_path / "m.npz").hash == model.hash
        assert model.sample(60, rng=0).shape == shapes.shape
        sb.model_from_landmarks(shapes, closed=True, suspects="keep")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.modes.shape == (59, 4096, 2)
    assert peak < 12 * shapes.nbytes  # the covariance alone would be 137 times the data
    assert (tmp_path / "m.npz").stat().st_size < 1.1 * shapes.nbytes


@pytest.mark.parametrize(
    "change",
    [{"modes": np.ones((2, 4, 2))}, {"variances": [1, 2]}, {"variances": [1, -1]}, {"variances": [1]}],
)
def test_a_file_with_modes_that_no_fit_gives_is_refused(change, tmp_path):
    shapes = np.random.default_rng(0).normal(size=(3, 4, 2))
    sb.save_model(PointDistributionModel.fit(shapes, closed=True), tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as arrays:
        np.savez(tmp_path / "bad.npz", **{**arrays, **change})
    with pytest.raises(sb.FormatError, match=r"bad\.npz.*modes"):
        sb.load_model(tmp_path / "bad.npz")


@pytest.mark.parametrize("keywords", [{}, {"close": True}, {"closed": True, "faces": []}])
def test_a_model_must_be_told_what_shape_its_landmarks_make(keywords):
    with pytest.raises(TypeError, match="expected closed= for contours"):
        PointDistributionModel(figures.SQUARE, np.eye(8), **keywords)


def test_few_shapes_give_a_low_rank_and_finite_samples():
    model = PointDistributionModel.fit(np.random.default_rng(0).normal(size=(10, 64, 2)), closed=True)
    assert np.count_nonzero(model.variances) == model.n_modes(1) == 9
    assert np.isfinite(model.sample(20, rng=0)).all()


def test_identical_shapes_have_no_variance():
    shapes = [figures.regular(12) / 3] * 7
    model = PointDistributionModel.fit(shapes, closed=True)
    assert not model.covariance.any()
    assert (model.sample(3, rng=0) == shapes[0]).all()
    assert sb.compare(model, model, n_samples=30, rounds=1).delta_b == pytest.approx(0, abs=1e-12)
    assert not sb.model_from_outlines(shapes, closed=True).covariance.any()


@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        (np.diag([1.0] * 7 + [-0.01]), "positive semi-definite"),
        (-np.eye(8), "positive semi-definite"),
        (np.tri(8), "symmetric"),
        (np.eye(4), r"shape \(8, 8\)"),
        (np.full((8, 8), np.nan), "non-finite"),
    ],
)
def test_a_bad_covariance_is_refused(covariance, message):
    with pytest.raises(ValueError, match=message):
        PointDistributionModel(figures.SQUARE, covariance, closed=True)


def test_one_shape_is_refused():
    with pytest.raises(ValueError, match="at least 2"):
        PointDistributionModel.fit([figures.SQUARE], closed=True)
    with pytest.raises(ValueError, match="at least 2"):
        sb.model_from_outlines([figures.SQUARE], closed=True)


def test_a_model_cannot_be_changed():
    mean = figures.SQUARE.copy()
    model = PointDistributionModel(mean, np.eye(8), closed=True)
    mean += 1
    assert (model.mean == figures.SQUARE).all()
    with pytest.raises(ValueError, match="read-only"):
        model.mean[0] = 1
    with pytest.raises(AttributeError):
        model.closed = False


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, *(lambda m, p=p: pickle.loads(pickle.dumps(m, p)) for p in (2, 4, 5))],
)
def test_a_copy_cannot_be_changed_either_and_is_not_decomposed_again(duplicate, monkeypatch):
    model = sb.load_model("kidney")
    monkeypatch.delattr(np.linalg, "eigh")
    twin = duplicate(model)
    assert (twin.hash, twin.procrustes_aligned) == (model.hash, True)
    assert (twin.sample(3, rng=0) == model.sample(3, rng=0)).all()
    for array in (twin.mean, twin.covariance, twin.variances, twin.modes):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize("round_off", [0, 1e-15])
def test_a_closing_landmark_leaves_a_closed_model_as_it_is(round_off):
    shapes = sb.load_model("callosum").sample(20, rng=0)[:, ::4]
    repeated = np.concatenate([shapes, shapes[:, :1] + round_off], axis=1)
    plain, whole = (PointDistributionModel.fit(repeated, closed=closed) for closed in (True, False))
    assert whole.n_landmarks == 17
    for model in (plain, PointDistributionModel(whole.mean, whole.covariance, closed=True)):
        assert model.mean == pytest.approx(shapes.mean(axis=0))
        assert model.covariance == pytest.approx(np.cov(shapes.reshape(20, -1).T))


def test_landmarks_that_only_share_their_mean_both_stay():
    mean = np.vstack([figures.SQUARE, figures.SQUARE[:1]])
    assert PointDistributionModel(mean, np.eye(10), closed=True).n_landmarks == 5


def test_a_method_that_repeats_its_first_landmark_is_scored_by_its_curve():
    def distance(n_landmarks):
        key = sb.generate("callosum", n_shapes=30, n_landmarks=n_landmarks, rng=0)[1]
        landmarks = sb.methods.get("arc-length")(key.challenge.contours, closed=True, n_landmarks=16)
        return sb.score(landmarks[:, np.arange(n_landmarks) % 16], key, n_samples=50, rounds=0).distance

    assert distance(17) == pytest.approx(distance(16))


def test_a_saved_model_with_a_closing_landmark_keeps_it_and_its_hash(tmp_path):
    model = sb.load_model(Path(__file__).parents[1] / "stored" / "0.3.0" / "closing-landmark.npz")
    sb.save_model(model, tmp_path / "again.npz")
    for same in (model, sb.load_model(tmp_path / "again.npz"), copy.deepcopy(model)):
        assert same.n_landmarks == 9
        assert same.hash == "2c7157771a2e72cc08d77b0c72118c3c54d4094d9f669502ec12d7a38243243c"
    assert sb.compare("callosum", model, align=True, n_samples=20, rounds=0).model_hash == model.hash


@pytest.mark.parametrize("closed", [True, False])
def test_outlines_give_one_model_whatever_their_pose_and_direction(closed):
    outlines = lopsided(12)[:, : 60 if closed else 45]
    clean = sb.model_from_outlines(outlines, closed=closed)
    moved = [o * (i + 1) + 10 * i for i, o in enumerate(outlines)]
    moved[::2] = [polylines.reverse(o, closed=closed) for o in moved[::2]]
    messy = sb.model_from_outlines(moved, closed=closed)
    assert messy.mean == pytest.approx(clean.mean, abs=1e-12)
    assert messy.covariance == pytest.approx(clean.covariance, abs=1e-12)
    turned = sb.model_from_outlines([figures.rotated(o, i) for i, o in enumerate(outlines)], closed=closed)
    assert turned.variances == pytest.approx(clean.variances, abs=1e-12)


def test_wavy_open_outlines_are_not_reversed_for_their_area():
    x = np.linspace(0, 1, 80)
    waves = [
        np.column_stack([x, 0.2 * x * np.sin(9 * x) + b * x * (1 - x)]) for b in np.linspace(-0.1, 0.25, 9)
    ]
    assert len({np.sign(polylines.signed_area(wave)) for wave in waves}) == 2
    assert sb.model_from_outlines(waves, closed=False).n_modes(0.99) == 1


@pytest.mark.parametrize("resample", [True, False])
def test_a_repeated_closing_point_changes_nothing(resample):
    outlines = lopsided(6)
    repeated = [[*o, o[0]] for o in outlines]
    models = [sb.model_from_outlines(o, closed=True, resample=resample) for o in (outlines, repeated)]
    assert models[0].hash == models[1].hash


def test_a_common_start_can_be_found():
    outlines = lopsided(20)
    rolled = [np.roll(o, 7 * i, axis=0) for i, o in enumerate(outlines)]
    with pytest.raises(ValueError, match=r"share no start point.*find_start=True"):
        sb.model_from_outlines(rolled, closed=True)
    found = sb.model_from_outlines(rolled, closed=True, find_start=True)
    assert found.variances.sum() <= 1.05 * sb.model_from_outlines(outlines, closed=True).variances.sum()


@pytest.mark.parametrize(
    ("name", "floor", "modes"),
    [("kidney", 0.0595, 8), ("callosum", 0.1419, 8), ("femur", 0.0403, 7), ("hand", 0.104, 5)],
)
def test_real_sets_have_their_known_floors(name, floor, modes):
    model = real_data.model(name)
    assert model.n_modes() == modes
    assert np.mean(sb.measure_floor(model, rounds=8, rng=0).rounds) == pytest.approx(floor, rel=0.01)


def test_a_saved_model_comes_back_the_same(tmp_path):
    model = sb.load_model("kidney")
    sb.save_model(model, tmp_path / "no-suffix")
    assert sb.load_model(tmp_path / "no-suffix").hash == model.hash == pickle.loads(pickle.dumps(model)).hash


def test_saving_replaces_a_file_only_when_asked_and_only_whole(tmp_path, monkeypatch):
    path = tmp_path / "model.npz"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        sb.save_model(sb.load_model("kidney"), path)

    def interrupted(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez_compressed", interrupted)
        with pytest.raises(KeyboardInterrupt):
            sb.save_model(sb.load_model("kidney"), path, overwrite=True)
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("model.npz", "mine")]
    sb.save_model(sb.load_model("kidney"), path, overwrite=True)
    assert not sb.load_model(path).closed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "upgrade shapebench"),
        ({"format": "shapebench-key"}, "this is a shapebench key file"),
        ({"format": None}, "names no format"),
        ({"mean": None}, "lacks mean"),
        ({"mean": np.array([{}], dtype=object)}, "damaged"),
        ({"covariance": np.eye(3)}, "covariance must have shape"),
    ],
)
def test_a_bad_model_file_is_named(tmp_path, change, message):
    arrays = {
        "format": "shapebench-model",
        "format_version": 1,
        "mean": figures.SQUARE,
        "covariance": np.eye(8),
        "closed": True,
    }
    np.savez(tmp_path / "m.npz", **{k: v for k, v in (arrays | change).items() if v is not None})
    with pytest.raises(sb.FormatError, match=rf"m\.npz.*{message}"):
        sb.load_model(tmp_path / "m.npz")


def test_a_damaged_model_file_never_gives_another_error_or_another_model(tmp_path):
    model, path = PointDistributionModel(figures.SQUARE, np.eye(8), closed=True), tmp_path / "m.npz"
    sb.save_model(model, path)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        path.write_bytes(damaged[: rng.integers(4 * len(whole))])
        try:
            loaded = sb.load_model(path)
        except sb.FormatError:
            continue
        assert loaded.hash == model.hash


def test_an_unknown_model_lists_the_built_in_ones():
    with pytest.raises(ValueError, match=r"kidny.*kidney"):
        sb.load_model("kidny")


def test_shapes_given_for_a_model_are_sent_to_be_fitted():
    with pytest.raises(ValueError, match="model_from_outlines"):
        sb.load_model(lopsided(3))


def test_ctrl_c_is_heard_while_lapack_is_still_at_work(monkeypatch):
    landmarks, svd = np.random.default_rng(0).normal(size=(6, 5, 2)), np.linalg.svd
    expected, heard = PointDistributionModel.fit(landmarks, closed=True), threading.Event()
    monkeypatch.setattr("shapebench.model._BRIEF", 0)
    assert PointDistributionModel.fit(landmarks, closed=True).hash == expected.hash

    def slow(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        heard.wait(30)
        return svd(*arguments, **options)

    monkeypatch.setattr(np.linalg, "svd", slow)
    with pytest.raises(KeyboardInterrupt):
        PointDistributionModel.fit(landmarks, closed=True)
    assert _threads.would_delay_exit()
    heard.set()
