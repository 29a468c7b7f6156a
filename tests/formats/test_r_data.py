import bz2
import gzip
import lzma
import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal as same

from formats.samples import long_rows, r_file
from shapebench.io.formats import limits


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_an_array_of_landmarks_with_its_names(read, points, pack):
    stack = points.transpose(1, 2, 0)
    shapes = read(pack(r_file(stack.ravel("F"), array=(stack.shape, ["a", "b", "c"]))), "a.rds")
    same(shapes, points)
    assert shapes.ids == ("a", "b", "c")


def test_a_list_of_outlines_inside_another(read, points):
    outlines = {"a": points[0], "b": points[1, :4]}
    shapes = read(r_file({"bottles": {"coo": outlines, "note": "text"}}, "rda"), "a.RData")
    assert [shape.tolist() for shape in shapes] == [points[0].tolist(), points[1, :4].tolist()]
    assert shapes.ids == ("a", "b")


def test_a_workspace_of_several_needs_a_choice(read, refusal, points):
    data = r_file({"a": points[0], "b": points[1]}, "rda")
    assert "variable= (--variable) to one of 'a', 'b'" in refusal(data, "a.rda")
    same(read(data, "a.rda", variable="b"), points[1:2])
    same(read(data, "a.rda", variable="*"), points[:2])


def test_a_data_frame_is_a_table(read, refusal, points):
    rows = pd.DataFrame(long_rows(points, "abc"), columns=["shape", "x", "y"], index=pd.RangeIndex(1, 16))
    frame = rows.astype({"shape": "category"})[["y", "x", "shape"]]
    same(read(r_file(frame), "a.rds"), points)
    same(read(r_file(frame), "a.rds", columns="3,2,1"), points)
    frame.loc[7, "x"] = np.nan
    assert "x of shape 'b'" in refusal(r_file(frame), "a.rds")
    assert read(r_file(frame), "a.rds", incomplete="omit").ids == ("a", "c")


def test_na_among_whole_numbers_is_missing(refusal):
    matrix = np.ma.masked_equal(np.int32([[1, 2], [3, 0], [5, 6]]), 0)
    assert "point 2" in refusal(r_file(matrix), "a.rds")


def test_bombs(refusal, monkeypatch):
    def symbol(name):
        return struct.pack(">4i", 2, 1, 0x40009, len(name)) + name

    sequence = b"X\n" + struct.pack(">4i", 3, 0x40201, 0x30500, 5) + b"UTF-8" + struct.pack(">i", 238)
    sequence += symbol(b"compact_intseq") + symbol(b"base") + struct.pack(">5i", 2, 13, 1, 13, 254)
    assert "limit" in refusal(sequence + struct.pack(">2i3di", 14, 3, 5e7, 1, 1, 254), "a.rds")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    assert "limit" in refusal(gzip.compress(b"X\n" + bytes(2000)), "a.rds")
