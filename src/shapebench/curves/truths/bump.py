"""A 3 × 1 box with a half-disc of radius 0.3 on top, whose centre is normal about the middle.

The landmarks are linear in the centre, so the model is exact: one mode, with no population and no alignment.
"""

import numpy as np

from ..._types import Complexes
from ...alignment import as_points
from ...model import PointDistributionModel
from .outlining import heading

_RADIUS = 0.3
_DEVIATION = 0.3


def landmarks(centre: float) -> Complexes:
    """From the lower left corner, with one landmark on each corner and on each foot of the bump."""

    def side(start: complex, end: complex, count: int) -> Complexes:
        return np.asarray(np.linspace(start, end, count, endpoint=False), dtype=complex)

    top = centre + 0.5j
    return np.concatenate(
        [
            side(-1.5 - 0.5j, 1.5 - 0.5j, 20),
            side(1.5 - 0.5j, 1.5 + 0.5j, 7),
            side(1.5 + 0.5j, top + _RADIUS, 10),
            top + _RADIUS * heading(np.linspace(0, 180, 10, endpoint=False)),
            side(top - _RADIUS, -1.5 + 0.5j, 10),
            side(-1.5 + 0.5j, -1.5 - 0.5j, 7),
        ]
    )


def model() -> PointDistributionModel:
    mean = as_points(landmarks(0))
    mode = as_points(landmarks(_DEVIATION)) - mean
    return PointDistributionModel(mean, np.outer(mode, mode), closed=True)
