"""Which axis of an array, or which rows and columns of a matrix, hold the shapes, points and coordinates."""

import itertools
from typing import Any

from numpy.typing import NDArray

from .base import Unreadable, option

# A matrix with one shape in each row or column, as x1 y1 x2 y2 ... or as x1 x2 ... y1 y2 ...
# In 3D the names are the same, and "xy" stands for x, y and z.
MATRIX = ("rows-xyxy", "rows-xxyy", "columns-xyxy", "columns-xxyy", "column-pairs")
_AXES = ("shapes", "points", "xy")
AXIS_ORDERS = tuple(
    ",".join(order) for size in (3, 2) for order in itertools.permutations(_AXES, size) if "points" in order
)
LAYOUTS = ("long", "blocks", *MATRIX, *AXIS_ORDERS)


def ambiguous_matrix(rows: int, columns: int, dimension: int) -> str:
    by_point, by_axis, group = {
        2: ("x1 y1 x2 y2", "x1 x2 ... y1 y2", "an x and a y"),
        3: ("x1 y1 z1 x2 y2 z2", "x1 x2 ... y1 y2 ... z1 z2", "an x, a y and a z"),
    }[dimension]
    return (
        f"the layout of this {rows} × {columns} matrix is ambiguous; set {option('layout')} to 'rows-xyxy' "
        f"(a shape in each row, as {by_point} ...), 'rows-xxyy' ({by_axis} ...), 'columns-xyxy', "
        f"'columns-xxyy' (a shape in each column) or 'column-pairs' ({group} column for each shape)"
    )


def arrange(array: NDArray[Any], layout: str, dimension: int) -> NDArray[Any]:
    """A view of `array` as (shapes, points, 2 or 3), or as (shapes, points) if it is complex."""
    misfit = Unreadable(
        f"{option('layout')} {layout!r} does not fit {' × '.join(map(str, array.shape))} "
        f"{'complex ' if array.dtype.kind == 'c' else ''}numbers"
    )
    if layout in MATRIX:
        rows = array.T if layout.startswith("columns") else array
        if array.ndim != 2 or array.dtype.kind == "c" or rows.shape[1] % dimension:
            raise misfit
        if layout.endswith("xxyy"):
            return rows.reshape(len(rows), dimension, -1).swapaxes(1, 2)
        points = rows.reshape(len(rows), -1, dimension)
        return points.swapaxes(0, 1) if layout == "column-pairs" else points
    axes = layout.split(",")
    if layout not in AXIS_ORDERS or ("xy" in axes) == (array.dtype.kind == "c"):
        raise misfit
    if "shapes" not in axes:
        axes.append("shapes")
    if array.ndim == len(axes) - 1 and axes[-1] == "shapes":  # MATLAB drops a last axis of length 1
        array = array[..., None]
    if array.ndim != len(axes) or ("xy" in axes and array.shape[axes.index("xy")] not in (2, 3)):
        raise misfit
    return array.transpose([axes.index(axis) for axis in _AXES if axis in axes])
