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
_PASSES = 2
_BEAM = 64  # combinations of hands that a search keeps

# The *gap* is the usual size of a gain. It must reach a share of the usual miss, and some times its scatter.
_GAP_MISSES, _GAP_SCATTERS = 0.3, 2.2
_EVEN = 3.0  # times its scatter: the gap of shapes that each have a plain hand
_TOO_FEW = 32  # over n³, that share for two to four shapes, whose gains may agree by chance
_CLEARLY = 1.2  # times nearer, for a shape to be of the other hand, and not just odd
_WILD = 4.0  # usual misses: a shape so far out in either hand has another fault

# The log odds that two hands must have against a symmetric population: with no other evidence, and with some.
_SURE, _LIKELY = 8.0, 3.5
_SURE_IF_FAINT = 5.0  # ten shapes of a faint hand seldom reach the higher odds
_NOT_ONE = 4.5  # and against a single hand
_CHANCE = 1.5  # log odds: so much of the gains' lean to one side is put down to chance


class Gaps(NamedTuple):
    """In rms radii: the `least` gap that counts, and one so `plain` that a few shapes show it."""

    least: float
    plain: float


def unexplained(
    offsets: Floats, sound: Indices | None = None, *, ridge: float = 0.2, search: bool = False
) -> Floats:
    """(2, n): how far each shape, and its mirror image, lies from the variation of the other shapes.

    Args:
        offsets: (2, n, d), from a mean shape to each shape and to its mirror image, in their best poses.
        sound: at least two shapes that may be learnt from; by default all. Each is taken in the hand that
            the others explain better.
        ridge: a share of a usual shape's squared distance from the mean. Lesser variation is hardly learnt.
        search: whether to look further than the hands that are nearest to the mean.
    """
    few = np.arange(offsets.shape[1]) if sound is None else sound
    few = few[:: -(-len(few) // _TEACHERS)]
    some, each = offsets[:, few], np.arange(len(few))
    chosen = _most_alike(some, ridge) if search else np.vecdot(some, some).argmin(axis=0)
    for _ in range(_PASSES):
        chosen = _ridge_misses(some[chosen, each], some, each, ridge).argmin(axis=0)
    return _ridge_misses(some[chosen, each], offsets, few, ridge)


def _most_alike(offsets: Floats, ridge: float) -> Indices:
    """The hands in which the shapes span the least volume, by a beam search.

    A long mode can hide the hand. Then to take each shape as it is nearer to the mean folds that mode in two,
    and no change to a single shape undoes it.
    """
    k, flat, sizes = offsets.shape[1], offsets.reshape(-1, offsets.shape[2]), np.vecdot(offsets, offsets)
    products = flat @ flat.T + (ridge * _middle(sizes.min(axis=0)) + 1e-12) * np.eye(2 * k)
    rows = np.array([[k * sizes[:, 0].argmin()]])
    for j in range(1, k):
        rows = np.column_stack([rows.repeat(2, axis=0), np.tile([j, k + j], len(rows))])
        some = products[rows[:, :, None], rows[:, None]]
        edges = some[:, 1:, 1:] - some[:, :1, 1:] - some[:, 1:, :1] + some[:, :1, :1]  # from the first shape
        rows = rows[np.linalg.slogdet(edges)[1].argsort(kind="stable")[:_BEAM]]
    return np.asarray(rows[0] // k)


def _ridge_misses(known: Floats, shapes: Floats, own: Indices, ridge: float) -> Floats:
    """Each of `shapes` is fitted by a weighted mean of the k `known` ones, with a ridge on the weights.

    The shape `own[j]` is fitted without `known[j]`. To hold the weight w of that at 0 adds w² / A[j, j] to
    the least cost, where A is the inverse of the equations, so one inverse serves all.
    """
    k, centre = len(known), known.mean(axis=0)
    known, shapes = known - centre, shapes - centre
    # The last row and column make the weights add up to 1.
    equations, sides = np.ones((k + 1, k + 1)), np.ones((*shapes.shape[:2], k + 1))
    ridge = ridge * _middle(np.vecdot(known, known)) + 1e-12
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


def plain_minority(misses: Floats, share: float, least: float) -> NDArray[np.bool_]:
    """The shapes of the `rarer` hand, if all gain or lose about as much, and none is nearly symmetric.

    A few shapes cannot show two clusters. But a symmetric population's gains are mostly a small part of its
    misses, so it counts if each is over `least`, and over a `share` of its shape's miss.
    """
    gains, nearer = np.abs(misses[0] - misses[1]), misses.min(axis=0)
    plain = gains > np.maximum(least, max(share, _CLEARLY - 1) * nearer)
    return rarer(misses[0] > misses[1]) & bool(plain.all() and np.median(gains) > _EVEN * gains.std())


def minority(
    misses: Floats,
    gaps: Gaps,
    *,
    expected: bool = False,
    faint: bool = False,
    suspects: NDArray[np.bool_] | None = None,
) -> NDArray[np.bool_] | None:
    """The shapes of the `rarer` hand, or None if there is no telling.

    Args:
        misses: (2, n), of each shape and of its mirror image.
        expected: whether the user says that there are two hands.
        faint: whether two hands may differ by less than the shapes of one do.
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

    def sure(gains: Floats, other: NDArray[np.bool_]) -> bool:
        """A symmetric population's gains centre on 0, so it seldom has most shapes on one side."""
        against_one = odds(gains, other, n)
        lean = (n - 1) / 2 * math.log(np.mean(gains**2) / (gains.var() + 1e-24))
        return against_one > min(needed, _NOT_ONE) and against_one + max(lean - _CHANCE, 0) > needed

    count = max(int(np.sum(gains > 0)), 1)
    other = gains > max(scatter**2 * math.log(max(n / count - 1, 1)) / (2 * gap), gap / 4)
    other &= (misses.max(axis=0) > _CLEARLY * least) & (least < max(_WILD * usual, gap / 2))
    unaided = _SURE_IF_FAINT if faint else _SURE
    needed = _LIKELY if expected else min(_LIKELY + n / 4, unaided) if gap > gaps.plain else unaided
    found = other & sure(gains, other)
    if suspects is not None and (suspects := rarer(suspects)).any():
        # Unless one is clearly sound, they have one cause, and so the doubtful ones go with the rest.
        both = suspects if gains[suspects].min() > -gap / 2 else suspects & (gains > 0)
        found |= both & (odds(gains, both, int(suspects.sum())) > _LIKELY)
    if found.any():
        return np.asarray(found)
    # They are of one hand, if a usual shape's mirror image would have been seen among them.
    one = np.arange(n) == np.abs(gains + gap).argmin()
    return np.zeros(n, bool) if sure(np.where(one, -gains, gains), one) else None
