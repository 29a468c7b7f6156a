"""The matrix whose every entry is proved to be within a tolerance.

A grid of scanlines is chosen so that most pairs pass the `error_bound`. The others get a grid of their own,
or are computed exactly.
"""

import numpy as np

from ..._threads import parallel_map
from ..._types import UNIT, Floats
from .._native import ScanGrid, View, inliers
from ..polygons import PolygonSet
from .error_bound import ErrorBound, OutlineStats

DIRECTIONS = 10  # of the scanlines, that are tried

_MAX_SIDE = 4096  # larger problems go block by block, which bounds the memory that spans take
_ROUNDING = 0.6 / UNIT  # of the kernel's result
_SLOPE_LIMITS = (0.0, 1.0, 3.0, 9.0, 27.0)

# Rough costs in nanoseconds. They decide how an entry is computed, never whether it is accepted.
_EXACT_PER_VERTEX = 5.0
_PER_PAIR_OF_SPANS = 0.06
_PER_CROSSING = 2.0
_PLANNING = 2e6


def fill(
    out: Floats, a: PolygonSet, b: PolygonSet, tolerance: float, threads: int, exact_cost: float | None = None
) -> None:
    """Set all of `out` for finite, non-empty sets. `exact_cost` is that of one exact pair, in nanoseconds."""
    exact_cost = exact_cost or _EXACT_PER_VERTEX * sum(float(side.sizes().mean()) for side in (a, b))
    for i in range(0, len(a), _MAX_SIDE):
        for j in range(0, len(b), _MAX_SIDE):
            rows, columns = slice(i, i + _MAX_SIDE), slice(j, j + _MAX_SIDE)
            _fill_block(
                out[rows, columns], a.take(rows), b.take(columns), tolerance - _ROUNDING, threads, exact_cost
            )


def _fill_block(
    out: Floats, a: PolygonSet, b: PolygonSet, allowed: float, threads: int, exact_cost: float
) -> None:
    with np.errstate(all="ignore"):  # shapes with no area, or far away, give inf and NaN, and fail every test
        plan = _plan(a, b, allowed, threads, exact_cost)
    if plan is None:
        a.fill_exactly(out, np.broadcast_to(True, out.shape), b, threads)
        return

    from ...overlap.raster import block_distances, row_blocks
    from .rasteriser import rasterise

    grid, stats = plan
    rasters = (spans_a, _), (spans_b, _) = rasterise([a, b], grid, threads)
    parallel_map(
        lambda block: np.divide(block_distances(spans_a, block, spans_b).costs, UNIT, out=out[block]),
        row_blocks(spans_a, spans_b, threads, small=True),
        threads,
    )
    with np.errstate(all="ignore"):
        bound_a, bound_b = (ErrorBound(*side, grid) for side in zip(stats, rasters, strict=True))
        rows, columns = bound_a.loose(bound_b, allowed), bound_b.loose(bound_a, allowed)
        if not len(rows) and not len(columns):
            return
        doubtful = np.zeros(out.shape, bool)
        doubtful[rows] = ~bound_a.passes(rows, bound_b, allowed)
        doubtful[:, columns] = ~bound_b.passes(columns, bound_a, allowed).T

    # Shapes that this grid does not suit may suit one another, as the small ones of a set do.
    among = np.ix_(rows, columns)
    if len(rows) * len(columns) < 0.75 * out.size and doubtful[among].any():
        block = np.empty((len(rows), len(columns)))
        _fill_block(block, a.take(rows), b.take(columns), allowed, threads, exact_cost)
        out[among], doubtful[among] = block, False
    a.fill_exactly(out, doubtful, b, threads)


def _choose_view(pilots: list[PolygonSet], allowed: float) -> tuple[View, float] | None:
    """The direction and the slope limit under which the pilots need the least work."""
    if (whitened := View.whitening(pilots)) is None:
        return None

    def work(choice: tuple[View, float]) -> float:
        stats = OutlineStats.of(pilots, *choice)
        pitch = np.sort(stats.widest_pitches(stats.chains.max(), allowed))[len(stats.chains) // 2]
        return float(np.nan_to_num(np.mean(stats.dy) ** 1.5 / pitch, nan=np.inf))

    view, _ = min(((whitened.turned(k, DIRECTIONS), 3.0) for k in range(DIRECTIONS)), key=work)
    return min(((view, limit) for limit in _SLOPE_LIMITS), key=work)


def _plan(
    a: PolygonSet, b: PolygonSet, allowed: float, threads: int, exact_cost: float
) -> tuple[ScanGrid, list[OutlineStats]] | None:
    """The cheapest grid and both sets' stats on it, or None if exact distances are cheaper than any."""
    pairs = len(a) * len(b)
    all_exact = pairs * exact_cost
    if (
        allowed <= 0
        or all_exact < _PLANNING
        or not (choice := _choose_view([a.pilots(6), b.pilots(6)], allowed))
    ):
        return None
    sides = parallel_map(lambda polygons: OutlineStats.of([polygons], *choice), [a, b], threads)
    both = OutlineStats(np.concatenate([side.table for side in sides]))
    if (found := inliers(both.table)) is None:
        return None
    members, low, high = found

    steps, pitches = (
        both.widest_steps(allowed),
        both.widest_pitches(np.quantile(both.chains[members], 0.99), allowed),
    )
    width, height = high - low
    possible = members & (pitches > height / ScanGrid.MAX_LEVELS) & (steps > width / ScanGrid.MAX_WIDTH / 3)
    if not possible.any():
        return None
    # Serving the k least demanding shapes leaves the others' rows and columns to be exact. Find the best k.
    order = np.flatnonzero(possible)[np.argsort(-pitches[possible])]
    served = np.cumsum(order < len(a)) * np.cumsum(order >= len(a))
    pairs_of_spans = np.median((both.dy**2 / 4 / (both.high - both.low)[:, 1])[order])  # at a pitch of 1
    per_pitch = pairs * _PER_PAIR_OF_SPANS * pairs_of_spans + _PER_CROSSING * both.dy[order].sum()
    costs = per_pitch / pitches[order] + all_exact * (1 - served / pairs)
    if not costs.min() < all_exact:
        return None
    chosen = order[: costs.argmin() + 1]
    fineness = pitches[chosen[-1]], steps[chosen].min()
    return ScanGrid(choice[0], low, high, *fineness, both.chains[chosen].max(), None), sides
