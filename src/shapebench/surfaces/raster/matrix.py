"""The matrix whose entries are within a tolerance, by each mesh's own estimate of its error.

A grid is chosen so that most pairs pass. The others are measured on grids of their own.
"""

from typing import TYPE_CHECKING

import numpy as np

from ..._types import UNIT, Floats
from ...overlap import risk
from ...overlap.rasterised import SHARE_NOISE, Rasterised
from .grid import USUAL_SHARE
from .plan import RayPlan
from .rasteriser import STANDARD_ERRORS as _IN_A_RISK

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

STANDARD_ERRORS = 6.0  # of an entry, in the tolerance

_MAX_SIDE = 4096  # larger problems go block by block, which bounds the memory that spans take
_FEW_PAIRS = 32  # cost less on their own grids than a plan does
_HEADROOM = 2.0  # for the meshes that are harder than the pilots
_PAIRS_PER_MESH = 1.0  # that cost as much to measure as a finer grid would


def fill(out: Floats, a: "MeshSet", b: "MeshSet", tolerance: float, threads: int) -> None:
    """Set all of `out`, for finite sets."""
    for i in range(0, len(a), _MAX_SIDE):
        for j in range(0, len(b), _MAX_SIDE):
            rows, columns = slice(i, i + _MAX_SIDE), slice(j, j + _MAX_SIDE)
            _fill_block(
                out[rows, columns], a.take(rows), b.take(columns), tolerance / STANDARD_ERRORS, threads
            )


def _fill_block(out: Floats, a: "MeshSet", b: "MeshSet", noise: float, threads: int) -> None:
    if out.size <= _FEW_PAIRS:
        a.fill_exactly(out, np.ones(out.shape, bool), b, threads, noise * USUAL_SHARE)
        return
    plan = RayPlan.for_pilots([a.pilots(), b.pilots()], noise / _HEADROOM).widened([a, b])
    while True:
        sides = first, second = Rasterised.each([a, b], plan, noise * USUAL_SHARE, threads)
        # Independent errors add as squares. Where meshes were cut, their shares' errors are among them.
        own, others = ((side.cells**2, side.kept() ** 2) for side in sides)
        for_rays = 1 - SHARE_NOISE**2 * any(side.cut.any() for side in sides)
        both_cut = first.both_cut(second)
        doubtful = both_cut | risk.doubtful(own, others, for_rays * (noise * _IN_A_RISK) ** 2 / 2)
        # No finer grid helps meshes that do not fit.
        coarse = doubtful & ~both_cut & (first.cells < np.inf)[:, None] & (second.cells < np.inf)
        rows, columns = (np.flatnonzero(coarse.any(axis=axis)) for axis in (1, 0))
        many = np.count_nonzero(coarse) > _PAIRS_PER_MESH * (len(rows) + len(columns))
        is_part = len(rows) * len(columns) < 0.75 * out.size
        if is_part or not many or not (finer := plan.finer(2)):
            break
        plan = finer
    np.divide(first.costs(second, threads), UNIT, out=out)
    # Meshes that this grid does not suit may suit one another, as the small ones of a set do.
    if many and is_part:
        _fill_block(
            block := np.empty((len(rows), len(columns))), a.take(rows), b.take(columns), noise, threads
        )
        out[np.ix_(rows, columns)], doubtful[np.ix_(rows, columns)] = block, False
    a.fill_exactly(out, doubtful, b, threads, noise * USUAL_SHARE)
