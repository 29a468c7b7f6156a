"""The matrix whose every entry is proved to be within a tolerance.

A grid of scanlines is chosen so that most pairs pass the `error_bound`. The others get a grid of their own,
or are computed exactly. Lists of entries are flat indices into their block.
"""

import numpy as np

from ..._threads import kept_threads, parallel_map
from ..._types import UNIT, Floats, Indices
from .. import _native
from ..polygons import PolygonSet
from . import error_bound
from .matrix_plan import Plan, plan

_MAX_SIDE = 4096  # larger problems go block by block, which bounds the memory that spans take
_ROUNDING = 0.6 / UNIT  # of the kernel's result
_HARD = 1 / 8  # a shape is hard if this share of its pairs fail
_FEW = 1 / 64  # of a block's entries: so few are quicker taken one by one


def fill(
    out: Floats, a: PolygonSet, b: PolygonSet, tolerance: float, threads: int, eagerness: float = 1
) -> None:
    """Set all of `out`, for finite sets. Plans take exact distances to cost `eagerness` times as much."""
    # Shapes with no area, or far away, give inf and NaN, and fail every test.
    with kept_threads(), np.errstate(all="ignore"):
        for i in range(0, len(a), _MAX_SIDE):
            for j in range(0, len(b), _MAX_SIDE):
                rows, columns = slice(i, i + _MAX_SIDE), slice(j, j + _MAX_SIDE)
                block, first, second = out[rows, columns], a.take(rows), b.take(columns)
                left = _on_grids(block, first, second, tolerance - _ROUNDING, block.size, threads, eagerness)
                _fill_exactly(block, left, first, second, threads)


def _fill_exactly(out: Floats, left: Indices | None, a: PolygonSet, b: PolygonSet, threads: int) -> None:
    if left is not None and len(left) < _FEW * out.size:
        rows, columns = np.divmod(left, len(b))
        out[rows, columns] = a.take(rows).paired(b.take(columns), threads)
        return
    wanted = np.zeros(out.size, bool)
    wanted[slice(None) if left is None else left] = True
    a.fill_exactly(out, wanted.reshape(out.shape), b, threads)


def _on_grids(
    out: Floats, a: PolygonSet, b: PolygonSet, allowed: float, wanted: int, threads: int, eagerness: float
) -> Indices | None:
    """Fill `out` and return the unproved entries, or None if no grid is worth it for `wanted` ones."""
    if (chosen := plan(a, b, allowed, wanted * eagerness, threads)) is None:
        return None
    left = on_grid(out, a, b, chosen, allowed, threads)

    # Shapes that this grid does not suit, and those that they fail with, may suit another.
    for axis in (0, 1):
        rows, columns = entries = np.divmod(left, len(b))
        hard = np.flatnonzero((np.bincount(entries[axis]) >= _HARD * out.shape[1 - axis])[entries[axis]])
        (own_rows, i), (own_columns, j) = _renumbered(rows[hard]), _renumbered(columns[hard])
        if not 0 < len(own_rows) * len(own_columns) < 0.75 * out.size:
            continue
        block = np.empty((len(own_rows), len(own_columns)))
        failed = _on_grids(
            block, a.take(own_rows), b.take(own_columns), allowed, len(hard), threads, eagerness
        )
        if failed is not None:
            block.flat[failed] = np.nan
            out[rows[hard], columns[hard]] = found = block[i, j]
            left = np.delete(left, hard[~np.isnan(found)])
    return left


def _renumbered(shapes: Indices) -> tuple[Indices, Indices]:
    """The distinct shapes, and each one's place among them: `np.unique` without its sort."""
    present = np.bincount(shapes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[shapes]


def on_grid(out: Floats, a: PolygonSet, b: PolygonSet, chosen: Plan, allowed: float, threads: int) -> Indices:
    """Fill `out` from one grid, and return the entries that are not proved."""
    from ...overlap.raster import block_distances, row_blocks
    from .rasteriser import rasterise

    grid = chosen.grid
    rows, columns = parallel_map(PolygonSet.locality_order, [a, b], threads)
    sets, places = [a.take(rows), b.take(columns)], np.empty(len(b), np.int32)
    places[columns] = np.arange(len(b))
    stats = error_bound.OutlineStats.of(sets, (grid.view, chosen.steepest), grid.pitch, grid.base, threads)
    rasters = (spans_a, *_), (spans_b, *_) = rasterise(sets, grid, threads)
    terms_a, terms_b = np.split(error_bound.terms(stats, rasters, grid), [len(a)], axis=1)

    def task(block: slice) -> Indices:
        costs = block_distances(spans_a, block, spans_b).costs
        return _native.prove(out, costs, rows[block], places, terms_a[:, block], terms_b, allowed)

    return np.concatenate(parallel_map(task, row_blocks(spans_a, spans_b, threads, small=True), threads))
