"""From the variables of a NumPy, MATLAB or R file to shapes.

A variable is a numeric array, a text array, an object array of such arrays (a cell array), or an
`Unreadable` that says why it was left alone.
"""

import fnmatch
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats
from . import layouts, numerals
from .base import OMIT, Found, Options, Unreadable, in_dimension, listing, natural_key, option, quote
from .limits import MAX_POINTS, MAX_SHAPES, within

Array: TypeAlias = NDArray[Any]
Variables: TypeAlias = Mapping[str, Array | Unreadable]

_PREFERRED = ("landmarks", "contours")


def _size(array: Array) -> str:
    return " × ".join(map(str, array.shape))


def _could_be_shapes(value: Array | Unreadable) -> bool:
    if isinstance(value, Unreadable) or not value.size:
        return False
    if value.dtype == object:
        return any(cell.dtype != object and _could_be_shapes(cell) for cell in value.flat)
    return sum(n > 1 for n in value.shape) >= {"c": 1, "f": 2, "i": 2, "u": 2}.get(value.dtype.kind, 99)


def variable(variables: Variables, name: str) -> Array:
    value = variables[name]
    if isinstance(value, Unreadable):
        raise Unreadable(f"variable {quote(name)} {value}")
    return value


def choose(variables: Variables, wanted: str | None) -> list[str]:
    """The variable that holds the shapes, or those that a pattern matches."""
    if wanted is None:
        names = [name for name in _PREFERRED if name in variables][:1]
        names = names or [n for n, value in variables.items() if n != "ids" and _could_be_shapes(value)]
        if len(names) > 1:
            raise Unreadable(
                f"the choice among its variables is ambiguous; set {option('variable')} to one of "
                f"{listing(names)}, or to a pattern such as '*' if each is one shape"
            )
        names = names or [name for name in variables if name != "ids"][:1]
        if not names:
            raise Unreadable("it holds no variable with coordinates")
        return names
    if wanted in variables:
        return [wanted]
    names = [
        n for n, value in variables.items() if fnmatch.fnmatchcase(n, wanted) and _could_be_shapes(value)
    ]
    if not names:
        usable = [name for name, value in variables.items() if _could_be_shapes(value)] or variables
        raise Unreadable(
            f"it has no variable {quote(wanted)}; set {option('variable')} to one of {listing(usable)}"
        )
    return sorted(names, key=natural_key)


def _ids(array: Array) -> list[str]:
    within(array.size, MAX_SHAPES, "ids")
    if array.dtype == object and all(cell.size == 1 and cell.dtype != object for cell in array.flat):
        return [name for cell in array.flat for name in _ids(cell)]
    if array.dtype.kind in "US":  # MATLAB pads the rows of a character matrix with spaces
        return [
            (n.decode(errors="backslashreplace") if isinstance(n, bytes) else n).rstrip(" ")
            for n in array.ravel().tolist()
        ]
    if array.dtype.kind in "iuf" and all(float(number).is_integer() for number in array.flat):
        return [str(int(number)) for number in array.flat]
    raise Unreadable("variable 'ids' must hold one string or whole number for each shape")


def read_ids(variables: Variables) -> list[str] | None:
    return _ids(variable(variables, "ids")) if "ids" in variables else None


def _infer_layout(array: Array, what: str, n_ids: int | None, dimension: int, matlab: bool) -> str:
    """The usual order of axes, where the sizes and the number of ids leave only one."""
    shape = array.shape
    if array.dtype.kind == "c":
        orders = ["shapes,points", "points,shapes"] if array.ndim == 2 else []
        usual = [order for order in orders if shape[order.split(",").index("shapes")] == (n_ids or 1)]
    else:
        orders = [
            order for order in layouts.AXIS_ORDERS if order.count(",") == array.ndim - 1 and "xy" in order
        ]
        other = 3 if dimension == 2 else 2
        n_axes = dimension if dimension in shape else other
        orders = [order for order in orders if shape[order.split(",").index("xy")] == n_axes]
        if array.ndim == 2 and (not orders or (n_ids or 1) > 1):
            raise Unreadable(f"{what}: {layouts.ambiguous_matrix(shape[0], shape[1], dimension)}")
        usual = [o for o in orders if o in ("shapes,points,xy", "xy,points,shapes", "points,xy", "xy,points")]
        if array.ndim == 3 and n_ids is not None:
            fitting = [order for order in orders if shape[order.split(",").index("shapes")] == n_ids]
            usual = [order for order in usual if order in fitting] or fitting or usual
        elif shape[::2] == (2, 3) and dimension == 2 and not matlab:  # as likely to be two shapes in 3D
            usual = []
        if array.ndim == 3:  # 60 × 2 × 2 is more likely two shapes than 60 shapes of two points
            usual = [order for order in usual if shape[order.split(",").index("points")] > 2]
        if n_axes == other and orders:
            usual = usual[:1] or orders[:1]  # refused in any case, unless 3D points are flat
    if len(usual) == 1:
        return usual[0]
    if not orders:
        raise Unreadable(f"{what} is {_size(array)}, which is not a set of {dimension}D points")
    raise Unreadable(
        f"the layout of {what} ({_size(array)}) is ambiguous; set {option('layout')} to the order of its "
        f"axes, one of {listing(orders)}"
    )


def _real(points: Array, what: str, options: Options) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        real = np.stack([points.real, points.imag], axis=-1) if points.dtype.kind == "c" else points
        real = real.astype(np.float64)
    if not options.incomplete and not np.isfinite(real).all():
        point = np.argmin(np.isfinite(real).all(axis=1))
        raise Unreadable(f"point {point + 1} of {what} is not finite (NaN or inf); {OMIT}")
    return real


def _read_long(array: Array, what: str, options: Options) -> Found:
    """Rows of shape number, then the coordinates."""
    width = options.dimension + 1
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind == "c":
        raise Unreadable(
            f"{option('layout')} 'long' needs {width} real columns, and {what} is {_size(array)}"
        )
    rows = _real(array, what, options)
    starts = np.flatnonzero(np.append(True, rows[1:, 0] != rows[:-1, 0]))
    within(len(starts), MAX_SHAPES, "shapes")
    return Found(np.split(rows[:, 1:], starts[1:]), [f"{number:.15g}" for number in rows[starts, 0]])


def _read_array(array: Array, what: str, ids: list[str] | None, options: Options, matlab: bool) -> Found:
    layout = options.layout
    if array.dtype.kind not in "iufc" or not array.size:
        raise Unreadable(f"{what} {'does not hold numbers' if array.size else 'is empty'}")
    within(array.size // 2, MAX_POINTS, "points")
    if layout == "long":
        return _read_long(array, what, options)
    if array.ndim > 2 and array.shape[-2:] == (1, 2) and layout is None:  # OpenCV's contours
        array = array[..., 0, :]
    if array.dtype.kind == "c" and array.ndim == 1:
        array = array[None]
    layout = layout or _infer_layout(array, what, (ids and len(ids)) or None, options.dimension, matlab)
    stack = layouts.arrange(array, layout, options.dimension)
    within(len(stack), MAX_SHAPES, "shapes")
    if ids is not None and len(ids) != len(stack):
        raise Unreadable(f"there are {len(ids)} ids for the {len(stack)} shapes of {what} ({_size(array)})")
    names = [f"shape {quote(name)}" for name in ids or map(str, range(1, len(stack) + 1))]
    remedy = (array.ndim == 2) * (
        f". If its columns are shape, x and y, set {option('layout')} to 'long'; if it holds several "
        f"shapes otherwise, to one of {listing(layouts.MATRIX)}"
    )
    return Found(
        [
            in_dimension(_real(s, name, options), name, options, None, remedy)
            for s, name in zip(stack, names, strict=True)
        ],
        ids,
    )


def _read_cells(cells: list[Array], ids: list[str] | None, options: Options, matlab: bool) -> Found:
    """One shape from each array."""
    if ids is not None and len(ids) != len(cells):
        raise Unreadable(f"there are {len(ids)} ids for {len(cells)} shapes")
    within(sum(cell.size for cell in cells) // 2, MAX_POINTS, "points")
    shapes: list[Floats] = []
    for cell, name in zip(cells, ids or map(str, range(1, len(cells) + 1)), strict=True):
        shapes += _read_array(cell, f"shape {quote(name)}", [name], options, matlab).points
    return Found(shapes, ids)


def read_variables(variables: Variables, options: Options, *, matlab: bool) -> Found:
    names = choose(variables, options.variable)
    if options.variable not in (None, *names):
        return _read_cells([variable(variables, name) for name in names], names, options, matlab)
    array, what = variable(variables, names[0]), f"variable {quote(names[0])}" if names[0] else "the array"
    ids = read_ids(variables)
    if array.dtype == object and sum(n > 1 for n in array.shape) > 1:
        column = numerals.whole(options.part or "") or 0
        if array.ndim > 2 or not 1 <= column <= array.shape[1]:
            raise Unreadable(
                f"{what} is a {_size(array)} cell array, which is ambiguous; save a single row or column of "
                f"cells, or set {option('part')} to the number of a column"
            )
        array = array[:, column - 1]
    elif options.part is not None:
        raise Unreadable(f"{option('part')} picks a column of a cell matrix, and {what} is not one")
    if array.dtype == object:
        return _read_cells(list(array.flat), ids, options, matlab)
    symmetric = array.shape[::2] == (options.dimension,) * 2
    own = "format_version" in variables and names[0] in _PREFERRED and symmetric
    layout = options.layout or ("shapes,points,xy" if own else None)
    return _read_array(array, what, ids, replace(options, layout=layout), matlab)
