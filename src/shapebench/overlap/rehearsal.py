"""Fitting the fineness of a dear raster to a matching, by a small one between a few shapes of each set.

A planner's constants are fitted to sound shapes, and on tangled ones its noise may be off severalfold. Nor
does it know how close the rows' choices are. A raster that is too fine wastes time, and one that fails its
audit is made twice. All here is estimated: it chooses the first raster, and the audit still judges that.
"""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._types import UNIT, Block
from ..assignment.blockwise import solve_dense
from . import audit
from .rasterised import Rasterised
from .regions import RasterPlan, Regions
from .risk import HIGHEST

_SHAPES = 64  # of each set
_LEAST_SET = 512  # for fewer, it would cost about as much as it can save
_MARGIN_POWER = -0.27  # of the number of shapes, as which the margins fall
_REGRET_SHARE = 0.65  # of what the audit allows, that is aimed for
_NOISE_SHARE = 0.85  # of the noise that was asked for; the audit of dear shapes is dear too
_MOST_DOUBTFUL = 0.1  # of the pairs; with more, it is their mending that decides the raster
_FACTORS = 2 ** np.linspace(-1.5, 1.5, 25)  # on the planned number of rows


def rehearsed(
    plan: RasterPlan | None, sample: Callable[[int], list[Regions]], n: int, noise: float
) -> RasterPlan | None:
    """`plan`, with as few rows as a matching of n shapes is likely to need, if its `noise` is the most.

    `sample(count)` gives so many shapes of each set. It is called only if the plan `is_rough`.
    """
    if not (plan and plan.is_rough and n >= _LEAST_SET and (half := plan.finer(0.5))):
        return plan
    sets = [regions.simplified() for regions in sample(_SHAPES)]
    coarse, fine = (Rasterised.each(sets, raster, noise, 1) for raster in (half, plan))

    def doubtful(factor: float) -> NDArray[np.bool_]:
        """On so many times the planned rows."""
        return coarse[0].doubtful(coarse[1], 2 * factor * HIGHEST)

    if doubtful(1).mean() > _MOST_DOUBTFUL:
        return plan
    costs = fine[0].costs(fine[1], 1)
    small = solve_dense(Block.of(costs), 1)
    solution = dataclasses.replace(small, margins=small.margins * (n / _SHAPES) ** _MARGIN_POWER)

    # The difference holds both rasters' errors, so it is scaled to the finer one's alone.
    order = sets[0].convergence
    errors = np.where(doubtful(1), 0, coarse[0].costs(coarse[1], 1) / UNIT - costs / UNIT)
    errors /= np.hypot(1, 2**order)
    whole = float(errors[np.arange(_SHAPES), small.columns].std())
    misleading = min(whole, audit.SAMPLED_NOISE_FACTOR * audit.unshared(errors))

    def suffices(factor: float) -> bool:
        regret = audit.likely_regret(misleading / factor**order, solution)
        return bool(
            whole / factor**order <= _NOISE_SHARE * noise
            and regret <= _REGRET_SHARE * audit.MAX_REGRET * sets[0].accuracy
            and doubtful(factor).mean() <= _MOST_DOUBTFUL
        )

    return plan.finer(next(filter(suffices, _FACTORS), _FACTORS[-1])) or plan
