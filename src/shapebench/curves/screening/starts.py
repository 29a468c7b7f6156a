"""Outlines whose first points do not correspond, whether they were called closed or open."""

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats
from ...findings import Finding, Spelling
from .. import preshapes
from . import closed_starts, flips
from .orientation import Corresponding, Oriented
from .stacks import QUICK_SHAPES, allowance, measure_each

_END_STEPS = 1.5  # ends within this many of a curve's longest steps may be neighbours on a closed outline

# A shape's shift is the share of its points from its first to the start at which it fits the mean best.
# Its gain is what that takes off its misfit, a squared Procrustes distance.
#
# A start is wrong if its shift is far, and its gain reaches both a least value and a multiple of the usual
# misfit. A smaller gain counts only if it is many times both the usual misfit and the shape's remaining one,
# since points may truly slide.
_FAR_SHIFT, _FAR_GAIN, _FAR_RATIO = 0.12, 0.08, 5
_SMALL_GAIN, _SMALL_RATIO = 0.002, 15

# Shapes that vary much gain little. If many are shifted, `closed_starts` takes a closer look.
_NOTABLE_SHIFT, _MANY = 0.04, 0.3


def stray_starts(
    oriented: Oriented, how: Corresponding, spell: Spelling
) -> tuple[list[Finding], list[Finding]]:
    """A finding that is sure, or one that is doubtful, or neither."""
    curves = oriented.curves
    if not how.closed and measure_each(curves[:QUICK_SHAPES], _ends_meet).mean() < 0.5:
        return [], []
    shifts, wrong = _shifts(oriented.preshapes, how)
    found = closed_starts.Strays(np.flatnonzero(wrong), plain=True)
    if not how.landmarks and np.mean(shifts > (_NOTABLE_SHIFT if how.closed else _FAR_SHIFT)) > _MANY:
        closer = closed_starts.stray_starts(curves)
        found = closed_starts.Strays(
            np.union1d(found.indices, closer.indices), closer.plain or bool(wrong.any())
        )
    if not len(found.indices):
        return [], []

    search = spell("find_start", True) + f", and drop {spell('resample', False)}," * how.landmarks
    if not found.plain:
        fault = "the first points were taken to correspond, but some outlines match best from somewhere else"
        doubt = Finding(found.indices, fault, f"If they share no start point, fit again with {search}.")
        return [], [doubt] * how.closed
    if how.closed:
        fault = "the outlines share no start point: some match the others best from somewhere else"
        trust = spell("find_start", False)
        remedy = f"Pass {search} to search for a common start, or {trust} if the first points do correspond."
    else:
        fault = "the outlines seem to be closed ones that share no start point: their ends meet, in any place"
        remedy = f"Pass {spell('closed', True)} with {search} to search for a common start."
    few = np.mean(wrong | (shifts > _FAR_SHIFT)) <= _MANY and len(found.indices) <= _MANY * len(curves)
    return [Finding(found.indices, fault, remedy, can_leave_out=bool(few))], []


def _ends_meet(z: Complexes) -> NDArray[np.bool_]:
    return np.asarray(abs(z[:, 0] - z[:, -1]) <= _END_STEPS * abs(np.diff(z)).max(axis=1))


def _shifts(z: Complexes, how: Corresponding) -> tuple[Floats, NDArray[np.bool_]]:
    """Each preshape's shift, and whether its gain shows that its start is wrong."""
    n, m = z.shape
    mean = z[preshapes.misfits(z).argmin()]  # the shape that fits best as it is has the commonest start
    mean = flips.mean_of(preshapes.posed(z[: flips.ENOUGH_SHAPES], mean, any_start=True))
    costs = 1 - np.abs(preshapes.overlaps_by_start(z, mean)) ** 2
    best, least = costs.argmin(axis=1), costs.min(axis=1)
    shifts, gains, usual = (
        np.minimum(best, m - best) / m,
        costs[:, 0] - least,
        np.median(least) * allowance(n),
    )
    wrong = (shifts > _FAR_SHIFT) & (gains > max(_FAR_GAIN, _FAR_RATIO * usual))
    if how.closed:
        counts = how.landmarks | (shifts > _NOTABLE_SHIFT)  # points at equal arc length always slide a little
        wrong |= counts & (gains > np.maximum(_SMALL_GAIN, _SMALL_RATIO * np.maximum(usual, least)))
    return shifts, wrong
