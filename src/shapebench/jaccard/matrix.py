"""The matrix whose every entry is proved to be within a tolerance.

On scanlines h apart, with ends rounded to steps q, the areas of the intersection and the union of two
polygons are wrong by at most

    h/2 (flat_a + flat_b) + h²/16 (bending_a + bending_b)(chains_a + chains_b)
        + q h/2 (crossings_a + crossings_b)

between them, and their Jaccard distance by that much over the union (docs/accuracy.md derives it). The
grid is chosen so that most pairs pass. The others get a grid of their own, or are computed exactly.
"""

from dataclasses import dataclass

import numpy as np

from .._threads import parallel_map
from .._types import UNIT, Floats
from . import exact
from .grid import MAX_LEVELS, MAX_WIDTH, Grid, Roughness, View, turns
from .polygons import Packed, spread

_MAX_SIDE = 4096  # larger problems go block by block, which bounds the memory that spans take
_ROUNDING = 0.6 / UNIT  # of the kernel's result
TURNS = turns(10)
_SLOPE_LIMITS = (0.0, 1.0, 3.0, 9.0, 27.0)
_STEP_SHARE = 0.2  # of the tolerance, for rounding the spans' ends

# Rough costs in nanoseconds. They decide how an entry is computed, never whether it is accepted.
_EXACT_PER_VERTEX = 5.0
_PER_PAIR_OF_SPANS = 0.06
_PER_CROSSING = 2.0
_PLANNING = 2e6


def fill(out: Floats, a: Packed, b: Packed, tolerance: float, threads: int) -> None:
    """Set all of `out` for finite, non-empty sets."""
    for i in range(0, len(a), _MAX_SIDE):
        for j in range(0, len(b), _MAX_SIDE):
            rows, columns = slice(i, i + _MAX_SIDE), slice(j, j + _MAX_SIDE)
            _fill_block(out[rows, columns], a.take(rows), b.take(columns), tolerance, threads)


@dataclass(frozen=True)
class _Plan:
    grid: Grid
    a: Roughness
    b: Roughness


def _fill_block(out: Floats, a: Packed, b: Packed, tolerance: float, threads: int) -> None:
    allowed = tolerance - _ROUNDING
    with np.errstate(all="ignore"):  # shapes with no area, or far away, give inf and NaN, and fail every test
        plan = _plan(a, b, allowed, threads)
    if plan is None:
        exact.fill(out, np.broadcast_to(True, out.shape), a, b, threads)
        return

    from . import raster

    spans_a, spans_b = raster.rasterise([a, b], plan.grid, threads)
    parallel_map(
        lambda block: np.divide(raster.block_distances(spans_a, block, spans_b).costs, UNIT, out=out[block]),
        raster.row_blocks(spans_a, spans_b, threads, small=True),
        threads,
    )
    with np.errstate(all="ignore"):
        sides = [
            _Errors(plan.grid, r, s.areas, s.travel >= 0) for r, s in ((plan.a, spans_a), (plan.b, spans_b))
        ]
        rows, columns = sides[0].loose(sides[1], allowed), sides[1].loose(sides[0], allowed)
        if not len(rows) and not len(columns):
            return
        doubtful = np.zeros(out.shape, bool)
        doubtful[rows] = ~sides[0].passes(rows, sides[1], allowed)
        doubtful[:, columns] = ~sides[1].passes(columns, sides[0], allowed).T

    among = np.ix_(rows, columns)
    if len(rows) * len(columns) < 0.75 * out.size and doubtful[among].any():
        block = np.empty((len(rows), len(columns)))
        _fill_block(block, a.take(rows), b.take(columns), tolerance, threads)
        out[among], doubtful[among] = block, False
    exact.fill(out, doubtful, a, b, threads)


class _Errors:
    """One set's terms of the bound."""

    def __init__(
        self, grid: Grid, r: Roughness, cells: np.typing.NDArray[np.int32], fits: np.typing.ArrayLike
    ) -> None:
        h, q = grid.pitch, grid.step
        # The kernel's own rounding moves an end by under 0.05 q, and a vertex by under h × rows / 2²⁴.
        own = h * (r.flat / 2 + r.dx * grid.rows / 2**23) + 0.55 * q * (r.dy + h * r.chains)
        self.own = np.where(fits, own, np.inf)
        self.bending, self.chains = r.bending * h * h / 16, r.chains
        self.area = cells[: len(own)] * h * q

    def loose(self, other: "_Errors", allowed: float) -> np.typing.NDArray[np.int64]:
        """The shapes that might take more than their half of the tolerance."""
        most_chains = other.chains[np.isfinite(other.own)].max(initial=0)
        return np.flatnonzero(
            ~(self.own + self.bending * (self.chains + most_chains) < allowed / 2 * self.area)
        )

    def passes(
        self, i: np.typing.NDArray[np.int64], other: "_Errors", allowed: float
    ) -> np.typing.NDArray[np.bool_]:
        """Whether the bound holds for shapes `i` against each of `other`. A union is at least either area."""
        error = (self.bending[i, None] + other.bending) * (self.chains[i, None] + other.chains)
        error += self.own[i, None] + other.own
        return np.asarray(error < allowed * np.maximum(self.area[i, None], other.area))


def _pitches(r: Roughness, chains: float, allowed: float) -> Floats:
    """The widest pitch at which each shape keeps to its half of the tolerance."""
    budget = 0.97 * (1 - _STEP_SHARE) * allowed / 2 * np.abs(r.area)
    linear, square = r.flat / 2, r.bending * (r.chains + chains) / 16
    pitches: Floats = 2 * budget / (linear + np.sqrt(linear**2 + 4 * square * budget))
    return np.nan_to_num(pitches, posinf=0)


def _spans_squared(r: Roughness) -> float:
    """Scanline pairs of spans for two typical shapes at a pitch of 1."""
    return float(np.median(r.dy**2 / 4 / (r.high - r.low)[:, 1]))


def _choose_view(a: Packed, b: Packed, allowed: float) -> tuple[View, float] | None:
    """The direction and the slope limit under which a few of the shapes need the least work."""
    pilots = [spread(a, 6), spread(b, 6)]
    base = View.rounding(pilots)
    if base is None:
        return None

    def work(choice: tuple[View, float]) -> float:
        r = Roughness.joined([choice[0].measure(pilot, choice[1]) for pilot in pilots])
        pitch = np.sort(_pitches(r, r.chains.max(), allowed))[len(r.chains) // 2]
        return float(np.nan_to_num(np.mean(r.dy) ** 1.5 / pitch, nan=np.inf))

    view, _ = min(((base.turned(turn), 3.0) for turn in TURNS), key=work)
    return min(((view, limit) for limit in _SLOPE_LIMITS), key=work)


def _plan(a: Packed, b: Packed, allowed: float, threads: int) -> _Plan | None:
    """The cheapest grid, or None if exact distances are cheaper than any."""
    pairs = len(a) * len(b)
    all_exact = pairs * _EXACT_PER_VERTEX * sum(float(np.mean(s.stops - s.starts)) for s in (a, b))
    if allowed <= 0 or all_exact < _PLANNING or not (choice := _choose_view(a, b, allowed)):
        return None
    view, steepest = choice
    sides = parallel_map(lambda polygons: view.measure(polygons, steepest), [a, b], threads)
    both = Roughness.joined(sides)
    if (found := both.core()) is None:
        return None
    core, low, high, _ = found

    steps = _STEP_SHARE * allowed / 2 * np.abs(both.area) / (0.55 * both.dy)
    pitches = _pitches(both, np.quantile(both.chains[core], 0.99), allowed)
    possible = core & (pitches > (high - low)[1] / MAX_LEVELS) & (steps > (high - low)[0] / MAX_WIDTH / 3)
    if not possible.any():
        return None
    # Serving the k least demanding shapes leaves the others' rows and columns to be exact.
    order = np.flatnonzero(possible)[np.argsort(-pitches[possible])]
    served = np.cumsum(order < len(a)) * np.cumsum(order >= len(a))
    per_pitch = (
        pairs * _PER_PAIR_OF_SPANS * _spans_squared(Roughness(both.table[order]))
        + _PER_CROSSING * both.dy[order].sum()
    )
    costs = per_pitch / pitches[order] + all_exact * (1 - served / pairs)
    if not costs.min() < all_exact:
        return None
    chosen = order[: costs.argmin() + 1]
    grid = Grid.over(view, low, high, pitches[chosen[-1]], steps[chosen].min(), both.chains[chosen].max())
    return _Plan(grid, *sides)
