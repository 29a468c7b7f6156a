"""Sliding semilandmarks, by ktch."""

import numpy as np

from .... import _checks
from ...._types import Complexes, Floats, ShapesLike
from ....alignment import as_complex, as_points
from ....errors import InputError
from ....methods.quiet import FILTERS, muted, package, quietly
from ...registration import Fits, Polyline
from .common import aligned, locate, prepared

_CRITERIA = ("bending_energy", "procrustes_distance")


def sliding(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    criterion: str = "bending_energy",
    max_iterations: int = 10,
) -> Floats:
    """Start at equal arc length, and slide all landmarks but the first (and an open contour's last).

    Args:
        criterion: what sliding minimises, "bending_energy" or "procrustes_distance".
        max_iterations: passes of alignment and sliding.
    """
    if criterion not in _CRITERIA:
        raise InputError(f"criterion must be {' or '.join(_CRITERIA)}, got {criterion!r}")
    max_iterations = _checks.count(max_iterations, "max_iterations")
    ktch = package("ktch.landmark", "ktch")
    with quietly():
        given, even = prepared(contours, closed, n_landmarks)
        polygons = aligned(given, even)  # ktch averages before it rotates, and its rotations may mirror
        analysis = muted(ktch.GeneralizedProcrustesAnalysis)(
            curves=ktch.define_curve_sliders([*range(n_landmarks), *([0] if closed else [])]),
            sliding_criterion=criterion,
            max_iter=max_iterations,
        )
        with FILTERS:  # scikit-learn swaps them
            slid = analysis.fit_transform(polygons.reshape(len(polygons), -1)).reshape(polygons.shape)
        positions = [
            locate(as_points(_onto(as_complex(points), polygon, closed)), polygon, closed)
            for points, polygon in zip(slid, polygons, strict=True)
        ]
    return given.landmarks(np.array(positions))


def _onto(slid: Complexes, polygon: Floats, closed: bool) -> Complexes:
    """Undo ktch's alignment of points that it slid along `polygon`. Both are centred."""
    guess = slid * np.vdot(slid, as_complex(polygon)) / np.vdot(slid, slid)
    placed: Complexes = Fits.refine(guess[None], Polyline(polygon, closed)).placed[0]
    return placed
