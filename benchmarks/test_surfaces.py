"""Surfaces: a matching and a whole score against Embree, NumKong and lapjv; and how a score's cost grows."""

import functools
import statistics

import numpy as np
import pytest

import real_data
import shapebench as sb
import solids
import surface_peers
from shapebench.surfaces import geometry
from workloads import in_new_process, seconds

TRUTHS = ["talus", "patella", "femur", "vertebra-3d"]
WARM_UP = 'sb.evaluate("oracle", "bump-3d", n_shapes=3, n_landmarks=20, n_samples=40, rounds=1)'


def truth_of(name):
    return real_data.bone(name) if name in real_data.BONES else sb.load_model(name)


@functools.cache
def matchings(name):
    """Our seconds and the peer's, as neighbours in time, for three pairs of sets of 2,000."""
    times = []
    for seed in range(3):
        a, b = (solids.samples(truth_of(name), 2000, 2 * seed + k) for k in (0, 1))
        ours, found = seconds(lambda a=a, b=b: sb.matching_distance(a, b).distance, 3)
        theirs, expected = seconds(lambda a=a, b=b: surface_peers.voxel_matching_distance(a, b), 1)
        assert found == pytest.approx(expected, abs=2e-3)
        times.append((ours, theirs))
    return times


def evaluation(truth, folder, **options):
    """Seconds and peak bytes of the oracle's score, generation included."""
    sb.save_model(truth, path := folder / "truth.npz", overwrite=True)
    return in_new_process(f"sb.evaluate('oracle', {str(path)!r}, rng=0, **{options})", WARM_UP)


@pytest.mark.parametrize("name", TRUTHS)
def test_a_matching_against_voxels(name, note):
    (ours, theirs), ratio = (
        np.median(matchings(name), axis=0),
        statistics.median(b / a for a, b in matchings(name)),
    )
    note(f"{ours:.2f} s against {theirs:.1f} s, {ratio:.1f}× (target 8× on the real bones)")
    assert ratio >= 8 or name not in real_data.BONES


@pytest.mark.parametrize("name", TRUTHS)
def test_a_default_evaluate(name, note, tmp_path):
    peer, (time, peak) = np.median(matchings(name), axis=0)[1], evaluation(truth_of(name), tmp_path)
    note(f"{time:.1f} s, {time / peer:.2f} peer matchings (at most 3); {peak / 1e9:.2f} GB (under 2)")
    assert time <= 3 * peer
    assert peak < 2e9


def test_a_scores_cost_grows_about_linearly(note, tmp_path):
    truth = sb.load_model("hippocampus-3d")
    faces, shapes = truth.faces, truth.sample(100, rng=0)
    for _ in range(2):
        faces, weights = geometry.subdivided(faces, shapes.shape[1])
        shapes = np.array([weights @ shape for shape in shapes])
    finer = sb.PointDistributionModel.fit(shapes, faces=faces)
    usual = np.array(evaluation(truth, tmp_path))
    for what, factor, cost in (
        ("vertices", finer.n_landmarks / truth.n_landmarks, evaluation(finer, tmp_path)),
        ("shapes", 10, evaluation(truth, tmp_path, n_shapes=2000)),
    ):
        time, memory = cost / usual
        note(
            f"{factor:.0f}× the {what}: {time:.1f}× the time, {memory:.1f}× the memory ({cost[0]:.0f} s, "
            f"{cost[1] / 1e9:.1f} GB)"
        )
        assert max(time, memory) <= factor
