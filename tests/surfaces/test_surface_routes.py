"""Surfaces through files, programs, studies, the report and the commands."""

import json
import sys
import xml.etree.ElementTree
from pathlib import Path

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import real_data
import shapebench as sb
import solids
from shapebench.cli import main
from shapebench.surfaces import writers

TRUTH = solids.pebble()
SMALL = {"n_shapes": 8, "n_landmarks": 40}
QUICK = {"n_samples": 30, "rounds": 1}

PROGRAM = """
import pathlib, sys
import numpy as np
import shapebench as sb
challenge, out = sb.load_challenge(sys.argv[1]), pathlib.Path(sys.argv[2])
found = sb.methods.get("closest-point")(challenge.surfaces, n_landmarks=challenge.n_landmarks, threads=1)
if sys.argv[3] == "csv":
    sb.save_landmarks(found, challenge, out)
else:
    out.mkdir()
    for name, points in zip(challenge.ids, found):
        np.savetxt(out / f"{name}_groomed_local.particles", points)
        np.savetxt(out / f"{name}_groomed_world.particles", points - points.mean(axis=0))
"""


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sb.save_model(TRUTH, "pebble.npz")

    def run(line, *arguments, status=0):
        returned, (out, err) = main([*line.split(), *map(str, arguments)]), capsys.readouterr()
        assert returned == status, err
        return err if status else out

    return run


def point_data(path):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutput().GetPointData()
    return {data.GetArrayName(k): vtk_to_numpy(data.GetArray(k)) for k in range(data.GetNumberOfArrays())}


@pytest.mark.parametrize("inputs", ["meshes", "point-clouds", "volumes"])
def test_the_file_route_gives_the_same_score(inputs, tmp_path):
    challenge, key = sb.generate(TRUTH, inputs=inputs, max_rotation=20, noise=0.005, rng=0, **SMALL)
    sb.save_challenge(challenge, tmp_path / "c", formats="npz")
    sb.save_key(key, tmp_path / "key.npz")
    read, secret = sb.load_challenge(tmp_path / "c"), sb.load_key(tmp_path / "key.npz")
    expected = challenge.kind.to_arrays(challenge.surfaces)
    for arrays in (read.kind.to_arrays(read.surfaces), np.load(tmp_path / "c" / "challenge.npz")):
        assert all(np.array_equal(arrays[name], array) for name, array in expected.items())
    found = sb.methods.get("closest-point")(read.surfaces, n_landmarks=read.n_landmarks)
    sb.save_landmarks(found, read, tmp_path / "found.csv")
    direct = sb.evaluate(
        "closest-point", TRUTH, inputs=inputs, max_rotation=20, noise=0.005, rng=0, **SMALL, **QUICK
    )
    assert sb.score(sb.load_landmarks(tmp_path / "found.csv", read), secret, **QUICK) == direct
    assert sb.Score.from_dict(json.loads(json.dumps(direct.to_dict()))) == direct


def test_a_challenge_is_a_shapeworks_project_and_leaves_no_stale_surface(tmp_path):
    sb.save_challenge(sb.generate(TRUTH, n_shapes=10, rng=0)[0], tmp_path)
    (tmp_path / "mine.ply").write_text("not the challenge's")
    smaller, _ = sb.generate(TRUTH, n_shapes=2, n_landmarks=64, rng=1)
    with pytest.raises(FileExistsError):
        sb.save_challenge(smaller, tmp_path)
    sb.save_challenge(smaller, tmp_path, overwrite=True)
    assert sorted(path.name for path in tmp_path.glob("*.ply")) == ["mine.ply", "shape1.ply", "shape2.ply"]
    project = json.loads((tmp_path / "project.swproj").read_text())
    assert project["data"] == [{"name": f"shape{k}", "shape_1": f"shape{k}.ply"} for k in (1, 2)]
    assert project["optimize"]["number_of_particles"] == "64"
    assert "format_version = 2" in (tmp_path / "challenge.txt").read_text()


@pytest.mark.parametrize("output", ["csv", "particles"])
def test_a_program_gets_a_folder_and_returns_a_table_or_particles(output, tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    program = sb.methods.Command(f"{sys.executable} {script} {{input}} {{output}} {output}")
    options = {"rng": 0, **SMALL, **QUICK}
    assert sb.evaluate(program, TRUTH, **options) == sb.evaluate("closest-point", TRUTH, **options)


def test_a_study_is_the_same_in_place_stored_and_on_dask(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"repeats": 2, "rng": 0, "max_rotation": 45, **SMALL, **QUICK}
    here = sb.run_study({"pebble": TRUTH}, "closest-point", out=tmp_path / "study", workers=1, **options)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path, "silence_logs": 50}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, scheduler_kwargs=quiet, **local
    ) as cluster:
        there = sb.run_study(
            {"pebble": TRUTH}, "closest-point", scheduler=cluster.scheduler_address, **options
        )
    stored = sb.load_study(tmp_path / "study")
    for method in ("closest-point", "oracle"):
        assert here.scores(method) == there.scores(method) == stored.scores(method)
        assert (
            here.row(method)[0].sample.kind
            == there.row(method)[0].sample.kind
            == stored.row(method)[0].sample.kind
        )
    del options["repeats"]
    assert here.scores("oracle")[0] == sb.evaluate("oracle", TRUTH, **options)
    other = sb.run_study(
        {"pebble": TRUTH}, "oracle", repeats=1, out=tmp_path / "study", **options | {"max_rotation": 5}
    )
    assert other.scores("oracle")[0].protocol.max_rotation == 5


def test_the_report_draws_surfaces_and_writes_the_errors_for_paraview(tmp_path):
    name = 'near <"&> \\ é\x07'
    study = sb.run_study(
        {"pebble": TRUTH}, {name: "closest-point"}, repeats=1, rng=0, isolate=False, **SMALL, **QUICK
    )
    page = sb.write_report(study, tmp_path).read_text("utf-8")
    assert "A surface of 146 vertices" in page
    assert all("<image" in path.read_text("utf-8") for path in tmp_path.glob("figures/*-[elmw]*.svg"))
    arrays = point_data(path := tmp_path / "figures" / "1-pebble-truth.vtp")
    xml.etree.ElementTree.parse(path)
    (errors,) = (array for label, array in arrays.items() if label.startswith("error of near"))
    assert np.array_equal(errors, study.scores(name)[0].landmark_errors)
    assert np.array_equal(arrays["mode 1"], TRUTH.deviations[0])
    assert len(list(tmp_path.glob("figures/*-model-*.vtp"))) == 2


def test_the_commands_from_meshes_to_a_score(cli):
    Path("bones").mkdir()
    for k, mesh in enumerate(solids.samples(TRUTH, 9, 0)):
        Path("bones", f"bone{k}.ply").write_bytes(writers.encode_mesh(mesh, ".ply"))
    assert "146 vertices, from 9 surfaces" in cli("model fit bones -o mine.npz")
    assert "are for outlines" in cli("model fit bones --closed -o other.npz", status=2)
    assert cli("model show mine.npz --samples 1").split() == ["mine.png", "mine.vtp"]
    assert "mode 6" in point_data("mine.vtp")
    cli("generate mine.npz -o c --shapes 9 --landmarks 40 --max-rotation 10 --seed 0")
    assert "from 9 surfaces" in cli("model fit c -o other.npz --method closest-point --landmarks 40")
    assert sb.load_model("other.npz").made_by == "closest-point"
    key = sb.load_key("c.key.npz")
    for folder, landmarks in (("local", key.landmarks), ("world", key.landmarks - key.landmarks[:, :1] + 30)):
        Path(folder).mkdir()
        for name, points in zip(key.challenge.ids, landmarks, strict=True):
            np.savetxt(f"{folder}/{name}_{folder}.particles", points)
    score = "--key c.key.npz --samples 30 --rounds 0 --json"
    expected = sb.score(key.landmarks, key, n_samples=30, rounds=0).distance
    assert json.loads(cli(f"score local {score}"))["distance"] == expected
    assert "world particles" in cli(f"score world {score}", status=1)
    assert json.loads(cli(f"score world --reproject {score}"))["distance"] == pytest.approx(
        expected, rel=0.15
    )
    assert json.loads(cli("compare-samples bones bones --json"))["nn_accuracy"] == 0


def test_the_suite_runs_the_four_truths_with_the_baseline(cli):
    found = cli(
        "run --suite surfaces -m closest-point --shapes 3 --landmarks 30 --samples 4 --rounds 0 --repeats 1"
    )
    assert all(f"{name}:" in found for name in sb.truths.SUITES["surfaces"])
    assert found.count("\nclosest-point ") >= 4


def test_real_files_become_truths(cli):
    assert "1,510 vertices, from 100" in cli("model fit -o a.npz", real_data.path("surfaces", "patella.npz"))
    assert "1,622 vertices" in cli(
        "model fit -o b.npz", real_data.path("surfaces", "formats", "femur_statismo.h5")
    )
    assert len(sb.load_model("b.npz").modes) == 51
