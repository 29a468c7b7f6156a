"""The control points of 3D Slicer's markups, from .fcsv and .mrk.json files."""

import csv
from typing import Any

import numpy as np

from ..._types import Floats
from ...io.formats import numerals
from ...io.formats.base import OMIT, Found, Options, Unreadable, flat_axes, library_reading, quote
from ...io.formats.digitisers import content_lines
from .annotations import Annotation

_STATUS = 14  # the .fcsv column, from Slicer 5 on, that is 2 for a point that has been placed


def _in_slice(points: Floats) -> Floats:
    """The two coordinates that vary within an axial, coronal or sagittal slice."""
    flat = flat_axes(points)
    if not flat:
        raise Unreadable("the points are 3D or lie in an oblique slice, and shapebench is 2D only")
    return np.delete(points, flat[-1], axis=1)


def markup(item: dict[str, Any], options: Options) -> Annotation:
    """One of the markups of a .mrk.json file."""
    name, points = str(item.get("name", "")), item.get("controlPoints", [])
    if item["type"] not in ("Fiducial", "Curve", "ClosedCurve") or not points:
        return Annotation(name, name, kind=f"a {quote(item['type'])} markup of {len(points)} points")
    for number, point in enumerate(points, 1):
        if point.get("positionStatus", "defined") != "defined":
            if not options.incomplete:
                raise Unreadable(f"point {number} has not been placed; {OMIT}")
            return Annotation(name, name)
    positions = np.array([point["position"] for point in points], dtype=np.float64).reshape(len(points), 3)
    return Annotation(name, name, [_in_slice(positions)])


def read_fcsv(text: str, options: Options) -> Found:
    """Rows of id, x, y, z and more, below comments."""
    lines = list(content_lines(text, "#", '"#'))
    cells = []
    for number, line in lines:
        with library_reading("an .fcsv file"):
            row = next(csv.reader([line]))
        if len(row) < 4:
            raise Unreadable(f"expected id,x,y,z, found {quote(line)}", number)
        cells += row[1:4] if row[_STATUS : _STATUS + 1] in ([], [""], ["2"]) else [""] * 3
    values = numerals.parse(cells, lambda cell: ("xyz"[cell % 3], lines[cell // 3][0]), options)
    return Found([_in_slice(values.reshape(-1, 3))])
