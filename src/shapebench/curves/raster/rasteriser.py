"""The kernel that turns polygons into spans. Importing this loads numba.

`tracing` follows each boundary over the grid and lists its ends, and `overlap.kernels.staging` pairs them.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ..._threads import parallel_map
from ..._types import Singles
from ...overlap import raster
from ...overlap._native import merge_touching
from ...overlap.kernels import LANES, staging
from ...overlap.kernels.compilation import kernel
from ...overlap.kernels.vectors import I64, Value, aligned, fetch, moved, operation, pointer, scratch
from ...overlap.spans import Spans
from .._native import SPLINE_ADDRESS, ScanGrid
from ..polygons import PolygonSet, Spline
from . import tracing

_TANGLED = 3  # items in an average row
_MANY_SLOTS = 24  # more than any but tangled or ragged shapes are given
_NO_SPLINE = Spline(False, np.empty((0, 4)), np.empty((0, 4)))


class Raster(NamedTuple):
    """A set's spans, and each boundary's *travel*: ∮ |dx|, in steps.

    A polygon that leaves the grid, is not finite, or needs too many slots has no spans, and a travel of −1.
    If the spans that touch were merged, `unmerged` says how many each polygon had; otherwise it is 0.
    """

    spans: Spans
    travel: Singles
    unmerged: NDArray[np.int32]


def rasterise(sets: list[PolygonSet], grid: ScanGrid, threads: int) -> list[Raster]:
    """Each of the (non-empty) sets on the grid."""
    travels = [np.empty(len(polygons), np.float32) for polygons in sets]

    def fill(k: int, part: slice, out: Spans) -> None:
        _fill(out, travels[k], part.start, sets[k].take(part), grid)

    deep = grid.slots > _MANY_SLOTS
    found = raster.filled(list(map(len, sets)), grid.rows, grid.slots, fill, threads, deep=deep)
    tangled = [spans for spans in found if spans.n_items > _TANGLED * -(-len(spans) // LANES) * grid.rows]
    unmerged = dict(zip(tangled, parallel_map(merge_touching, tangled, threads), strict=True))
    return [
        Raster(spans, travel, unmerged.get(spans, np.zeros(len(spans), np.int32)))
        for spans, travel in zip(found, travels, strict=True)
    ]


def _fill(out: Spans, travel: Singles, first: int, polygons: PolygonSet, grid: ScanGrid) -> None:
    """Rasterise `polygons` as whole groups of `out`, from shape `first` on. Threads may share `out`."""
    spare, crossings = tracing.SPARE, 2 * grid.slots * grid.levels
    room = int(polygons.sizes().max()) // spare * spare + 2 * spare
    points, spline = polygons.points.view(), polygons.spline or _NO_SPLINE
    points.flags.writeable = False  # numba would compile anew for each kind of array
    _rasterise(
        points, polygons.starts, polygons.stops,
        SPLINE_ADDRESS, spline.weights, int(spline.closed), scratch(2 * room, np.float64),
        grid.frame, grid.row_of, grid.width, grid.slots, grid.strips,
        room,
        np.empty(2 * (grid.rows + spare), np.int32),
        scratch(tracing.REAL_TABLES * room, np.float64),
        np.empty(tracing.WHOLE_TABLES * room, np.int32),
        np.empty(crossings + grid.levels + grid.TALLEST * spare),
        np.empty(2 * crossings + spare, np.int32),
        *staging.empty_stage(grid.rows, grid.slots),
        out.items, out.hulls, out.offsets, out.areas, out.claimed, travel, first,
    )  # fmt: skip


@operation(types.int64)
def _call(address: Value, *arguments: Value) -> Value:
    """Call a C function that returns a 64-bit integer."""
    kind = ir.FunctionType(I64, [argument.llvm.type for argument in arguments])
    function = address.builder.inttoptr(address.llvm, kind.as_pointer())
    return address.new(address.builder.call(function, [argument.llvm for argument in arguments]))


@kernel
def _rasterise(
    points_: Any, starts_: Any, stops_: Any, spline: int, weights_: Any, closed: int, made_: Any,
    frame_: Any, row_of_: Any, width: int, slots: int, strips: bool,
    room: int, lines_: Any, reals_: Any, wholes_: Any, values_: Any, ends_: Any, depths_: Any, stage_: Any,
    items_: Any, hulls_: Any, offsets_: Any, areas_: Any, claimed_: Any, travel_: Any, first: int,
) -> None:  # fmt: skip
    """The arguments are, line by line: the polygons, the grid, scratch space, and the results."""
    points, starts, stops, frame = pointer(points_), pointer(starts_), pointer(stops_), pointer(frame_)
    weights, steps, made = pointer(weights_), len(weights_), aligned(made_)
    row_of, lines, reals, wholes = pointer(row_of_), pointer(lines_), aligned(reals_), pointer(wholes_)
    values, ends, depths, stage = pointer(values_), pointer(ends_), pointer(depths_), aligned(stage_)
    n, levels, travel = len(starts_), len(row_of_), moved(pointer(travel_), first)
    rows = row_of[levels - 1] + 1
    tracing.list_lines(row_of, levels, rows, lines)

    ready, shape = np.int64(0), 0
    while shape < n:
        size, chains, n_ends = stops[shape] - starts[shape], 0, np.int64(0)
        vertices = moved(points, 2 * starts[shape])
        ahead = moved(points, 2 * starts[shape + (shape + 1 < n)])  # fetched while this shape is traced
        if steps:  # the points control a spline, whose vertices the C++ function makes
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
        ready, fits = staging.stage_shape(ends, n_ends, shape % LANES, 0, rows, slots, depths, stage, ready)
        if chains == 0 or not fits:
            travel[shape] = -1

        group, shape = (first + shape) // LANES, shape + 1
        if shape % LANES == 0 or shape == n:
            staging.close_group(
                rows, depths, stage, pointer(items_), pointer(hulls_),
                moved(pointer(offsets_), group * (rows + 1)), moved(pointer(areas_), group * LANES),
                pointer(claimed_), len(hulls_) // 2 - 1,
            )  # fmt: skip
