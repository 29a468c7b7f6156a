"""Whatever is run in a study's folder, nothing that was there is lost."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb
from shapebench.io.archive import write_archive


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name[0] != "."}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"rng": 1}, "seed 1 (not 0)"),
        ({"truths": "femur"}, "no truth kidney, a new truth femur"),
        ({"repeats": 3}, "repeats 3 (not 2)"),
        ({"methods": {"arc-length": sb.methods.get("euc", levels=1)}}, "a changed method arc-length"),
    ],
    ids=["seed", "truths", "repeats", "method"],
)
def test_an_earlier_study_stays_whole_though_the_next_is_stopped_at_once(
    study, tmp_path, caplog, change, said
):
    def stop(share):
        raise KeyboardInterrupt

    options = {"methods": "arc-length", "out": tmp_path, "rng": 0, "repeats": 2, "isolate": False}
    first, results = study(**options), (tmp_path / "results.json").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        study(**options | change, progress=stop)
    aside = tmp_path / "earlier" / "1"
    assert f"kept in {aside}; this one has {said}" in caplog.text
    assert (aside / "results.json").read_bytes() == results
    assert sb.load_study(aside).to_dict() == first.to_dict()
    assert np.array_equal(
        sb.load_study(aside).row("oracle")[0].sample.landmarks, first.row("oracle")[0].sample.landmarks
    )
    study(**options)
    assert study.computed == []


def test_the_same_study_again_sets_nothing_aside(study, tmp_path, caplog):
    for _ in range(2):
        study("arc-length", out=tmp_path, isolate=False)
    assert not (tmp_path / "earlier").exists()
    assert not caplog.text


def test_a_released_versions_study_outlives_a_run_in_its_folder(study, tmp_path, caplog):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / "0.3.0" / "study", tmp_path / "study")
    before, files = sb.load_study(folder).to_dict(), contents(folder)
    study("arc-length", out=folder, isolate=False)
    assert f"shapebench_version {sb.__version__} (not 0.3.0)" in caplog.text
    assert sb.load_study(folder / "earlier" / "1").to_dict() == before
    assert contents(folder / "earlier" / "1") == {
        folder / "earlier" / "1" / path.relative_to(folder): content for path, content in files.items()
    }


@pytest.mark.parametrize(
    "part", ["study.json", "results.json", "cells/*.json", "score", "floors/*", "cells/*.npz", "models/*"]
)
def test_a_newer_format_is_refused_untouched(study, tmp_path, part):
    study("arc-length", out=tmp_path, isolate=False)
    for path in tmp_path.glob("cells/*.json" if part == "score" else part):
        if path.suffix == ".npz":
            write_archive(path, "model" if "models" in part else "sample", 99, {}, overwrite=True)
        else:
            record = json.loads(path.read_text())
            (record["cell"]["score"] if part == "score" else record)["format_version"] = 99
            path.write_text(json.dumps(record))
    before = contents(tmp_path)
    with pytest.raises(sb.FormatError, match="version 99 needs a newer shapebench"):
        study(["arc-length", "euc"], out=tmp_path, isolate=False)
    assert contents(tmp_path) == before


def test_a_second_run_in_a_folder_is_refused_until_the_first_ends(study, tmp_path):
    refusals = []

    def start_another(share):
        with pytest.raises(sb.InputError, match="another run is using this folder") as refusal:
            sb.run_study("femur", "arc-length", out=tmp_path)
        refusals.append(refusal)

    first = study("arc-length", out=tmp_path, isolate=False, progress=start_another)
    assert refusals
    assert sb.load_study(tmp_path).to_dict() == first.to_dict()
    assert not study("arc-length", "femur", out=tmp_path, isolate=False).failures


@pytest.mark.parametrize("name", ["results.json", "figure2.png", "study.json"])
def test_a_users_file_is_not_replaced(study, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(sb.InputError, match=name):
        study("arc-length", out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']
