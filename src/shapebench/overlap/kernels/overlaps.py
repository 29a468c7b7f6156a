"""The kernel that turns spans into distances.

Two shapes' overlap is the sum, over the rows, of the overlaps of their spans. A group of a is cut into
*tiles* of TILE shapes, whose sums against a whole group of b fit in the vector registers. The two groups'
items are paired once, row by row, with a bit for each tile whose spans may meet the other item's. A tile then
runs through its own pairs with no further test. So one shape's rare extra span slows its tile, and no other.
"""

import functools
from typing import Any

import numpy as np
from numba import types

from ..._types import UNIT, Block, Costs
from ..spans import Spans
from . import ITEM, LANES, TILE, padded
from .compilation import kernel, part
from .vectors import (
    F32,
    I32,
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
    trailing_zeros,
    zeros,
)

TILES = LANES // TILE  # in a group; at most 8
AHEAD = 16  # items of b that are fetched before they are needed
WORD = 64  # pairs whose bits are read at once

_words = Vector(U16, LANES)
_sums = types.UniTuple(_words, TILE)
_no_load, no_sums = zeros(_words), zeros(_sums)


@operation(types.void)
def _cut_tiles(items: Value, item: Value, tiles: Value, k: Value, room: Value, hulls: Value) -> None:
    """Copy an item's spans to its tiles, each end doubled into 32 bits: CPUs broadcast those for free."""
    for side in (0, 1):
        ends = items.at(item * ITEM + side * LANES).load(U16, LANES)
        for tile in range(TILES):
            doubled = ends.shuffle(tile * TILE + lane // 2 for lane in range(2 * TILE))
            tiles.at(((room * tile + k) * 2 + side) * TILE).store(doubled)
        members = (ends.shuffle(range(lane, LANES, TILE)) for lane in range(TILE))
        hulls.at((k * 2 + side) * TILES).store(
            functools.reduce(Value.upper if side else Value.lower, members)
        )


@operation(types.Tuple([_words, types.boolean]))
def _add_load(load: Value, items: Value, item: Value) -> list[Value]:
    """Add an item's lengths to the `load`, the most that the 16-bit sums of overlaps can have reached.

    If that would overflow, return the item's lengths alone, and True: the sums must be flushed first.
    """
    left, right = (items.at(item * ITEM + side * LANES).load(U16, LANES) for side in (0, 1))
    lengths = right.beyond(left)
    full = load.beyond(lengths ^ 0xFFFF).greatest() > 0
    return [lengths.where(full, load + lengths), full]


@operation(types.int64)
def _meeting_tiles(tile_hulls: Value, k: Value, hulls: Value, item: Value) -> Value:
    """A bit for each tile whose k-th item meets the hull of b's `item`."""
    lows, highs = (tile_hulls.at((k * 2 + side) * TILES).load(U16, TILES) for side in (0, 1))
    low, high = (hulls.at(item * 2 + side).load(U16) for side in (0, 1))
    return (lows.upper(low) < highs.lower(high)).bits()


@operation(types.int64)
def _pairs_of_tile(meetings: Value, first: Value, bit: Value) -> Value:
    """A bit for each of WORD pairs that the tile with this `bit` takes part in."""
    return ((meetings.at(first).load(U8, WORD) & bit.to(U8)) > 0).bits()


@operation(types.void)
def _clear(meetings: Value, first: Value) -> None:
    meetings.at(first).store(first.new(U8(0)).splat(WORD))


@operation(types.void)
def _fetch_item(items: Value, item: Value) -> None:
    for place in range(0, ITEM, 32):  # a cache line at a time
        items.at(item * ITEM + place).fetch()


@operation(_sums)
def add_overlaps(sums: list[Value], tiles: Value, place: Value, items: Value, index: Value) -> list[Value]:
    """Add the overlap of each of TILE spans with each of LANES spans: four instructions a register."""
    left, right = (items.at(index + side * LANES).load(U16, LANES) for side in (0, 1))

    def end(k: int) -> Value:
        return tiles.at(place + k).load(I32).splat(LANES // 2).view(U16, LANES)

    return [sums[k] + right.lower(end(TILE + k)).beyond(left.upper(end(k))) for k in range(TILE)]


@operation(types.void)
def flush(sums: list[Value], totals: Value, tile: Value) -> None:
    """Add a tile's 16-bit sums to the LANES × LANES 32-bit totals."""
    for k in range(TILE):
        place = totals.at((tile * TILE + k) * LANES)
        place.store(place.load(I32, LANES) + sums[k].to(I32))


@operation(types.uint16)
def _put_distances(out: Value, totals: Value, area: Value, areas: Value, minima: Value) -> Value:
    """Turn LANES overlaps into distances, in 65535ths, and clear them. Without any area the distance is 1.

    Lowers the columns' `minima`, and returns the least distance.
    """
    both = totals.load(I32, LANES)
    totals.store(both.like(0))
    either = (areas.load(I32, LANES) - both + area).upper(1)
    scaled = both.to(F32) * float(UNIT) / either.to(F32)
    distances = (scaled.like(UNIT + 0.5) - scaled).to(I32).to(U16)
    out.store(distances)
    minima.store(minima.load(U16, LANES).lower(distances))
    return distances.least()


@part
def _cut_group(
    items: Any, offsets: Any, rows: int, room: int, tiles: Any, tile_hulls: Any, marks: Any
) -> int:  # fmt: skip
    """Cut one group into tiles, and return its number of items.

    An item's mark is twice its row, plus 1 if the 16-bit sums must be flushed before it.
    """
    load, k, row = _no_load(), 0, 0
    while row < rows:
        item = offsets[row]
        while item < offsets[row + 1]:
            _cut_tiles(items, item, tiles, k, room, tile_hulls)
            load, full = _add_load(load, items, item)
            marks[k] = 2 * row + full
            k, item = k + 1, item + 1
        row += 1
    marks[k] = 1
    return k


@kernel
def _distances(
    a_items_: Any, a_offsets_: Any, a_areas_: Any, first_group: int, last_group: int,
    b_items_: Any, b_hulls_: Any, b_offsets_: Any, b_areas_: Any, rows: int,
    tiles_: Any, tile_hulls_: Any, marks_: Any, pairs_: Any, meetings_: Any, totals_: Any,
    out_: Any, minima_: Any,
) -> None:  # fmt: skip
    """Write the distances from some groups of a to all of b. `minima` has the columns', then the rows'."""
    a_items, a_offsets, a_areas = pointer(a_items_), pointer(a_offsets_), pointer(a_areas_)
    b_items, b_offsets, b_areas = pointer(b_items_), pointer(b_offsets_), pointer(b_areas_)
    b_hulls, tiles, tile_hulls, marks = (
        pointer(b_hulls_),
        aligned(tiles_),
        pointer(tile_hulls_),
        pointer(marks_),
    )
    pairs, meetings, totals = pointer(pairs_), pointer(meetings_), aligned(totals_)
    out, minima = pointer(out_), pointer(minima_)
    room, stride, columns = len(marks_), out_.shape[1], len(b_areas_)
    k = 0
    while k < LANES * LANES:
        totals[k] = 0
        k += 1

    group = first_group
    while group < last_group:
        n_items = _cut_group(
            a_items, moved(a_offsets, group * (rows + 1)), rows, room, tiles, tile_hulls, marks
        )
        column = 0
        while column < columns:
            lines, k = moved(b_offsets, column // LANES * (rows + 1)), 0
            while k < n_items:
                # List the pairs of items that meet, up to the next item that needs the sums flushed.
                n_pairs = 0
                while True:
                    item, last = lines[marks[k] >> 1], lines[(marks[k] >> 1) + 1]
                    while item < last:
                        meeting = _meeting_tiles(tile_hulls, k, b_hulls, item)
                        pairs[2 * n_pairs], pairs[2 * n_pairs + 1] = k * 2 * TILE, item * ITEM
                        meetings[n_pairs] = meeting
                        _fetch_item(b_items, item + AHEAD)
                        n_pairs, item = n_pairs + (meeting != 0), item + 1
                    k += 1
                    if marks[k] & 1:
                        break
                _clear(meetings, n_pairs)
                # Each tile adds up the overlaps of its own pairs.
                tile = 0
                while tile < TILES:
                    sums, own, first = no_sums(), moved(tiles, tile * room * 2 * TILE), 0
                    while first < n_pairs:
                        bits = _pairs_of_tile(meetings, first, 1 << tile)
                        while bits:
                            pair = first + trailing_zeros(bits)
                            sums = add_overlaps(sums, own, pairs[2 * pair], b_items, pairs[2 * pair + 1])
                            bits &= bits - 1
                        first += WORD
                    flush(sums, totals, tile)
                    tile += 1
            # Turn the two groups' totals into distances.
            lane = 0
            while lane < LANES:
                shape = (group - first_group) * LANES + lane
                place = moved(out, shape * stride + column)
                least = _put_distances(
                    place, moved(totals, lane * LANES), a_areas[group * LANES + lane], moved(b_areas, column),
                    moved(minima, column),
                )  # fmt: skip
                minima[columns + shape] = (
                    least if least < minima[columns + shape] else minima[columns + shape]
                )
                fetch(place, LANES)
                fetch(place, 2 * LANES - 1)
                lane += 1
            column += LANES
        group += 1


def fill(out: Costs, a: Spans, rows: slice, b: Spans) -> Block:
    """Write the distances from whole groups of `a` to all of `b`. `out` must be padded both ways."""
    n, columns = rows.stop - rows.start, len(b.areas)
    room = int((a.offsets[:, -1] - a.offsets[:, 0]).max()) + 1  # for the items of any one group
    most_pairs = room * b.slots + WORD
    minima = np.full(columns + padded(n), UNIT, np.uint16)
    _distances(
        a.items, a.offsets, a.areas, rows.start // LANES, -(-rows.stop // LANES),
        b.items, b.hulls, b.offsets, b.areas, a.rows,
        scratch(room * ITEM, np.int32),
        np.empty(room * 2 * TILES, np.uint16),
        np.empty(room, np.int32),
        np.empty(2 * most_pairs, np.int64),
        np.empty(most_pairs, np.uint8),
        scratch(LANES * LANES, np.int32),
        out, minima,
    )  # fmt: skip
    return Block(out[:n, : len(b)], minima[columns : columns + n], minima[: len(b)])
