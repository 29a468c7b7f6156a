import functools
import json

import numpy as np
import pytest

import shapebench as sb
from shapebench.study import schedule
from shapebench.study.plan import Condition
from shapebench.study.store import load_study


def test_every_cell_is_what_evaluate_gives(study, small, noisy):
    result = study({"noisy": noisy}, "callosum", repeats=2, rng=5, noise=0.01, n_landmarks=32)
    assert result.plan.repeat_seed(0) == 5
    for repeat in range(2):
        for name, method in [("noisy", noisy), ("oracle", "oracle")]:
            seed = result.plan.repeat_seed(repeat)
            expected = sb.evaluate(method, "callosum", **small, rng=seed, noise=0.01, n_landmarks=32)
            assert result.scores(name)[repeat] == expected


def test_the_truths_side_is_done_once_a_repeat(study, noisy, monkeypatch, tmp_path):
    seeds = []

    def recorded(truth, settings, *rest, **options):
        seeds.append(settings.seed)
        return floor_by_rounds(truth, settings, *rest, **options)

    floor_by_rounds = schedule.floor_by_rounds
    monkeypatch.setattr(schedule, "floor_by_rounds", recorded)
    options = {"repeats": 2, "n_shapes": [8, 12], "noise": [0, 0.02], "isolate": False, "out": tmp_path}
    study(noisy, **options)
    result = study([noisy, "arc-length"], **options)
    assert len(seeds) == len(set(seeds)) == 2
    assert len(result.cells) == 24
    protocol = result.scores("arc-length", Condition("kidney", 8, 0.02))[0].protocol
    assert (protocol.n_shapes, protocol.noise) == (8, 0.02)
    with pytest.raises(sb.InputError, match="matches several"):
        result.ranking("kidney")


def test_only_what_is_new_is_computed(study, noisy, tmp_path):
    run = functools.partial(study, out=tmp_path, isolate=False)
    first = run("arc-length")
    assert run("arc-length").to_dict() == first.to_dict()
    assert study.computed == []
    run({"renamed": "arc-length", "noisy": noisy, "twin": noisy})
    assert study.computed == [("noisy", 0)]
    last = run({"noisy": noisy}, repeats=2)
    assert study.computed == [("noisy", 1), ("oracle", 1)]
    assert load_study(tmp_path).to_dict() == last.to_dict()
    assert json.loads((tmp_path / "results.json").read_text()) == last.to_dict()


@pytest.mark.parametrize(
    "change",
    [
        {"truths": {"kidney": "femur"}},
        {"n_shapes": 13},
        {"noise": 0.01},
        {"n_landmarks": 20},
        {"inputs": "control-points"},
        {"reproject": True},
        {"n_samples": 21},
        {"rounds": 3},
        {"rng": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_setting_recomputes(study, tmp_path, change):
    study("arc-length", out=tmp_path, isolate=False, rng=0)
    result = study("arc-length", out=tmp_path, isolate=False, **change)
    assert study.computed == [("arc-length", 0), ("oracle", 0)]
    assert load_study(tmp_path).scores("arc-length") == result.scores("arc-length")


def test_an_edited_source_file_is_recomputed_with_the_new_code(study, module, tmp_path):
    module("step", "STEP = 8")
    module(
        "mine", "import step\ndef f(c, *, closed, n_landmarks): return c[:, :: step.STEP][:, :n_landmarks]"
    )
    before = study("mine:f", out=tmp_path / "out").scores("mine:f")[0]
    module("step", "STEP = 4")
    after = study("mine:f", out=tmp_path / "out").scores("mine:f")[0]
    assert study.computed == [("mine:f", 0)]
    assert after.excess > before.excess + 0.1


def test_an_interrupted_change_shows_no_stale_cell(study, arc_length, tmp_path):
    def interrupted(contours, *, closed, n_landmarks):
        raise KeyboardInterrupt

    study({"m": arc_length}, out=tmp_path, isolate=False)
    with pytest.raises(KeyboardInterrupt):
        study({"m": interrupted}, out=tmp_path, isolate=False)
    left = load_study(tmp_path)
    assert left.scores("m") == []
    assert [slot.method for slot in left.pending] == ["m"]
    assert not (tmp_path / "results.json").exists()


@pytest.mark.parametrize("pattern", ["cells/*.json", "cells/*.npz"])
def test_damaged_cells_and_floors_are_computed_again(study, tmp_path, pattern):
    before = study("arc-length", out=tmp_path, isolate=False)
    for path in [*tmp_path.glob(pattern), *tmp_path.glob("floors/*")]:
        path.write_bytes(path.read_bytes()[:50])
    assert study("arc-length", out=tmp_path, isolate=False).scores("oracle") == before.scores("oracle")
    assert len(study.computed) == 2


def test_the_first_repeats_landmarks_are_kept_in_the_truths_frame(study, tmp_path):
    study("arc-length", out=tmp_path, repeats=2, isolate=False)
    first, second = load_study(tmp_path).row("oracle")
    assert second.sample is None
    assert np.abs(first.sample.landmarks.mean(axis=0) - sb.load_model("kidney").mean).max() < 0.02


def test_a_frame_has_a_row_for_each_cell(study):
    pytest.importorskip("pandas")
    result = study(
        {"good": "arc-length", "bad": lambda contours, **_: None}, repeats=2, rounds=0, isolate=False
    )
    frame = result.to_frame().set_index(["method", "repeat"]).sort_index()
    assert frame.loc["good", "distance"].tolist() == [score.distance for score in result.scores("good")]
    assert frame.loc["oracle", "turned"].tolist() == [0, 0]
    assert frame.loc["bad", "distance"].isna().all()
    assert frame["excess"].dtype == float
    assert "return statement" in frame.loc[("bad", 1), "failure"]
    assert "bad: failed in 2 of 2 repeats" in str(result)


def test_a_plan_records_each_methods_options(study, tmp_path):
    class Spacing:
        def __init__(self):
            self.step, self.weights, self._cache = 8, np.zeros(1000), {}

        def __call__(self, contours, *, closed, n_landmarks, rng=None, offset=0):
            return contours[:, offset :: self.step]

    study({"a": sb.methods.get("euc", levels=1), "b": Spacing()}, out=tmp_path, isolate=False)
    options = load_study(tmp_path).plan.options
    assert options["a"].startswith("euc(nodes=8, levels=1, ")
    assert options["b"] == "Spacing(step=8, weights=<ndarray>, offset=0)"


def test_the_landmarks_that_are_kept_are_those_that_were_scored(study, arc_length):
    def centred(contours, **options):
        landmarks = arc_length(contours, closed=False, n_landmarks=64)
        return landmarks - landmarks.mean(axis=1, keepdims=True)

    (cell,) = study(centred, reproject=True, isolate=False).row("centred")
    assert sb.PointDistributionModel.fit(cell.sample.landmarks, closed=False).hash == cell.score.model_hash


def test_progress_rises_to_one_within_cells_and_nothing_is_printed(study, capfd):
    def chatty(contours, *, closed, n_landmarks):
        print("hello")
        return contours[:, ::8]

    shares = []
    result = study(chatty, rounds=4, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(set(shares)) > 6
    assert result.row("chatty")[0].output == "hello\n"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": []}, "methods is empty"),
        ({"methods": [lambda: 1, lambda: 2]}, "two methods are called '<lambda>'"),
        ({"methods": {"oracle": "arc-length"}}, "true landmarks alone"),
        ({"methods": [3]}, "must be a function or a name"),
        ({"methods": "arclength"}, "unknown method"),
        ({"truths": "kidneys"}, "no such model file"),
        ({"repeats": 0}, "repeats must be at least 1"),
        ({"repeats": 10**9}, "number of cells"),
        ({"n_shapes": [10, 1]}, "n_shapes must be at least 2"),
        ({"noise": []}, "noise is empty"),
        ({"inputs": "raw"}, "inputs must be"),
        ({"n_landmarks": 2}, "n_landmarks must be at least 3"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"time_limit": 1, "isolate": False}, "needs isolate=True"),
        ({"workers": 2, "scheduler": "x"}, "only one of"),
        ({"executor": 4}, "must be a concurrent.futures.Executor"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(study, tmp_path, options, message):
    with pytest.raises(sb.InputError, match=message):
        study(**{"methods": "arc-length"} | options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
