"""The kernel that casts a grid of parallel rays through a closed mesh. `grid` explains the coordinates.

Vertices are rounded to integers once, so that neighbouring faces agree exactly on which side of their edge a
ray passes. A ray through an edge or a vertex counts as if it were moved by a hair, and so is met once.
"""

from typing import Any

import numpy as np

from ..._types import Floats, Indices
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import pointer
from ..mesh import Mesh
from .grid import BITS, CELL, Grid

_OUTSIDE, _NO_ROOM = -1, -2


def _fixed(array: Any) -> Any:
    """A read-only view, since numba would compile anew for each kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class Caster:
    """Scratch space for one thread's casts."""

    def __init__(self) -> None:
        self._whole, self._ends = np.empty(0, np.int64), np.empty(0, np.int64)

    def cast(self, mesh: Mesh, grid: Grid) -> Indices | None:
        """The *ends* where the rays meet `mesh`, as in `overlap.kernels.staging`; None if it leaves the grid.

        They last until the next cast.
        """
        if len(self._whole) < mesh.vertices.size:
            self._whole = np.empty(2 * mesh.vertices.size, np.int64)
        arguments = (
            _fixed(mesh.vertices),
            _fixed(mesh.faces),
            grid.frame,
            *grid.size,
            grid.steps,
            *grid.shifts,
        )
        while (n := _cast(*arguments, self._whole, self._ends)) == _NO_ROOM:
            self._ends = np.empty(2 * len(self._ends) + 4 * grid.rows, np.int64)
        return None if n == _OUTSIDE else self._ends[:n]


def box(vertices: Floats, frame: Floats) -> Floats:
    """(2, 3): the least and the greatest coordinates in a frame."""
    found = np.empty((2, 3))
    _box(_fixed(vertices), frame, found)
    return found


@part
def _placed(vertices: Any, k: int, frame: Any) -> tuple[float, float, float]:
    x, y, z = vertices[k] - frame[0], vertices[k + 1] - frame[1], vertices[k + 2] - frame[2]
    return (
        x * frame[3] + y * frame[6] + z * frame[9] + frame[12],
        x * frame[4] + y * frame[7] + z * frame[10] + frame[13],
        x * frame[5] + y * frame[8] + z * frame[11] + frame[14],
    )


@kernel
def _box(vertices_: Any, frame_: Any, out_: Any) -> None:
    vertices, frame, out, k = pointer(vertices_), pointer(frame_), pointer(out_), 0
    low_u = low_v = low_w = np.inf
    high_u = high_v = high_w = -np.inf
    while k < 3 * len(vertices_):
        u, v, w = _placed(vertices, k, frame)
        low_u, low_v, low_w = _lower(low_u, u), _lower(low_v, v), _lower(low_w, w)
        high_u, high_v, high_w = _upper(high_u, u), _upper(high_v, v), _upper(high_w, w)
        k += 3
    out[0], out[1], out[2], out[3], out[4], out[5] = low_u, low_v, low_w, high_u, high_v, high_w


@part
def _lower(a: Any, b: Any) -> Any:
    return a if a < b else b


@part
def _upper(a: Any, b: Any) -> Any:
    return a if a > b else b


@part
def _tie(du: int, dv: int) -> int:
    """1 if a ray that lies exactly on this counter-clockwise edge misses the face."""
    return np.int64((dv > 0) | ((dv == 0) & (du < 0)))  # type: ignore[return-value]


@kernel
def _cast(
    vertices_: Any, faces_: Any, frame_: Any, columns: int, lines: int, steps: int,
    along_u_: Any, along_v_: Any, slack: int, whole_: Any, ends_: Any,
) -> int:  # fmt: skip
    """List the ends and return their number. `whole` gets each vertex's coordinates in units of 1 / CELL."""
    vertices, faces, frame = pointer(vertices_), pointer(faces_), pointer(frame_)
    along_u, along_v, whole, ends = pointer(along_u_), pointer(along_v_), pointer(whole_), pointer(ends_)
    k, n_faces, room = 0, len(faces_), len(ends_)
    while k < 3 * len(vertices_):
        x, y, z = _placed(vertices, k, frame)
        if not ((x >= 0) & (y >= 0) & (z >= 0) & (x < columns) & (y < lines) & (z <= steps)):  # or if NaN
            return _OUTSIDE
        whole[k], whole[k + 1], whole[k + 2] = np.int64(x * CELL), np.int64(y * CELL), np.int64(z * CELL)
        k += 3

    n, face = 0, 0
    while face < 3 * n_faces:
        a, b, c = 3 * np.int64(faces[face]), 3 * np.int64(faces[face + 1]), 3 * np.int64(faces[face + 2])
        face += 3
        u, v = whole[a], whole[a + 1]
        area = (whole[b] - u) * (whole[c + 1] - v) - (whole[b + 1] - v) * (whole[c] - u)
        rising = np.int64(area < 0)
        swap = (b ^ c) & -rising  # so that the corners run counter-clockwise
        b, c, area = b ^ swap, c ^ swap, area if area > 0 else -area
        bu, bv, cu, cv = whole[b] - u, whole[b + 1] - v, whole[c] - u, whole[c + 1] - v
        low_u, high_u = u + _lower(_lower(bu, cu), 0) + CELL - 1, u + _upper(_upper(bu, cu), 0)
        line = (v + _lower(_lower(bv, cv), 0) - slack + CELL - 1) >> BITS
        last_line = (v + _upper(_upper(bv, cv), 0)) >> BITS
        depth, scale = np.float64(whole[a + 2] + CELL // 2), 1 / (np.float64(area) + 1e-9)
        b_slope, c_slope = (whole[b + 2] - whole[a + 2]) * scale, (whole[c + 2] - whole[a + 2]) * scale
        a_tie, b_tie, c_tie = _tie(cu - bu, cv - bv), _tie(-cu, -cv), _tie(bu, bv)
        while line <= last_line and area:
            shift = along_u[line]
            column, last = (low_u - shift) >> BITS, (high_u - shift) >> BITS
            if n + last - column >= room:
                return _NO_ROOM
            du, row_v = (column << BITS) + shift - u, (line << BITS) - v
            key = (2 * (line * columns + column) + rising) << 16
            while column <= last:
                dv = row_v + along_v[column]
                b_weight, c_weight = du * cv - dv * cu, dv * bu - du * bv
                # The end is always written, and kept only if the ray is inside all three edges.
                ends[n] = key + (np.int64(depth + b_weight * b_slope + c_weight * c_slope) >> BITS)
                n += ((b_weight - b_tie) | (c_weight - c_tie) | (area - b_weight - c_weight - a_tie)) >= 0
                column, du, key = column + 1, du + CELL, key + (2 << 16)
            line += 1
    return n
