"""The kernel that turns polygons into spans.

The non-zero rule needs no winding count: sort a row's rising ends and its falling ones apart, and the inside
is the union of the intervals between the s-th of each. That is free of branches, so a whole group is sorted
at once, on a *stage* that has a vector of LANES ends for each slot and key.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from ... import _native
from ..grid import TALLEST
from ..polygons import Packed, Spline
from . import EMPTY, ITEM, LANES, Spans, tracing
from .compilation import kernel, part
from .vectors import (
    I32,
    I64,
    U8,
    U16,
    Value,
    Vector,
    aligned,
    fetch,
    moved,
    operation,
    pointer,
    scratch,
    zeros,
)

STAGE_STRIDE = LANES + 32  # not a power of two, so that the rows spread over the cache's sets
KEYS = 32  # whose depths are handled at once

_NO_SPLINE = Spline(False, np.empty((0, 4)), np.empty((0, 4)))

_words = Vector(U16, LANES)
_pair = types.UniTuple(_words, 2)
_nothing = zeros(_words)


@operation(_pair)
def _take_ends(stage: Value, place: Value) -> list[Value]:
    """One slot's falling and rising ends, which leave it empty."""
    places = stage.at(place), stage.at(place + STAGE_STRIDE)
    ends = [place.load(U16, LANES) for place in places]
    for place in places:
        place.store(ends[0].like(EMPTY))
    return ends


def _exchange(kept: Callable[[Value, Value], Value], left: Callable[[Value, Value], Value]) -> Any:
    """One step of a sort: of these ends and a slot's, one is `kept` and the other `left` on the stage."""

    def exchange(ends: list[Value], stage: Value, place: Value) -> list[Value]:
        places = stage.at(place), stage.at(place + STAGE_STRIDE)
        others = [place.load(U16, LANES) for place in places]
        for place, own, other in zip(places, ends, others, strict=True):
            place.store(left(own, other))
        return list(map(kept, ends, others))

    return operation(_pair)(exchange)


_keep_lesser, _keep_greater = _exchange(Value.lower, Value.upper), _exchange(Value.upper, Value.lower)


@operation(types.UniTuple(_pair, 2))
def _hold_back(ends: list[Value], covered: Value, stage: Value, last: Value) -> list[list[Value]]:
    """Split the ends into those that go in this item, and those that wait for the next.

    A shape with a slot to spare lets its span wait if that lies mostly to the right of the spans that cannot.
    Otherwise a shape that lacks a row's first span would put each of its others among the wrong ones, and
    widen every item's hull.
    """
    left, right = ends[0].lower(ends[1]), ends[0].upper(ends[1])
    full = stage.at(last).load(U16, LANES) < EMPTY
    reach = right.where(full, 0).greatest().splat(LANES)
    waits = right.beyond(reach) > reach.beyond(left)
    return [[covered.where(waits, end) for end in ends], [end.where(waits, EMPTY) for end in ends]]


@operation(types.Tuple([_words, types.uint16, types.uint16]))
def _put_spans(ends: list[Value], covered: Value, item: Value, areas: Value) -> list[Value]:
    """Store what the ends enclose beyond `covered`, and add it to `areas`. Returns its reach and hull."""
    left, reach = ends[0].lower(ends[1]).upper(covered), ends[0].upper(ends[1])
    real = left < reach
    left, right = left.where(real, EMPTY), reach.where(real, 0)
    item.store(left)
    item.at(LANES).store(right)
    areas.store(areas.load(I32, LANES) + right.beyond(left).to(I32))
    return [reach, left.least(), right.greatest()]


@operation(types.void)
def _keep_deepest(depths: Value, deepest: Value, key: Value) -> None:
    """Raise the group's depths to one shape's, and clear those."""
    own = depths.at(key).load(U8, KEYS)
    deepest.at(key).store(deepest.at(key).load(U8, KEYS).upper(own))
    depths.at(key).store(own.like(0))


@operation(types.int64)
def _claim(counter: Value, count: Value) -> Value:
    """Add to a counter that threads share, and return what it held."""
    return count.new(count.builder.atomic_rmw("add", counter.llvm, count.llvm, "monotonic"))


@operation(types.int64)
def _call(address: Value, *arguments: Value) -> Value:
    """Call a C function that returns a 64-bit integer."""
    kind = ir.FunctionType(I64, [argument.llvm.type for argument in arguments])
    function = address.builder.inttoptr(address.llvm, kind.as_pointer())
    return address.new(address.builder.call(function, [argument.llvm for argument in arguments]))


@part
def _deal(ends: Any, k: int, n: int, depths: Any, depth: int, stage: Any, plane: int) -> int:
    """Put ends, from the k-th on, in their keys' next slots. Stops at one that finds `depth` slots full."""
    while k < n:
        key = ends[k] >> 16
        slot = depths[key]
        if slot == depth:
            break
        depths[key] = slot + 1
        stage[slot * plane + key * STAGE_STRIDE] = ends[k]
        k += 1
    return k


@kernel
def _rasterise(
    points_: Any, starts_: Any, stops_: Any, spline: int, weights_: Any, closed: int, made_: Any,
    frame_: Any, row_of_: Any, width: int, slots: int, strips: bool,
    room: int, lines_: Any, reals_: Any, wholes_: Any, values_: Any, ends_: Any, depths_: Any, stage_: Any,
    items_: Any, hulls_: Any, offsets_: Any, areas_: Any, travel_: Any, claimed_: Any, first: int,
) -> None:  # fmt: skip
    """Fill the fields of `Spans` from shape `first` on. `depths` must hold zeros."""
    points, starts, stops, frame = pointer(points_), pointer(starts_), pointer(stops_), pointer(frame_)
    weights, steps, made = pointer(weights_), len(weights_), aligned(made_)
    row_of, lines, reals, wholes = pointer(row_of_), pointer(lines_), aligned(reals_), pointer(wholes_)
    values, ends, depths, stage = pointer(values_), pointer(ends_), pointer(depths_), aligned(stage_)
    items, hulls, offsets = pointer(items_), pointer(hulls_), pointer(offsets_)
    areas, travel = moved(pointer(areas_), first), moved(pointer(travel_), first)
    n, levels, capacity = len(starts_), len(row_of_), len(hulls_) // 2 - 1
    rows = row_of[levels - 1] + 1
    plane, deepest = 2 * rows * STAGE_STRIDE, moved(depths, 2 * rows + KEYS)
    tracing.list_lines(row_of, levels, rows, lines)

    depth, shape, line = 0, 0, first // LANES * (rows + 1)
    while shape < n:
        size, lane, chains, n_ends = stops[shape] - starts[shape], moved(stage, shape % LANES), 0, 0
        vertices = moved(points, 2 * starts[shape])
        ahead = moved(points, 2 * starts[shape + (shape + 1 < n)])
        if steps:
            k = 0
            while k < 2 * size:
                fetch(ahead, k)
                k += 8
            size = _call(spline, vertices, size, weights, steps, closed, made)
            vertices = ahead = made
        if tracing.place(vertices, size, frame, levels, width, reals, room):
            chains, area, travel[shape] = tracing.cross(
                reals, wholes, room, size, strips, values, 2 * slots * levels, ahead
            )
            n_ends = tracing.list_ends(
                reals, wholes, room, chains, area, strips, row_of, lines, rows, values, ends
            )

        k = 0
        while True:
            k = _deal(ends, k, n_ends, depths, depth, lane, plane)
            if k == n_ends or depth == slots:
                break
            place, depth = depth * plane, depth + 1  # a slot is emptied when it is first needed
            while place < depth * plane:
                _take_ends(stage, place)
                place += 2 * STAGE_STRIDE
        if chains == 0 or k < n_ends:
            travel[shape] = -1
            while k > 0:
                k -= 1
                key = ends[k] >> 16
                depths[key] -= 1
                lane[depths[key] * plane + key * STAGE_STRIDE] = EMPTY
        key = 0
        while key < 2 * rows:
            _keep_deepest(depths, deepest, key)
            key += KEYS

        shape += 1
        if shape % LANES == 0 or shape == n:
            most, key = 0, 0
            while key < 2 * rows:
                most, key = most + deepest[key], key + 2
            item = _claim(pointer(claimed_), most)
            fits = item + most <= capacity  # if not, every item goes to the spare one
            item, own_areas, key = item if fits else capacity, moved(areas, (shape - 1) // LANES * LANES), 0
            while key < 2 * rows:
                offsets[line], covered = item, _nothing()
                place = key * STAGE_STRIDE
                end, deepest[key] = place + deepest[key] * plane, 0
                while place < end:
                    least = _take_ends(stage, place)
                    other = place = place + plane
                    while other < end:
                        least = _keep_lesser(least, stage, other)
                        other += plane
                    if place < end:
                        least, waiting = _hold_back(least, covered, stage, end - plane)
                        other = place
                        while other < end:
                            waiting = _keep_greater(waiting, stage, other)
                            other += plane
                    covered, low, high = _put_spans(least, covered, moved(items, item * ITEM), own_areas)
                    hulls[2 * item], hulls[2 * item + 1] = low, high
                    item += fits & (low < high)
                key, line = key + 2, line + 1
            offsets[line], line = item, line + 1


def fill(out: Spans, first: int, polygons: Packed) -> None:
    """Rasterise `polygons` as whole groups of `out`, from shape `first` on. Threads may share `out`.

    A polygon that leaves the grid, is not finite, or needs more slots than it has, is left empty. If more
    items are claimed than `out` has room for, it is of no use.
    """
    grid, spare = out.grid, tracing.SPARE
    rows, crossings = grid.rows, 2 * grid.slots * grid.levels
    room = polygons.most_vertices() // spare * spare + 2 * spare
    points, spline = polygons.points.view(), polygons.spline or _NO_SPLINE
    points.flags.writeable = False  # numba would compile anew for each kind of array
    _rasterise(
        points, polygons.starts, polygons.stops,
        _native.SPLINE_ADDRESS, spline.weights, int(spline.closed), scratch(2 * room, np.float64),
        grid.frame, grid.row_of, grid.width, grid.slots, grid.strips,
        room,
        np.empty(2 * (rows + spare), np.int32),
        scratch(tracing.REAL_TABLES * room, np.float64),
        np.empty(tracing.WHOLE_TABLES * room, np.int32),
        np.empty(crossings + grid.levels + TALLEST * spare),
        np.empty(2 * crossings + spare, np.int32),
        np.zeros(2 * (2 * rows + KEYS), np.uint8),
        scratch(2 * grid.slots * rows * STAGE_STRIDE, np.uint16),
        out.items, out.hulls, out.offsets, out.areas, out.travel, out.claimed, first,
    )  # fmt: skip
