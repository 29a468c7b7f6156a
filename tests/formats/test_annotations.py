"""GeoJSON, labelme, COCO, Slicer markups and ImageJ ROIs."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same
from roifile import ROI_TYPE, ImagejRoi

from formats import samples
from shapebench.curves.readers.read import read_shapes
from shapebench.errors import FormatError

SMALL, LARGE = [[0, 0], [2, 0], [2, 2], [0, 2]], [[10, 0], [19, 0], [19, 9]]


def closed(ring):
    return [*ring, ring[0]]


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def labelme(*shapes):
    keys = ("label", "shape_type", "points", "group_id")
    return json.dumps({"shapes": [dict(zip(keys, shape, strict=False)) for shape in shapes]})


def coco(*annotations):
    listed = [{"id": 7 + i, "category_id": 1, **fields} for i, fields in enumerate(annotations)]
    return json.dumps({"images": [], "annotations": listed, "categories": [{"id": 1, "name": "leaf"}]})


def flat(ring):
    return np.ravel(ring).tolist()


def test_geojson_in_each_of_its_wrappings(read):
    one = feature("Polygon", [closed(LARGE)])
    line = feature("LineString", [[*point, 5] for point in LARGE])
    for content in (one, [one], one["geometry"], {"type": "FeatureCollection", "features": [one]}, line):
        same(read(json.dumps(content), "a.json"), [LARGE])
    same(read(json.dumps(one, indent=1), "a.txt"), [LARGE])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(
            [feature("MultiPolygon", [[closed(SMALL)], [closed(LARGE)]]), feature("Polygon", [SMALL])]
        ),
        labelme(("a", "polygon", SMALL, 1), ("a", "polygon", LARGE, 1), ("a", "polygon", SMALL, None)),
        coco({"segmentation": [flat(SMALL), flat(LARGE)]}, {"segmentation": [flat(SMALL)]}),
    ],
    ids=["GeoJSON", "labelme", "COCO"],
)
def test_an_object_in_pieces_needs_a_choice(read, refusal, text):
    assert re.search("2 separate regions.*'largest'.*'each'.*'omit'", refusal(text, "a.json"))
    assert [s.tolist() for s in read(text, "a.json", part="largest")] == [LARGE, SMALL]
    assert [s.tolist() for s in read(text, "a.json", part="each")] == [SMALL, LARGE, SMALL]
    same(read(text, "a.json", incomplete="omit"), [SMALL])


def test_a_hole_needs_a_choice(read, refusal):
    text = json.dumps(feature("Polygon", [closed(LARGE), closed([[15, 1], [17, 1], [17, 3]])]))
    assert "1 hole" in refusal(text, "a.geojson")
    same(read(text, "a.geojson", part="largest"), [LARGE])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (json.dumps([feature("Point", [1, 2]), feature("Polygon", [LARGE])]), "'Point'"),
        (labelme(("a", "rectangle", SMALL[::2]), ("b", "polygon", LARGE)), "'rectangle'"),
        (coco({"segmentation": {"counts": "ab"}}, {"segmentation": [flat(LARGE)]}), "run-length"),
        (coco({"segmentation": []}, {"keypoints": flat([[*p, 2] for p in LARGE])}), "box"),
        (coco({"keypoints": [0] * 9}, {"keypoints": flat([[*p, 1] for p in LARGE])}), "missing"),
    ],
)
def test_what_is_no_outline_is_never_passed_over_unasked(read, refusal, text, kind):
    assert re.search(f"{kind}.*'omit'", refusal(text, "a.json"))
    same(read(text, "a.json", incomplete="omit"), [LARGE])


def test_a_label_chooses_a_class(read, refusal):
    qupath = [
        feature("Polygon", [ring], name=name, classification={"name": label})
        for ring, name, label in [(SMALL, "a", "stem"), (LARGE, "b", "leaf")]
    ]
    for text in (json.dumps(qupath), labelme(("stem", "polygon", SMALL), ("leaf", "polygon", LARGE))):
        same(read(text, "a.json", label="leaf"), [LARGE])
        assert "only 'stem', 'leaf'" in refusal(text, "a.json", label="root")
    assert read(json.dumps(qupath), "a.json").ids == ("a", "b")


def test_labelme_points_are_the_landmarks_of_one_shape(read, refusal):
    marks = [(name, "point", [LARGE[i]]) for name, i in [("p10", 2), ("p1", 0), ("p2", 1)]]
    same(read(labelme(*marks), "a.json"), [LARGE])
    assert "several shapes" in refusal(labelme(*marks, *marks), "a.json")


def test_a_labelme_folder_holds_the_images_too(tmp_path):
    (tmp_path / "a.json").write_text(labelme(("leaf", "polygon", LARGE)))
    (tmp_path / "a.png").write_bytes(samples.image(samples.ellipse()))
    with pytest.raises(FormatError, match=r"pattern=.*'\*\.json'"):
        read_shapes(tmp_path)
    same(read_shapes(tmp_path, pattern="*.json"), [LARGE])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": [1, 2]}', "not GeoJSON, labelme, COCO or Slicer"),
        (labelme(("a", "polygon", LARGE))[:-9], "damaged.*line 1"),
        (labelme(("a", "polygon", [1, 2, 3])), "list of points"),
        ("[" * 100_000, "damaged"),
        ('{"shapes": [{"label": "a"}]}', "lacks 'points'"),
    ],
    ids=["foreign", "cut short", "flat", "deep", "no points"],
)
def test_faulty_json(refusal, text, cause):
    assert re.search(cause, refusal(text, "a.json"))


def markups(positions, last="defined"):
    points = [{"position": list(position), "positionStatus": "defined"} for position in positions]
    points[-1]["positionStatus"] = last
    return json.dumps({"markups": [{"type": "ClosedCurve", "controlPoints": points}]})


def fcsv(positions, last=2):
    status = [2] * (len(positions) - 1) + [last]
    rows = [
        [1, *p, 0, 0, 0, 1, 1, 1, 0, '"a, b"', "", "", s, 0] for p, s in zip(positions, status, strict=True)
    ]
    return "# Markups fiducial file version = 5.2\n" + samples.table(rows)


@pytest.mark.parametrize(
    ("write", "name", "unplaced"), [(markups, "a.mrk.json", "missing"), (fcsv, "a.fcsv", 3)]
)
def test_slicer_markups_in_any_orthogonal_slice(read, refusal, points, write, name, unplaced):
    for axis in range(3):
        shapes = read(write(np.insert(points[0], axis, 7.5, axis=1)), name)
        same(shapes, points[:1])
        assert shapes.ids == ("a",)
    assert "2D only" in refusal(write(np.c_[points[0], range(5)]), name)
    assert "incomplete=" in refusal(write(np.c_[points[0], [0] * 5], unplaced), name)


def test_imagej_rois(read, refusal):
    outline = ImagejRoi.frompoints(np.add(LARGE, 0.25)).tobytes()
    same(read(outline, "a.roi"), [np.add(LARGE, 0.25)])
    box = ImagejRoi(roitype=ROI_TYPE.RECT, right=5, bottom=5).tobytes()
    archive = samples.zipped(**{"box.roi": box, "leaf.roi": outline, "__MACOSX/._leaf.roi": b"?"})
    assert re.search("'box' is of the type 'rect'.*'omit'", refusal(archive, "a.zip"))
    assert read(archive, "a.zip", incomplete="omit").ids == ("leaf",)
    assert "unpack it" in refusal(samples.zipped(**{"a.csv": "1,2"}), "a.zip")


def test_imagej_points_on_several_slices_are_several_shapes(read, refusal):
    roi = ImagejRoi.frompoints(SMALL + LARGE)
    roi.roitype = ROI_TYPE.POINT
    roi.counters, roi.counter_positions = np.zeros(7, np.uint8), np.uint32([1] * 4 + [2] * 3)
    assert "'each'" in refusal(roi.tobytes(), "a.roi")
    assert [s.tolist() for s in read(roi.tobytes(), "a.roi", part="each")] == [SMALL, LARGE]
