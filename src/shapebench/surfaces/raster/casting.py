"""The kernel that casts grids of parallel rays through closed meshes. `grid` explains the coordinates.

The plane of a line of rays cuts a face in a *segment*, and the rays between its two ends meet the face. Each
end lies on an edge, and is computed from that edge's lower vertex in both of its faces, to the same bits. A
range of lines or of columns includes its start and not its stop. So a ray through an edge or a vertex counts
as if it were moved by a hair, and no ray is lost or met twice.

Single precision would be as watertight, and a third quicker. But challenges are remeshed by these rays, and a
seed's meshes would then hang on the order of the arithmetic.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from ..._threads import checkpoint
from ..._types import Indices
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import F64, I32, I64, Value, aligned, moved, operation, pointer, scratch
from .batches import Batch, faces_at, place_vertices
from .grid import MOST_SIDE, Grids, all_shifts

_WIDTH = 8  # faces that are cut at once
_RAYS = 4  # of a segment, whose ends are written at once
_FIRST_ROOM = 2**16  # ends, which then stay in the cache for whoever reads them

# The kernel's scratch space has five lists. _WIDTH faces side by side are a *group*.
_GROUPS, _CUTS = 16, 32  # that are listed before any of them is taken further
_FIELD = 2 * _WIDTH  # its 32-bit words, for a double from each face of a group
_GROUP_SIZE, _CUT_SIZE = 14 * _FIELD, 3 * _FIELD
_SEGMENTS = _GROUPS * _GROUP_SIZE
_MET = _SEGMENTS + _CUTS * _CUT_SIZE
_LAST_FACES = _MET + _CUTS * _WIDTH
_VISITS = _LAST_FACES + 3 * _WIDTH
_SCRATCH = _VISITS + _GROUPS * MOST_SIDE + _WIDTH

# For each choice of lanes, as the bits of a number: the places of the chosen ones, and then of the rest.
_ORDERS = 2 * np.argsort(~np.arange(2**_WIDTH)[:, None] >> np.arange(_WIDTH) & 1, kind="stable").astype(
    np.int32
)


class Hits(NamedTuple):
    """Where the rays meet the meshes in a `part` of a batch, whose grids have these `layouts`.

    The k-th one's *ends*, as in `overlap.kernels.staging`, are `ends[starts[k] : starts[k + 1]]`. They are on
    the `lines` from `lines[k, 0]` up to `lines[k, 1]`. A mesh that is not `on_grid` has none.
    """

    part: slice
    layouts: Indices
    ends: Indices
    starts: Indices
    lines: Indices
    on_grid: NDArray[np.uint8]


def cast(
    batch: Batch, grids: Grids, chosen: Indices | slice = slice(None), together: int = 1
) -> Iterator[Hits]:
    """The hits of the `chosen` meshes, part by part. They last until the next part.

    Each part has a multiple of `together` meshes.
    """
    table = batch.table[chosen]
    placed, box = scratch(4 * table[:, 1].max(), np.float64), np.empty(8)
    spare = all_shifts(), _ORDERS, placed, box, scratch(_SCRATCH, np.int32)
    starts, on_grid = np.zeros(len(table) + 1, np.int64), np.empty(len(table), np.uint8)
    lines = np.empty((len(table), 2), np.int64)
    usual = 3 * together * int(grids.layouts[:, :2].prod(axis=1).max())
    ends, first = np.empty(max(_FIRST_ROOM, usual), np.int64), 0
    while first < len(table):
        checkpoint()
        given = table[first:], grids.frames[first:], grids.layouts[first:]
        done = _cast(*given, together, *spare, ends, starts, lines, on_grid) // together * together
        if not done:
            ends = np.empty(4 * len(ends), np.int64)
            continue
        part = slice(first, first := first + done)
        yield Hits(part, grids.layouts[part], ends, starts[: done + 1], lines[:done], on_grid[:done])


def _corners(faces: Value, corner: int, placed: Value) -> list[Value]:
    """u, v and the depth of one corner of _WIDTH faces. Whole vertices are loaded, and then transposed."""
    vertices = [placed.at(faces.at(3 * k + corner).load(I32).to(I64) * 4).load(F64, 4) for k in range(_WIDTH)]
    a, b, c, d = (vertices[k].shuffle(range(8), vertices[k + 2]) for k in (0, 1, 4, 5))
    even, odd = [0, 8, 2, 10, 4, 12, 6, 14], [1, 9, 3, 11, 5, 13, 7, 15]
    first, second = [0, 1, 4, 5, 8, 9, 12, 13], [2, 3, 6, 7, 10, 11, 14, 15]
    low, high = a.shuffle(even, b), c.shuffle(even, d)
    return [
        low.shuffle(first, high),
        a.shuffle(odd, b).shuffle(first, c.shuffle(odd, d)),
        low.shuffle(second, high),
    ]


@operation(types.int64)
def _read_faces(faces: Value, placed: Value, group: Value) -> Value:
    """Store what `_cut` needs of _WIDTH faces, and return the most lines that one of them spans."""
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
    turned, first = (swaps[0] ^ swaps[1] ^ swaps[2]).to(I32), low[1].ceil()
    group.store(first.to(I32).shuffle(range(_FIELD), turned))
    for k, field in enumerate([*low, *middle, high[1], *slopes], 1):
        group.at(k * _FIELD).store(field)
    return (high[1].ceil() - first).to(I32).greatest().to(I64)


@operation(types.void)
def _copy_faces(out: Value, faces: Value, n: Value) -> None:
    """n faces, made up to _WIDTH with faces of no area."""
    for k in range(_WIDTH):
        face = faces.at((n.like(k).where(n > k, 0)) * 3).load(I32, 3)
        out.at(3 * k).store(face.where(n > k, 0))


@operation(types.void)
def _put_visits(visits: Value, first: Value) -> None:
    visits.store(first.to(I32).splat(_WIDTH) + range(0, _WIDTH * _GROUPS, _GROUPS))


@operation(types.int64)
def _cut(
    group: Value, step: Value, columns: Value, shifts: Value, orders: Value, lists: Value, place: Value,
    met: Value,
) -> Value:  # fmt: skip
    """Cut each face of a group by the line that is `step` past its first.

    The segments go to their `place` in the `lists`, as the first ray's key, the number of rays, the first
    one's depth, and the slope. The places of those that any ray meets go to `met`, and their number is
    returned.
    """
    whole, turned = group.load(I32, _WIDTH) + step.to(I32), group.at(_WIDTH).load(I32, _WIDTH)
    fields = [group.at(k * _FIELD).load(F64, _WIDTH) for k in range(1, 14)]
    line, low, middle, top, slopes = whole.to(F64), fields[:3], fields[3:6], fields[6], fields[7:]
    shift = Value.joined([shifts.at(step).at(group.at(k).load(I32).to(I64)).load(F64) for k in range(_WIDTH)])

    def crossing(u: Value, v: Value, depth: Value, u_slope: Value, depth_slope: Value) -> list[Value]:
        return [u + (line - v) * u_slope - shift, depth + (line - v) * depth_slope]

    is_below = line < middle[1]
    short = (a.where(is_below, b) for a, b in zip(low + slopes[2:4], middle + slopes[4:], strict=True))
    (u, depth), (other_u, other_depth) = crossing(*low, *slopes[:2]), crossing(*short)
    # Rounding could take an end just off the grid.
    first = u.lower(other_u).ceil().upper(0.0)
    stop = u.upper(other_u).ceil().lower(columns.to(F64))
    key = (whole * columns.to(I32) + first.to(I32)) * 2 + ((other_u < u).to(I32) ^ turned)
    slope = (other_depth - depth) / (other_u - u)
    counts = (stop - first).to(I32)
    interleaved = key.shuffle((k // 2 + k % 2 * _WIDTH for k in range(_FIELD)), counts)
    for k, field in enumerate([interleaved, depth + (first - u) * slope + 0.5, slope]):
        lists.at(place + k * _FIELD).store(field)
    chosen = ((line < top) & (first < stop)).bits()
    met.store(orders.at(chosen * _WIDTH).load(I32, _WIDTH) + place.to(I32))
    return chosen.new(chosen.builder.ctpop(chosen.llvm))


@operation(types.void)
def _put_ends(ends: Value, segment: Value, first: Value) -> None:
    """Those of _RAYS of a segment's rays, from its `first`."""
    rays = first.to(I32).splat(_RAYS) + range(_RAYS)
    depths = rays.to(F64) * segment.at(2 * _FIELD).load(F64) + segment.at(_FIELD).load(F64)
    ends.store((rays * 2 + segment.load(I32)).to(I64) * 2**16 | depths.to(I32).to(I64))


@part
def _list_visits(faces: Any, n_faces: int, placed: Any, lists: Any) -> Any:
    """Read up to _GROUPS groups of the faces, and return the number of their visits."""
    group, n = np.int64(0), np.int64(0)
    while (group < _GROUPS) & (n_faces > 0):
        if n_faces < _WIDTH:
            last = moved(lists, _LAST_FACES)
            _copy_faces(last, faces, n_faces)
            faces = last
        lines, step = _read_faces(faces, placed, moved(lists, group * _GROUP_SIZE)), np.int64(0)
        while True:
            _put_visits(moved(lists, _VISITS + n + step), step * _GROUPS + group)
            step += _WIDTH
            if step >= lines:
                break
        faces, n_faces, group, n = moved(faces, 3 * _WIDTH), n_faces - _WIDTH, group + 1, n + lines
    return n


@part
def _cast_faces(
    faces: Any, n_faces: int, placed: Any, columns: int, shifts: Any, orders: Any, lists: Any, ends: Any,
    n: int, room: int,
) -> int:  # fmt: skip
    """Add to the n `ends`, and return their new number; or −1 if there is no room.

    A face is about as large as a cell, so loops over its own lines and rays would be short, and their lengths
    hard to predict. So some groups first list their *visits*, each to one line for each face; and some visits
    list their segments. Each step writes a fixed amount, keeps what is needed of it, and repeats only for
    large faces.
    """
    while n_faces > 0:
        visit, n_visits = np.int64(0), _list_visits(faces, n_faces, placed, lists)
        faces, n_faces = moved(faces, 3 * _WIDTH * _GROUPS), n_faces - _WIDTH * _GROUPS
        while visit < n_visits:
            place, met, k = np.int64(_SEGMENTS), np.int64(_MET), np.int64(_MET)
            while (visit < n_visits) & (place < _MET):
                code = lists[_VISITS + visit]
                group, step = moved(lists, (code & _GROUPS - 1) * _GROUP_SIZE), np.uint32(code) // _GROUPS
                met += _cut(group, step, columns, shifts, orders, lists, place, moved(lists, met))
                visit, place = visit + 1, place + _CUT_SIZE
            while k < met:
                segment, ray = moved(lists, lists[k]), np.int64(0)
                count = segment[1]
                if n + count + _RAYS > room:
                    return -1
                while True:
                    _put_ends(moved(ends, n + ray), segment, ray)
                    ray += _RAYS
                    if ray >= count:
                        break
                n, k = n + count, k + 1
    return n


@kernel
def _cast(
    table_: Any, frames_: Any, layouts_: Any, together: int, shifts_: Any, orders_: Any, placed_: Any,
    box_: Any, lists_: Any, ends_: Any, starts_: Any, lines_: Any, on_grid_: Any,
) -> int:  # fmt: skip
    """Cast as many meshes as there is room for, and return their number."""
    starts, placed, box, i = pointer(starts_), aligned(placed_), pointer(box_), 0
    while i < len(table_):
        row, layout, n = moved(pointer(table_), 4 * i), moved(pointer(layouts_), 4 * i), starts[i]
        if i % together == 0 and n * (i + 1.5 * together) > i * len(ends_):  # the next would hardly fit
            break
        place_vertices(row, moved(pointer(frames_), 15 * i), placed, 4, box)
        is_on = (box[0] > 0) & (box[1] > 0) & (box[2] > 0)
        is_on &= (box[4] < layout[0]) & (box[5] < layout[1]) & (box[6] < layout[2])
        lines = moved(pointer(lines_), 2 * i)
        lines[0] = lines[1] = 0
        if is_on:
            lines[0], lines[1] = box[1], box[5] + 1
            n = _cast_faces(
                faces_at(row[2]), row[3], placed, layout[0], moved(pointer(shifts_), layout[3]),
                pointer(orders_), aligned(lists_), pointer(ends_), n, len(ends_),
            )  # fmt: skip
        if n < 0:
            break
        pointer(on_grid_)[i], starts[i + 1], i = is_on, n, i + 1
    return i
