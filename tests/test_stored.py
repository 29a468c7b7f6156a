"""Files that released versions saved, all from small synthetic models. Each must open, whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb

STORED = Path(__file__).parent / "stored"


@pytest.fixture(
    params=sorted(path.parent for path in STORED.glob("**/model.npz")),
    ids=lambda path: "-".join(path.relative_to(STORED).parts),
)
def saved(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "saved")


def leaves(value, path=()):
    """Nested JSON values, by their paths. A record that is written anew has the present format."""
    if not isinstance(value, dict | list):
        return {} if path[-1] == "format_version" else {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in leaves(item, (*path, name)).items()}


def test_a_model_a_challenge_and_its_key_belong_together(saved):
    key, challenge = sb.load_key(saved / "challenge.key.npz"), sb.load_challenge(saved / "challenge")
    assert key.truth.hash == sb.load_model(saved / "model.npz").hash
    assert key.truth.made_by is None
    np.testing.assert_equal(*(key.truth.kind.to_arrays(c.shapes) for c in (challenge, key.challenge)))
    assert sb.score(key.landmarks, key, n_samples=20, rounds=1).correspondence_error == pytest.approx(
        0, abs=1e-12 if key.truth.kind.dimension == 2 else 0.05
    )


def test_a_study_gives_the_results_that_it_recorded(saved):
    recorded = json.loads((saved / "study" / "results.json").read_text("utf-8"))
    reopened = json.loads(json.dumps(sb.load_study(saved / "study").to_dict()))
    was, now = leaves(recorded), leaves(reopened)
    assert {path: now[path] for path in was} == pytest.approx(was)


@pytest.mark.parametrize("path", sorted(STORED.glob("**/score.json")), ids=lambda path: path.parent.name)
def test_a_score_opens_whole(path):
    recorded = json.loads(path.read_text("utf-8"))
    score = sb.Score.from_dict(recorded)
    assert leaves(recorded).items() <= leaves(score.to_dict()).items()
    assert (score.truth_made_by, score.made_truth) == (None, False)


def test_an_exported_score_names_the_version_that_made_it(saved, request):
    made_by = request.node.callspec.id.partition("-")[0]
    assert sb.load_study(saved / "study").scores("oracle")[0].to_dict()["shapebench_version"] == made_by


@pytest.mark.parametrize("saved", [STORED / "0.1.0", STORED / "0.3.0"], indirect=True)
def test_a_study_of_protocol_1_is_shown_by_excess(saved):
    study = sb.load_study(saved / "study")
    assert study.ranking().by == "excess"
    assert f"{study.ranking().standings[0].excess:.4f}" in str(study)
    with pytest.raises(sb.InputError, match="protocol 1 have no distance"):
        study.ranking(by="distance")
    pytest.importorskip("jinja2")
    pytest.importorskip("matplotlib")
    assert "Mean excess (rank)" in sb.write_report(saved / "study").read_text("utf-8")


def test_a_seed_repeats_a_released_versions_rounds_at_the_papers_size():
    model = STORED / "0.3.0" / "model.npz"
    score = sb.evaluate("oracle", model, n_samples=40, rounds=2, rng=0)
    assert score.delta_b_rounds == pytest.approx((0.106694, 0.093163), abs=1e-4)


def test_a_studys_landmarks_repeat_their_score_within_the_accuracy(saved):
    study = sb.load_study(saved / "study")
    (cell, *_), (truth,) = study.row("oracle"), study.plan.truths.values()
    model = sb.PointDistributionModel.fit(cell.sample.landmarks, kind=cell.sample.kind)
    again = sb.compare(truth, model, n_samples=40, rounds=2, rng=0)
    assert again.delta_b_rounds == pytest.approx(cell.score.delta_b_rounds, abs=1e-4)


def test_old_files_of_models_from_outlines_are_known_as_such():
    folder = STORED / "0.3.0"
    options = {"n_samples": 100, "rounds": 0, "rng": 0}
    turned = sb.compare(folder / "model.npz", folder / "turned.npz", **options)
    assert turned.aligned
    assert turned.distance < 1e-3
    assert not sb.compare(folder / "model.npz", folder / "refitted.npz", **options).aligned
