import inspect
import os
from pathlib import Path

import numpy as np
import pytest

import real_data
import ruins
import shapebench as sb
from shapebench.curves.fitting import fit_outlines
from shapebench.curves.readers.read import read_shapes
from shapebench.io.landmark_file import write_long_csv

CLOSED = ["bump", "callosum", "starfish", "vertebra"]


def sample(name, n=30):
    return sb.load_model(name).sample(n, rng=0)


def write(shapes, path="o.csv"):
    write_long_csv(path, shapes, [f"s{i}" for i in range(len(shapes))], overwrite=False)


def rolled(shapes):
    rng = np.random.default_rng(0)
    return [np.roll(shape, rng.integers(len(shape)), axis=0) for shape in shapes]


@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        ("kidney", "--open", {"closed": False}),
        ("callosum", "--closed --landmarks 20", {"closed": True, "n_landmarks": 20}),
        ("hand", "--open --no-resample", {"closed": False, "resample": False}),
        ("vertebra", "--closed --find-start", {"closed": True, "find_start": True}),
    ],
)
def test_fit_writes_the_librarys_model(cli, name, flags, options):
    write(sample(name))
    record = cli(f"model fit o.csv {flags} -o m.npz --json").json()
    assert (
        record["hash"] == sb.load_model("m.npz").hash == sb.model_from_outlines(sample(name), **options).hash
    )
    assert record["n_outlines"] == 30


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--open --closed",
        "--open --find-start",
        "--closed --find-start --keep-start",
        "--closed --no-resample --find-start",
        "--closed --no-resample --landmarks 9",
        "--closed --suspects drop",
    ],
)
def test_fit_refuses_flags_that_clash(cli, flags):
    write(sample("callosum"))
    assert cli(f"model fit o.csv {flags} -o m.npz").refused("--")
    assert not os.path.exists("m.npz")


def test_fit_replaces_a_file_only_when_asked(cli):
    write(sample("kidney"))
    Path("m.npz").write_text("mine")
    assert cli("model fit o.csv --open -o m.npz").refused("m.npz", "--overwrite")
    assert Path("m.npz").read_text() == "mine"
    assert cli("model fit o.csv --open -o m.npz --overwrite").status == 0
    assert not sb.load_model("m.npz").closed


def test_fit_names_the_file_line_and_cause(cli):
    Path("o.csv").write_text("shape,x,y\na,0,0\na,1,oops\na,1,1\n")
    assert cli("model fit o.csv --open -o m.npz").refused("o.csv", "line 3", "oops")
    Path("o.csv").write_text("shape,x,y\na,0,0\na,1,0\na,1,1\n")
    assert cli("model fit o.csv --open -o m.npz").refused("o.csv", "at least 2 outlines")


def test_fit_refuses_outlines_without_a_common_start(cli):
    write(rolled(sample("callosum")))
    assert cli("model fit o.csv --closed -o m.npz").refused("no start point", "--find-start", "--keep-start")
    assert not os.path.exists("m.npz")
    assert cli("model fit o.csv --closed --find-start -o found.npz").status == 0
    assert cli("model fit o.csv --closed --keep-start -o kept.npz").status == 0
    assert sb.load_model("found.npz").variances.sum() < sb.load_model("kept.npz").variances.sum() / 10


def variance(cli, flags, path="o.csv"):
    done = cli(f"model fit {flags} -o m.npz --overwrite", path)
    assert done.status == 0, done.err
    return sb.load_model("m.npz").variances.sum()


def test_each_way_on_from_mirrored_shapes_works(cli):
    path, flags = ruins.EXAMPLES / "left-and-right.csv", "--closed --no-resample"
    done = cli(f"model fit {flags} -o m.npz", path)
    names = "'s1', 's4', 's7', 's10'"
    assert done.refused(path.name, names, "--mirror", "--suspects leave-out", "--suspects keep")
    assert "=" not in done.err
    assert not os.path.exists("m.npz")
    assert variance(cli, f"{flags} --mirror", path) == pytest.approx(0.00111, abs=5e-6)
    assert variance(cli, f"{flags} --suspects keep", path) > 15 * 0.00111
    for way, said, count in (("--mirror", "mirrored", 12), ("--suspects leave-out", "left out", 8)):
        done = cli(f"model fit {flags} {way} -o m.npz --overwrite --json", path)
        assert done.json()["n_outlines"] == count
        assert done.err.startswith(said)
        assert names in done.err


def test_a_missing_value_code_in_a_table(cli):
    shapes = np.array(ruins.example("clean.csv"))
    shapes[4, 7:9] = -1
    write(shapes)
    assert cli("model fit o.csv --closed -o m.npz").refused("'s4' at (-1, -1)", "--suspects leave-out")
    rest = sb.model_from_outlines(np.delete(shapes, 4, axis=0), closed=True)
    assert variance(cli, "--closed --suspects leave-out") == rest.variances.sum()


@pytest.mark.parametrize("flags", ["--closed", "--closed --no-resample"])
@pytest.mark.parametrize(("right", "wrong"), [("xyxy", "xxyy"), ("xxyy", "xyxy")])
def test_a_wrong_layout_is_refused_naming_the_right_one(cli, right, wrong, flags):
    shapes = np.array(ruins.example("clean.csv"))
    np.savetxt("o.csv", (shapes if right == "xyxy" else shapes.mT).reshape(12, -1), delimiter=",")
    assert cli(f"model fit o.csv {flags} --layout rows-{wrong} -o m.npz").refused(f"--layout rows-{right}")
    assert cli(f"model fit o.csv {flags} --layout columns-{wrong} -o m.npz").refused("layout")
    assert variance(cli, f"{flags} --layout rows-{right}") < 0.0014


def test_closed_outlines_given_as_open(cli):
    write(rolled(ruins.example("clean.csv")))
    assert cli("model fit o.csv --open -o m.npz").refused("--closed with --find-start")
    assert variance(cli, "--closed --find-start") < variance(cli, "--open --suspects keep") / 30


def test_fit_remarks_on_landmarks_that_it_replaces(cli):
    write(sample("hand"))
    assert "--no-resample" in cli("model fit o.csv --open -o a.npz").err
    assert not cli("model fit o.csv --open --no-resample -o b.npz").err
    write(sample("femur"), "even.csv")
    assert not cli("model fit even.csv --open -o c.npz").err


def test_fit_remarks_on_landmarks_that_follow_no_outline(cli):
    write(sample("femur")[:, [0, 30, 10, 50, 20, 60, 40]])
    done = cli("model fit o.csv --open --no-resample -o m.npz")
    assert (done.status, "follow no outline" in done.err) == (0, True)


@pytest.mark.parametrize("name", ["o.csv", "o.npy", "o.npz", "folder"])
@pytest.mark.parametrize(
    "command", ["run {} -m arc-length", "generate {} -o c", "compare kidney {}", "model show {}"]
)
def test_shapes_given_for_a_model_are_sent_to_model_fit(cli, command, name):
    write(sample("kidney", 3))
    np.save("o.npy", sample("kidney", 3))
    np.savez("o.npz", sample("kidney", 3))
    os.mkdir("folder")
    assert cli(command.format(name)).refused(name, "shapebench model fit")


def strays(shapes):
    """The outlines that a fit refuses for their starts, or doubts."""
    try:
        fit = fit_outlines(
            shapes, closed=True, n_landmarks=64, find_start=None, mirror=False, suspects="refuse"
        )
    except sb.ScreeningError as error:
        return list(error.indices)
    return [i for remark in fit.remarks if "start" in remark.remedy for i in remark.indices]


@pytest.mark.parametrize("n", [3, 10, 100])
@pytest.mark.parametrize("name", CLOSED)
def test_common_starts_pass_and_random_ones_do_not(name, n):
    assert sb.model_from_outlines(sample(name, n), closed=True).closed
    assert strays(rolled(sample(name, n)))


@pytest.mark.parametrize("name", ["bump", "callosum", "vertebra"])
def test_one_stray_start_is_named(name):
    shapes = sample(name)
    shapes[7] = np.roll(shapes[7], 21, axis=0)
    assert strays(shapes) == [7]


def test_any_start_on_a_circle_corresponds():
    turns = np.linspace(0, 2 * np.pi, 128, endpoint=False) + np.arange(10)[:, None]
    assert not strays(np.stack([np.cos(turns), np.sin(turns)], axis=-1))


@pytest.mark.parametrize(
    ("file", "shared"),
    [("callosum_fletcher", True), ("callosum_synthseg", True), ("cells_osteosarcoma", False)],
)
def test_real_outlines(cli, file, shared):
    path = real_data.path("outlines", f"{file}.csv")
    assert cli("model fit --closed -o a.npz", path).status == (0 if shared else 1)
    assert cli("model fit --closed --find-start -o b.npz", path).status == 0


@pytest.mark.parametrize("command", ["model fit", "score"])
def test_every_option_of_read_shapes_is_offered(cli, command):
    offered = cli(f"{command} --help").out.split()
    assert all(f"--{name}" in offered for name in list(inspect.signature(read_shapes).parameters)[1:])


def test_a_readers_option_settles_an_ambiguous_file(cli):
    np.savez("o.npz", a=sample("kidney"), b=sample("femur"))
    assert cli("model fit o.npz --open -o m.npz").refused("o.npz", "--variable")
    record = cli("model fit o.npz --open -o m.npz --variable b --json").json()
    assert record["hash"] == sb.model_from_outlines(sample("femur"), closed=False).hash


def test_list(cli):
    records = cli("model list --json").json()
    assert {r["name"]: r["hash"] for r in records} == {n: sb.load_model(n).hash for n in sb.truths.names()}
    table = cli("model list").out
    assert all(f"\n{name} " in table for name in sb.truths.names())
    assert max(map(len, table.splitlines())) <= 80


def test_show_writes_a_figure_once(cli):
    pytest.importorskip("matplotlib")
    assert cli("model show kidney --samples 1 --modes 1").out == "kidney.png\n"
    assert Path("kidney.png").read_bytes().startswith(b"\x89PNG")
    assert cli("model show kidney").refused("kidney.png", "--overwrite")
    sb.save_model(sb.load_model("bump"), "$x^$.npz")
    assert cli("model show $x^$.npz -o b.svg --samples 0 --modes 0").status == 0
    assert "$x^$" in Path("b.svg").read_text()


def test_the_figure_draws_modes_at_two_deviations_and_only_those_that_vary():
    pytest.importorskip("matplotlib")
    from shapebench.report import galleries

    mean = np.array([[0.0, 0], [4, 0], [4, 3], [0, 3]])
    model = sb.PointDistributionModel(mean, np.diag([0.25, *[0] * 7]), closed=True)
    (axes,) = galleries.model(model, 5, np.empty((0, 4, 2))).axes
    assert [text.get_text() for text in axes.texts[1:]] == ["mean", "mode 1: 100%"]
    ends, middle = [line.get_xydata() for line in axes.lines[-2:]], axes.patches[1].get_xy()
    scale = (middle[len(middle) // 4, 0] - middle[0, 0]) / 4
    assert sorted((end[0, 0] - middle[0, 0]) / scale for end in ends) == pytest.approx([-1, 1])
