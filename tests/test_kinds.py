"""A second kind of shape, in 3D, through every route. All that is done for it is one line in the look-up."""

import json
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import shapebench as sb
import twins
from bricks import CORNERS, Boxes, by_octant
from shapebench import cli, kinds, quality

QUICK = {"n_samples": 40, "rng": 0}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.delitem(kinds.KINDS, "surface")  # which would claim any points in 3D
    monkeypatch.setitem(kinds.KINDS, "brick", "bricks:Brick")


@pytest.fixture
def truth():
    sizes = np.random.default_rng(0).normal([3, 2, 1.5], 0.1, (50, 1, 3))
    return sb.PointDistributionModel.fit(CORNERS * sizes, mortar=0.1)


def as_given(bricks, *, n_landmarks):
    return bricks


def test_a_model_has_its_kinds_dimension_and_keywords_and_a_challenge_only_what_is_told(truth):
    challenge, _ = sb.generate(truth, rng=0)
    assert (truth.modes.shape, truth.covariance.shape, truth.mortar) == ((3, 8, 3), (24, 24), 0.1)
    assert challenge.bricks.shape == (40, 8, 3)
    assert not hasattr(challenge, "mortar")
    with pytest.raises(sb.InputError, match="the truth is upright and the model is closed"):
        sb.compare(truth, "callosum")


def test_scores_tell_good_correspondence_from_none(truth):
    oracle, good, none = (sb.evaluate(m, truth, **QUICK) for m in ("oracle", "by-octant", as_given))
    assert good.distance == pytest.approx(oracle.distance)
    assert 0 < good.distance < good.spread < none.distance
    assert good.correspondence_error == 0 < none.correspondence_error
    assert (good.protocol.rounds, good.protocol.inputs, good.turned) == (2, "shuffled", ())
    assert sb.compare(truth, truth, **QUICK).distance == pytest.approx(0, abs=1e-9)
    assert sb.Score.from_dict(json.loads(json.dumps(good.to_dict()))) == good


def test_a_shape_that_a_method_turns_in_3d_is_named_and_reposed(truth):
    _, key = sb.generate(truth, rng=0)
    half_turn = Rotation.from_rotvec([0, 0, np.pi]).apply(CORNERS)
    landmarks = key.landmarks.copy()
    landmarks[3] = landmarks[3, (half_turn @ CORNERS.T).argmax(axis=1)]
    turned, oracle = (sb.score(found, key, n_samples=40) for found in (landmarks, key.landmarks))
    assert turned.turned == (key.challenge.ids[3],)
    assert turned.distance == pytest.approx(oracle.distance, abs=1e-6)


def test_its_spans_are_matched_by_the_shared_kernels_and_solver(monkeypatch):
    rng = np.random.default_rng(0)
    a, b = np.where(CORNERS > 0, rng.integers(9, 17, (2, 150, 1, 3)), rng.integers(0, 7, (2, 150, 1, 3)))
    best, exact, paired = twins.least_mean(sb.jaccard_distance_matrix(a, b)), [], Boxes.paired
    monkeypatch.setattr(Boxes, "paired", lambda a, *rest: exact.append(len(a)) or paired(a, *rest))
    assert sb.matching_distance(a, b).distance == pytest.approx(best, abs=1e-4)
    assert sum(exact) == 150  # the audit's, and no others


def test_samples_and_quality_are_measured(truth):
    a, b = truth.sample(60, rng=0), truth.sample(60, rng=1)
    assert sb.compare_samples(a, 1.2 * b, rng=0).excess > 0.2 > abs(sb.compare_samples(a, b, rng=0).excess)
    assert quality.compactness(a, align=False).values[2] == pytest.approx(a.var(axis=0, ddof=1).sum())
    errors = quality.generalisation(a, distance="jaccard", mortar=0.0, align=False).values
    assert errors[0] > 0.01 > errors[2]


def test_the_commands_take_it_through_files(truth, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sb.save_model(truth, "truth.npz")
    assert cli.main(["generate", "truth.npz", "-o", "task", "--seed", "0"]) == 0
    task = sb.load_challenge("task")
    sb.save_landmarks(by_octant(task.bricks, n_landmarks=8), task, "found.csv")
    capsys.readouterr()
    assert cli.main(["score", "found.csv", "--key", "task.key.npz", "--samples", "40", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == sb.evaluate("by-octant", truth, **QUICK).to_dict()


def test_a_study_runs_opens_and_is_reported(truth, tmp_path):
    copy = f"{sys.executable} -c 'import shutil, sys; shutil.copy(*sys.argv[1:])' {{input}} {{output}}"
    methods = {"by-octant": "by-octant", "as given": as_given, "copy": sb.methods.Command(copy)}
    sb.run_study(truth, methods, repeats=2, out=tmp_path, isolate=False, **QUICK)
    study = sb.load_study(tmp_path)
    assert study.scores("by-octant")[0] == sb.evaluate("by-octant", truth, **QUICK)
    assert study.scores("copy") == study.scores("as given") != []
    with pytest.raises(sb.InputError, match="one kind"):
        sb.run_study({"bricks": truth, "curves": "hand"}, "oracle")
    pytest.importorskip("jinja2")
    pytest.importorskip("matplotlib")
    assert "8 landmarks, upright" in sb.write_report(tmp_path).read_text("utf-8")
    sb.save_model(truth, tmp_path / "truth.npz")
    assert cli.main(["model", "show", str(tmp_path / "truth.npz"), "-o", str(tmp_path / "truth.png")]) == 0
