"""The kernel that casts grids of parallel rays through closed meshes. `grid` explains the coordinates.

The plane of a line of rays cuts a face in a *segment*, and the rays between its two ends meet the face. Each
end lies on an edge, and is computed from that edge's lower vertex in both of its faces, to the same bits. A
range of lines or of columns includes its start and not its stop. So a ray through an edge or a vertex counts
as if it were moved by a hair, and no ray is lost or met twice.

That holds at any precision. Vertices are put in the grid's frame in double precision, and all else is in
single, which resolves the finest grid to 1/4096 of a cell and 1/256 of a step.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from ..._threads import checkpoint
from ..._types import Indices
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import F32, I32, I64, Value, Vector, moved, operation, pointer
from .batches import Batch, faces_at, place_vertices
from .grid import MOST_SIDE, Grids, all_shifts
from .packing import WIDTH, as_ends, lane_orders, packed

_FIRST_ROOM = 2**16  # ends, which then stay in the cache for whoever reads them
_WAITING = 512  # segments, that are listed before their rays are
_FIELD = _WAITING + WIDTH * (MOST_SIDE + 2)  # room for one of the four numbers of every segment


class Hits(NamedTuple):
    """Where the rays meet the meshes in a `part` of a batch, whose grids have these `layouts`.

    The k-th one's *ends*, as in `overlap.kernels.staging`, are `ends[starts[k] : starts[k + 1]]`. A mesh that
    is not `on_grid` has none.
    """

    part: slice
    layouts: Indices
    ends: Indices
    starts: Indices
    on_grid: NDArray[np.uint8]


def cast(batch: Batch, grids: Grids, together: int = 1) -> Iterator[Hits]:
    """The hits of part after part, each of a multiple of `together` meshes. They last until the next."""
    placed, box = np.empty(4 * batch.table[:, 1].max(), np.float32), np.empty(8)
    scratch = all_shifts(), lane_orders(), placed, box, np.empty(4 * _FIELD + 3 * WIDTH, np.int32)
    starts, on_grid = np.zeros(len(batch) + 1, np.int64), np.empty(len(batch), np.uint8)
    usual = 3 * together * int(grids.layouts[:, :2].prod(axis=1).max())
    ends, first = np.empty(max(_FIRST_ROOM, usual), np.int64), 0
    while first < len(batch):
        checkpoint()
        given = batch.table[first:], grids.frames[first:], grids.layouts[first:]
        done = _cast(*given, together, *scratch, ends, starts, on_grid) // together * together
        if not done:
            ends = np.empty(4 * len(ends), np.int64)
            continue
        part = slice(first, first := first + done)
        yield Hits(part, grids.layouts[part], ends, starts[: done + 1], on_grid[:done])


_singles = Vector(F32, WIDTH)


def _corners(faces: Value, corner: int, placed: Value) -> list[Value]:
    """u, v and the depth of one corner of WIDTH faces. Whole vertices are loaded, and then transposed."""
    vertices = [placed.at(faces.at(3 * k + corner).load(I32).to(I64) * 4).load(F32, 4) for k in range(WIDTH)]
    a, b, c, d = (vertices[k].shuffle(range(8), vertices[k + 4]) for k in range(4))
    low, high = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    first, second = [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]
    uv, other_uv = a.shuffle(low, b), c.shuffle(low, d)
    depths = a.shuffle(high, b).shuffle(first, c.shuffle(high, d))
    return [uv.shuffle(first, other_uv), uv.shuffle(second, other_uv), depths]


@operation(types.Tuple([_singles, types.UniTuple(_singles, 14)]))
def _read_faces(faces: Value, placed: Value) -> list[Any]:
    """The first line of each of WIDTH faces, and what `_cut` needs of them."""
    corners = [_corners(faces, k, placed) for k in range(3)]
    swaps = []
    for i in (0, 1, 0):  # a sort by v
        a, b = corners[i : i + 2]
        swaps.append(swap := b[1] < a[1])
        corners[i] = [y.where(swap, x) for x, y in zip(a, b, strict=True)]
        corners[i + 1] = [x.where(swap, y) for x, y in zip(a, b, strict=True)]
    low, middle, high = corners
    slopes = []
    for a, b in ((low, high), (low, middle), (middle, high)):
        inverse = a[1].like(1.0) / (b[1] - a[1])
        slopes += [(b[0] - a[0]) * inverse, (b[2] - a[2]) * inverse]
    turned = low[0].like(1.0).where(swaps[0] ^ swaps[1] ^ swaps[2], 0.0)
    return [low[1].ceil(), [*low, *middle, high[1], turned, *slopes]]


@operation(types.Tuple([_singles, types.int64, types.int64]))
def _cut(line: Value, faces: list[Value], columns: Value, shifts: Value, orders: Value, out: Value) -> Any:
    """Cut each face by its `line`, and list the segments that any ray meets: the first ray's key, the number
    of rays, the first one's depth, and the slope.

    Returns the next lines, the number of segments, and whether any face reaches its next line.
    """
    low, middle, (top, turned), slopes = faces[:3], faces[3:6], faces[6:8], faces[8:]
    whole = line.to(I32)
    shift = Value.joined([shifts.at(whole.lane(k).to(I64)).load(F32) for k in range(WIDTH)])
    width = columns.to(I32).splat(WIDTH)

    def crossing(u: Value, v: Value, depth: Value, u_slope: Value, depth_slope: Value) -> list[Value]:
        u = u + (line - v) * u_slope - shift
        return [u, depth + (line - v) * depth_slope]

    is_below = line < middle[1]
    short = (a.where(is_below, b) for a, b in zip(low + slopes[2:4], middle + slopes[4:], strict=True))
    (u, depth), (other_u, other_depth) = crossing(*low, *slopes[:2]), crossing(*short)
    # Rounding could take an end just off the grid.
    first, stop = u.lower(other_u).ceil().upper(0.0), u.upper(other_u).ceil().lower(width.to(F32))
    slope = (other_depth - depth) / (other_u - u)
    is_met = (line < top) & (first < stop)
    rising = ((other_u < u) ^ (turned > 0.0)).to(I32)
    key = (whole * width + first.where(is_met, 0.0).to(I32)) * 2 + rising
    count = (stop - first).where(is_met, 0.0).to(I32)
    fields, n = packed([key, count, depth + (first - u) * slope + 0.5, slope], is_met, orders)
    for k, field in enumerate(fields):
        out.at(k * _FIELD).store(field)
    return [line + 1.0, n, (line + 1.0 < top).bits()]


@operation(types.void)
def _put_ends(ends: Value, segment: Value, first: Value) -> None:
    """Those of WIDTH of a segment's rays, from its `first`."""
    rays = first.to(I32).splat(WIDTH) + range(WIDTH)
    depths = rays.to(F32) * segment.at(3 * _FIELD).load(F32) + segment.at(2 * _FIELD).load(F32)
    ends.store(as_ends(rays * 2 + segment.load(I32), depths.to(I32)))


@part
def _cast_faces(
    faces: Any, n_faces: int, placed: Any, columns: int, shifts: Any, orders: Any, segments: Any, ends: Any,
    n: int, room: int,
) -> int:  # fmt: skip
    """Add to the n `ends`, and return their new number; or −1 if there is no room.

    A face is about as large as a cell, so loops over its own lines and rays would be short, and their lengths
    hard to predict. So WIDTH faces are cut at once, and each step writes a fixed amount and keeps what it
    needs.
    """
    left, waiting = n_faces, np.int64(0)
    while left > 0:
        if left < WIDTH:  # the last few are made up with faces of no area
            last, k = moved(segments, 4 * _FIELD), 0
            while k < 3 * WIDTH:
                last[k], k = faces[k] if k < 3 * left else np.int32(0), k + 1
            faces = last
        (lines, corners), more = _read_faces(faces, placed), np.int64(1)
        while more:
            lines, count, more = _cut(lines, corners, columns, shifts, orders, moved(segments, waiting))
            waiting += count
        faces, left = moved(faces, 3 * WIDTH), left - WIDTH
        if waiting < _WAITING and left > 0:
            continue
        k = 0
        while k < waiting:
            count, ray = np.int64(segments[_FIELD + k]), np.int64(0)
            if n + count + WIDTH > room:
                return -1
            while True:
                _put_ends(moved(ends, n + ray), moved(segments, k), ray)
                ray += WIDTH
                if ray >= count:
                    break
            n, k = n + count, k + 1
        waiting = np.int64(0)
    return n


@kernel
def _cast(
    table_: Any, frames_: Any, layouts_: Any, together: int, shifts_: Any, orders_: Any, placed_: Any,
    box_: Any, segments_: Any, ends_: Any, starts_: Any, on_grid_: Any,
) -> int:  # fmt: skip
    """Cast as many meshes as there is room for, and return their number."""
    starts, placed, box, i = pointer(starts_), pointer(placed_), pointer(box_), 0
    while i < len(table_):
        row, layout, n = moved(pointer(table_), 4 * i), moved(pointer(layouts_), 4 * i), starts[i]
        if i % together == 0 and n * (i + 1.5 * together) > i * len(ends_):  # the next would hardly fit
            break
        place_vertices(row, moved(pointer(frames_), 15 * i), placed, 4, box)
        is_on = (box[0] > 0) & (box[1] > 0) & (box[2] > 0)
        is_on &= (box[4] < layout[0]) & (box[5] < layout[1]) & (box[6] < layout[2])
        if is_on:
            n = _cast_faces(
                faces_at(row[2]), row[3], placed, layout[0], moved(pointer(shifts_), layout[3]),
                pointer(orders_), pointer(segments_), pointer(ends_), n, len(ends_),
            )  # fmt: skip
        if n < 0:
            break
        pointer(on_grid_)[i], starts[i + 1], i = is_on, n, i + 1
    return i
