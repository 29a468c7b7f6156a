"""Telling the two hands of a set of shapes apart, whatever their kind.

A mirror image may be no further from the mean than a sound shape is. But it differs from the mean in a way
that the others do not. So each shape, and its mirror image, is measured by what the others' variation leaves
`unexplained`. The *gain* of a shape is what mirroring takes off that.

In a symmetric population half of the shapes gain a little, by chance, and a mirror image is a sample like any
other. So a gain is not enough: the gains must fall into two clusters, with a gap between them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._types import Floats, Indices

_TEACHERS = 32  # the most shapes whose variation is learnt
_RIDGE = 0.2  # of a usual shape's squared distance from the mean: lesser variation is hardly learnt
_PASSES = 2

# The *gap* is the usual size of a gain. It must reach a share of the usual miss, and some times its scatter.
_GAP_MISSES, _GAP_SCATTERS = 0.3, 2.2
_TOO_FEW = 32  # over n³, that share for two to four shapes, whose gains may agree by chance
_CLEARLY = 1.2  # times nearer, for a shape to be of the other hand, and not just odd
_WILD = 4.0  # usual misses: a shape so far out in either hand has another fault

# The log odds that two clusters must have against one: with no other evidence, and with some.
_SURE, _LIKELY = 8.0, 3.5


class Gaps(NamedTuple):
    """In rms radii: the `least` gap that counts, and one so `plain` that a few shapes show it."""

    least: float
    plain: float


def unexplained(offsets: Floats, sound: Indices | None = None) -> Floats:
    """(2, n): how far each shape, and its mirror image, lies from the variation of the other shapes.

    Args:
        offsets: (2, n, d), from a mean shape to each shape and to its mirror image, in their best poses.
        sound: at least two shapes that may be learnt from; by default all. Each is taken in the hand that
            the others explain better.
    """
    few = np.arange(offsets.shape[1]) if sound is None else sound
    few = few[:: -(-len(few) // _TEACHERS)]
    some, each = offsets[:, few], np.arange(len(few))
    misses = np.vecdot(some, some)
    for _ in range(_PASSES):
        misses = _ridge_misses(some[misses.argmin(axis=0), each], some, each)
    return _ridge_misses(some[misses.argmin(axis=0), each], offsets, few)


def _ridge_misses(known: Floats, shapes: Floats, own: Indices) -> Floats:
    """Each of `shapes` is fitted by a weighted mean of the k `known` ones, with a ridge on the weights.

    The shape `own[j]` is fitted without `known[j]`. To hold the weight w of that at 0 adds w² / A[j, j] to
    the least cost, where A is the inverse of the equations, so one inverse serves all.
    """
    k, centre = len(known), known.mean(axis=0)
    known, shapes = known - centre, shapes - centre
    # The last row and column make the weights add up to 1.
    equations, sides = np.ones((k + 1, k + 1)), np.ones((*shapes.shape[:2], k + 1))
    ridge = _RIDGE * _middle(np.vecdot(known, known)) + 1e-12
    equations[:k, :k], equations[k, k] = known @ known.T + ridge * np.eye(k), 0
    sides[..., :k] = shapes @ known.T
    inverse = np.linalg.inv(equations)
    weights = sides @ inverse
    costs = np.vecdot(shapes, shapes) - np.vecdot(sides, weights)
    costs[:, own] += weights[:, own, np.arange(k)] ** 2 / inverse.diagonal()[:k]
    return np.asarray(np.sqrt(costs.clip(0)))


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def rarer(some: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """These shapes or the rest, whichever are fewer. On a tie, those that the first is not among."""
    return ~some if 2 * some.sum() + some[0] > len(some) else some


def minority(
    misses: Floats, gaps: Gaps, *, expected: bool = False, suspects: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_] | None:
    """The shapes of the `rarer` hand, or None if there is no telling.

    Args:
        misses: (2, n), of each shape and of its mirror image.
        expected: whether the user says that there are two hands.
        suspects: the shapes that other evidence points to.
    """
    gains, n = misses[0] - misses[1], misses.shape[1]
    gains = np.where(rarer(gains > 0), 1, -1) * np.abs(gains)
    gap = _middle(np.abs(gains))
    gains = gains.clip(-2 * gap, 2 * gap)  # one wild shape must not hide the gap
    scatter = np.abs(gains).std() + 1e-12
    usual = _middle(least := misses.min(axis=0))
    if gap < max(gaps.least, usual * max(_GAP_MISSES, _TOO_FEW / n**3), _GAP_SCATTERS * scatter):
        return None

    def odds(gains: Floats, other: NDArray[np.bool_], among: int) -> float:
        """That mirroring `other` tightens the gains so much, less the ways to choose as many."""
        tightening = gains.var() / (np.where(other, -gains, gains).var() + 1e-24)
        ways = math.comb(among, int(other.sum()))
        return float((n - 1) / 2 * math.log(tightening + 1e-24) - math.log(ways))

    count = max(int(np.sum(gains > 0)), 1)
    other = gains > max(scatter**2 * math.log(max(n / count - 1, 1)) / (2 * gap), gap / 4)
    other &= (misses.max(axis=0) > _CLEARLY * least) & (least < max(_WILD * usual, gap / 2))
    needed = _LIKELY if expected else min(_LIKELY + n / 4, _SURE) if gap > gaps.plain else _SURE
    found = other & (odds(gains, other, n) > needed)
    if suspects is not None and (suspects := rarer(suspects)).any():
        # Unless one is clearly sound, they have one cause, and so the doubtful ones go with the rest.
        both = suspects if gains[suspects].min() > -gap / 2 else suspects & (gains > 0)
        found |= both & (odds(gains, both, int(suspects.sum())) > _LIKELY)
    if found.any():
        return np.asarray(found)
    # They are of one hand, if a usual shape's mirror image would have been seen among them.
    one = np.arange(n) == np.abs(gains + gap).argmin()
    return np.zeros(n, bool) if odds(np.where(one, -gains, gains), one, n) > needed else None
