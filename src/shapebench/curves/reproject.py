"""Putting landmarks back on their contours, from the contours alone.

A tool may leave them in an aligned frame, and a network leaves them a little beside the contour. Misses are
shares of the landmarks' size, which is the diagonal of their bounding box.
"""

from typing import NamedTuple

import numpy as np

from .. import _blas
from .._types import Complexes, Floats
from ..alignment import as_complex, as_points
from ..benchmark.challenge import Challenge
from ..errors import LandmarkError
from . import splines
from .placement import TOLERANCE
from .registration import EXACT, MIN_LANDMARKS, Fits, Polyline, fit, size_of

# The most by which a shape's landmarks may miss, rms and at any one, and still be moved to the contour.
_MAX_RMS_MISS = 0.02
_MAX_MISS = 0.06

_EXPLAINED = 3  # a transform explains landmarks near their contour if it cuts their misses so many times
_JUDGED = 50  # rough fits that are compared with other explanations
_OTHER_CONTOUR = 1.2  # on another contour they must miss by so many times as much
_STRETCH = 0.6  # and a stretch must leave this share of their misses


class _Placed(NamedTuple):
    """One shape's landmarks on its contour. `rough` is their transform, if it fit only loosely."""

    points: Complexes
    misses: Floats
    rough: Fits | None = None


def _rms(misses: Floats) -> float:
    return float(np.sqrt(np.mean(misses**2)))


def _near(rms: float, worst: float) -> bool:
    return rms <= _MAX_RMS_MISS and worst <= _MAX_MISS


def _projected(z: Complexes, curve: Polyline, rough: Fits | None = None) -> _Placed:
    feet = curve.nearest(z)[0]
    return _Placed(feet, np.linalg.norm(as_points(feet - z), axis=1) / size_of(z), rough)


def _curves(contour: Floats, closed: bool) -> list[Polyline]:
    """Landmarks on the spline through a sparse contour's points are on that contour too."""
    polyline = Polyline(contour, closed)
    steps = splines.points_per_segment(len(contour), closed)
    spline = splines.catmull_rom(contour, closed=closed, steps=steps)
    sparse = polyline.distances(as_complex(spline)).max() > TOLERANCE / 5 * polyline.size
    return [polyline, Polyline(spline, closed)] if sparse else [polyline]


def _place(z: Complexes, contour: Floats, closed: bool) -> _Placed:
    size = size_of(z)
    if Polyline(contour, closed).distances(z).max() <= TOLERANCE * size:
        return _Placed(z, np.zeros(len(z)))
    curves = _curves(contour, closed)
    curve, distances = min(((c, c.distances(z)) for c in curves), key=lambda pair: pair[1].max())
    if distances.max() <= TOLERANCE * size:
        return _Placed(z, np.zeros(len(z)))
    if size and _near(rms := _rms(distances) / size, distances.max() / size):
        if len(z) >= MIN_LANDMARKS:
            tried = (f for c in curves for f in (Fits.refine(z[None], c), fit(z, c, search=False)))
            fits = min(tried, key=lambda f: f.rms[0])
            if _EXPLAINED * fits.margin * fits.rms[0] < rms and not fits.ambiguous:
                return _projected(fits.placed[0], fits.curve)
        return _projected(z, curve)
    fits = _best_fits(z, curves)
    return _projected(fits.placed[0], fits.curve, rough=None if fits.good else fits)


def _best_fits(z: Complexes, curves: list[Polyline]) -> Fits:
    """The one way to lay landmarks from another frame on the contour."""
    if len(z) < MIN_LANDMARKS or size_of(z) == 0:
        raise LandmarkError(
            f"it takes {MIN_LANDMARKS} different landmarks to fix a rotation, scale and shift"
        )
    z = (z - z.mean()) / size_of(z)
    fits = fit(z, curves[0])
    if fits.rms[0] > EXACT:
        fits = min([fits, *(fit(z, curve) for curve in curves[1:])], key=lambda f: f.rms[0])
        mirrored = fit(z.conj(), fits.curve, search=not fits.good)
        if _near(mirrored.rms[0], mirrored.worst[0]) and mirrored.rms[0] * mirrored.margin < fits.rms[0]:
            raise LandmarkError("they fit as a mirror image. Were x and y swapped, or an axis flipped?")
    if not _near(fits.rms[0], fits.worst[0]):
        best = (
            f" (the best misses by {fits.rms[0]:.1%} of their size rms and {fits.worst[0]:.1%} at most, "
            f"where {_MAX_RMS_MISS:.1%} and {_MAX_MISS:.1%} are allowed)"
        )
        raise LandmarkError(
            f"no rotation, scale and shift fits them to it{best if np.isfinite(fits.rms[0]) else ''}. "
            "Do they belong to another shape or challenge, or were they deformed?"
        )
    if fits.ambiguous:
        raise LandmarkError(
            "they fit it equally well in more than one way: it is symmetric, or they are too few. Return "
            "them in the contour's own coordinates"
        )
    return fits


def _miss_after_stretch(fits: Fits) -> float:
    """The rms miss that the best small affine map would leave."""
    z = fits.placed[0]
    feet, away = fits.curve.nearest(z)
    x, y = as_points((z - z.mean()) / size_of(z)).T
    effects = np.array([part * term for part in (away.real, away.imag) for term in (1, x, y)]).T
    misses = ((z - feet) * away.conj()).real / size_of(z)
    return _rms(misses - effects @ np.linalg.lstsq(effects, misses)[0])


def _judge_rough_fits(placed: list[_Placed], challenge: Challenge) -> None:
    """Stretched landmarks fit roughly too, and so do those of another shape of the same model."""
    rough = [(i, shape.rough) for i, shape in enumerate(placed) if shape.rough][:_JUDGED]
    if not rough:
        return
    misses = []
    for i, fits in rough:
        rival = Polyline(challenge.contours[(i + 1) % len(placed)], challenge.closed)
        misses.append((fits.rms[0], fit(fits.placed[0], rival).rms[0], _miss_after_stretch(fits)))
    own, other, stretched = map(_rms, np.transpose(misses))
    if other < _OTHER_CONTOUR * own or stretched < _STRETCH * own:
        raise _refusal(
            challenge,
            rough[0][0],
            "no rotation, scale and shift fits them to it closely, and the misses do not look like noise. "
            "Are the shapes in another order, or were they deformed?",
        )


def _refusal(challenge: Challenge, i: int, reason: object) -> LandmarkError:
    return LandmarkError(f"shape {i} ({challenge.ids[i]}): cannot put the landmarks on the contour: {reason}")


def put_back(landmarks: Floats, challenge: Challenge) -> tuple[Floats, float]:
    """Move (n, m, 2) `landmarks` to the nearest points of their contours.

    Those in another frame are first rotated, scaled and shifted. A shape whose landmarks are on its contour
    already is left exactly as it is. Returns them, and the mean miss that the last move closed.

    Raises:
        LandmarkError: if a shape's landmarks fit its contour in no way, or in several.
    """
    shapes = as_complex(landmarks)
    placed = []
    with _blas.single_threaded_blas():
        for i, contour in enumerate(challenge.contours):
            try:
                placed.append(_place(shapes[i], contour, challenge.closed))
            except LandmarkError as error:
                raise _refusal(challenge, i, error) from None
        _judge_rough_fits(placed, challenge)
    points, misses, _ = zip(*placed, strict=True)
    return as_points(np.array(points)), float(np.mean(misses))
