"""A closer look at closed outlines of which many seem to start in the wrong place."""

from typing import NamedTuple

import numpy as np

from ..._types import Floats, Indices
from .. import preshapes, start

_PROBE_POINTS = 128
_FAR = 0.05  # of an outline's length, between its first point and where it would match the others best

# Outlines that are nearly round or symmetric match a little better from a wrong start, so being far is not
# enough. Either it is common, or an outline's misfit is many times the typical one.
_COMMON = 1 / 3
_OUTLYING = 15

# Even then the first points may correspond. It is plain that they do not only if the strays fit badly, and
# either are nearly all of the set or hold most of its misfit. A misfit is a squared Procrustes distance.
_BAD_MISFIT = 0.02
_NEARLY_ALL = 0.7
_PLAIN_RATIO = 8

# Nearly round outlines fit well from anywhere, so their misfit is never bad. In a set of at least this count
# it is still plain if strays are common, and the given starts multiply the set's misfit by this ratio.
_ROUND_COUNT, _ROUND_RATIO = 8, 4
_NO_MISFIT = 5e-4


class Strays(NamedTuple):
    """The outlines that seem to start somewhere else than the others do, and whether that is beyond doubt."""

    indices: Indices
    plain: bool


def stray_starts(curves: list[Floats]) -> Strays:
    """Judge closed curves that run in one direction."""
    best = start.common_starts(curves)
    # On the outlines whose first points do correspond, the common start lies near one `usual` position.
    trials = np.linspace(0, 1, 200, endpoint=False)
    usual = trials[np.minimum(_apart(best, trials[:, None]), _FAR).sum(axis=1).argmin()]
    given, moved = (
        preshapes.resampled(curves, _PROBE_POINTS, starts, closed=True)
        for starts in (np.zeros_like(best), best - usual)
    )
    mean = preshapes.mean(moved)
    misfit, least = preshapes.misfits(given, mean), preshapes.misfits(moved, mean)
    far = (_apart(best, usual) > _FAR) & (misfit > least + 1e-6)
    if far.mean() <= _COMMON:
        far &= misfit - least > _OUTLYING * np.median(least)
    dominant = far.mean() > _NEARLY_ALL or misfit[far].sum() > _PLAIN_RATIO * least.sum()
    plain = dominant and misfit[far].sum() > _BAD_MISFIT * far.sum()
    if len(curves) >= _ROUND_COUNT and far.mean() > _COMMON:
        plain |= misfit.mean() > max(_ROUND_RATIO * least.mean(), _NO_MISFIT)
    return Strays(np.flatnonzero(far), bool(plain))


def _apart(a: Floats, b: Floats) -> Floats:
    return abs((a - b + 0.5) % 1 - 0.5)
