"""Procrustes analysis of outlines that are held as rows of complex numbers, centred and of unit norm.

A shape's *misfit* is its squared full Procrustes distance from another, from 0 to 1. `alignment` does the
work; what curves add is that a closed one may start from any of its points.
"""

import numpy as np

from .. import alignment
from .._types import Complexes, Floats
from ..alignment import as_complex, as_points
from . import polylines


def of(landmarks: Floats) -> Complexes:
    """From (n, m, 2) points."""
    return as_complex(alignment.preshapes(landmarks))


def resampled(curves: list[Floats], n_points: int, *, closed: bool) -> Complexes:
    """From points at equal arc length on each curve."""
    return of(polylines.resample_all(curves, n_points, np.zeros(len(curves)), closed=closed))


def mean(z: Complexes) -> Complexes:
    return as_complex(alignment.mean_shape(as_points(z)))


def misfits(z: Complexes, reference: Complexes | None = None) -> Floats:
    """From `reference`, which is by default their mean."""
    _, fits = alignment.best_rotations(as_points(z), as_points(mean(z) if reference is None else reference))
    return 1 - fits**2


def overlaps_by_start(z: Complexes, reference: Complexes) -> Complexes:
    """Entry k is the inner product with `reference` when a shape starts from its k-th point.

    Its size says how well they match from there, and its angle how far the shape is turned.
    """
    return np.fft.ifft(np.fft.fft(z) * np.fft.fft(reference).conj())


def posed(z: Complexes, reference: Complexes, *, any_start: bool) -> Complexes:
    """The shapes rotated onto `reference`, each from its best start if `any_start`."""
    if any_start:
        starts = np.abs(overlaps_by_start(z, reference)).argmax(axis=1)
        z = np.take_along_axis(z, (np.arange(z.shape[1]) + starts[:, None]) % z.shape[1], axis=1)
    return as_complex(alignment.superimposed(as_points(z), as_points(reference))[0])
