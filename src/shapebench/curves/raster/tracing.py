"""One polygon's boundary, followed over the grid: where it begins and ends spans.

On a line, an *end* is the x at which the boundary crosses. In a strip it is ∫ x dy from the crossing of one
side to that of the other: the boundary's mean x, times the strip's height. A boundary that turns back inside
a strip is given a spike of no width from the turn to the strip's far side, so that both halves cross. Areas
are then kept, and an overlap is wrong only in the strips where two boundaries meet. That makes the error less
than half that of lines, but it has no useful bound.

The grid's lines are at y = 1, 2, 3 ..., and between two lies a *level*. A polygon goes through three steps:
`place`, `cross` and `list_ends`. The last writes the ends in the form that `overlap.kernels.staging` takes.
"""

from typing import Any

import numpy as np
from numba import types

from ...overlap.kernels import EMPTY
from ...overlap.kernels.compilation import part
from ...overlap.kernels.vectors import F64, I32, Value, Vector, fetch, moved, operation, trailing_zeros, zeros

EDGES = 8  # edges, or ends, that are handled at once
BURST = 8  # crossings of one edge that are computed at once
SPARE = 2 * EDGES  # entries that a step may write past the end of a list

# Tables with an entry for each edge, `room` apart. The *value* at an edge's k-th crossing of a line is
# FIRST + k (STEP + k BEND): an x where rows are lines, and ∫ x dy where they are strips.
X, Y, INTEGRAL, FIRST, STEP, BEND = range(REAL_TABLES := 6)
BEFORE, TURNS = range(WHOLE_TABLES := 2)  # the crossings before an edge; the vertices where chains begin

_reals = Vector(F64, EDGES)
_counts = Vector(I32, EDGES)
_sums = types.Tuple([_reals, _reals, _counts])  # so far: ∫ x dy, travel lane by lane, and the crossings
_no_edges = zeros(_sums)


@part
def list_lines(row_of: Any, levels: int, rows: int, lines: Any) -> None:
    """List the lines between the rows, as a rising boundary meets them; then, negated, as a falling one does.

    Each list has `rows + SPARE` entries, its last one repeated.
    """
    falling, level = rows + SPARE, levels
    while level > 0:
        level -= 1
        lines[row_of[level]], lines[falling + rows - row_of[level]] = level, -level
    k = rows
    while k < falling:
        lines[k], lines[falling + k] = levels, 0
        k += 1


@part
def place(vertices: Any, n: int, frame: Any, levels: int, width: int, reals: Any, room: int) -> bool:
    """Put a polygon on the grid, closed and padded with its first vertex. False if it leaves the grid."""
    x0, y0, xx, xy, xc = frame[0], frame[1], frame[2], frame[3], frame[4]
    yx, yy, yc = frame[5], frame[6], frame[7]
    inside, k = True, 0
    while k < n:
        dx, dy = vertices[2 * k] - x0, vertices[2 * k + 1] - y0
        x, y = xx * dx + xy * dy + xc, yx * dx + yy * dy + yc
        inside &= (x > 0) & (x < width) & (y > 0) & (y < levels)
        reals[X * room + k], reals[Y * room + k] = x, y
        k += 1
    x, y = reals[X * room], reals[Y * room]
    while k < n + SPARE:
        reals[X * room + k], reals[Y * room + k] = x, y
        k += 1
    return inside


@operation(types.Tuple([_sums, types.int64]))
def _set_up_edges(
    sums: list[Value], reals: Value, wholes: Value, room: Value, k: Value, strips: Value
) -> list[Any]:
    """Fill the tables for EDGES edges. Returns the new sums, and a bit for each edge that rises."""

    def table(which: int) -> Value:
        return reals.at(room * which + k)

    integral, travel, crossings = sums
    x, y, to_x, to_y = (table(which).at(shift).load(F64, EDGES) for shift in (0, 1) for which in (X, Y))
    dx, dy, level, to_level = to_x - x, to_y - y, y.to(I32), to_y.to(I32)
    rising, slope, last = dy > 0.0, dx / dy, [EDGES - 1] * EDGES
    area, count = (x + to_x) * 0.5 * dy, level.upper(to_level) - level.lower(to_level)
    integrals, all_crossings = integral + area.running_sum(), crossings + count.running_sum()
    rise, sign = (level + 1).where(rising, level).to(F64) - y, y.like(1.0).where(rising, -1.0)
    first_x = x + rise * slope
    table(INTEGRAL).store(integrals - area)
    table(FIRST).store((integrals - area + (x + first_x) * 0.5 * rise).where(strips, first_x))
    table(STEP).store(first_x.where(strips, slope) * sign)
    table(BEND).store((slope * 0.5).where(strips, 0.0))
    wholes.at(room * BEFORE + k).store(all_crossings - count)
    travel += abs(dx)
    return [[integrals.shuffle(last), travel, all_crossings.shuffle(last).lower(2**30)], rising.bits()]


@operation(types.Tuple([types.float64, types.float64, types.int32]))
def _totals(sums: list[Value]) -> list[Value]:
    return [sums[0].lane(0), sums[1].running_sum().lane(EDGES - 1), sums[2].lane(0)]


@operation(types.int32)
def _most_crossings(before: Value, k: Value) -> Value:
    return (before.at(k + 1).load(I32, EDGES) - before.at(k).load(I32, EDGES)).greatest()


@operation(types.void)
def _put_bursts(reals: Value, before: Value, room: Value, k: Value, done: Value, values: Value) -> None:
    """List BURST crossings, after `done`, of each of EDGES edges. Those that an edge lacks are junk."""
    steps = done.to(F64).splat(BURST) + map(float, range(BURST))
    for edge in range(EDGES):
        first, step, bend = (reals.at(room * which + k).at(edge).load(F64) for which in (FIRST, STEP, BEND))
        values.at(done).at(before.at(k).at(edge).load(I32)).store((steps * bend + step) * steps + first)


@part
def cross(
    reals: Any, wholes: Any, room: int, n: int, strips: bool, values: Any, most: int, ahead: Any
) -> tuple[int, float, float]:
    """List the value at each crossing, and cut the boundary into chains that only rise or only fall.

    Returns the number of chains, or 0 if there are over `most` crossings; then ∮ x dy and the travel. The
    polygon at `ahead` is fetched meanwhile.
    """
    before, turns = moved(wholes, BEFORE * room), moved(wholes, TURNS * room)
    sums, chains, rose, k = _no_edges(), 1, 0, 0
    turns[0] = 0
    while k < n:
        fetch(ahead, k)
        sums, rising = _set_up_edges(sums, reals, wholes, room, k, strips)
        changes = (rising ^ (rising << 1 | rose)) & (2**EDGES - 1)
        rose = rising >> (EDGES - 1)
        while changes:
            turns[chains] = k + trailing_zeros(changes)
            chains, changes = chains + 1, changes & (changes - 1)
        k += EDGES
    area, travel, crossings = _totals(sums)
    if crossings > most:
        return 0, area, travel
    before[k], reals[INTEGRAL * room + k], turns[chains] = crossings, area, n
    k = 0
    while k < n:
        fetch(ahead, n + k)
        # An edge with fewer crossings than a burst writes junk over the places of later edges. Writing the
        # last bursts first lets the true values overwrite it.
        done = (_most_crossings(before, k) - 1) & -BURST
        while done >= 0:
            _put_bursts(reals, before, room, k, done, values)
            done -= BURST
        k += EDGES
    return chains, area, travel


@operation(types.float64)
def _put_ends(
    ends: Value, values: Value, lines: Value, previous: Value, strips: Value, key: Value, sign: Value
) -> Value:
    """Store a chain's next EDGES ends, given the value before them. Returns the last one's value."""
    own = Value.joined([values.at(lines.at(k).load(I32)).load(F64) for k in range(EDGES)])
    earlier = own.shuffle([EDGES, *range(EDGES - 1)], previous)
    x = ((own - earlier) * sign.to(F64)).where(strips, own)
    keys = sign.to(I32).splat(EDGES) * range(0, 2 * EDGES, 2) + key.to(I32)
    ends.store(keys * 0x10000 | x.upper(0.0).lower(EMPTY - 1.0).to(I32))
    return own.lane(EDGES - 1)


@part
def list_ends(
    reals: Any, wholes: Any, room: int, chains: int, area: float, strips: bool, row_of: Any, lines: Any,
    rows: int, values: Any, ends: Any,
) -> int:  # fmt: skip
    """Turn the crossings of the lines between rows into ends, chain by chain. Returns their number."""
    xs, ys, integrals = moved(reals, X * room), moved(reals, Y * room), moved(reals, INTEGRAL * room)
    before, turns = moved(wholes, BEFORE * room), moved(wholes, TURNS * room)
    # A chain's first end depends on where the previous one stopped. So while `stop` is negative, the loop
    # goes backwards to the last chain that leaves its row, and only notes its end. Then it starts again.
    n, chain, lap, stop, rose, previous = 0, chains - 1, 0.0, -1, False, 0.0
    while 0 <= chain < chains:
        start, end = turns[chain], turns[chain + 1]
        level = np.int64(ys[start])
        row, last_row = row_of[level], row_of[np.int64(ys[end])]
        if row == last_row:
            chain += -1 if stop < 0 else 1
            continue
        rising = last_row > row
        sign = 1 if rising else -1
        count = sign * (last_row - row)
        own_values = moved(values, before[start] - sign * level - rising)
        own_lines = moved(lines, row + 1 if rising else 2 * rows + SPARE - row)
        if stop >= 0:
            if strips and rising != rose:
                # From `stop` to `start` the boundary may wander in the strip, so the two share the spike.
                side = lines[row + rose]
                spike = integrals[stop] - lap + xs[stop] * (side - ys[stop])
                spike = (spike + integrals[start] + xs[start] * (side - ys[start])) / 2
                x = sign * (previous - spike)
                ends[n] = (2 * row + rose) << 16 | np.int64(0 if x < 0 else x if x < EMPTY - 1 else EMPTY - 1)
                previous, n = spike, n + 1
            key, done = 2 * (row if strips else row + rising) + rising, 0
            while done < count:
                previous = _put_ends(
                    moved(ends, n + done), own_values, moved(own_lines, done), previous, strips, key, sign
                )
                key, done = key + 2 * EDGES * sign, done + EDGES
            n += count
        lap, chain = (area, 0) if stop < 0 else (0.0, chain + 1)
        stop, rose, previous = end, rising, own_values[own_lines[count - 1]] - lap
    return n
