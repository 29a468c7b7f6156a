"""`shapebench quality`."""

import csv
import sys
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb
from shapebench import quality
from shapebench.io.landmark_file import write_long_csv

IDS = [f"s{i}" for i in range(12)]
NAMES = (
    "compactness",
    "generalisation",
    "specificity",
    "description_length",
    "thodberg_length",
    "determinant",
)


def landmarks(dimension=2):
    drawn = sb.load_model("hand" if dimension == 2 else "femur-3d").sample(len(IDS), rng=0)
    return drawn[:, :: drawn.shape[1] // 30][:, :30]


def saved(name, shapes, ids=IDS):
    write_long_csv(name, shapes, ids, overwrite=True)
    return name


def figures(record):
    return np.hstack([record[n]["values"] if isinstance(record[n], dict) else record[n] for n in NAMES])


def of_python(shapes, **options):
    curves = [
        quality.compactness(shapes, **options),
        quality.generalisation(shapes, **options),
        quality.specificity(shapes, rng=0, **options),
    ]
    lengths = [
        quality.description_length(shapes, **options).total,
        quality.thodberg_length(shapes, **options),
        quality.determinant(shapes, **options),
    ]
    return np.hstack([*(curve.values for curve in curves), lengths])


@pytest.mark.parametrize("dimension", [2, 3])
def test_every_format_and_unit_gives_the_figures_of_python(cli, dimension):
    shapes = landmarks(dimension)
    np.save("array.npy", 1000 * shapes + 5)
    np.savetxt("bare.csv", np.column_stack([np.arange(12).repeat(30), np.vstack(shapes)]), delimiter=",")
    Path("particles").mkdir()
    for name, points in zip(IDS, np.pad(shapes, ((0, 0), (0, 0), (0, 3 - dimension))), strict=True):
        for frame in ("local", "world"):
            np.savetxt(f"particles/{name}_{frame}.particles", points)
    result = cli(f"quality {saved('long.csv', shapes)} array.npy bare.csv mine=particles --json").json()
    assert [record["label"] for record in result["sets"]] == ["long", "array", "bare", "mine"]
    assert not result["remarks"]
    for record in result["sets"]:
        assert (record["n_shapes"], record["n_landmarks"], record["dimension"]) == shapes.shape
        assert figures(record) == pytest.approx(of_python(shapes), rel=1e-6)


def test_the_folder_of_correspond_is_read_in_each_of_its_formats(cli):
    saved("outlines.csv", sb.generate("hand", n_shapes=12, rng=0)[0].contours)
    assert cli("correspond outlines.csv --open -m arc-length -o out --no-page").status == 0
    first, *others = cli("quality out out/landmarks.csv tps=out/aligned.tps out/particles --json").json()[
        "sets"
    ]
    assert first["ids"] == IDS
    for record in others:
        assert figures(record) == pytest.approx(figures(first), rel=1e-6)


def test_the_vertices_of_meshes_in_correspondence_are_landmarks(cli):
    truth = sb.load_model(Path(__file__).parents[1] / "stored" / "0.5.0" / "surface" / "model.npz")
    np.savez("meshes.npz", vertices=(vertices := truth.sample(12, rng=0)), faces=truth.faces)
    (record,) = cli("quality meshes.npz --json").json()["sets"]
    assert figures(record) == pytest.approx(of_python(vertices), abs=1e-9)


def test_a_suspect_is_named_with_its_file_and_left_out_of_every_set(cli):
    shapes, spoilt = landmarks(), landmarks()
    spoilt[4, :, 0] *= -1
    line = f"quality {saved('good.csv', shapes[::-1], IDS[::-1])} {saved('bad.csv', spoilt)} --json"
    assert cli(line).refused("bad.csv", "'s4'", "--suspects leave-out")
    done = cli(line, "--suspects", "leave-out")
    assert "good.csv: left out 1 shape that another set lacks: 's4'" in done.err
    for record in done.json()["sets"]:
        assert figures(record) == pytest.approx(of_python(np.delete(shapes, 4, axis=0)), rel=1e-6)
    whole = cli(line, "--suspects", "leave-out", "--all-shapes").json()
    assert [record["n_shapes"] for record in whole["sets"]] == [12, 11]
    assert "differ in their number of shapes" in whole["remarks"][-1]
    assert [record["n_shapes"] for record in cli(line, "--suspects", "keep").json()["sets"]] == [12, 12]


def test_other_specimens_are_measured_whole_and_what_differs_is_said(cli):
    np.save("a.npy", landmarks())
    np.save("b.npy", landmarks()[:8, ::2])
    done = cli("quality a.npy b.npy")
    assert [line.split()[:3] for line in done.out.splitlines()[1:3]] == [
        ["a", "12", "30x2"],
        ["b", "8", "15x2"],
    ]
    assert "at 7 modes" in done.out
    assert "number of shapes" in done.err
    assert "number of landmarks" in done.err
    assert "2D and some 3D" in cli("quality a.npy", saved("c.csv", landmarks(3))).err


def test_without_alignment_sizes_count_and_units_do_not(cli):
    shapes = landmarks() * np.linspace(0.8, 1.2, 12)[:, None, None]
    mm, m = cli("quality --no-align --json", saved("a.csv", 1000 * shapes), saved("b.csv", shapes)).json()[
        "sets"
    ]
    size = np.sqrt(30 * shapes.var(axis=1).sum(axis=1).mean())
    assert figures(mm) == pytest.approx(figures(m))
    assert figures(m) == pytest.approx(of_python(shapes / size, align=False))
    far = saved("far.csv", shapes + np.arange(12)[:, None, None])
    assert cli("quality --no-align", far).refused("far.csv", "have to be aligned")


def test_a_matrix_that_may_be_2d_or_3d_is_not_guessed_at(cli):
    np.savetxt("wide.csv", landmarks(3).reshape(12, -1), delimiter=",")
    line = "quality wide.csv --layout rows-xyxy --json"
    assert cli(line).refused("45 points in 2D or 30 in 3D", "--dimension")
    assert figures(cli(line, "--dimension", 3).json()["sets"][0]) == pytest.approx(of_python(landmarks(3)))


def test_what_is_no_set_of_landmarks_is_refused_by_name(cli):
    shapes = landmarks()
    ragged = saved("ragged.csv", [*shapes[:-1], shapes[-1, 1:]])
    assert cli("quality", ragged).refused("ragged.csv", "'s11' has 29", "shapebench correspond")
    assert cli("quality", saved("one.csv", shapes[:1], IDS[:1])).refused("one.csv", "at least 2 shapes")
    assert cli("quality absent.csv").refused("absent.csv")
    assert cli("quality one.csv one.csv").refused("LABEL=")


def test_the_table_and_the_figure_are_written_and_replace_nothing(cli):
    pytest.importorskip("matplotlib")
    name = saved("mine.csv", landmarks())
    (record,) = cli("quality --json -o out/q.svg", f"+$a$<b>={name}").json()["sets"]
    rows = list(csv.DictReader(Path("out/q.csv").read_text("utf-8").splitlines()))
    assert [float(row["value"]) for row in rows] == figures(record).tolist()
    assert {row["set"] for row in rows} == {"'+$a$<b>"}
    assert "+$a$&lt;b&gt;" in Path("out/q.svg").read_text("utf-8")
    assert cli("quality -o out/q.png", name).refused("q.csv", "--overwrite")
    assert cli("quality -o mine.png --overwrite", name).refused("would replace these landmarks")


def test_without_matplotlib_the_table_is_still_written(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = cli("quality -o out", saved("mine.csv", landmarks()))
    assert (done.status, [path.name for path in Path("out").iterdir()]) == (0, ["quality.csv"])
    assert "The figure was not drawn" in done.err
