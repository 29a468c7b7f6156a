"""Shapes that match the others only when flipped: mirrored, or traced the other way round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import hands
from ..._types import Complexes, Floats, Indices
from .. import preshapes

ENOUGH_SHAPES = 200  # to find a mean shape from
_PASSES = 3

# A flip moves points that correspond a long way: the gap between two hands must reach a least value, and a
# share of the shapes' usual distance from their mean. Outlines that start anywhere can hide most of that.
_LEAST_GAP, _GAP_SPREADS, _FAINT_GAP, _PLAIN_GAP = 0.04, 0.75, 0.005, 0.15


class _Detail(NamedTuple):
    """What outlines that start anywhere are compared by.

    Attributes:
        harmonics: the highest that counts.
        tangents: whether each counts by its frequency, as it does in the outline's tangents.
        slides: the highest harmonic of a slide along the outline that does not count.
        ridge: of `hands.unexplained`.
    """

    harmonics: int
    tangents: bool
    slides: int
    ridge: float


# A faint hand shows best in the finer detail, such as a hook at one end. But that is far from linear in a
# feature that slides along the outline, whose two sides would look like two hands. So the broad form decides,
# unless the gap in the finer detail is faint: under so many times the usual miss.
_BROAD, _FINE, _FAINT_MISSES = _Detail(5, False, 0, 0.2), _Detail(7, True, 3, 1.0), 1.4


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
    faint: bool = False,
    suspects: NDArray[np.bool_] | None = None,
) -> Indices | None:
    """For each shape: 0 if it is like most others, or which of `flips`, from 1, makes it so.

    Args:
        own: the preshapes as given, then any versions of them that do not count as flipped.
        flips: the flipped version of each of those.
        any_start: whether a shape may start from any of its points.
        faint: whether two hands may differ by less than the shapes of one do.
        suspects: the shapes that other evidence points to.

    Returns:
        None if there is no telling.
    """
    z, versions = own[0], np.stack([*own, *flips])
    n = len(z)

    def mean_from(first: int) -> Complexes:
        """The mean of the version of each shape that is of the same hand as the shape `first`."""
        some, mean = versions[:, :: n // ENOUGH_SHAPES + 1], z[first]
        for _ in range(_PASSES):
            rotated = preshapes.posed(some.reshape(-1, z.shape[1]), mean, any_start=any_start)
            best = preshapes.misfits(rotated, mean).reshape(some.shape[:2]).argmin(axis=0)
            mean = mean_of(rotated.reshape(some.shape)[best, np.arange(len(best))])
        return np.asarray(mean)

    def misses_from(first: int) -> tuple[Floats, Indices, Floats]:
        """Of each shape's best unflipped version and its best flip; which flip that is; and their misfits."""
        mean = mean_from(first)
        overlaps = (
            preshapes.overlaps_by_start(versions, mean) if any_start else versions @ mean.conj()[:, None]
        )
        misfits = 1 - np.abs(overlaps).max(axis=-1) ** 2
        best = misfits.reshape(2, -1, n).argmin(axis=1)
        chosen = np.array([best[0], len(own) + best[1]]), np.arange(n)
        for detail in (_FINE, _BROAD) if faint else (_BROAD,):
            offsets = _offsets(versions[chosen], overlaps[chosen], mean, detail)
            misses = hands.unexplained(offsets.view(float), ridge=detail.ridge)
            if np.median(np.abs(misses[0] - misses[1])) < _FAINT_MISSES * np.median(misses.min(axis=0)):
                break
        return misses, best[1], misfits

    misses, best, misfits = misses_from(0)
    if np.mean(misses[0] > misses[1]) > 0.5:  # the first shape is of the minority's hand
        misses, best, misfits = misses_from(int((misses[0] - misses[1]).argmax()))
    spread = float(np.median(misfits.min(axis=0).clip(0))) ** 0.5
    least = _FAINT_GAP if faint else max(_LEAST_GAP, _GAP_SPREADS * spread)
    other = hands.minority(misses, hands.Gaps(least, _PLAIN_GAP), faint=faint, suspects=suspects)
    return None if other is None else (best + 1) * other


def _offsets(z: Complexes, overlaps: Complexes, mean: Complexes, detail: _Detail) -> Complexes:
    """From the mean to each shape in its best pose, given their `overlaps` from one start or from each."""
    starts = np.abs(overlaps).argmax(axis=-1, keepdims=True)
    turns = np.exp(-1j * np.angle(np.take_along_axis(overlaps, starts, axis=-1)))
    if overlaps.shape[-1] == 1:
        return np.asarray(z * turns - mean)
    m = len(mean)
    highest = min(detail.harmonics, (m - 1) // 2)
    harmonics, angles = np.arange(-highest, highest + 1), 2 * np.pi / m * np.arange(m)
    phases = np.exp(-1j * np.outer(angles, harmonics))
    waves = phases / np.sqrt(m) * (np.abs(harmonics).clip(1) / 4 if detail.tangents else 1)
    offsets = (z @ waves * phases[starts[..., 0]].conj() * turns - mean @ waves).view(float)
    # The best start lies between two points. What sliding there, and turning back, would remove is no offset.
    along = np.outer(np.arange(detail.slides + 1), angles)
    slides = np.vstack([np.cos(along), np.sin(along[1:])]) * (np.roll(mean, -1) - np.roll(mean, 1))
    moves = np.linalg.qr((np.vstack([slides, 1j * mean]) @ waves).view(float).T)[0]
    return np.asarray(offsets - offsets @ moves @ moves.T).view(complex)
