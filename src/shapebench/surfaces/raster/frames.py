"""Choosing the frame that a grid is laid in."""

import numpy as np

from ..._types import Floats
from ..rotations import about
from .batches import AnyBatch
from .grid import frame_of

TILTS = about(np.array([[0.32, 0.43, 0.58], [-0.41, 0.27, 1.93], [0.22, -0.36, -1.07]]))
_FLATTEST = 1e-8  # the least extent that is told from none, as a share of the greatest


def fitted(batch: AnyBatch, tilt: Floats = TILTS[0], runs: int = 1) -> Floats:
    """For each of so many equal runs of meshes, a frame in which they reach alike along their principal axes,
    so that a plate is as easy as a cube.

    Its third axis is tilted from the one along which they are thinnest, since flat faces often lie along
    that.
    """
    centres, scatters = batch.moments(runs)
    axes = np.linalg.eigh(scatters)[1][..., ::-1]
    # All the vertices give the extents. A few could miss a whole dimension, as a cone's rim would its apex.
    extents = np.ptp(batch.boxes(frame_of(centres, axes)).reshape(runs, -1, 3), axis=1, keepdims=True)
    greatest = extents.max(axis=2, keepdims=True)
    return frame_of(centres, axes / (extents + _FLATTEST * np.where(greatest, greatest, 1)) @ tilt)
