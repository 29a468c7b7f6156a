import io
import itertools
import re
import shutil
import struct
import subprocess
import zlib

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from formats import samples
from formats.samples import IDS, cells
from shapebench.curves.readers.read import read_shapes

WRITERS = {"npz": (samples.npz, "a.npz"), "v5": (samples.mat, "a.mat"), "v7.3": (samples.mat73, "a.mat")}
every_writer = pytest.mark.parametrize(("write", "name"), WRITERS.values(), ids=WRITERS)
matlab_writer = pytest.mark.parametrize("write", [samples.mat, samples.mat73])


def as_complex(points):
    return points[..., 0] + 1j * points[..., 1]


@every_writer
def test_usual_orders_need_no_option(read, points, write, name):
    for array in (points, np.dstack([points, np.ones((3, 5))])):
        same(read(write(outlines=array, closed=1), name), points)
    four = np.concatenate([points, points[:1]])
    same(read(write(outlines=four.T), name), four)
    for array in (points[0], points[0].T, as_complex(points[0]), as_complex(points[0])[:, None]):
        same(read(write(outline=array), name), points[:1])


@every_writer
def test_every_order_of_axes(read, points, write, name):
    for order in itertools.permutations(range(3)):
        layout = ",".join(["shapes", "points", "xy"][axis] for axis in order)
        same(read(write(a=points.transpose(order)), name, layout=layout), points)
        shapes = read(write(a=points.transpose(order), ids=IDS), name)
        same(shapes, points)
        assert shapes.ids == IDS


@every_writer
def test_an_ambiguous_array_asks_for_its_layout(read, refusal, points, write, name):
    for array, layout, expected in [
        (points[:2], "shapes,points,xy", points[:2]),
        (points.transpose(1, 2, 0), "points,xy,shapes", points),
        (points.reshape(3, 10), "rows-xyxy", points),
        (points.reshape(3, 10).T, "columns-xyxy", points),
        (as_complex(points).T, "points,shapes", points),
        (np.array(samples.long_rows(points, [1, 2, 3])), "long", points),
    ]:
        assert "layout= (--layout)" in refusal(write(a=array), name)
        same(read(write(a=array), name, layout=layout), expected)


@every_writer
def test_choosing_the_variable(read, refusal, points, write, name):
    same(read(write(contours=points + 1, landmarks=points, other=points + 2), name), points)
    same(read(write(contours=points[:2], ids=IDS[:2], closed=1, format_version=1), name), points[:2])
    data = write(s10=points[2], s1=points[0], s2=points[1])
    assert "variable= (--variable)" in refusal(data, name)
    assert "no variable 's3'" in refusal(data, name, variable="s3")
    same(read(data, name, variable="s2"), points[1:2])
    shapes = read(data, name, variable="s*")
    same(shapes, points)
    assert shapes.ids == ("s1", "s2", "s10")


@every_writer
def test_faulty_arrays(refusal, points, write, name):
    holed = points.copy()
    holed[1, 3, 0] = np.nan
    for variables, cause in [
        ({"a": holed, "ids": IDS}, "point 4 of shape '1e3' is not finite"),
        ({"a": np.arange(60.0).reshape(4, 5, 3)}, "2D only"),
        ({"a": np.ones((4, 5, 6))}, "not a set of 2D points"),
        ({"a": points, "ids": IDS[:2]}, "2 ids for the 3 shapes"),
        ({"a": points, "ids": ["a", "b", "a"]}, "more than one shape has the id 'a'"),
        ({"a": "text"}, "does not hold numbers"),
    ]:
        assert cause in refusal(write(**variables), name)
    assert re.search("damaged|cut short", refusal(write(a=points)[:-40], name))


@matlab_writer
def test_cell_arrays(read, points, write):
    ragged = [points[0], points[1, :4].T, as_complex(points[2, :3])]
    shapes = read(write(outlines=cells(ragged), ids=cells(IDS)), "a.mat")
    assert [s.tolist() for s in shapes] == [points[i, : 5 - i].tolist() for i in range(3)]
    assert shapes.ids == IDS
    assert read(write(a=points, ids=[3.0, 1.0, 2.0]), "a.mat").ids == ("3", "1", "2")


def test_a_cell_matrix_needs_a_column(read, refusal, points):
    data = samples.mat(a=np.stack([cells(list(points + 1)), cells(list(points))], axis=1))
    assert "part= (--part)" in refusal(data, "a.mat")
    same(read(data, "a.mat", part="2"), points)


def test_a_struct_is_passed_over_but_never_replaced(read, refusal, points):
    same(read(samples.mat(settings={"a": 1}, a=points), "a.mat"), points)
    assert "struct" in refusal(samples.mat(landmarks={"a": points}, contours=points), "a.mat")


def test_npy(read, refusal, points):
    same(read(samples.npy(np.asfortranarray(points).astype(">f8")), "a.npy"), points)
    same(read(samples.npy(points.astype(np.int16)), "a.npy"), points.astype(int))
    assert "layout=" in refusal(samples.npy(np.arange(30.0).reshape(2, 5, 3)), "a.npy")


def test_opencv_contours(read, points):
    same(read(samples.npy(points[0][:, None]), "a.npy"), points[:1])
    same(read(samples.npy(points[:, :, None]), "a.npy"), points)
    same(read(samples.npz(a=points[0][:, None], b=points[1][:, None]), "a.npz", variable="*"), points[:2])


@every_writer
def test_two_shapes_are_not_taken_for_many_of_two_points(read, refusal, points, write, name):
    for order, layout in [((1, 2, 0), "points,xy,shapes"), ((0, 2, 1), "shapes,xy,points")]:
        data = write(a=points[:2].transpose(order))
        assert repr(layout) in refusal(data, name)
        same(read(data, name, layout=layout), points[:2])


def test_pickle_is_never_loaded(read, refusal, points):
    assert "pickled" in refusal(samples.npy(cells(list(points))), "a.npy")
    assert "pickled" in refusal(samples.npz(a=cells(list(points))), "a.npz")
    same(read(samples.npz(notes=cells([{}]), a=points), "a.npz"), points)


@pytest.mark.parametrize("shape", [(10**6, 10**6, 2), (1000, 1000, 2)])
def test_a_declared_size_is_checked_before_allocating(refusal, shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    assert "cut short" in refusal(file.getvalue(), "a.npy")


def test_mat_bombs(refusal, points):
    plain = samples.mat(compress=False, a=cells(list(points)))
    sizes = struct.pack("<IIii", 5, 8, 1, 3)
    assert "limit" in refusal(plain.replace(sizes, struct.pack("<IIii", 5, 8, 2**20, 2**20), 1), "a.mat")
    packed = zlib.compress(struct.pack("<II", 14, 2**31))
    assert "limit" in refusal(plain[:128] + struct.pack("<II", 15, len(packed)) + packed, "a.mat")
    huge = samples.mat73(lambda file: file.create_dataset("a", (2, 10**6, 10**6), "f8", chunks=(2, 9, 9)))
    assert "limit" in refusal(huge, "a.mat")


def test_hdf5_never_reaches_into_another_file(refusal, points, tmp_path):
    other, raw = str(tmp_path / "other.h5"), str(tmp_path / "raw")
    with h5py.File(other, "w") as file:
        file["a"] = points
    points.tofile(raw)
    virtual = h5py.VirtualLayout(points.shape, "f8")
    virtual[...] = h5py.VirtualSource(other, "a", points.shape)
    for edit, cause in [
        (lambda file: file.__setitem__("a", h5py.ExternalLink(other, "a")), "link"),
        (lambda file: file.create_dataset("a", points.shape, "f8", external=[(raw, 0, 240)]), "another file"),
        (lambda file: file.create_virtual_dataset("a", virtual), "another file"),
    ]:
        assert cause in refusal(samples.mat73(edit), "a.mat")


def test_a_cell_that_holds_itself(refusal):
    def edit(file):
        cell = file.create_dataset("a", (1, 1), h5py.ref_dtype)
        cell[0, 0] = cell.ref

    assert "variable 'a'" in refusal(samples.mat73(edit), "a.mat")


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs GNU Octave")
def test_what_octave_writes(tmp_path):
    script = """
        landmarks = reshape(1:40, 4, 5, 2) / 8; ids = {'007'; 'b'; 'é10'; 'd'};
        save -v7 v7.mat landmarks ids; save text.mat landmarks;
        ids = char({'007', 'b', 'c10', 'd'}); note.a = 1; save -v6 v6.mat landmarks ids note;
        c = arrayfun(@(i) squeeze(landmarks(i, :, :)) * [1; 1i], 1:4, 'UniformOutput', false);
        save -v7 cells.mat c;
        rows = [kron((1:4)', ones(5, 1)), reshape(permute(landmarks, [2 1 3]), [], 2)];
        csvwrite('rows.csv', rows); save -ascii -double ascii.txt rows; save rows.txt rows;
    """
    subprocess.run(["octave-cli", "--no-history", "--eval", script], cwd=tmp_path, check=True, timeout=60)
    expected = np.arange(1, 41).reshape(2, 5, 4).T / 8
    for name in ("v7.mat", "v6.mat", "cells.mat", "rows.csv", "ascii.txt", "rows.txt"):
        same(read_shapes(tmp_path / name), expected)
    assert read_shapes(tmp_path / "v7.mat").ids == ("007", "b", "é10", "d")
    assert read_shapes(tmp_path / "v6.mat").ids == ("007", "b", "c10", "d")
    assert read_shapes(tmp_path / "ascii.txt").ids == ("1", "2", "3", "4")
    with pytest.raises(ValueError, match="save -v7"):
        read_shapes(tmp_path / "text.mat")
