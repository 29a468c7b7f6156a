"""Files in the form that other programs save: each is read rightly, or refused with advice that works."""

import re

import pytest

from formats.samples import FILES
from shapebench.curves.readers.read import read_shapes
from shapebench.errors import FormatError

ROWS = {"layout": "rows-xyxy"}


def check(shapes, counts, first):
    assert [len(shape) for shape in shapes] == counts
    assert tuple(shapes[0][0]) == first


@pytest.mark.parametrize(
    ("name", "options", "counts", "first"),
    [
        ("morphoj-centroid-size.txt", {}, [4] * 3, (0.6811, 0.0829)),
        ("morphoj-centroid-size.txt", ROWS, [4] * 3, (0.6811, 0.0829)),
        ("morphoj-classifiers.txt", {}, [3] * 2, (-0.5, -0.3)),
        ("morphoj-classifiers.txt", ROWS, [3] * 2, (-0.5, -0.3)),
        ("opencv-contour.npy", {}, [24], (1188, 700)),
        ("cellpose_cp_outlines.txt", ROWS, [5, 4, 6], (10, 10)),
        ("fortran-columns.nts", {}, [4] * 2, (0.99973, 0)),
        ("qupath.geojson", {}, [4] * 2, (1188, 700)),
        ("polygons-labelme.json", {}, [4], (10.5, 20)),
        ("RoiSet.zip", {}, [8] * 3, (1188, 700)),
        ("slicer5-flat.fcsv", {}, [6], (1188.5, 700)),
        ("morphologika.txt", {}, [4] * 3, (1188, 700)),
        ("stereomorph.txt", {}, [4], (10, 20)),
    ],
)
def test_read(name, options, counts, first):
    check(read_shapes(FILES / name, **options), counts, first)


@pytest.mark.parametrize(
    ("name", "given", "advised", "counts", "first"),
    [
        ("bookstein-then-size.txt", ROWS, {"columns": "1-8"}, [4] * 3, (0, 0)),
        ("pandas-int-noindex.csv", {}, {"header": "yes"}, [4], (1188, 700)),
        ("pandas-int-noindex.csv", {"columns": "1,2"}, {"header": "yes"}, [4], (1188, 700)),
        ("empty-last-column.csv", {}, {"columns": "specimen,col,row"}, [4] * 2, (1188, 700)),
        ("blank-line-blocks.txt", {}, {"layout": "blocks"}, [6] * 3, (1188, 700)),
        ("cellpose_cp_outlines.txt", {}, ROWS, [5, 4, 6], (10, 10)),
        ("one-missing-specimen.tps", {}, {"incomplete": "omit"}, [3] * 2, (0, 0)),
        ("tps-missing-minus-one.tps", {}, {"incomplete": "omit"}, [24] * 11, (1188, 700)),
    ],
)
def test_refused_and_then_read_as_advised(name, given, advised, counts, first):
    (option,) = advised
    with pytest.raises(FormatError, match=re.escape(f"{option}= (--{option})")):
        read_shapes(FILES / name, **given)
    check(read_shapes(FILES / name, **given, **advised), counts, first)


@pytest.mark.parametrize("name", ["excel-unicode-text.txt", "excel-cp1252.csv"])
def test_text_from_excel(name):
    shapes = read_shapes(FILES / name)
    check(shapes, [4] * 2, (1188.5, 700))
    assert shapes.ids == ("Bléone 1", "Bléone 2")


def test_a_format_that_is_not_read_is_named(read, refusal):
    past = (FILES / "past.dat").read_text()
    assert re.search("PAST.*copy its row names and numbers.*'rows-xyxy'", refusal(past, "past.dat"))
    copied = "".join(line.split("\t", 2)[2] for line in past.splitlines(keepends=True)[2:])
    check(read(copied, **ROWS), [4] * 3, (1188, 700))
    assert re.search("SHAPE chain-code.*images", refusal((FILES / "shape.chc").read_text(), "shape.chc"))
    assert re.search("SVG.*export", refusal('<svg><polygon points="\n1,2\n3,4\n"/></svg>', "a.svg"))
