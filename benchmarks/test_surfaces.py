"""Surfaces: a matching and a score against Embree, NumKong and lapjv; and a score's growth."""

import functools
import os
import statistics
import tempfile

import numpy as np
import pytest

import real_data
import shapebench as sb
import solids
import surface_peers
from shapebench.surfaces import geometry
from workloads import in_new_process, seconds

TRUTHS = ["talus", "patella", "femur", "vertebra-3d", "hippocampus-3d"]
WARM_UP = 'sb.evaluate("oracle", "bump-3d", n_shapes=3, n_landmarks=20, n_samples=40, rounds=1)'


def truth_of(name):
    return real_data.bone(name) if name in real_data.BONES else sb.load_model(name)


def sets_of(truth):
    return [solids.samples(truth, 2000, seed) for seed in (0, 1)]


def our_time(a, b, repeats):
    return seconds(lambda: sb.matching_distance(a, b).distance, repeats)


@functools.cache
def matching(name):
    """Our seconds and the peer's, as neighbours in time."""
    a, b = sets_of(truth_of(name))
    ours, found = our_time(a, b, 5)
    theirs, expected = seconds(lambda: surface_peers.voxel_matching_distance(a, b), 1)
    assert found == pytest.approx(expected, abs=2e-3)
    return ours, theirs


@functools.cache
def evaluation_of(name):
    return evaluation(truth_of(name))


def evaluation(truth, **options):
    """Seconds and peak bytes of the oracle's score, generation included."""
    with tempfile.TemporaryDirectory() as folder:
        sb.save_model(truth, path := f"{folder}/truth.npz")
        return in_new_process(f"sb.evaluate('oracle', {path!r}, rng=0, **{options})", WARM_UP)


def test_a_matching_against_voxels(note):
    names = [name for name in TRUTHS if name not in real_data.BONES or os.environ.get("SHAPEBENCH_DATA")]
    ratios = []
    for name in names:
        ours, theirs = matching(name)
        ratios.append(theirs / ours)
        note(f"{name}: {ours:.2f} s against {theirs:.1f} s, {ratios[-1]:.1f}×")
    note(f"geometric mean: {(ratio := statistics.geometric_mean(ratios)):.1f}× (target 25×)")
    assert ratio >= 0.9 * 25


@pytest.mark.parametrize("name", TRUTHS)
def test_a_default_evaluate(name, note):
    peer, (time, peak) = matching(name)[1], evaluation_of(name)
    note(f"{time:.1f} s, {time / peer:.2f} peer matchings (at most 3); {peak / 1e9:.2f} GB (under 2)")
    assert time <= 3 * peer
    assert peak < 2e9


def test_a_scores_cost_grows_about_linearly(note):
    truth = sb.load_model("hippocampus-3d")
    faces, shapes = truth.faces, truth.sample(100, rng=0)
    for _ in range(2):
        faces, weights = geometry.subdivided(faces, shapes.shape[1])
        shapes = np.array([weights @ shape for shape in shapes])
    finer = sb.PointDistributionModel.fit(shapes, faces=faces)
    usual = np.array(evaluation_of("hippocampus-3d"))
    for what, factor, cost in (
        ("vertices", finer.n_landmarks / truth.n_landmarks, evaluation(finer)),
        ("shapes", 10, evaluation(truth, n_shapes=2000)),
    ):
        time, memory = cost / usual
        note(
            f"{factor:.0f}× the {what}: {time:.1f}× the time, {memory:.1f}× the memory ({cost[0]:.0f} s, "
            f"{cost[1] / 1e9:.1f} GB)"
        )
        assert max(time, memory) <= factor
