"""Outlines whose first points do not correspond, whether they were called closed or open."""

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats
from ...findings import Finding, Spelling, allowance
from .. import preshapes
from . import flips
from .orientation import Corresponding, Oriented
from .stacks import QUICK_SHAPES, measure_each

_END_STEPS = 1.5  # ends within this many of a curve's longest steps may be neighbours on a closed outline

# A shape's shift is the share of its points from its first to the start at which it fits the mean best.
# Its gain is what that takes off its misfit, a squared Procrustes distance.
#
# A start is wrong if its shift is far, and its gain reaches both a least value and a multiple of the usual
# misfit. A smaller gain counts only if it is many times both the usual misfit and the shape's remaining one,
# since points may truly slide.
_FAR_SHIFT, _FAR_GAIN, _FAR_RATIO = 0.12, 0.08, 5
_SMALL_GAIN, _SMALL_RATIO = 0.002, 15

_NOTABLE_SHIFT = 0.04  # points at equal arc length slide this far by themselves

# Shapes that vary much, or are nearly round, gain little one by one. If many are shifted, the set is judged
# as a whole. It plainly shares no start if the shifted shapes fit badly as given, and either are nearly all
# of it or have many times its remaining misfit. Round shapes never fit badly, so in a set that is not small
# it is enough that the given starts multiply its misfit.
_MANY, _NEARLY_ALL = 1 / 3, 0.7
_BAD_MISFIT, _BAD_RATIO = 0.02, 8
_ROUND_COUNT, _ROUND_RATIO, _NO_MISFIT = 8, 4, 5e-4


def stray_starts(
    oriented: Oriented, how: Corresponding, spell: Spelling
) -> tuple[list[Finding], list[Finding]]:
    """A finding that is sure, or one that is doubtful, or neither."""
    curves = oriented.curves
    if not how.closed and measure_each(curves[:QUICK_SHAPES], _ends_meet).mean() < 0.5:
        return [], []
    shifts, given, least = _best_starts(oriented)
    strays = wrong = _each_wrong(shifts, given - least, least, how)
    plain, far = bool(wrong.any()), _NOTABLE_SHIFT if how.closed else _FAR_SHIFT
    shifted = (shifts > far) & (given > least + 1e-6)
    if not how.landmarks and shifted.mean() > _MANY:
        strays, plain = wrong | shifted, plain or _plainly_unshared(shifted, given, least)
    if not strays.any():
        return [], []

    search = spell("find_start", True) + f", and drop {spell('resample', False)}," * how.landmarks
    if not plain:
        fault = "the first points were taken to correspond, but some outlines match best from somewhere else"
        remedy = f"If they share no start point, fit again with {search}."
        return [], [Finding(np.flatnonzero(strays), fault, remedy)] * how.closed
    if how.closed:
        fault = "the outlines share no start point: some match the others best from somewhere else"
        trust = spell("find_start", False)
        remedy = f"Pass {search} to search for a common start, or {trust} if the first points do correspond."
    else:
        fault = "the outlines seem to be closed ones that share no start point: their ends meet, in any place"
        remedy = f"Pass {spell('closed', True)}"
        remedy += "." if how.by_method else f" with {search} to search for a common start."
    few = np.mean(wrong | (shifts > _FAR_SHIFT)) <= _MANY and strays.mean() <= _MANY
    return [Finding(np.flatnonzero(strays), fault, remedy, can_leave_out=bool(few))], []


def _ends_meet(z: Complexes) -> NDArray[np.bool_]:
    return np.asarray(abs(z[:, 0] - z[:, -1]) <= _END_STEPS * abs(np.diff(z)).max(axis=1))


def _best_starts(oriented: Oriented) -> tuple[Floats, Floats, Floats]:
    """Each preshape's shift, its misfit as given, and its misfit from its best start."""
    z = oriented.preshapes
    mean = z[oriented.misfits.argmin()]  # the shape that fits best as it is has the commonest start
    mean = flips.mean_of(preshapes.posed(z[: flips.ENOUGH_SHAPES], mean, any_start=True))
    misfits = 1 - np.abs(preshapes.overlaps_by_start(z, mean)) ** 2
    best = misfits.argmin(axis=1) / z.shape[1]
    return np.minimum(best, 1 - best), misfits[:, 0], misfits.min(axis=1)


def _each_wrong(shifts: Floats, gains: Floats, least: Floats, how: Corresponding) -> NDArray[np.bool_]:
    usual = np.median(least) * allowance(len(least))
    wrong: NDArray[np.bool_] = (shifts > _FAR_SHIFT) & (gains > max(_FAR_GAIN, _FAR_RATIO * usual))
    if how.closed:
        counts = how.landmarks | (shifts > _NOTABLE_SHIFT)
        wrong |= counts & (gains > np.maximum(_SMALL_GAIN, _SMALL_RATIO * np.maximum(usual, least)))
    return wrong


def _plainly_unshared(shifted: NDArray[np.bool_], given: Floats, least: Floats) -> bool:
    dominant = shifted.mean() > _NEARLY_ALL or given[shifted].sum() > _BAD_RATIO * least.sum()
    multiplied = len(given) >= _ROUND_COUNT and given.mean() > max(_ROUND_RATIO * least.mean(), _NO_MISFIT)
    return bool(multiplied or (dominant and given[shifted].mean() > _BAD_MISFIT))
