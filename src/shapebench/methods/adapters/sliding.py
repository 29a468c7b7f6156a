"""Sliding semilandmarks, by ktch."""

import numpy as np

from ... import _checks
from ..._types import Complexes, CurvesLike, Floats
from ...errors import InputError
from ...geometry.polylines import as_complex, as_points
from ...geometry.registration import Curve, Fits
from .frame import Frame
from .quiet import FILTERS, muted, package, quietly

_CRITERIA = ("bending_energy", "procrustes_distance")


def sliding(
    contours: CurvesLike,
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
    ktch = package("ktch.landmark")
    with quietly():
        frame = Frame(contours, closed=closed, n_landmarks=n_landmarks)
        polygons = frame.aligned(frame.even)  # ktch averages before it rotates, and its rotations may mirror
        analysis = muted(ktch.GeneralizedProcrustesAnalysis)(
            curves=ktch.define_curve_sliders([*range(n_landmarks), *([0] if closed else [])]),
            sliding_criterion=criterion,
            max_iter=max_iterations,
        )
        with FILTERS:  # scikit-learn swaps them
            slid = analysis.fit_transform(polygons.reshape(len(polygons), -1)).reshape(polygons.shape)
        positions = [
            frame.locate(as_points(_onto(as_complex(points), polygon, closed)), polygon)
            for points, polygon in zip(slid, polygons, strict=True)
        ]
    return frame.points(np.array(positions))


def _onto(slid: Complexes, polygon: Floats, closed: bool) -> Complexes:
    """Undo ktch's alignment of points that it slid along `polygon`. Both are centred."""
    guess = slid * np.vdot(slid, as_complex(polygon)) / np.vdot(slid, slid)
    placed: Complexes = Fits.refine(guess[None], Curve(polygon, closed)).placed[0]
    return placed
