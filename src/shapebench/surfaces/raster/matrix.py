"""The matrix whose entries are within a tolerance, by each mesh's own estimate of its error.

A grid is chosen so that most pairs pass. The others are measured on grids of their own.
"""

from typing import TYPE_CHECKING

import numpy as np

from ..._threads import parallel_map
from ..._types import UNIT, Floats
from ...overlap.raster import block_distances, row_blocks
from .grid import USUAL_SHARE
from .plan import RayPlan
from .rasteriser import STANDARD_ERRORS as _IN_A_RISK, rasterise

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

STANDARD_ERRORS = 5.0  # of an entry, in the tolerance

_MAX_SIDE = 4096  # larger problems go block by block, which bounds the memory that spans take
_FEW_PAIRS = 32  # cost less on their own grids than a plan does
_HEADROOM = 1.5  # for the meshes that are harder than the pilots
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
    doubtful, plan = np.ones(out.shape, bool), None
    if out.size > _FEW_PAIRS:
        plan = RayPlan.for_pilots([a.pilots(6), b.pilots(6)], noise / _HEADROOM).widened([a, b])
    while plan is not None:
        (spans_a, risks_a), (spans_b, risks_b) = rasterise([a, b], plan.grid, threads)
        volumes = np.maximum(spans_a.areas[: len(a), None], spans_b.areas[: len(b)], dtype=np.float32)
        errors = np.hypot(risks_a[:, None], risks_b)
        doubtful = errors > volumes * (noise * _IN_A_RISK)
        # A finer grid is no help to a mesh that does not fit.
        helped = np.count_nonzero(doubtful & (errors < np.inf))
        if helped <= _PAIRS_PER_MESH * (len(a) + len(b)) or not (finer := plan.finer(2)):
            parallel_map(
                lambda block, a=spans_a, b=spans_b: np.divide(  # type: ignore[misc]
                    block_distances(a, block, b).costs, UNIT, out=out[block]
                ),
                row_blocks(spans_a, spans_b, threads, small=True),
                threads,
            )
            break
        plan = finer
    a.fill_exactly(out, doubtful, b, threads, noise * USUAL_SHARE)
