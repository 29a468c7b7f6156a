"""`correspond` on meshes, and its model as a truth."""

import numpy as np
import pytest
import trimesh

import shapebench as sb
from shapebench.cli import main
from shapebench.truths import load_truth

BALL = trimesh.creation.icosphere(2)


def pebble(i):
    """With three unequal lobes, so that it has a hand. The third is of the other one."""
    lobes = np.exp(8 * (BALL.vertices - 1)) @ [1.5 + 0.05 * i, 0.9, 0.5 - 0.02 * i]
    vertices = BALL.vertices * (1 + lobes[:, None]) * (1 + i) + 10 * i
    return trimesh.Trimesh(vertices * [1, -1 if i == 2 else 1, 1], BALL.faces, process=False)


@pytest.fixture(scope="module")
def found():
    meshes = sb.Surfaces(map(pebble, range(5)), "abcde")
    return sb.correspond(meshes, n_landmarks=48, mirror=True, threads=1)


def test_landmarks_are_on_the_meshes_as_given_and_in_every_file(found, tmp_path):
    assert (found.mirrored, found.model.made_by) == (("c",), "template")
    for i, points in enumerate(found.landmarks):
        assert trimesh.proximity.closest_point_naive(pebble(i), points)[1].max() < 1e-9
    assert found.model.shapes(found.mode_scores) == pytest.approx(found.aligned, abs=1e-9)
    assert found.overhangs.max() < 0.15

    found.save(tmp_path)
    assert (tmp_path / "aligned.tps").read_text().startswith("LM3=48\n")
    for name in ("landmarks.csv", "landmarks.tps", "particles"):
        read = sb.read_landmarks_3d(tmp_path / name)
        assert [label.removesuffix("_local") for label in read.ids] == list("abcde")
        assert np.array_equal(read, found.landmarks)
    assert "mirrored to match" in (tmp_path / "index.html").read_text("utf-8")


def test_as_a_truth_the_model_is_the_same_gaussian_over_the_templates_vertices(found):
    truth = load_truth(found.model)
    meshes = np.array([found.model.kind.mesh(landmarks).vertices for landmarks in found.aligned])
    assert truth.mean == pytest.approx(meshes.mean(axis=0), abs=1e-12)
    some = slice(None, None, len(truth.mean) // 50)
    factor, samples = truth.deviations[:, some].reshape(4, -1), meshes[:, some].reshape(5, -1)
    assert np.allclose(factor.T @ factor, np.cov(samples.T), rtol=0, atol=1e-12)
    assert truth.made_by == "template"

    quick = {"n_samples": 20, "rounds": 0, "rng": 0, "threads": 1}
    assert sb.evaluate("oracle", found.model, n_shapes=2, n_landmarks=32, **quick).truth_made_by == "template"
    larger = sb.PointDistributionModel.fit(3 * meshes[..., [1, 2, 0]], faces=truth.faces)
    assert sb.compare(larger, found.model, align=True, **quick).mean_shape_distance < 0.003


def test_the_commands_take_a_folder_of_meshes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()
    for i in (0, 1, 3):
        pebble(i).export(f"scans/{i}.off")
    common = ["scans", "-m", "closest-point", "--landmarks", "16", "--threads", "1", "-o"]
    assert main(["correspond", *common, "out", "--no-page"]) == 0
    assert main(["model", "fit", *common, "fitted.npz"]) == 0
    assert capsys.readouterr().out.count("3 surfaces, by closest-point") == 2
    assert main(["generate", "out/model.npz", "--shapes", "2", "--threads", "1", "-o", "challenge"]) == 0
    assert main(["correspond", *common, "other", "--closed"]) == 2
