"""Shapes that match the others only when flipped: mirrored, or traced the other way round.

Many shapes are nearly symmetric, and half of those fit a little better flipped. So a better fit is not
enough: the set must fall into two clusters, one of each hand, with a gap between them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats, Indices
from ...findings import allowance, gap_between_hands
from .. import preshapes

ENOUGH_SHAPES = 200  # to find a mean shape from
_PASSES = 3

# A shape's misfit is its squared Procrustes distance from the mean. Its gain is what flipping takes off that.
# In a set of two hands, each shape either gains or loses about the same amount, the *gap*. To count, the gap
# must reach all of these: a least value; a multiple of its own scatter over the shapes; and a multiple of the
# mean misfit that is left once the set is of one hand.
_LEAST_GAP = 0.004
_GAP_DEVIATIONS = 2.6
_GAP_MISFITS = 2.2

# Half the gap will do if the shapes that gain are, to this share, the ones that were suspected beforehand.
_AGREEMENT = 0.8


def reverse(z: Complexes, *, closed: bool) -> Complexes:
    """Rows of points, traced the other way. Closed ones keep their first point."""
    return np.roll(z[:, ::-1], int(closed), axis=1)


def mean_of(rotated: Complexes) -> Complexes:
    """Of preshapes that have been rotated onto one another already."""
    total: Complexes = rotated.sum(axis=0)
    return total / np.linalg.norm(total)


def flipped(
    own: Sequence[Complexes],
    flips: Sequence[Complexes],
    *,
    any_start: bool,
    suspects: NDArray[np.bool_] | None = None,
) -> Indices | None:
    """For each shape: 0 if it is like most others, or which of `flips`, from 1, makes it so.

    Args:
        own: the preshapes as given, then any versions of them that do not count as flipped.
        flips: the flipped version of each of those.
        any_start: whether a shape may start from any of its points.
        suspects: the shapes that other evidence points to.

    Returns:
        None if there is no telling.
    """
    z, versions = own[0], np.stack([*own, *flips])
    n = len(z)

    def costs_against(mean: Complexes) -> Floats:
        if any_start:
            return np.asarray(1 - np.abs(preshapes.overlaps_by_start(versions, mean)).max(axis=-1) ** 2)
        return np.array([preshapes.misfits(version, mean) for version in versions])

    def mean_from(first: int) -> Complexes:
        """The mean of the version of each shape that is of the same hand as the shape `first`."""
        some, mean = versions[:, :: n // ENOUGH_SHAPES + 1], z[first]
        for _ in range(_PASSES):
            rotated = preshapes.posed(some.reshape(-1, z.shape[1]), mean, any_start=any_start)
            best = preshapes.misfits(rotated, mean).reshape(some.shape[:2]).argmin(axis=0)
            mean = mean_of(rotated.reshape(some.shape)[best, np.arange(len(best))])
        return np.asarray(mean)

    def gains_from(first: int) -> tuple[Floats, Floats]:
        costs = costs_against(mean_from(first))
        return costs[: len(own)].min(axis=0) - costs[len(own) :].min(axis=0), costs

    gains, costs = gains_from(0)
    if np.mean(gains > 0) > 0.5:  # the first shape is of the minority's hand
        gains, costs = gains_from(int(gains.argmax()))
    least = costs.min(axis=0)
    gap, deviation = gap_between_hands(gains)
    misfit = np.sum(np.minimum(least, 4 * np.median(least))) / (n - 1)  # capped, as one shape may be wild
    needed = allowance(n) * max(_GAP_DEVIATIONS * deviation, _GAP_MISFITS * misfit)
    wrong = (gains > gap / 4) & (gains > least / 2)
    if suspects is not None and (suspects & (gains > 0)).sum() > _AGREEMENT * (suspects | (gains > 0)).sum():
        needed, wrong = needed / (2 if n >= 8 else 1), wrong | (suspects & (gains > 0))
    if gap < max(_LEAST_GAP, needed):
        return None
    return np.asarray((costs[len(own) :].argmin(axis=0) + 1) * wrong)
