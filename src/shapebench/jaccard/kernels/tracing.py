"""One polygon's boundary, followed over the grid: where it begins and ends spans.

On a line, an *end* is the x at which the boundary crosses. In a strip it is the boundary's mean x there: the
difference of ∫ x dy between one crossing and the next. A boundary that turns back inside a strip is given a
spike of no width from the turn to the strip's far side, so that both halves cross. Every area is then exact
to the ends' rounding, and an overlap is wrong only in the strips where two boundaries meet. That makes the
error less than half that of lines, but it has no useful bound.

An end is one integer: x in the low 16 bits, and above them its *key*, which is twice its row, plus 1 if the
boundary rises there.
"""

from typing import Any

from numba.core import types
from numba.cpython.unsafe.numbers import trailing_zeros

from .compilation import part
from .vectors import F64, I32, I64, Value, Vector, fetch, operation

EDGES = 8  # edges that are handled at once
BURST = 8  # crossings of one edge that are computed at once
SPARE = 2 * EDGES  # entries that a step may write past the end of a list

# The tables that have an entry for each edge, `room` apart. The value at an edge's k-th crossing is
# FIRST + k (STEP + k BEND): an x for lines, or ∫ x dy for strips.
X, Y, INTEGRAL, FIRST, STEP, BEND = range(REAL_TABLES := 6)
BEFORE, TURNS = range(WHOLE_TABLES := 2)  # the crossings before an edge; the vertices where chains begin

_reals = Vector(F64, EDGES)
_sums = types.UniTuple(_reals, 3)  # over the edges so far: ∫ x dy, ∫ |dx| lane by lane, and the crossings


@operation(_sums)
def _no_edges(any_value: Value) -> list[Value]:
    return [any_value.new(_reals.llvm(None))] * 3


@operation(types.Tuple([_sums, types.int64]), None, None, None, types.intp, types.intp, types.boolean)
def _set_up_edges(
    sums: list[Value], reals: Value, wholes: Value, room: Value, k: Value, strips: Value, ahead: Value
) -> list[Any]:
    """Fill the tables for EDGES edges. Returns the new sums, and a bit for each edge that rises."""

    def table(which: int) -> Value:
        return reals.at(room * which + k)

    integral, travel, crossings = sums
    x, y, to_x, to_y = (table(which).at(shift).load(F64, EDGES) for shift in (0, 1) for which in (X, Y))
    dx, dy, level = to_x - x, to_y - y, y.to(I32).to(F64)
    rising, slope, last = dy > 0.0, dx / dy, [EDGES - 1] * EDGES
    area, count = (x + to_x) * 0.5 * dy, abs(to_y.to(I32).to(F64) - level)
    integrals, all_crossings = integral + area.running_sum(), crossings + count.running_sum()
    rise, sign = (level + 1.0).where(rising, level) - y, y.like(1.0).where(rising, -1.0)
    first_x = x + rise * slope
    table(INTEGRAL).store(integrals - area)
    table(FIRST).store((integrals - area + (x + first_x) * 0.5 * rise).where(strips, first_x))
    table(STEP).store(first_x.where(strips, slope) * sign)
    table(BEND).store((slope * 0.5).where(strips, 0.0))
    wholes.at(k).store((all_crossings - count).lower(2.0**30).to(I32))
    for line in (0, 8):
        fetch(ahead.at(k * 2 + line))
    return [[integrals.shuffle(last), travel + abs(dx), all_crossings.shuffle(last)], rising.bits()]


@operation(types.UniTuple(types.float64, 3))
def _totals(sums: list[Value]) -> list[Value]:
    return [sums[0].lane(0), sums[1].running_sum().lane(EDGES - 1), sums[2].lane(0)]


@operation(types.int32, None, types.intp)
def _most_crossings(wholes: Value, k: Value) -> Value:
    return (wholes.at(k + 1).load(I32, EDGES) - wholes.at(k).load(I32, EDGES)).greatest()


@operation(types.void, None, None, types.intp, types.intp, types.intp)
def _put_bursts(reals: Value, wholes: Value, room: Value, k: Value, done: Value, values: Value) -> None:
    """List BURST crossings of each of EDGES edges, skipping `done`. Those that an edge lacks come out as junk."""
    steps = done.to(F64).splat(BURST) + map(float, range(BURST))
    for edge in range(EDGES):
        first, step, bend = (reals.at(room * which + k).at(edge).load(F64) for which in (FIRST, STEP, BEND))
        values.at(done + 1).at(wholes.at(k).at(edge).load(I32)).store((steps * bend + step) * steps + first)


@operation(
    types.void,
    None,
    types.intp,
    None,
    types.intp,
    types.float64,
    types.float64,
    types.float64,
    types.int32,
    types.int32,
)
def _put_ends(
    ends: Value,
    n: Value,
    values: Value,
    k: Value,
    own: Value,
    previous: Value,
    width: Value,
    key: Value,
    turn: Value,
) -> None:
    """EDGES ends: `own` times a crossing's value, less `previous` times the one before it."""
    x = values.at(k + 1).load(F64, EDGES) * own - values.at(k).load(F64, EDGES) * previous
    keys = turn.splat(EDGES) * range(EDGES) + key
    ends.at(n).store(keys * 0x10000 | x.upper(0.0).lower(width).to(I32))


@part
def place(
    vertices: Any, start: int, n: int, frame: Any, rows: int, width: int, reals: Any, room: int
) -> bool:
    """Put a polygon on the grid, closed and padded with its first vertex. False if it leaves the grid."""
    x0, y0, xx, xy, xc = frame[0], frame[1], frame[2], frame[3], frame[4]
    yx, yy, yc = frame[5], frame[6], frame[7]
    inside, k = True, 0
    while k < n:
        dx, dy = vertices[2 * (start + k)] - x0, vertices[2 * (start + k) + 1] - y0
        x, y = xx * dx + xy * dy + xc, yx * dx + yy * dy + yc
        inside &= (x > 0) & (x < width) & (y > 0) & (y < rows)
        reals[k], reals[room + k] = x, y
        k += 1
    x, y, k = reals[0], reals[room], 0
    while k < SPARE:
        reals[n + k], reals[room + n + k] = x, y
        k += 1
    return inside


@part
def cross(
    reals: Any, wholes: Any, room: int, n: int, strips: bool, ahead: Any, values: Any, most: int
) -> tuple[int, float, float]:
    """List the value at each crossing, from `values[1]` on, and cut the boundary into chains.

    Returns the number of chains, or -1 if there are over `most` crossings; then ∮ x dy and ∮ |dx|.
    """
    sums, chains, rose, k = _no_edges(n), 1, 0, 0
    wholes[room] = 0
    while k < n:
        sums, rising = _set_up_edges(sums, reals, wholes, room, k, strips, ahead)
        turns = (rising ^ (rising << 1 | rose)) & (2**EDGES - 1)
        rose = rising >> (EDGES - 1)
        while turns:
            wholes[room + chains] = k + trailing_zeros(turns)
            chains, turns = chains + 1, turns & (turns - 1)
        k += EDGES
    area, travel, crossings = _totals(sums)
    if crossings > most:
        return -1, area, travel
    wholes[k], wholes[room + chains] = crossings, n
    k = 0
    while k < n:
        # Junk lands on the places of later edges' earlier crossings, so the last bursts go first.
        done = (_most_crossings(wholes, k) - 1) & -BURST
        while done >= 0:
            _put_bursts(reals, wholes, room, k, done, values)
            done -= BURST
        k += EDGES
    return chains, area, travel


@part
def list_ends(
    reals: Any,
    wholes: Any,
    room: int,
    chains: int,
    area: float,
    strips: bool,
    width: int,
    values: Any,
    ends: Any,
) -> int:
    """Turn the crossings into ends, chain by chain. Returns their number."""
    found = wholes[wholes[room + chains]]
    if found == 0:
        return 0
    chain = chains - 1
    while wholes[wholes[room + chain]] == found:
        chain -= 1
    # The walk begins where the last chain that crosses anything stops, one lap earlier.
    stop = wholes[room + chain + 1]
    rose, lap = reals[room + stop] > reals[room + wholes[room + chain]], area
    values[0] = values[found] - lap
    n, chain = 0, 0
    while chain < chains:
        start, end = wholes[room + chain], wholes[room + chain + 1]
        k, count = wholes[start], wholes[end] - wholes[start]
        chain += 1
        if count == 0:
            continue
        level, rising = int(reals[room + start]), reals[room + end] > reals[room + start]
        sign = 1 if rising else -1
        if strips and rising != rose:
            # Between `stop` and `start` the boundary may wander in the strip. The spike is shared by the two.
            side = level + rose
            spike = (
                reals[2 * room + stop] - lap + reals[stop] * (side - reals[room + stop])
                + reals[2 * room + start] + reals[start] * (side - reals[room + start])
            ) / 2  # fmt: skip
            x = sign * (values[k] - spike)
            ends[n] = (2 * level + rose) << 16 | int(0 if x < 0 else width if x > width else x)
            values[k], n = spike, n + 1
        key = 2 * (level if strips else level + rising) + rising
        own, previous, done = sign if strips else 1, sign if strips else 0, 0
        while done < count:
            _put_ends(ends, n + done, values, k + done, own, previous, width, key + 2 * sign * done, 2 * sign)
            done += EDGES
        n, stop, rose, lap = n + count, end, rising, 0.0
    return n
