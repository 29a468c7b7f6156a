"""The control points of 3D Slicer's markups, from .fcsv and .mrk.json files."""

import csv
import re
from typing import Any

import numpy as np

from ..._types import Floats
from . import numerals
from .base import NO_POINTS, OMIT, ONLY_2D, Found, Options, Unreadable, flat_axes, library_reading, quote
from .digitisers import content_lines

# The signs that take coordinates to LPS, whose axes point to the patient's left, back and head.
TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1), "LAS": (1, -1, 1)}

_STATUS = 14  # the .fcsv column, from Slicer 5 on, that is 2 for a point that has been placed
_NUMBERED_SYSTEMS = {"0": "RAS", "1": "LPS", "2": "IJK"}  # as Slicer 4 writes them


def _placed(points: Floats, system: str | None, options: Options) -> Floats:
    """In 3D, the points in LPS. In 2D, the two coordinates that vary within a slice, as stored."""
    if options.dimension == 2:
        if not (flat := flat_axes(points)):
            raise Unreadable(f"the points are 3D or lie in an oblique slice, and {ONLY_2D}")
        return np.delete(points, flat[-1], axis=1)
    if system is None:
        raise Unreadable("it names no coordinate system; add the line '# CoordinateSystem = RAS', or LPS")
    if system not in TO_LPS:
        raise Unreadable(f"its coordinate system is {quote(system)}; save it from Slicer in LPS or RAS")
    return points * TO_LPS[system]


def is_point_list(markup: dict[str, Any]) -> bool:
    """Whether a markup of a .mrk.json file is a shape, as opposed to a ruler, an angle or a box."""
    return markup["type"] in ("Fiducial", "Curve", "ClosedCurve") and bool(markup.get("controlPoints"))


def control_points(markup: dict[str, Any], options: Options) -> Floats:
    """Those of a point list, or none if it is incomplete."""
    points = markup["controlPoints"]
    for number, point in enumerate(points, 1):
        if point.get("positionStatus", "defined") != "defined":
            if not options.incomplete:
                raise Unreadable(f"point {number} has not been placed; {OMIT}")
            return NO_POINTS
    positions = np.array([point["position"] for point in points], dtype=np.float64).reshape(len(points), 3)
    return _placed(positions, markup.get("coordinateSystem", "LPS"), options)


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
    stated = re.search(r"#\s*CoordinateSystem\s*=\s*(\w+)", text, re.I)
    system = _NUMBERED_SYSTEMS.get(stated[1], stated[1].upper()) if stated else None
    return Found([_placed(values.reshape(-1, 3), system, options)])
