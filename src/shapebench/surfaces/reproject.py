"""Putting landmarks back on their surfaces.

A tool may leave them in an aligned frame, and a network leaves them a little beside the surface. Only a
surface's geometry is used, which for a mesh is what the method had too.
"""

from typing import NamedTuple

import numpy as np

from .._blas import single_threaded_blas
from .._threads import parallel_map
from .._types import Floats
from ..alignment import Similarities
from ..benchmark.challenge import Key
from ..errors import LandmarkError
from . import geometry, placement, registration
from .placement import MAX_MISS, MAX_RMS_MISS, Site

MIN_LANDMARKS = 12  # a similarity has seven parameters, and each landmark fixes one

_EXACT = 1e-4  # an rms miss, in the landmarks' rms radii
_EXPLAINED = 3  # a transform explains landmarks near their surface if it cuts their misses so many times
_RIVAL = 1.3  # another pose must miss by so many times as much
_JUDGED = 12  # rough fits that are compared with other explanations
_OTHER_SURFACE = 1.2  # on another surface they must miss by so many times as much
_STRETCH = 0.6  # and a stretch must leave this share of their misses


class _Placed(NamedTuple):
    """One shape's landmarks on its surface. `rough` is where they were laid, if they fit only loosely."""

    points: Floats
    miss: float
    rough: Floats | None = None


def _rms(vectors: Floats) -> float:
    return float(np.linalg.norm(vectors) / len(vectors) ** 0.5)


def _projected(points: Floats, site: Site, *, rough: bool = False) -> _Placed:
    steps = site.target.misses(points)
    return _Placed(
        points + steps, np.linalg.norm(steps, axis=1).mean() / site.size, points if rough else None
    )


def _place(points: Floats, site: Site) -> _Placed:
    if site.holds(points):
        return _Placed(points, 0.0)
    can_fit = len(np.unique(points, axis=0)) >= MIN_LANDMARKS
    if site.is_near(points):
        if can_fit:
            centre = points.mean(axis=0)
            in_place = Similarities(np.eye(3)[None], centre[None])
            fit = registration.refine(points - centre, site.target, in_place, 20, rescale=True)
            if _EXPLAINED * fit.misses[0] < _rms(site.target.misses(points)):
                points = fit.poses.apply((points - centre)[None])[0]
        return _projected(points, site)
    if not can_fit:
        raise LandmarkError(
            f"It takes {MIN_LANDMARKS} different landmarks to fix a rotation, scale and shift."
        )
    return _from_another_frame(registration.standardised(points), site)


def _from_another_frame(points: Floats, site: Site) -> _Placed:
    fits = registration.search(points, site.target, thorough=False)
    if fits.misses[0] > _EXACT:
        fits = registration.search(points, site.target, thorough=True)
    if (rough := fits.misses[0] > _EXACT) and placement.is_mirrored(points, site.target, fits.misses[0]):
        raise LandmarkError(placement.MIRRORED)
    placed = points @ fits.poses.matrices[0] + fits.poses.shifts[0]
    if not site.is_near(placed):
        shares = site.misses(placed) / site.size
        raise LandmarkError(
            f"No rotation, scale and shift fits them to it: the best misses by {_rms(shares):.1%} of its "
            f"size rms and {shares.max():.1%} at most, where {MAX_RMS_MISS:.1%} and {MAX_MISS:.1%} are "
            "allowed. Do they belong to another shape or challenge, or were they deformed?"
        )
    if (fits.misses[1:] < _RIVAL * fits.misses[0] + _EXACT).any():
        raise LandmarkError(
            "They fit it equally well in more than one way: it is symmetric, or they are too few. Return "
            "them in the surface's own coordinates."
        )
    return _projected(placed, site, rough=rough)


def _other_explanations(placed: Floats, site: Site, other: Site) -> tuple[float, float, float]:
    """The rms miss as it is, on another surface, and after the best small affine map."""
    points, steps = (
        registration.standardised(placed),
        site.target.misses(placed) / geometry.rms_radius(placed),
    )
    effects = geometry.unit(steps)[:, :, None] * np.column_stack([points, np.ones(len(points))])[:, None]
    effects, lengths = effects.reshape(len(points), -1), np.linalg.norm(steps, axis=1)
    left = lengths - effects @ np.linalg.lstsq(effects, lengths)[0]
    stretched = _rms(left) / np.sqrt(
        max(1 - 12 / len(points), 1e-3)
    )  # twelve parameters explain some of anything
    return _rms(lengths), registration.search(points, other.target, thorough=False).misses[0], stretched


def _refusal(site: Site, reason: object) -> LandmarkError:
    return LandmarkError(f"{site.name}: cannot put the landmarks on the surface. {reason}")


@single_threaded_blas()
def put_back(landmarks: Floats, key: Key, threads: int) -> tuple[Floats, float]:
    """Move (n, m, 3) `landmarks` to the nearest points of their surfaces.

    Those in another frame are first rotated, scaled and shifted. A shape whose landmarks are on its surface
    already is left exactly as it is. Returns them, and the mean miss that the last move closed.

    Raises:
        LandmarkError: if a shape's landmarks fit its surface in no way, or in several.
    """
    closure, n = placement.closure_of(key), len(landmarks)

    def site(i: int) -> Site:
        return Site(key, closure, i % n)

    def place(i: int) -> _Placed | LandmarkError:
        try:
            return _place(landmarks[i].clip(-1e100, 1e100), own := site(i))
        except LandmarkError as error:
            return _refusal(own, error)

    placed: list[_Placed] = []
    for start in range(0, n, 2 * threads):  # so that the first shape at fault is the one named, and soon
        for found in parallel_map(place, range(start, min(start + 2 * threads, n)), threads):
            if isinstance(found, LandmarkError):
                raise found
            placed.append(found)

    # Stretched landmarks fit roughly too, and so do those of another shape of the same model.
    if rough := [(i, shape.rough) for i, shape in enumerate(placed) if shape.rough is not None][:_JUDGED]:
        misses = parallel_map(lambda r: _other_explanations(r[1], site(r[0]), site(r[0] + 1)), rough, threads)
        own, other, stretched = map(_rms, np.transpose(misses))
        if other < _OTHER_SURFACE * own or stretched < _STRETCH * own:
            raise _refusal(
                site(rough[0][0]),
                "No rotation, scale and shift fits them to it closely, and the misses do not look like "
                "noise. Are the shapes in another order, or were they deformed?",
            )
    return np.array([shape.points for shape in placed]), float(np.mean([shape.miss for shape in placed]))
