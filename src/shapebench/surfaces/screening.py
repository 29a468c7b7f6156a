"""Screening points in space that should correspond: a mesh's vertices, or a method's landmarks.

Poor correspondence passes. What is refused is a shape that has none with the others, or is their mirror
image.
"""

import numpy as np
from numpy.typing import NDArray

from .. import alignment, hands
from .._types import Floats
from ..findings import Finding, Spelling, sift

MIRROR_IMAGES = "some shapes are mirror images of the others, as left bones are of right ones"
MIRRORED = "mirrored to match the majority"

_MOST_POINTS = 2048  # that are looked at, for a mirror image
_CLEARLY = 2.0  # times nearer, for a mirror image to be the likelier
GAPS = hands.Gaps(0.002, 0.01)
_UNRELATED = 0.5  # a Procrustes distance that shapes which correspond do not reach
_TIMES_THE_USUAL = 4.0
_STRAY = 0.5, 8.0  # rms radii from the usual shape, and times the usual worst miss


def mirror_remedy(spell: Spelling) -> str:
    return f"To mirror them, pass {spell('mirror', True)}."


def screen(
    shapes: Floats, if_mirrored: str = "Mirror them before their landmarks are placed."
) -> list[Finding]:
    """The reasons to refuse (n, m, 3) `shapes`."""

    def mirrors(members: list[Floats]) -> Finding:
        return Finding(np.flatnonzero(mirrored(np.array(members))), MIRROR_IMAGES, if_mirrored)

    return sift(list(shapes), [_without_extent, mirrors, _unrelated, _strays])[0]


def _without_extent(shapes: list[Floats]) -> Finding:
    found = np.flatnonzero([not np.ptp(shape, axis=0).any() for shape in shapes])
    return Finding(found, "all the points of some shapes coincide", can_keep=False)


def _distances(preshapes: Floats, reference: Floats) -> Floats:
    return np.asarray(np.sqrt((1 - alignment.best_rotations(preshapes, reference)[1] ** 2).clip(0)))


def _most_ordinary(preshapes: Floats) -> Floats:
    """The one of a few that is nearest to the nearer half of them all."""
    few = preshapes[:: len(preshapes) // 7 + 1]
    return max(few, key=lambda one: -np.sort(_distances(preshapes, one))[len(preshapes) // 2])  # type: ignore[no-any-return]


def mirrored(shapes: Floats) -> NDArray[np.bool_]:
    """The minority, if the shapes have two hands."""
    preshapes = alignment.preshapes(shapes[:, :: shapes.shape[1] // _MOST_POINTS + 1])
    reference = _most_ordinary(preshapes)
    distances = np.array([_distances(side, reference) for side in (preshapes, -preshapes)])
    if (other := hands.minority(distances, GAPS)) is not None and other.any():
        return other
    # A few shapes may not show two clusters, but one may still stand out from what shapes differ by.
    (given, reflected), usual = distances, np.median(distances.min(axis=0))
    other = (given > _CLEARLY * np.maximum(reflected, usual)) & (given - reflected > GAPS.least)
    return hands.rarer(other)


def _unrelated(shapes: list[Floats]) -> Finding:
    preshapes = alignment.preshapes(np.array(shapes))
    distances = _distances(preshapes, _most_ordinary(preshapes))
    usual = np.sort(distances)[len(distances) // 2]
    found = np.flatnonzero(
        distances > (_UNRELATED if usual > _UNRELATED else max(_UNRELATED, _TIMES_THE_USUAL * usual))
    )
    fault = (
        "the points of some shapes do not correspond to the others': they are in another order, or damaged"
    )
    return Finding(found, fault, can_leave_out=usual <= _UNRELATED)


def _strays(shapes: list[Floats]) -> Finding:
    """A point that has only swapped places with another is still on the shape, and passes."""
    aligned = alignment.align(np.array(shapes)) * np.sqrt(len(shapes[0]))  # of rms radius 1
    usual = np.median(aligned, axis=0)
    misses = np.linalg.norm(aligned - usual, axis=2)
    worst, points = misses.max(axis=1), misses.argmax(axis=1)
    suspects = np.flatnonzero(worst > _STRAY[1] * np.median(worst))
    gaps = [np.linalg.norm(usual - aligned[i, points[i]], axis=1).min() for i in suspects]
    found = suspects[np.greater(gaps, _STRAY[0])]
    details = [f" (point {points[i]})" for i in found]
    return Finding(found, "a point of some shapes is far from where it is on the others", details=details)
