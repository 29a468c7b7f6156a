"""A truth records the method that made it, and every rank on that truth says so."""

import csv
import pickle

import pytest

import shapebench as sb
from shapebench.cli import main
from shapebench.methods.registry import is_maker

SMALL = {"n_shapes": 6, "n_samples": 30, "rounds": 0, "rng": 0, "threads": 1}


def made_by(name):
    bump = sb.load_model("bump")
    return sb.PointDistributionModel(bump.mean, bump.covariance, closed=True, made_by=name)


def sdi(contours, *, closed, n_landmarks):
    """A user's method that has the name of one of ours."""
    return sb.methods.get("arc-length")(contours, closed=closed, n_landmarks=n_landmarks)


def test_the_maker_is_kept_everywhere_and_changes_no_hash(tmp_path):
    model = made_by("lab.mine:place")
    assert model.hash == made_by(None).hash
    sb.save_model(model, tmp_path / "model.npz")
    sb.save_key(sb.generate(model, n_shapes=2, rng=0)[1], tmp_path / "key.npz")
    copies = [
        pickle.loads(pickle.dumps(model)),
        sb.load_model(tmp_path / "model.npz"),
        sb.load_key(tmp_path / "key.npz").truth,
        sb.PointDistributionModel.fit(model.sample(5, rng=0), closed=True, made_by=model.made_by),
    ]
    assert [copy.made_by for copy in copies] == ["lab.mine:place"] * 4


@pytest.mark.parametrize("name", ["", " ", 3, sdi])
def test_a_maker_must_be_a_name(name):
    with pytest.raises(sb.InputError, match="made_by"):
        made_by(name)


def test_the_papers_truths_were_made_by_arc_length_and_no_others_by_a_method():
    makers = {name: maker for name in sb.truths.names() if (maker := sb.load_model(name).made_by)}
    assert makers == dict.fromkeys(sb.truths.SUITES["paper"], "arc-length")


@pytest.mark.parametrize(
    ("maker", "name", "same"),
    [
        ("e-mdl(levels=2)", "e-mdl", True),
        ("place", "lab.mine:place", True),
        ("e-mdl", "e-mdl-cur", False),
        ("sdi", "lab.mine:sdi", False),
        ("lab.mine:place", "lab.theirs:place", False),
        ("<lambda>", "<lambda>", False),
        (None, None, False),
    ],
)
def test_a_maker_is_known_by_any_of_its_names(maker, name, same):
    assert is_maker(maker, name) == same


def test_the_score_command_names_the_maker_and_marks_a_file_of_its_name(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    challenge, key = sb.generate("kidney", n_shapes=4, rng=0)
    sb.save_key(key, "key.npz")
    for name, mark in (("arc-length.csv", "*"), ("other.csv", "")):
        sb.save_landmarks(key.landmarks, challenge, name)
        assert main(["score", name, "--key", "key.npz", "--samples", "30", "--rounds", "0"]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert lines[1].endswith("*") == bool(mark)
        assert f"{mark} This truth was made by arc-length, and flatters that method.".strip() in lines


def test_a_score_knows_the_maker_under_other_options_and_ranks_with_the_mark():
    truth, tuned = made_by("e-mdl"), sb.methods.get("e-mdl", levels=1)
    scores = {
        "mine": [sb.evaluate(tuned, truth, **SMALL)],
        "even": [sb.evaluate("arc-length", truth, **SMALL)],
    }
    assert sb.Score.from_dict(scores["mine"][0].to_dict()).made_truth
    ranking = sb.rank(scores)
    assert ranking.truth_made_by == "e-mdl"
    assert {s.method: s.made_truth for s in ranking.standings} == {"mine": True, "even": False}


def test_a_study_marks_the_maker_alone_in_every_output_and_follows_a_changed_record(tmp_path):
    chosen = {"even": "arc-length", "namesake": sdi}
    options = SMALL | {"repeats": 2, "isolate": False, "out": tmp_path}
    before = sb.run_study({"a": made_by("sdi")}, chosen, **options)
    assert "\nThis truth was made by sdi" in str(before)
    assert "*" not in str(before)

    # The truths are one model, so they share the cells that are stored already.
    truths, computed = {"a": made_by("arc-length"), "b": made_by(None)}, []
    study = sb.run_study(truths, chosen, on_cell=lambda slot, _: computed.append(slot), **options)
    assert not computed
    for each in (study, sb.load_study(tmp_path)):
        assert [model.made_by for model in each.plan.truths.values()] == ["arc-length", None]
        assert [line.split()[0] for line in str(each).splitlines() if "*" in line] == ["even", "*"]
        marked = {(c["truth"], c["method"]) for c in each.to_dict()["cells"] if c["score"]["made_truth"]}
        assert marked == {("a", "even")}
        assert [r["truth_made_by"] for r in each.to_dict()["rankings"]] == ["arc-length", None]

    pytest.importorskip("jinja2")
    pytest.importorskip("matplotlib")
    page = sb.write_report(tmp_path, threads=1)
    assert "*: A truth flatters the method that made it. Made by arc-length: a." in page.read_text("utf-8")
    assert page.with_name("ranking.tex").read_text("utf-8").count("^{*}") == 2  # an entry, and the footnote
    for name in ("ranking.csv", "cells.csv"):
        rows = list(csv.DictReader(page.with_name(name).read_text("utf-8").splitlines()))
        assert {(r["truth"], r["method"]) for r in rows if r["made_truth"] == "True"} == {("a", "even")}
        assert {(r["truth"], r["truth_made_by"]) for r in rows} == {("a", "arc-length"), ("b", "")}
