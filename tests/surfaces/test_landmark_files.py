"""3D landmarks. What these readers share with the 2D ones is tested in tests/formats."""

import json

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal as same

from shapebench.errors import FormatError
from shapebench.surfaces.readers.landmarks import read_landmarks_3d

POINTS = np.random.default_rng(0).normal(0, 50, (4, 5, 3)) * np.logspace(-6, 0, 5)[:, None]
IDS = ("a", "b", "c", "d")
LONG = [[name, *point] for name, shape in zip(IDS, POINTS.tolist(), strict=True) for point in shape]
WIDE = [[name, *shape.ravel().tolist()] for name, shape in zip(IDS, POINTS, strict=True)]
RAS = POINTS[0] * [-1, -1, 1]


def rows(table, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in table)


def tps(head, tail=""):
    return "".join(f"{head}\n{rows(s, ' ')}{tail}".format(i) for i, s in zip(IDS, POINTS, strict=True))


def fcsv(points, system):
    return f"# Markups fiducial file version = 4.8\n# CoordinateSystem = {system}\n" + rows(
        ["node", *point, 0, 0, 0, 1] for point in points
    )


def markup(points, **more):
    return {"type": "Fiducial", "controlPoints": [{"position": point} for point in points.tolist()], **more}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_landmarks_3d(tmp_path / name, **options)

    return read


SETS = {
    "long": ("a.csv", "shape,x,y,z\n" + rows(LONG), {}),
    "no suffix": ("a", "shape,x,y,z\n" + rows(LONG), {}),
    "no header": ("a.tsv", rows(LONG, "\t"), {}),
    "decimal commas": ("a.csv", "\ufeffID;X;Y;Z\n" + rows(LONG, ";").replace(".", ","), {}),
    "numbered points": ("a.csv", rows([r[0], i % 5, *r[1:]] for i, r in enumerate(LONG)), {}),
    "chosen columns": ("a.csv", "l,p,s,who\n" + rows([*r[1:], r[0]] for r in LONG), {"columns": "who,l,p,s"}),
    "wide": ("a.csv", rows([["id", *(f"{a}{i}" for i in range(5) for a in "xyz")], *WIDE]), {}),
    "wide, no header": ("a.csv", rows(WIDE), {"layout": "rows-xyxy"}),
    "by axis": ("a.csv", rows([r[0], *r[1::3], *r[2::3], *r[3::3]] for r in WIDE), {"layout": "rows-xxyy"}),
    "LM3": ("a.tps", tps("LM3=5", "ID={}\n"), {}),
    "named LM": ("a.tps", tps("lm=5\t{}"), {}),
    "nts": ("a.nts", "1 4B 15 0 DIM=3\n" + rows(WIDE, " "), {}),
    "markups": (
        "a.mrk.json",
        json.dumps({"markups": [{"type": "ROI"}, *(markup(POINTS[i], name=IDS[i]) for i in range(4))]}),
        {},
    ),
}


@pytest.mark.parametrize("case", SETS)
def test_a_set_comes_back_exactly(read, case):
    name, text, options = SETS[case]
    shapes = read(name, text, **options)
    same(shapes, POINTS)
    assert shapes.ids == IDS


ONE = {
    "s.particles": rows(POINTS[0], " ").replace("\n", " \r\n"),
    "s.txt": rows(POINTS[0], " "),
    "s.csv": "X (mm),Y (mm),Z (mm)\n" + rows(POINTS[0]),
    "s.dat": rows([name, *point] for name, point in zip("vwxyz", POINTS[0], strict=True)),
    "s.fcsv": fcsv(RAS, 0),
    "s.FCSV": fcsv(POINTS[0], "LPS"),
    "s.mrk.json": json.dumps({"markups": [markup(RAS, coordinateSystem="RAS")]}),
}


@pytest.mark.parametrize("name", ONE)
def test_one_shape_comes_back_exactly_in_lps(read, name):
    shapes = read(name, ONE[name])
    same(shapes, POINTS[:1])
    assert shapes.ids == ("s",)


def test_three_columns_are_coordinates_whatever_they_hold(read):
    grid = np.argwhere(np.ones((3, 4, 1))) + 1
    same(read("a.txt", rows(grid)), [grid])


def test_arrays(tmp_path):
    np.save(tmp_path / "a.npy", POINTS[:2])
    np.savez(tmp_path / "a.npz", landmarks=POINTS[:3], ids=IDS[:3])
    scipy.io.savemat(tmp_path / "a.mat", {"points": POINTS.T})
    same(read_landmarks_3d(tmp_path / "a.npy"), POINTS[:2])
    same(read_landmarks_3d(tmp_path / "a.mat"), POINTS)
    same(read_landmarks_3d(tmp_path / "a.npz", layout="shapes,points,xy"), POINTS[:3])
    for array, cause in [(POINTS[:3], "ambiguous"), (POINTS[..., :2], "two coordinates")]:
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(FormatError, match=cause):
            read_landmarks_3d(tmp_path / "a.npy")


def test_of_a_shapeworks_folder_the_local_particles_are_read(tmp_path):
    for name in ("a.vtk", "a.swproj", "project.xlsx", "challenge.txt", "challenge.npz"):
        (tmp_path / name).write_text("other")
    for frame, shapes in [("world", POINTS + 1), ("local", POINTS)]:
        for name, shape in zip(IDS, shapes, strict=True):
            (tmp_path / f"{name}_{frame}.particles").write_text(rows(shape, " "))
        same(read_landmarks_3d(tmp_path), shapes)
    same(read_landmarks_3d(tmp_path, pattern="*world*"), POINTS + 1)


def test_landmarks_may_be_saved_in_the_challenges_folder(tmp_path):
    for name in ("a.ply", "challenge.txt", "challenge.npz"):
        (tmp_path / name).write_text("other")
    (tmp_path / "a.csv").write_text(rows(POINTS[0]))
    same(read_landmarks_3d(tmp_path), POINTS[:1])


def test_incomplete_shapes_can_be_left_out(read):
    shapes = read("a.csv", "shape,x,y,z\n" + rows([*LONG[:-1], ["d", 1, 2, "NA"]]), incomplete="omit")
    same(shapes, POINTS[:3])
    assert shapes.omitted == ("d",)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "shape,x,y\n" + rows(row[:3] for row in LONG), "two coordinates"),
        ("a.csv", rows(row[:3] for row in LONG), "x is 'a'"),
        ("a.tps", "LM=2\n1 2\n3 4\n", "two coordinates"),
        ("a.csv", rows(POINTS.reshape(4, -1)), "ambiguous.*x1 y1 z1.*'shape,x,y,z'"),
        ("a.particles", "1 2 3\n4 5 6\n7 8\n", "line 3: z is missing"),
        ("a.fcsv", fcsv(RAS, 2), "'IJK'"),
        ("a.fcsv", rows(["node", *point] for point in RAS), "names no coordinate system"),
        ("a.json", '{"shapes": []}', "lacks 'markups'"),
        ("a.obj", "v 1 2 3\nv 4 5 6\n", "a surface, and not landmarks"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_named_with_the_cause(read, name, text, cause):
    with pytest.raises(FormatError, match=f"{name}.*{cause}"):
        read(name, text)
