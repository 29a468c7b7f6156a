"""The kernel that turns polygons into spans.

The non-zero rule needs no winding count: sort a row's rising ends and its falling ones apart, and the inside
is the union of the intervals between the s-th of each. That is free of branches, so a whole group is sorted
at once, on a *stage* that has a vector of LANES ends for each slot and key.
"""

from typing import Any

import numpy as np
from numba.core import types

from ..grid import Grid
from ..polygons import Packed
from . import EMPTY, ITEM, LANES, Spans, padded, tracing
from .compilation import kernel, part
from .vectors import I32, U16, Value, Vector, aligned, moved, operation, pointer, scratch

STAGE_STRIDE = LANES + 32  # not a power of two, so that the rows spread over the cache's sets

_words = Vector(U16, LANES)
_pair = types.UniTuple(_words, 2)


@operation(_words, types.uint16)
def _everywhere(value: Value) -> Value:
    return value.splat(LANES)


@operation(_pair, None, types.intp)
def _take_ends(stage: Value, place: Value) -> list[Value]:
    """One slot's falling and rising ends, which leave it empty."""
    places = stage.at(place), stage.at(place + STAGE_STRIDE)
    ends = [place.load(U16, LANES) for place in places]
    for place in places:
        place.store(ends[0].like(EMPTY))
    return ends


@operation(_pair, None, None, types.intp)
def _keep_lesser(ends: list[Value], stage: Value, place: Value) -> list[Value]:
    """One step of a selection sort: the greater ends stay on the stage."""
    places = stage.at(place), stage.at(place + STAGE_STRIDE)
    others = [place.load(U16, LANES) for place in places]
    for place, own, other in zip(places, ends, others, strict=True):
        place.store(own.upper(other))
    return [own.lower(other) for own, other in zip(ends, others, strict=True)]


@operation(types.Tuple([_words, types.uint16, types.uint16]), None, None, None, types.intp, None, types.intp)
def _put_spans(
    ends: list[Value], covered: Value, items: Value, index: Value, areas: Value, first: Value
) -> list[Value]:
    """Store what the ends enclose beyond `covered`, and add it to `areas`. Returns how far that covers, and its hull."""
    left, reach = ends[0].lower(ends[1]).upper(covered), ends[0].upper(ends[1])
    real = left < reach
    left, right = left.where(real, EMPTY), reach.where(real, 0)
    items.at(index).store(left)
    items.at(index + LANES).store(right)
    areas.at(first).store(areas.at(first).load(I32, LANES) + right.beyond(left).to(I32))
    return [reach, left.least(), right.greatest()]


@part
def _deal(ends: Any, k: int, n: int, depths: Any, depth: int, stage: Any, plane: int, lane: int) -> int:
    """Put ends from the k-th on in their keys' next slots. Returns the first that finds `depth` slots full."""
    while k < n:
        key = ends[k] >> 16
        slot = depths[key]
        if slot == depth:
            break
        depths[key] = slot + 1
        stage[slot * plane + key * STAGE_STRIDE + lane] = ends[k]
        k += 1
    return k


@kernel
def _rasterise(
    vertices_: Any, starts_: Any, stops_: Any, frame_: Any, rows: int, width: int, slots: int, strips: bool,
    room: int, reals_: Any, wholes_: Any, values_: Any, ends_: Any, depths_: Any, stage_: Any,
    items_: Any, hulls_: Any, offsets_: Any, areas_: Any, travel_: Any,
) -> int:  # fmt: skip
    """Fill items, hulls, offsets, areas and travel for the polygons; returns the number of items.

    `frame` takes a vertex to the grid. A polygon that leaves the grid, is not finite, or has more than `slots`
    ends each way in a row is left empty, with a travel of -1. Otherwise travel is its boundary's total |dx|.
    """
    vertices, starts, stops, frame = pointer(vertices_), pointer(starts_), pointer(stops_), pointer(frame_)
    reals, wholes, values, ends = aligned(reals_), pointer(wholes_), pointer(values_), pointer(ends_)
    depths, stage, items, hulls = pointer(depths_), aligned(stage_), pointer(items_), pointer(hulls_)
    offsets, areas, travel = pointer(offsets_), pointer(areas_), pointer(travel_)
    n, plane = len(starts_), 2 * rows * STAGE_STRIDE
    n_items, depth, shape = 0, 0, 0
    while shape < n:
        size, lane, chains, n_ends, sideways = stops[shape] - starts[shape], shape % LANES, -1, 0, 0.0
        if tracing.place(vertices, starts[shape], size, frame, rows, width, reals, room):
            ahead = moved(vertices, 2 * starts[shape + (shape + 1 < n)])
            chains, area, sideways = tracing.cross(
                reals, wholes, room, size, strips, ahead, values, 2 * slots * rows
            )
            if chains > 0:
                n_ends = tracing.list_ends(reals, wholes, room, chains, area, strips, width, values, ends)

        k = 0
        while True:
            k = _deal(ends, k, n_ends, depths, depth, stage, plane, lane)
            if k == n_ends or depth == slots:
                break
            place, depth = depth * plane, depth + 1  # a slot is emptied when it is first needed
            while place < depth * plane:
                _take_ends(stage, place)
                place += 2 * STAGE_STRIDE
        travel[shape] = sideways if chains > 0 and k == n_ends else -1
        while 0 < k < n_ends:
            k -= 1
            key = ends[k] >> 16
            depths[key] -= 1
            stage[depths[key] * plane + key * STAGE_STRIDE + lane] = EMPTY
        k = 0
        while k < 2 * rows:  # the second half of depths holds the group's greatest
            depths[2 * rows + k] = depths[k] if depths[k] > depths[2 * rows + k] else depths[2 * rows + k]
            depths[k] = 0
            k += 1

        shape += 1
        if lane == LANES - 1 or shape == n:
            group, row = (shape - 1) // LANES, 0
            while row < rows:
                offsets[group * rows + row] = n_items
                place = 2 * row * STAGE_STRIDE
                end = place + depths[2 * rows + 2 * row] * plane
                depths[2 * rows + 2 * row] = 0
                covered = _everywhere(0)
                while place < end:
                    least = _take_ends(stage, place)
                    other = place = place + plane
                    while other < end:
                        least = _keep_lesser(least, stage, other)
                        other += plane
                    covered, low, high = _put_spans(
                        least, covered, items, n_items * ITEM, areas, group * LANES
                    )
                    hulls[2 * n_items], hulls[2 * n_items + 1] = low, high
                    n_items += low < high
                row += 1
    k = (n + LANES - 1) // LANES * rows
    while k < len(offsets_):
        offsets[k] = n_items
        k += 1
    return n_items


def rasterise(polygons: Packed, grid: Grid) -> Spans:
    rows, slots, n = grid.rows, grid.slots, len(polygons)
    room = (
        int((polygons.stops - polygons.starts).max()) // tracing.EDGES + 1
    ) * tracing.EDGES + tracing.SPARE
    lines = padded(n) // LANES * rows
    items, hulls = (
        np.empty((lines * slots + 1) * ITEM, np.uint16),
        np.empty(2 * (lines * slots + 1), np.uint16),
    )
    offsets, areas, travel = (
        np.empty(lines + 1, np.int64),
        np.zeros(padded(n), np.int32),
        np.empty(n, np.float32),
    )
    vertices = polygons.vertices.view()
    vertices.flags.writeable = False  # numba would compile anew for each kind of array
    n_items = _rasterise(
        vertices, polygons.starts, polygons.stops, grid.frame, rows, grid.width, slots, grid.strips, room,
        scratch(tracing.REAL_TABLES * room, np.float64),
        np.empty(tracing.WHOLE_TABLES * room, np.int32),
        np.empty(2 * slots * rows + rows + 2 * tracing.SPARE),
        np.empty(4 * slots * rows + tracing.SPARE, np.int32),
        np.zeros(4 * rows, np.uint8),
        scratch(2 * slots * rows * STAGE_STRIDE, np.uint16),
        items, hulls, offsets, areas, travel,
    )  # fmt: skip
    return Spans(grid, items[: n_items * ITEM].copy(), hulls[: 2 * n_items], offsets, areas, travel)
