import io
import os
import pickle
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from formats import samples
from shapebench.curves.readers.read import BY_SUFFIX, read_shapes
from shapebench.errors import FormatError, InputError, MissingExtraError
from shapebench.io.formats.limits import MAX_BYTES
from shapebench.io.shapes import Shapes


def test_shapes_are_an_immutable_sequence(points):
    shapes = Shapes(points, "abc")
    same(np.asarray(shapes), points)
    assert shapes[1:].ids == ("b", "c")
    points[0, 0, 0] = 1
    assert shapes[0][0, 0] != 1
    for each in (shapes, pickle.loads(pickle.dumps(shapes))):
        with pytest.raises(ValueError, match="read-only"):
            each[0][0, 0] = 1
    with pytest.raises(InputError, match="shape '1' has 5 points and shape '2' has 4"):
        np.asarray(Shapes([points[0], points[1, :4]]))


def test_a_folder_is_read_in_natural_order(tmp_path, points):
    for name, shape in zip(["shape1", "Shape2", "shape10"], points, strict=True):
        (tmp_path / f"{name}.pts").write_text(samples.pts(shape))
    for other in (".DS_Store", "._shape1.pts", "README.txt", "run.log"):
        (tmp_path / other).write_text("not shapes")
    (tmp_path / "old").mkdir()
    shapes = read_shapes(tmp_path)
    same(shapes, points)
    assert shapes.ids == ("shape1", "Shape2", "shape10")

    (tmp_path / "shape1.png").write_bytes(samples.image(samples.ellipse()))
    with pytest.raises(FormatError, match=r"pattern= \(--pattern\) to one of '\*.png', '\*.pts'"):
        read_shapes(tmp_path)
    same(read_shapes(tmp_path, pattern="*.pts"), points)
    same(read_shapes(tmp_path, format="pts"), points)
    with pytest.raises(FormatError, match="share an id"):
        read_shapes(tmp_path, pattern="shape1.*")


def test_notes_and_archives_beside_shape_files_are_passed_over(tmp_path, points):
    (tmp_path / "a.pts").write_text(samples.pts(points[0]))
    for other in ("a.json", "backup.zip", "analysis.RData"):
        (tmp_path / other).write_text('{"camera": 1}')
    same(read_shapes(tmp_path), points[:1])


def test_a_folder_of_files_with_several_shapes(tmp_path, points):
    with pytest.raises(FormatError, match="no files"):
        read_shapes(tmp_path)
    (tmp_path / "a.csv").write_text(samples.long_csv(points), encoding="utf-8")
    (tmp_path / "b.txt").write_text("1 2\n3 4\n")
    assert read_shapes(tmp_path).ids == (*(f"a/{name}" for name in samples.IDS), "b")
    (tmp_path / "c.txt").write_text("1 2\n3 oops\n")
    with pytest.raises(FormatError, match=r"c\.txt, line 2"):
        read_shapes(tmp_path)


@pytest.mark.parametrize("suffix", [suffix[1:] for suffix in BY_SUFFIX])
@pytest.mark.parametrize("content", [b"", b"no numbers here\n", bytes(range(256))])
def test_an_empty_or_foreign_file_is_named(refusal, suffix, content):
    assert f"file.{suffix}" in refusal(content, f"file.{suffix}")


@pytest.mark.parametrize(
    "options",
    [
        {"format": "svg"},
        {"layout": "sideways"},
        {"decimal": ","},
        {"encoding": "no-such"},
        {"encoding": "hex"},
        {"part": 1},
        {"scale": "yes"},
        {"scale": True},
        {"variable": "a"},
        {"pattern": "*"},
        {"header": "maybe"},
        {"incomplete": "yes"},
        {"size": "4x3"},
        {"columns": "1,9"},
        {"columns": "1"},
        {"layout": "shapes,points,xy"},
    ],
)
def test_a_wrong_or_idle_option_is_named(read, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}(=| must)"):
        read("1 2\n3 4\n", **options)


def test_a_file_past_the_limit_is_not_opened(tmp_path):
    with open(tmp_path / "big.csv", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(FormatError, match="limit"):
        read_shapes(tmp_path / "big.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(FormatError, match="regular file"):
        read_shapes(tmp_path)


@pytest.mark.parametrize("name", ["a.npz", "a.xlsx", "a.zip"])
def test_a_zip_bomb_is_refused_from_its_directory(refusal, name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.npy", b"small")
    data = bytearray(file.getvalue())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 2**31)
    assert "limit" in refusal(bytes(data), name)


@pytest.mark.parametrize(
    ("module", "name", "content"),
    [
        ("openpyxl", "a.xlsx", b"PK"),
        ("h5py", "a.mat", samples.mat73(a=np.ones((5, 2)))),
        ("PIL.Image", "a.png", b"PNG"),
        ("tifffile", "a.tif", b"II"),
        ("roifile", "a.roi", b"Iout"),
        ("rdata", "a.rds", b"X\n"),
        ("skimage.measure", "a.png", b"PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_missing_library_names_the_extra(read, monkeypatch, module, name, content):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match='"formats" extra'):
        read(content, name)


def test_text_is_read_without_the_extra(tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n3,4\n")
    script = (
        "import sys; from shapebench.curves.readers.read import read_shapes; read_shapes(sys.argv[1]); "
        "print({'h5py', 'openpyxl', 'PIL', 'skimage', 'rdata', 'roifile', 'tifffile'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "set()"
