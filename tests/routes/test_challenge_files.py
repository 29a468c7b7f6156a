import dataclasses
import os
import pickle

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import shapebench as sb
from shapebench.benchmark import files
from shapebench.io.landmark_file import write_long_csv
from shapebench.io.shapes import numbered_ids


@pytest.fixture(scope="module")
def key():
    return sb.generate("callosum", n_shapes=12, n_landmarks=8, noise=0.01, rng=2**70)[1]


@pytest.fixture(scope="module")
def landmarks(key):
    return key.challenge.contours[:, ::64]


def test_a_challenge_comes_back_exactly(key, tmp_path):
    files.save_challenge(key.challenge, tmp_path / "c")
    loaded = files.load_challenge(tmp_path / "c")
    assert np.array_equal(loaded.contours, key.challenge.contours)
    assert (loaded.closed, loaded.n_landmarks, loaded.ids) == (True, 8, numbered_ids(12))


def test_the_binary_formats_hold_the_challenge_and_nothing_more(key, tmp_path):
    files.save_challenge(key.challenge, tmp_path, formats=["mat", "npz"])
    with np.load(tmp_path / "challenge.npz") as archive:
        npz = dict(archive)
    for arrays in (npz, loadmat(tmp_path / "challenge.mat", squeeze_me=True)):
        names = {name for name in arrays if not name.startswith("__")} - {"format"}
        assert names == {"contours", "ids", "closed", "n_landmarks", "format_version"}
        assert np.array_equal(arrays["contours"], key.challenge.contours)
        assert tuple(arrays["ids"]) == key.challenge.ids
        assert (arrays["closed"], arrays["n_landmarks"], arrays["format_version"]) == (1, 8, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version = 1", "format_version = 3", "newer shapebench"),
        ("closed = 1", "", "lacks closed"),
        ("closed = 1", "closed = maybe", "line 4"),
        ("n_shapes = 12", "n_shapes = 13", "cut short"),
    ],
)
def test_a_bad_description_is_refused(key, tmp_path, old, new, message):
    description = files.save_challenge(key.challenge, tmp_path)[0]
    description.write_text(description.read_text().replace(old, new))
    with pytest.raises(sb.FormatError, match=message):
        files.load_challenge(tmp_path)


def test_a_key_comes_back_exactly(key, landmarks, tmp_path):
    files.save_key(key, tmp_path / "k")
    loaded = files.load_key(tmp_path / "k")
    settings = {"n_samples": 20, "rounds": 1, "threads": 1}
    assert sb.score(landmarks, loaded, **settings) == sb.score(landmarks, key, **settings)
    assert (loaded.seed, loaded.noise, loaded.inputs) == (2**70, 0.01, "resampled")
    with pytest.raises(FileExistsError):
        files.save_key(key, tmp_path / "k")


def test_a_key_is_not_saved_among_the_challenges_files_nor_in_their_place(key, tmp_path):
    with pytest.raises(sb.InputError, match="must be the Challenge"):
        files.save_challenge(key, tmp_path)
    files.save_challenge(key.challenge, tmp_path)
    with pytest.raises(sb.InputError, match="challenge's folder"):
        files.save_key(key, tmp_path / "key.npz")
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"ids": ["a"]},
        {"ids": "a"},
        {"seed": "x"},
        {"inputs": "other"},
        {"matrices": np.zeros((12, 2, 2))},
        {"kind": "hologram"},
        {"shifts": np.zeros(12)},
        {"landmarks": np.zeros((12, 5, 2))},
        {"contours": np.full((12, 9, 2), np.nan)},
        {"noise": [1, 2]},
        {"format_version": 4},
        {"split": "other"},
        {"mean": np.array([{}], dtype=object)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_damaged_key_is_refused(key, tmp_path, change):
    files.save_key(key, tmp_path / "k.npz")
    with np.load(tmp_path / "k.npz") as archive:
        np.savez(tmp_path / "bad.npz", **dict(archive) | change)
    with pytest.raises(sb.FormatError, match=r"bad\.npz"):
        files.load_key(tmp_path / "bad.npz")


def test_a_pickle_is_no_key(key, tmp_path):
    (tmp_path / "k").write_bytes(pickle.dumps(key))
    with pytest.raises(sb.FormatError, match="not a shapebench key file"):
        files.load_key(tmp_path / "k")


@pytest.mark.parametrize(
    ("pattern", "first"),
    [("shape{:02d}", 1), ("shape{}", 1), ("2d_Shape{:02d}_local", 1), ("{}", 1), ("{}", 0), ("{}.0", 1)],
)
def test_shapes_are_matched_by_id_in_any_order(key, landmarks, tmp_path, pattern, first):
    order = np.random.default_rng(0).permutation(12)
    write_long_csv(
        tmp_path / "l.csv", landmarks[order], [pattern.format(i + first) for i in order], overwrite=False
    )
    assert np.array_equal(files.load_landmarks(tmp_path / "l.csv", key.challenge), landmarks)


def test_a_folder_is_matched_by_file_name(key, landmarks, tmp_path):
    for i, points in enumerate(landmarks, 1):
        np.savetxt(tmp_path / f"shape{i}_local.particles", np.pad(points, ((0, 0), (0, 1))))
    assert np.array_equal(files.load_landmarks(tmp_path, key.challenge), landmarks)


def test_arrays_go_by_their_ids_or_else_by_position(key, landmarks, tmp_path):
    ids = np.array(key.challenge.ids[::-1])
    np.save(tmp_path / "l.npy", landmarks)
    np.savez(tmp_path / "l.npz", landmarks=landmarks[::-1], ids=ids)
    savemat(tmp_path / "l.mat", {"landmarks": landmarks[::-1], "ids": ids.astype(object)})
    for path in tmp_path.iterdir():
        assert np.array_equal(files.load_landmarks(path, key.challenge), landmarks)


def test_any_ids_survive_the_csv(key, landmarks, tmp_path):
    challenge = dataclasses.replace(key.challenge, ids=tuple(f'é, "{i}" x' for i in range(12)))
    files.save_landmarks(landmarks, challenge, tmp_path / "l.csv")
    assert np.array_equal(files.load_landmarks(tmp_path / "l.csv", challenge), landmarks)


@pytest.mark.parametrize(
    ("ids", "m", "message"),
    [
        (numbered_ids(12)[1:], 8, "no landmarks for 1 of the challenge's 12 shapes: shape01"),
        ((*numbered_ids(11), "shape13"), 8, "no shape 'shape13'"),
        ((*numbered_ids(11), "other"), 8, "no shape 'other'"),
        ((*numbered_ids(11), "shape1"), 8, "'shape01' and 'shape1' are both shape01"),
        ([str(i) for i in range(11)], 8, "no shape '0'"),
        (numbered_ids(12), 9, "'shape01' has 9 landmarks.*repeated"),
    ],
)
def test_ids_and_counts_that_do_not_match_are_refused(key, tmp_path, ids, m, message):
    write_long_csv(tmp_path / "l.csv", key.challenge.contours[: len(ids), :m], ids, overwrite=False)
    with pytest.raises(sb.LandmarkError, match=rf"l\.csv: .*{message}"):
        files.load_landmarks(tmp_path / "l.csv", key.challenge)
