"""The last step of any rasteriser: from the places where a boundary crosses the rows, to spans.

Such a place is an *end*. It is one integer: the position along the row in the low 16 bits, and above them its
*key*, which is twice the row, plus 1 if the boundary crosses in the rising direction.

The non-zero rule needs no winding count: sort a row's rising ends and its falling ones apart, and the inside
is the union of the intervals between the s-th of each. That is free of branches, so a whole group is sorted
at once. Its ends wait on a *stage*, which has a vector of LANES ends for each slot and key. `depths` counts
the slots that one shape has filled under each key, and `deepest` the most that any shape of the group has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from . import EMPTY, ITEM, LANES
from .compilation import part
from .vectors import I32, U8, U16, Value, Vector, moved, operation, scratch, zeros

STAGE_STRIDE = LANES + 32  # not a power of two, so that the rows spread over the cache's sets
KEYS = 32  # whose depths are handled at once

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


def empty_depths(rows: int) -> NDArray[np.uint8]:
    """With `deepest` behind them."""
    return np.zeros(2 * (2 * rows + KEYS), np.uint8)


def empty_stage(rows: int, slots: int) -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """The `depths` and the `stage`. Pass the stage through `vectors.aligned`."""
    return empty_depths(rows), scratch(2 * slots * rows * STAGE_STRIDE, np.uint16)


@part
def stage_shape(
    ends: Any, n: int, lane: int, first: int, rows: int, slots: int, depths: Any, stage: Any, ready: int
) -> tuple[int, bool]:  # fmt: skip
    """Put a shape's n ends in its lane, or none of them if they need too many slots.

    The stage holds the `rows` from the `first`. A slot is emptied only when it is first needed. `ready` says
    how many have been, and starts at 0. Returns its new value, and whether the shape fitted.
    """
    plane, own, k = 2 * rows * STAGE_STRIDE, moved(stage, lane), 0
    while True:
        while k < n:
            key = (ends[k] >> 16) - 2 * first
            slot = depths[key]
            if slot == ready:
                break
            depths[key] = slot + 1
            own[slot * plane + key * STAGE_STRIDE] = ends[k]
            k += 1
        if k == n or ready == slots:
            break
        place, ready = ready * plane, ready + 1
        while place < ready * plane:
            _take_ends(stage, place)
            place += 2 * STAGE_STRIDE
    fits = k == n
    while k > 0 and not fits:
        k -= 1
        key = (ends[k] >> 16) - 2 * first
        depths[key] -= 1
        own[depths[key] * plane + key * STAGE_STRIDE] = EMPTY
    keep_deepest(rows, depths)
    return ready, fits


@part
def keep_deepest(rows: int, depths: Any) -> None:
    """Go on from one shape to the next."""
    key = 0
    while key < 2 * rows:
        _keep_deepest(depths, moved(depths, 2 * rows + KEYS), key)
        key += KEYS


@part
def claim_items(rows: int, depths: Any, claimed: Any, capacity: int) -> tuple[int, bool]:
    """A group's first item, and whether there is room for all. If not, every item goes to the spare one."""
    deepest, most, key = moved(depths, 2 * rows + KEYS), 0, 0
    while key < 2 * rows:
        most, key = most + deepest[key], key + 2
    item = _claim(claimed, most)
    fits = item + most <= capacity
    return item if fits else capacity, fits


@part
def close_rows(
    rows: int, used: int, depths: Any, stage: Any, items: Any, hulls: Any, offsets: Any, areas: Any,
    item: int, fits: bool,
) -> None:  # fmt: skip
    """Empty the `used` rows of the stage into a `Spans`, from an `item` that `claim_items` gave.

    `offsets` and `areas` are the group's own.
    """
    plane, deepest, row = 2 * rows * STAGE_STRIDE, moved(depths, 2 * rows + KEYS), 0
    while row < used:
        offsets[row], covered = item, _nothing()
        place = 2 * row * STAGE_STRIDE
        end, deepest[2 * row] = place + deepest[2 * row] * plane, 0
        while place < end:  # a selection sort: each pass takes the least ends that are left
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
            covered, low, high = _put_spans(least, covered, moved(items, item * ITEM), areas)
            hulls[2 * item], hulls[2 * item + 1] = low, high
            item += fits & (low < high)
        row += 1
    offsets[used] = item


@part
def close_group(
    rows: int, depths: Any, stage: Any, items: Any, hulls: Any, offsets: Any, areas: Any, claimed: Any,
    capacity: int,
) -> None:  # fmt: skip
    """Claim items for a stage that holds all the rows, and empty it into them."""
    item, fits = claim_items(rows, depths, claimed, capacity)
    close_rows(rows, rows, depths, stage, items, hulls, offsets, areas, item, fits)
