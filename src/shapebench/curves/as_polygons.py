"""Shapes as generators give them (polygons, Shapely geometries, binary masks), each as one polygon.

A region with holes or several parts becomes one path that visits every ring. The bridges between rings are
walked once each way, so they enclose nothing, and the non-zero rule gives back the region.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._extras import require
from .._types import Floats
from ..errors import InputError
from .polylines import signed_area


def polygons(shapes: Iterable[tuple[str, Any]]) -> list[Floats]:
    """From pairs of a name, for errors, and a shape. All masks must have one size, as they share a frame."""
    made, first_mask = [], None
    for name, shape in shapes:
        if hasattr(shape, "geom_type"):
            made.append(_joined(_geometry_rings(shape, name)))
            continue
        is_boolean = getattr(shape, "dtype", None) == np.bool_
        array = _checks.real_array(shape, name)
        if array.ndim != 2 or (array.shape[1] == 2 and not is_boolean):
            made.append(_checks.points(array, name, least=3))
            continue
        inside = array != 0
        if not array.size or not ((array[inside] == 1).all() or (array[inside] == 255).all()):
            raise InputError(
                f"{name} has shape {array.shape}, so it is no (points, 2) polygon, and it is no binary mask "
                "either: its values are not just 0 and 1, or 0 and 255. Threshold a mask first: mask > 0.5"
            )
        first, size = first_mask = first_mask or (name, array.shape)
        if array.shape != size:
            raise InputError(
                f"masks are compared pixel by pixel and must have one size, but {first} has {size} and "
                f"{name} has {array.shape}"
            )
        made.append(_joined(_mask_rings(inside)))
    return made


def _geometry_rings(geometry: Any, name: str) -> list[Floats]:
    """Counter-clockwise round each part, and clockwise round each hole."""
    if geometry.geom_type not in ("Polygon", "MultiPolygon"):
        raise InputError(f"{name} is a {geometry.geom_type}; only a Polygon or a MultiPolygon has an area")
    rings = []
    for part in getattr(geometry, "geoms", [geometry]):
        for index, ring in enumerate([] if part.is_empty else [part.exterior, *part.interiors]):
            points = _checks.points(np.asarray(ring.coords)[:-1, :2], name)
            rings.append(points if (signed_area(points) > 0) == (index == 0) else points[::-1])
    return rings


def _mask_rings(inside: NDArray[np.bool_]) -> list[Floats]:
    """The outlines half-way between the pixels' centres, placed as `read_shapes` places a mask's."""
    measure = require("skimage.measure", extra="formats", purpose="Comparing masks")
    traces = measure.find_contours(np.pad(inside, 1), 0.5, fully_connected="high")
    rings = [trace[:-1, ::-1] - 1 for trace in traces]
    # Most vertices lie on straight runs.
    return [r[(np.roll(r, 1, axis=0) + np.roll(r, -1, axis=0) != 2 * r).any(axis=1)] for r in rings]


def _joined(rings: list[Floats]) -> Floats:
    if not rings:
        return np.zeros((3, 2))  # an empty shape has no area
    if len(rings) == 1:
        return rings[0]
    way_back = [ring[:1] for ring in rings[-2:0:-1]]
    return np.concatenate([*(np.concatenate([ring, ring[:1]]) for ring in rings), *way_back])
