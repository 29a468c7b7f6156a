"""A curve's region as the coupling sees it: points round its boundary, and the directions there."""

import numpy as np

from .._types import Floats
from ..alignment import as_complex, plane_matrices
from . import polylines, splines

_POINTS = 256  # or one for each landmark, if that is more
_CHORD_POINTS = 24


def points(landmarks: Floats, closed: bool) -> Floats:
    """From (k, m, 2) landmarks, or from moves of them, to (k, p, 2) points. An open curve gains its chord."""
    curves = splines.catmull_rom(landmarks, closed=closed, steps=-(-_POINTS // landmarks.shape[1]))
    if closed:
        return curves
    along = np.linspace(0, 1, _CHORD_POINTS + 2)[1:-1, None]
    return np.concatenate([curves, curves[:, -1:] + along * (curves[:, :1] - curves[:, -1:])], axis=1)


def local_axes(boundary: Floats) -> tuple[Floats, Floats]:
    """Each point's outward normal and counter-clockwise tangent, and the length that it stands for."""
    z = as_complex(boundary)
    tangents = (np.roll(z, -1) - np.roll(z, 1)) / 2
    outwards = -1j if polylines.signed_area(boundary) >= 0 else 1j
    return plane_matrices(outwards * np.exp(1j * np.angle(tangents))), np.abs(tangents)
