"""The command `correspond`, and the folder that it writes."""

import csv
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb
from shapebench.cli import main
from shapebench.io.landmark_file import write_long_csv
from shapebench.specimens import names

AWKWARD = ["=cmd", "../x", "a/b", "a_b", "<b>", "Bléone 1", "Leaf", "leaf", 'say "x", y', "# 1", "-1"]
QUICK = "correspond femurs.csv --open -m arc-length --landmarks 8 --no-page -o out"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_long_csv("femurs.csv", femurs(AWKWARD), list(map(names.for_csv, AWKWARD)), overwrite=False)

    def run(line, *arguments, status=0):
        returned, (out, err) = main([*line.split(), *arguments]), capsys.readouterr()
        assert returned == status, err
        return err if status else out

    return run


def femurs(ids):
    return sb.Shapes(sb.load_model("femur").sample(len(ids), rng=0), ids)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_every_file_gives_back_the_ids_and_the_numbers(cli):
    told = json.loads(cli(QUICK.replace("--no-page", "--json")))
    found = sb.correspond(femurs(AWKWARD), "arc-length", closed=False, n_landmarks=8)
    assert told["misfits"] == dict(zip(AWKWARD, found.misfits, strict=True))
    assert sb.load_model("out/model.npz").hash == found.model.hash == told["hash"]

    specimens, scores = table("out/specimens.csv"), table("out/mode_scores.csv")
    assert [row["shape"] for row in scores] == ["'=cmd", *AWKWARD[1:-2], "'# 1", "'-1"]
    assert np.array_equal([list(map(float, [*row.values()][1:])) for row in scores], found.mode_scores)
    assert [float(row["misfit"]) for row in specimens] == found.misfits.tolist()
    for stem, frame, expected in (
        ("landmarks", "local", found.landmarks),
        ("aligned", "world", found.aligned),
    ):
        for suffix in ("csv", "tps"):
            read = sb.read_shapes(f"out/{stem}.{suffix}")
            assert read.ids == tuple(AWKWARD)
            assert np.array_equal(read, expected)
        for row, points in zip(specimens, expected, strict=True):
            path = f"out/particles/{row['file_name'].lstrip(chr(39))}_{frame}.particles"
            assert np.array_equal(np.loadtxt(path), np.column_stack([points, np.zeros(8)]))
    assert len(sb.read_shapes("out/particles", pattern="*_local.particles")) == len(AWKWARD)
    assert len({name.lower() for name in os.listdir("out/particles")}) == 2 * len(AWKWARD)
    assert sorted(os.listdir()) == ["femurs.csv", "out"]

    page = Path("out/index.html").read_text("utf-8")
    assert "<bdi>&lt;b&gt;</bdi>" in page
    assert "<bdi>Bléone 1</bdi>" in page
    assert all(source.startswith(("data:", "#")) for source in re.findall(r'(?:src|href)="(.*?)"', page))


def test_names_that_need_no_change_keep_theirs():
    ids = ["a/b", "a_b", "a_b-2", "A_B", "", ".x", "é" * 300, "e\u0301", "é", "a\nb"]
    assert names.for_files(ids) == [
        "a_b-4", "a_b", "a_b-2", "A_B-3", "_", "_x", "é" * 100, "e\u0301", "é-2", "a_nb",
    ]  # fmt: skip


def test_no_id_can_pass_for_a_keyword_of_tps(tmp_path, caplog):
    """Momocs starts a record at each line with LM, and takes names from any lines with IMAGE."""
    ids = ["PALM 1", "PAlm 1", "IMAGE7", "x\nLM=3", "scale=2", "ID=4", "fish scale"]
    sb.correspond(femurs(ids), "arc-length", closed=False, n_landmarks=8).save(tmp_path, page=False)
    lines = (tmp_path / "landmarks.tps").read_text().splitlines()
    assert [line for line in lines if re.search("LM|IMAGE|(?i:lm=|scale=|.id=)", line)] == ["LM=8"] * 7
    spelled = tuple(row["tps_id"] for row in table(tmp_path / "specimens.csv"))
    assert sb.read_shapes(tmp_path / "landmarks.tps").ids == spelled
    assert (spelled[1], spelled[6]) == (ids[1], ids[6])
    assert "'PALM 1', 'IMAGE7'" in caplog.text


def test_shapes_that_were_left_out_are_listed_with_the_reason(cli):
    shapes = np.array(femurs(AWKWARD))
    shapes[5] *= [-1, 1]
    write_long_csv("femurs.csv", shapes, list(map(names.for_csv, AWKWARD)), overwrite=True)
    assert "Pass --mirror" in cli(QUICK, status=1)
    assert json.loads(cli(f"{QUICK} --suspects leave-out --json"))["left_out"] == ["Bléone 1"]
    row = table("out/specimens.csv")[5]
    assert (row["shape"], row["used"], row["misfit"]) == ("Bléone 1", "0", "")
    assert "mirror images" in row["remarks"]


def test_overwriting_removes_only_what_was_written_and_is_unedited(cli):
    cli(QUICK)
    mine = [
        Path("out", name) for name in ("notes.txt", "particles/my.particles", "particles/a_b_local.particles")
    ]
    for path in mine:
        path.write_text("mine")
    write_long_csv("femurs.csv", femurs("pqr"), "pqr", overwrite=True)
    cli(f"{QUICK} --overwrite")
    new = [f"{name}_{frame}.particles" for name in "pqr" for frame in ("local", "world")]
    assert sorted(os.listdir("out/particles")) == ["a_b_local.particles", "my.particles", *new]
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_what_would_fail_at_the_end_is_refused_before_the_method_runs(cli, monkeypatch):
    cli(QUICK)
    monkeypatch.setattr("shapebench.specimens.placing.call_method", lambda *_: pytest.fail("it ran"))
    assert "already exists; pass --overwrite" in cli(QUICK, status=1)
    assert "a file has this name" in cli(f"{QUICK}/model.npz/deeper", status=1)
    assert "written over" in cli(QUICK.replace("femurs", "out/landmarks"), "--overwrite", status=1)
    assert "not both" in cli(f"{QUICK}2 --command", "prog {input} {output}", status=2)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "--no-page" in cli(QUICK.replace("--no-page", "") + "2", status=1)


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (OSError("disk full"), 1)])
def test_a_failure_while_writing_leaves_things_as_they_were(cli, monkeypatch, error, status):
    def fail(*_):
        raise error

    cli(QUICK)
    before = contents(".")
    monkeypatch.setattr("shapebench.specimens.files.save_model", fail)
    cli(f"{QUICK} --landmarks 9 --overwrite", status=status)
    cli(f"{QUICK}2/inner", status=status)
    assert contents(".") == before
    assert sorted(os.listdir()) == ["femurs.csv", "out"]


def test_a_users_function_and_program_place_the_same_landmarks(cli):
    Path("own_picker.py").write_text(
        "import sys, shapebench as sb\n"
        "def pick(contours, *, closed, n_landmarks, step=1):\n"
        "    print('chatter')\n"
        "    return contours[:, : step * n_landmarks : step]\n"
        "if __name__ == '__main__':\n"
        "    given = sb.read_shapes(sys.argv[1])\n"
        "    rows = [f'{i},{x},{y}' for i, s in zip(given.ids, given) for x, y in s[:480:60].tolist()]\n"
        "    open(sys.argv[2], 'w').write('\\n'.join(['shape,x,y', *rows, '']))\n"
    )
    common = "femurs.csv --open --landmarks 8 --json"
    told = [
        cli(f"correspond {common} --no-page -o a -m own_picker:pick(step=60)"),
        cli(f"model fit {common} -o b.npz -m own_picker:pick(step=60)"),
        cli(
            f"correspond {common} --no-page -o c --command",
            f"{sys.executable} own_picker.py {{input}} {{output}}",
        ),
    ]
    del sys.modules["own_picker"]
    assert len({json.loads(text)["hash"] for text in told}) == 1
    assert sb.load_model("b.npz").made_by == "own_picker:pick"


def test_shapes_that_are_all_alike_have_a_page(tmp_path):
    square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    found = sb.correspond([square, square], "arc-length", closed=True, n_landmarks=4)
    assert found.mode_scores.shape == (2, 0)
    assert "0 modes" in (found.save(tmp_path) / "index.html").read_text("utf-8")


def test_ctrl_c_while_the_files_take_their_names_leaves_no_old_one_among_them(cli, monkeypatch):
    def interrupted(source, target, replace=os.replace):
        replace(source, target)
        if Path(target) == Path("out/aligned.csv"):
            raise KeyboardInterrupt

    cli(QUICK)
    monkeypatch.setattr(os, "replace", interrupted)
    cli(f"{QUICK} --landmarks 9 --overwrite", status=130)
    assert sb.load_model("out/model.npz").n_landmarks == len(sb.read_shapes("out/landmarks.tps")[0]) == 9
