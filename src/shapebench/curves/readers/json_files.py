"""Annotations in JSON: GeoJSON (as from QuPath and QGIS), labelme, COCO and 3D Slicer's markups."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._types import Floats
from ...io.formats import slicer
from ...io.formats.base import OMIT, Found, Options, Unreadable, by_number, library_reading, planar, quote
from .annotations import Annotation, to_shapes

_COLLECTIONS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}


def _points(listed: Any) -> Floats:
    points = np.array(listed, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError("expected a list of points")
    return planar(points, "a shape")


def _ring(listed: Any) -> Floats:
    """GeoJSON closes a ring by repeating its first point."""
    return _points(listed[:-1] if listed[0] == listed[-1] else listed)


def _geojson(item: Any) -> Iterator[Annotation]:
    if isinstance(item, dict) and item["type"] in _COLLECTIONS:
        item = item[_COLLECTIONS[item["type"]]]
    if isinstance(item, list):
        for inner in item:
            yield from _geojson(inner)
        return
    geometry = item.get("geometry", item) or {"type": "empty feature"}
    properties = item.get("properties") or {}
    label = properties.get("classification") or properties.get("label") or ""
    names = (properties.get("name"), item.get("id"), properties.get("id"))
    name = next((str(name) for name in names if name is not None), "")
    annotation = Annotation(name, str(label.get("name", "") if isinstance(label, dict) else label))
    match geometry["type"], geometry.get("coordinates"):
        case ("Polygon" | "MultiPolygon") as kind, [_, *_] as listed:
            polygons = [listed] if kind == "Polygon" else listed
            n_holes = sum(len(rings) - 1 for rings in polygons)
            yield annotation._replace(pieces=[_ring(rings[0]) for rings in polygons], n_holes=n_holes)
        case "LineString" | "MultiPoint", [_, *_] as listed:
            yield annotation._replace(pieces=[_points(listed)])
        case "MultiLineString", [_, *_] as listed:
            yield annotation._replace(pieces=[_points(line) for line in listed])
        case kind, _:
            yield annotation._replace(kind=f"of the type {quote(kind)}")


def _labelme(shapes: list[Any]) -> Iterator[Annotation]:
    if shapes and all(shape.get("shape_type") == "point" for shape in shapes):  # the landmarks of one shape
        labels = [str(shape["label"]) for shape in shapes]
        if 1 < len({*labels}) < len(labels) or len({shape.get("group_id") for shape in shapes}) > 1:
            raise Unreadable("its points may belong to several shapes; give each shape a file of its own")
        rank = {label: rank for rank, label in enumerate(by_number(labels))}
        shapes = sorted(shapes, key=lambda shape: rank[str(shape["label"])])
        yield Annotation("", "", [_points([shape["points"][0] for shape in shapes])])
        return
    objects: dict[Any, list[Any]] = {}  # the pieces of one object share a label and a group
    for index, shape in enumerate(shapes):
        group = shape.get("group_id")
        objects.setdefault(index if group is None else (shape["label"], group), []).append(shape)
    for pieces in objects.values():
        label = str(pieces[0]["label"])
        drawn = [p for p in pieces if p.get("shape_type") in (None, "polygon", "linestrip", "points")]
        kind = f"of the type {quote(str(pieces[0].get('shape_type')))}"
        yield Annotation(label, label, [_points(piece["points"]) for piece in drawn], kind=kind)


def _coco(dataset: dict[str, Any], options: Options) -> Iterator[Annotation]:
    labels = {category["id"]: category["name"] for category in dataset.get("categories", [])}
    for item in dataset["annotations"]:
        name, label = str(item.get("id", "")), str(labels.get(item.get("category_id"), ""))
        match item.get("segmentation"), item.get("keypoints"):
            case [_, *_] as polygons, _:
                yield Annotation(name, label, [_points(np.reshape(flat, (-1, 2))) for flat in polygons])
            case _, [_, *_] as flat:
                points = np.reshape(flat, (-1, 3))  # x, y, and 0 for a point that was not placed
                if not points[:, 2].all() and not options.incomplete:
                    raise Unreadable(f"some keypoints of shape {quote(name)} are missing; {OMIT}")
                yield Annotation(name, label, [_points(points[:, :2])] if points[:, 2].all() else [])
            case {"counts": _}, _:
                yield Annotation(name, label, kind="a run-length mask (export polygons, or label images)")
            case _:
                yield Annotation(name, label, kind="a box")


def _markup(item: dict[str, Any], options: Options) -> Annotation:
    name = str(item.get("name", ""))
    if not slicer.is_point_list(item):
        size = len(item.get("controlPoints", []))
        return Annotation(name, name, kind=f"a {quote(item['type'])} markup of {size} points")
    points = slicer.control_points(item, options)
    return Annotation(name, name, [points] if len(points) else [])


def _annotations(content: Any, options: Options) -> Iterator[Annotation]:
    match content:
        case {"annotations": list(), "images": _} | {"annotations": list(), "categories": _}:
            return _coco(content, options)
        case {"shapes": list(shapes)}:
            return _labelme(shapes)
        case {"markups": list(markups)}:
            return (_markup(markup, options) for markup in markups)
        case {"type": str()} | [{"type": str()}, *_]:
            return _geojson(content)
    raise Unreadable(
        "this JSON is not GeoJSON, labelme, COCO or Slicer markups; export one of those, or a CSV"
    )


def read_json(text: str, options: Options) -> Found:
    with library_reading("a JSON file of annotations"):
        return to_shapes(list(_annotations(json.loads(text), options)), options)
