"""Choosing the frame that a grid is laid in."""

from collections.abc import Sequence

import numpy as np

from ..._types import Floats
from ..rotations import about
from . import casting
from .grid import frame_of

TILTS = about(np.array([[0.32, 0.43, 0.58], [-0.41, 0.27, 1.93], [0.22, -0.36, -1.07]]))
_FLATTEST = 1e-8  # the least extent that is told from none, as a share of the greatest
_SOME = 256  # points of each set, that choose the axes


def fitted(point_sets: Sequence[Floats], tilt: Floats = TILTS[0]) -> Floats:
    """A frame in which the points reach alike along their principal axes, so a plate is as easy as a cube.

    Its third axis is tilted from the one along which they are thinnest, since flat faces often lie along
    that.
    """
    some = np.concatenate([points[:: len(points) // _SOME + 1] for points in point_sets])
    centre = some.sum(axis=0) / len(some)
    some -= centre
    some /= np.abs(some).max() or 1.0
    upright = frame_of(centre, axes := np.linalg.eigh(some.T @ some)[1][:, ::-1])
    # All the points give the extents. A few could miss a whole dimension, as a cone's rim would its apex.
    corners = np.concatenate([casting.box(points, upright) for points in point_sets])
    extents = corners.max(axis=0) - corners.min(axis=0)
    return frame_of(centre, axes / (extents + _FLATTEST * (extents.max() or 1.0)) @ tilt)
