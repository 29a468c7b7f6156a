"""The kernel that casts a grid of parallel rays through a closed mesh. `grid` explains the coordinates.

The plane of a line of rays cuts a face in a segment, and the rays between its two ends meet the face. Each
end lies on an edge, and is computed from that edge's lower vertex in both of its faces, to the same bits. A
range of lines or of columns includes its start and not its stop. So a ray through an edge or a vertex counts
as if it were moved by a hair, and no ray is lost or met twice.
"""

from typing import Any

import numpy as np
from numba import types

from ..._types import Floats, Indices
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import I32, I64, Value, moved, operation, pointer
from ..mesh import Mesh
from .grid import MOST_SIDE, Grid

_OUTSIDE, _NO_ROOM = -1, -2
_BATCH = 256  # faces
_AT_ONCE = 4  # lines of a face, and rays of a segment


def _cut_edges() -> Indices:
    """By the bits of the corners that are above a line: the lower and the upper corner of the edge that goes
    up through it, and then of the one that comes down."""
    table = np.zeros((8, 4), np.int64)
    for above in range(8):
        for a, b in ((0, 1), (1, 2), (2, 0)):
            if (above >> a & 1) < (above >> b & 1):
                table[above, :2] = a, b
            if (above >> a & 1) > (above >> b & 1):
                table[above, 2:] = b, a
    return table


def _fixed(array: Any) -> Any:
    """A read-only view, since numba would compile anew for each kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class Caster:
    """Scratch space for one thread's casts."""

    def __init__(self) -> None:
        self._room_for(0)
        self._ends, self._edges = np.empty(0, np.int64), _cut_edges()
        self._visits = np.empty(_BATCH * MOST_SIDE + _AT_ONCE, np.int32)

    def _room_for(self, n_vertices: int) -> None:
        self._placed, self._levels = np.empty((n_vertices, 3)), np.empty(n_vertices, np.int32)

    def cast(self, mesh: Mesh, grid: Grid) -> Indices | None:
        """The *ends* where the rays meet `mesh`, as in `overlap.kernels.staging`; None if it leaves the grid.

        They last until the next cast.
        """
        if len(self._levels) < len(mesh.vertices):
            self._room_for(2 * len(mesh.vertices))
        given = _fixed(mesh.vertices), _fixed(mesh.faces), grid.frame, *grid.size, grid.steps, grid.shifts
        while (
            n := _cast(*given, self._edges, self._placed, self._levels, self._visits, self._ends)
        ) == _NO_ROOM:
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


@operation(types.void)
def _put_visits(visits: Value, first: Value) -> None:
    """One face on _AT_ONCE lines."""
    lanes = first.to(I32).splat(_AT_ONCE)
    visits.store(lanes + [k * _BATCH for k in range(_AT_ONCE)])


@operation(types.void)
def _put_ends(ends: Value, key: Value, depth: Value, slope: Value) -> None:
    """Those of _AT_ONCE rays that follow each other."""
    depths = slope.splat(_AT_ONCE) * list(map(float, range(_AT_ONCE))) + depth
    ends.store(depths.to(I32).to(I64) + key + [k << 17 for k in range(_AT_ONCE)])


@part
def _cut(placed: Any, low: int, high: int, line: int) -> tuple[float, float]:
    """u and the depth where an edge meets a line."""
    a, b = moved(placed, 3 * low), moved(placed, 3 * high)
    share = (line - a[1]) / (b[1] - a[1])
    return a[0] + share * (b[0] - a[0]), a[2] + share * (b[2] - a[2])


@kernel
def _cast(
    vertices_: Any, faces_: Any, frame_: Any, columns: int, lines: int, steps: int, shifts_: Any,
    edges_: Any, placed_: Any, levels_: Any, visits_: Any, ends_: Any,
) -> Any:  # fmt: skip
    """List the ends and return their number. A vertex's *level* is the first line that is not below it.

    A face is about as large as a cell, so loops over its own lines and rays would be short, and their lengths
    hard to predict. So a batch of faces first lists its *visits*, each of one face to one line. Both steps
    write a fixed amount, keep what is needed of it, and repeat only for large faces.
    """
    vertices, faces, frame, shifts = pointer(vertices_), pointer(faces_), pointer(frame_), pointer(shifts_)
    edges, placed, levels, visits = pointer(edges_), pointer(placed_), pointer(levels_), pointer(visits_)
    ends, last_room = pointer(ends_), len(ends_) - columns - _AT_ONCE - 1
    for k in range(len(vertices_)):
        u, v, depth = _placed(vertices, 3 * k, frame)
        if not ((u > 0) & (v > 0) & (depth > 0) & (u < columns) & (v < lines) & (depth < steps)):  # or if NaN
            return _OUTSIDE
        placed[3 * k], placed[3 * k + 1], placed[3 * k + 2], levels[k] = u, v, depth + 0.5, np.ceil(v)

    n = np.int64(0)
    for start in range(0, len(faces_), _BATCH):
        batch, n_visits = moved(faces, 3 * start), np.int64(0)
        for k in range(_lower(_BATCH, len(faces_) - start)):
            a, b, c = levels[batch[3 * k]], levels[batch[3 * k + 1]], levels[batch[3 * k + 2]]
            line, stop = np.int64(_lower(_lower(a, b), c)), np.int64(_upper(_upper(a, b), c))
            place, n_visits = n_visits, n_visits + stop - line
            while True:
                _put_visits(moved(visits, place), line * _BATCH + k)
                line, place = line + _AT_ONCE, place + _AT_ONCE
                if line >= stop:
                    break

        for k in range(n_visits):
            if n > last_room:
                return _NO_ROOM
            line, face = (
                np.int64(np.uint32(visits[k]) // _BATCH),
                moved(batch, 3 * (visits[k] & (_BATCH - 1))),
            )
            above = (levels[face[0]] > line) + 2 * (levels[face[1]] > line) + 4 * (levels[face[2]] > line)
            corners = moved(edges, 4 * above)
            u, depth = _cut(placed, face[corners[0]], face[corners[1]], line)
            other_u, other_depth = _cut(placed, face[corners[2]], face[corners[3]], line)
            u, other_u = u - shifts[line], other_u - shifts[line]
            first, slope = np.ceil(_lower(u, other_u)), (other_depth - depth) / (other_u - u)
            key = (2 * (line * columns + np.int64(first)) + (u < other_u)) << 16
            depth, place, n = (
                depth + (first - u) * slope,
                n,
                n + np.int64(np.ceil(_upper(u, other_u)) - first),
            )
            while True:
                _put_ends(moved(ends, place), key, depth, slope)
                place, key, depth = place + _AT_ONCE, key + (_AT_ONCE << 17), depth + _AT_ONCE * slope
                if place >= n:
                    break
    return n
