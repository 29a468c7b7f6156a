"""`device="cuda"` through every interface that takes it."""

import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import shapebench as sb
import solids
from shapebench import cuda
from shapebench.overlap import approximate
from solids import family, moved

SMALL = {"n_samples": 20, "rounds": 1, "rng": 0}
CHALLENGE = {"n_shapes": 6, "n_landmarks": 20}


@pytest.fixture
def launched(monkeypatch):
    """The names of the kernels that have run."""
    names, launch = set(), cuda.Kernels.launch
    monkeypatch.setattr(cuda.Kernels, "launch", lambda *given: names.add(given[1]) or launch(*given))
    return names


def figures(score):
    return [score.distance, score.spread, score.delta_b, score.floor, score.model_floor, score.nearest_truth]


def command(*words, **environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        return subprocess.run([sys.executable, "-m", "shapebench", *words], capture_output=True, text=True)


def test_a_score_is_the_cpus_by_every_route(launched):
    truth = solids.pebble(12)
    expected = figures(sb.evaluate("oracle", truth, **CHALLENGE, **SMALL))
    assert not launched
    found = sb.evaluate("oracle", truth, **CHALLENGE, **SMALL, device="cuda")
    assert figures(found) == pytest.approx(expected, abs=4e-4)
    assert launched >= {"draw", "cast", "add_overlaps", "share"}

    key, floor = sb.generate(truth, **CHALLENGE, rng=0)[1], sb.measure_floor(truth, **SMALL, device="cuda")
    launched.clear()
    scored = sb.score(key.landmarks, key, **SMALL, floor=floor, threads=1, device="cuda")
    assert (figures(scored), "add_overlaps" in launched) == (figures(found), True)
    launched.clear()
    study = sb.run_study(truth, "oracle", repeats=1, **CHALLENGE, **SMALL, isolate=False, device="cuda")
    assert [figures(cell.score) for cell in study.cells.values()] == [figures(found)]
    assert "add_overlaps" in launched


def test_samples_are_compared_as_on_the_cpu(launched):
    a, b = (solids.samples(solids.pebble(12), 9, seed) for seed in (0, 1))
    expected, found = (sb.compare_samples(a, b, rounds=4, rng=0, device=d) for d in cuda.DEVICES)
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
    assert "add_overlaps" in launched


@pytest.mark.parametrize("most_dense", [8192, 50])
def test_a_matching_with_strays_is_the_cpus(most_dense, monkeypatch):
    rng = np.random.default_rng(0)
    a, b = family("boxes", 70, rng), family("boxes", 70, rng)
    for side in (a, b):
        side[3], side[50], side[66] = moved(side[3], 1e-3), moved(side[50], 1, 500), moved(side[66], 2.5)
    expected = sb.matching_distance(a, b)
    monkeypatch.setattr(approximate, "MAX_DENSE", most_dense)
    found = sb.matching_distance(a, b, device="cuda")
    assert (found.distance, found.nearest_in_a) == pytest.approx(
        (expected.distance, expected.nearest_in_a), abs=2e-4
    )


def test_no_meshes_give_no_distances():
    assert sb.jaccard_distance_matrix([], [solids.BOX], device="cuda").shape == (0, 1)
    assert sb.jaccard_distance_matrix([solids.BOX], [], device="cuda").shape == (1, 0)


def test_the_command_scores_as_the_call_does():
    done = command(
        "compare", *["bump-3d"] * 2, "--samples=20", "--rounds=1", "--seed=0", "--device=cuda", "--json"
    )
    expected = sb.compare("bump-3d", "bump-3d", **SMALL, device="cuda")
    assert json.loads(done.stdout)["delta_b"] == expected.delta_b


@pytest.mark.parametrize(
    "words",
    ["compare bump-3d bump-3d", "run bump-3d", "compare-samples {0} {0}", "score {0} --key {0}.key.npz"],
)
def test_with_no_gpu_a_command_says_so(words, tmp_path):
    challenge, key = sb.generate(solids.pebble(12), n_shapes=8, n_landmarks=20, rng=0)
    folder = tmp_path / "shapes"
    if words.startswith("score"):
        sb.save_key(key, f"{folder}.key.npz")
        folder.mkdir()
        for name, landmarks in zip(challenge.ids, key.landmarks, strict=True):
            np.savetxt(folder / f"{name}.particles", landmarks)
    else:
        sb.save_challenge(challenge, folder)
    done = command(*(word.format(folder) for word in words.split()), "--device=cuda", CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "needs an NVIDIA GPU" in done.stderr


def test_a_worker_with_no_gpu_ends_a_study_and_fails_no_cell(monkeypatch, tmp_path):
    def missing(device):
        if device == "cuda":
            raise sb.DeviceError("no GPU")

    options = CHALLENGE | SMALL | {"rounds": 0, "repeats": 1, "out": tmp_path}
    monkeypatch.setattr(cuda, "require_device", missing)
    with ThreadPoolExecutor(1) as pool, pytest.raises(sb.DeviceError):
        sb.run_study(solids.pebble(12), "oracle", **options, executor=pool, device="cuda")
    assert not sb.run_study(solids.pebble(12), "oracle", **options).failures


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_worker_must_be_spawned_once_the_gpu_has_been_used():
    def in_a_worker(start):
        with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
            return pool.submit(cuda.require_device, "cuda").exception()

    cuda.require_device("cuda")
    assert isinstance(error := in_a_worker("fork"), sb.DeviceError)
    assert "spawn" in str(error)
    assert in_a_worker("spawn") is None


def test_without_cupy_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(sb.MissingExtraError, match=r"\.\[cuda\]"):
        sb.evaluate(lambda surfaces, n_landmarks: pytest.fail("it ran"), "bump-3d", device="cuda")


def test_other_devices_and_contours_are_refused():
    with pytest.raises(sb.InputError, match="device must be 'cpu' or 'cuda', got 'gpu'"):
        sb.paired_distances([solids.BOX], [solids.BOX], device="gpu")
    with pytest.raises(sb.InputError, match="contours are measured on the CPU alone"):
        sb.compare("kidney", "kidney", device="cuda")
    with pytest.raises(sb.InputError, match="contours are measured on the CPU alone"):
        sb.matching_distance([np.eye(3, 2)], [np.eye(3, 2)], device="cuda")
