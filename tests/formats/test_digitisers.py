import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from formats import samples

CURVED = "LM=2\n1 2\n3 4\nCURVES=2\nPOINTS=1\n5 6\nPOINTS=2\n7 8\n9 10\nID=a\n"


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t,
        lambda t: "\ufeff" + t.replace("\n", " \r\n\r\n"),
        lambda t: re.sub(r"(\d)\.(\d)", r"\1,\2", t),
        lambda t: re.sub(r"(\d) (-?\d+\.)", r"\1\t\2", t),
        lambda t: "Traced in May\n" + t.rstrip(),
        lambda t: t.replace("LM=", "lm = ").replace("DIM", "dim") + "\x1a",
    ],
)
def test_spelling_changes_nothing(read, points, spell):
    shapes = read(spell(samples.tps(points)), "a.TPS")
    same(shapes, points)
    assert shapes.ids == samples.IDS
    same(read(spell(samples.tps(points)), "a.tps", scale=True), points / 2)
    same(read(spell(samples.nts(points)), "a.nts"), points)
    same(read(spell(samples.pts(points[0])), "a.pts"), points[:1])
    same(read(spell(samples.asf(points[:1])), "a.asf", size="1x1"), points[:1])


def test_content_tells_the_format_of_a_txt_file(read, points):
    same(read(samples.tps(points), "a.txt"), points)
    same(read(samples.pts(points[0]), "a.txt"), points[:1])
    same(read(samples.asf(points[:1]), "a.txt", size="1x1"), points[:1])
    same(read(samples.nts(points), "a.txt", format="nts"), points)
    same(read(samples.table(points[0], " "), "a.pts"), points[:1])


def test_tps_with_a_curve_alone_an_empty_scale_and_negative_coordinates(read):
    text = "LM=0\nCURVES=1\nPOINTS=3\n-1 -1\n2,5 -3,25\n4 5\nSCALE=\n"
    same(read(text, "a.tps"), [[[-1, -1], [2.5, -3.25], [4, 5]]])


@pytest.mark.parametrize(
    ("part", "xs"), [("landmarks", [1, 3]), ("2", [7, 9]), ("curves", [5, 7, 9]), ("all", [1, 3, 5, 7, 9])]
)
def test_tps_parts(read, part, xs):
    assert read(CURVED, "a.tps", part=part)[0][:, 0].tolist() == xs


@pytest.mark.parametrize(
    ("tags", "ids"),
    [
        (("", ""), ("1", "2")),
        (("ID=0\nIMAGE=a", "ID=0\nIMAGE=b"), ("a", "b")),
        (("ID=2", "ID=2"), ("2", "2 (2)")),
        (("", "ID=1"), ("unnamed", "1")),
    ],
)
def test_tps_ids(read, tags, ids):
    assert read("".join(f"LM=1\n1 2\n{tag}\n" for tag in tags), "a.tps").ids == ids


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1 2 4 0\n1 2 3 4 5 6 7 8", ("1", "2")),
        ("1 2L 4L 1 -999\n10 20\nx1 y1 x2 y2\n1 2 3 4\n5 6 7 8", ("10", "20")),
        ("1 2b 4 0\na\n1 2\n3 4\nb\n5 6\n7 8", ("a", "b")),
        ("1 2E 4 0\n1 2 3 4 a\n5 6 7 8 b", ("a", "b")),
        ("1 2 6 0 DIM=3\n1 2 0 3 4 0\n5 6 0 7 8 0", ("1", "2")),
        ("1 4 2 0\n1 2\n3 4\n5 6\n7 8", ("wing",)),
    ],
)
def test_nts_labels(read, text, ids):
    shapes = read(text, "wing.nts")
    same(shapes, np.arange(1, 9).reshape(len(ids), -1, 2))
    assert shapes.ids == ids


def test_pts_coordinates_are_neither_shifted_nor_swapped(read):
    same(read("version: 1\nn_points: 1\n{\n3 7\n}", "a.pts"), [[[3, 7]]])
    same(read("{\n3 7\n}\n;\n", "a.pts"), [[[3, 7]]])


@pytest.mark.parametrize("outline", ["RADII=4\n5 6\n7 8", "CHAIN=4\n0246"])
def test_tps_landmarks_are_read_beside_an_outline_that_is_not(read, refusal, outline):
    text = f"LM=2\n1 2\n3 4\nOUTLINES=1\n{outline}\nID=a\n"
    assert "part= (--part) to 'landmarks'" in refusal(text, "a.tps")
    assert "is not read" in refusal(text, "a.tps", part="all")
    same(read(text, "a.tps", part="landmarks"), [[[1, 2], [3, 4]]])


def test_tps_minus_one_is_missing_unless_it_is_among_negatives_or_said_to_be_true(read, refusal):
    square = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    same(read("LM=4\n" + samples.table(square, " "), "a.tps"), [square])
    corner = "LM=3\n-1 -1\n4 0\n0 3\n"
    assert "negative= (--negative)" in refusal(corner, "a.tps")
    same(read(corner, "a.tps", negative=True), [[[-1, -1], [4, 0], [0, 3]]])
    for text in ("LM=3\n-1 -1\n500 -2\n300 400\n", "LM=4\n-1 -1\n-1 -1\n-0.3 0.4\n0.6 -0.1\n"):
        assert "line 2: shape '1' has the point -1 -1" in refusal(text, "a.tps")
    scaled = corner + "SCALE=2\n" + corner.replace("-1", "1") + "SCALE=2\n"
    same(read(scaled, "a.tps", scale=True, incomplete="omit"), [[[2, 2], [8, 0], [0, 6]]])


def test_nts_that_looks_3d_must_say_that_it_is_not(read, refusal):
    solid = np.random.default_rng(0).normal((10, 50, 90), 5, (3, 8, 3)).round(2).reshape(3, 24)
    assert "DIM=2" in refusal("1 3 24 0\n" + samples.table(solid, " "), "a.nts")
    same(read("1 3 24 0 DIM=2\n" + samples.table(solid, " "), "a.nts"), solid.reshape(3, 12, 2))


def test_an_asf_file_is_scaled_by_its_image_or_a_stated_size(read, refusal, tmp_path):
    text = (samples.FILES / "circle-640x480.asf").read_text()
    assert re.search("'circle-640x480.bmp' beside it.*size=", refusal(text, "a.asf"))
    (stated,) = read(text, "a.asf", size="640x480")
    (tmp_path / "circle-640x480.bmp").write_bytes(samples.image(np.zeros((480, 640), bool), "BMP"))
    for host in ("circle-", "C:\\scans\\circle-"):
        same(read(text.replace("circle-", host), "a.asf")[0], stated)
    same(stated[0], (420, 240))
    assert np.hypot(*(stated - (320, 240)).T) == pytest.approx(100, abs=1e-4)


def test_stereomorph_curves(read, refusal):
    curves = "<curves.pixel type=list>\n<rim type=matrix nrow=2 >\n\t1\t2\n\t3\t4\n</rim>\n</curves.pixel>\n"
    text = (samples.FILES / "stereomorph.txt").read_text().replace("</shapes>", curves + "</shapes>")
    assert "'landmarks' (4 points), 'rim' (2 points)" in refusal(text, "a.txt")
    same(read(text, "a.txt", part="rim"), [[[1, 2], [3, 4]]])
    assert "cut short" in refusal(text[: text.index("\t3")], "a.txt", part="rim")


def test_asf_paths(read, refusal, points):
    text = samples.asf(points)
    assert "part= (--part)" in refusal(text, "a.asf")
    same(read(text, "a.asf", part="1", size="1x1"), points[1:2])
    same(read(text, "a.asf", part="all", size="4x2"), points.reshape(1, -1, 2) * (4, 2))


@pytest.mark.parametrize(
    ("suffix", "text", "options", "cause"),
    [
        ("tps", CURVED, {}, r"ambiguous.*part= \(--part\).*'landmarks' \(2 points\)"),
        ("tps", CURVED, {"part": "3"}, "no part '3'"),
        ("tps", CURVED, {"part": "all", "scale": True}, "no SCALE"),
        ("tps", "LM=1\n1 2\nSCALE=0\n", {"scale": True}, "line 3.*not positive"),
        ("tps", "LM=1\n1 2\nLM=0\nCURVES=1\nPOINTS=1\n1 2\n", {}, "line 3.*part="),
        ("tps", "LM=3\n1 2\n3 4\n", {}, "line 1: 3 points.*but 2 follow"),
        ("tps", "LM=1\n1 2\n3 4\n", {}, "line 1: 1 points.*but 2 follow"),
        ("tps", "LM=0\nCURVES=2\nPOINTS=1\n1 2\n", {}, "line 2: 2 curves"),
        ("tps", "LM=2\n1 2\nNA 4\nID=a\n", {}, "line 3: x of shape 'a'.*not a finite"),
        ("tps", "LM3=2\n1 2 3\n4 5 6\n", {}, "2D only"),
        ("tps", "LM=999999999999\n1 2\n", {}, "line 1.*limit"),
        ("tps", "ML=1\n1 2\nLM=1\n3 4\n", {}, "line 2: expected LM="),
        ("tps", "LM=0\nOUTLINES=1\nCHAIN=3\n1 2 3\n", {}, "line 3.*CHAIN"),
        ("tps", "LM=0\nID=a\n", {}, "no points"),
        ("nts", "1 1 4 1 -999\n1 2\n-999.0 4\n", {}, "line 3: x of shape '1'.*missing"),
        ("nts", "1 1 4 1 -9.99e2\n1 2\n-999 4\n", {}, "line 3: x of shape '1'.*missing.*incomplete="),
        ("nts", "1 1 4 1 -999\n1 2\n3 -9.99D2\n", {}, "line 3: y of shape '1'.*missing"),
        ("nts", "1 1 4 1 .\n1 2\n. 4\n", {}, "line 3: x of shape '1'.*missing"),
        ("asf", "1\n0 0 1 2 0 0 0\n", {"size": "640"}, "size=.*640x480"),
        ("nts", "1 2 4 0\n1 2 3 4 5 6\n", {}, "cut short"),
        ("nts", "1 1 6 0 DIM=3\n1 2 3 4 5 6\n", {}, "2D only"),
        ("nts", "2 4 4 0\n1 2 3\n", {}, "rectangular"),
        ("nts", "1 900000 900000 0\n1 2\n", {}, "limit"),
        ("pts", "n_points: 2\n{\n1 2\n3 4", {}, "cut short"),
        ("pts", "n_points: 3\n{\n1 2\n3 4\n}", {}, "line 1: 3 points"),
        ("pts", "{\n1 2\n}\n{\n3 4\n}", {}, "line 4: more points"),
        ("pts", "{\n1 2 3\n4 5 6\n}", {}, "2D only"),
        ("asf", "2\n0 0 1 2 0 0 0\na.bmp\n", {}, "line 3"),
        ("asf", "1\n0 0 1 2 0 0 0\n0 0 1 2 0 0 0\n", {}, "line 1: 1 points"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(refusal, suffix, text, options, cause):
    assert re.search(cause, refusal(text, f"a.{suffix}", **options))
