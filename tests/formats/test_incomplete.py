"""Leaving out the shapes that lack a point, and the readers' options on the command line."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from formats import samples
from formats.samples import FILES, IDS
from shapebench.cli import main
from shapebench.curves.readers.read import read_shapes
from shapebench.errors import FormatError


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", samples.long_csv),
        ("a.csv", lambda p: samples.long_csv(p).replace("nan", "")),
        ("a.csv", samples.wide_csv),
        ("a.tps", samples.tps),
        ("a.nts", lambda p: samples.nts(p).replace("nan", "-999").replace(" 0 DIM", " 1 -9.99e2 DIM")),
        ("a.npz", lambda p: samples.npz(a=p, ids=IDS)),
        ("a.mat", lambda p: samples.mat(a=np.dstack([p, np.ones((3, 5))]), ids=IDS)),
    ],
)
def test_an_incomplete_shape_is_refused_or_left_out_by_name(read, refusal, points, caplog, name, write):
    ids = read(write(points), name).ids
    points[1, 2] = np.nan
    assert "incomplete= (--incomplete) to 'omit'" in refusal(write(points), name)
    shapes = pickle.loads(pickle.dumps(read(write(points), name, incomplete="omit")))
    same(shapes, points[::2])
    assert (shapes.ids, shapes.omitted) == (ids[::2], ids[1:2])
    assert f"left out 1 of 3 shapes as incomplete: {ids[1]!r}" in caplog.text


def test_a_numbered_point_that_has_no_row(read, refusal):
    rows = [
        [name, j, j * j, 2 * j]
        for name, numbers in [("a", (1, 2, 3, 4)), ("b", (1, 3, 4)), ("c", (1, 2, 3))]
        for j in numbers
    ]
    text = samples.table([["shape", "landmark", "x", "y"], *rows])
    assert "shape 'b' lacks a point" in refusal(text)
    assert read(text, incomplete="omit").ids == ("a", "c")
    assert read(text, columns="shape,x,y").ids == ("a", "b", "c")


def test_shapes_keep_their_numbers(read):
    shapes = read("LM=1\n1 2\nLM=0\nLM=1\nNA NA\nLM=1\n3 4\n", "a.tps", incomplete="omit")
    assert (shapes.ids, shapes.omitted) == (("1", "4"), ("2", "3"))
    assert read_shapes(FILES / "one-missing-specimen.tps", incomplete="omit").ids == ("a", "c")


def test_a_mistyped_number_is_not_a_missing_one(refusal):
    assert "line 3" in refusal("shape,x,y\na,1,2\na,3,4o\nb,1,2\nb,3,4\n", incomplete="omit")
    assert "no complete shape" in refusal("x,y\n1,2\nNA,4\n", incomplete="omit")


def test_a_folder_with_an_image_that_nobody_annotated(tmp_path):
    (tmp_path / "a.json").write_bytes((FILES / "polygons-labelme.json").read_bytes())
    (tmp_path / "b.json").write_text('{"shapes": []}')
    with pytest.raises(FormatError, match=r"b\.json.*incomplete="):
        read_shapes(tmp_path)
    shapes = read_shapes(tmp_path, incomplete="omit")
    assert (shapes.ids, shapes.omitted) == (("a",), ("b",))


def fit(tmp_path, capsys, path, *options):
    status = main(["model", "fit", str(path), "--closed", "--json", "-o", str(tmp_path / "m.npz"), *options])
    out, err = capsys.readouterr()
    return json.loads(out)["n_outlines"] if status == 0 else None, err


def test_the_command_line_names_what_it_leaves_out(tmp_path, capsys):
    path = FILES / "tps-missing-minus-one.tps"
    n_outlines, message = fit(tmp_path, capsys, path, "--no-resample")
    assert n_outlines is None
    assert "'s5'" in message
    assert "--incomplete" in message
    n_outlines, message = fit(tmp_path, capsys, path, "--no-resample", "--incomplete", "omit")
    assert n_outlines == 11
    assert message.count("left out 1 of 12 shapes as incomplete: 's5'") == 1


def test_the_command_line_takes_each_region_and_a_size(tmp_path, capsys):
    y, x = np.indices((60, 80))
    cells = [(np.hypot((x - 40) / (25 + i), (y - 30) / 15) < 1) * np.uint8(i + 1) for i in range(4)]
    (tmp_path / "cells.png").write_bytes(samples.image(np.hstack(cells)))
    assert fit(tmp_path, capsys, tmp_path / "cells.png", "--part", "each", "--find-start")[0] == 4
    (tmp_path / "set").mkdir()
    for i, outline in enumerate(read_shapes(FILES / "RoiSet.zip")):
        (tmp_path / "set" / f"{i}.asf").write_text(samples.asf([outline / (1600, 1200)]))
    assert (
        fit(tmp_path, capsys, tmp_path / "set", "--size", "1600x1200", "--no-resample", "--overwrite")[0] == 3
    )
