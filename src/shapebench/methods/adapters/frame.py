"""What every adapted package needs done before it runs and after."""

import numpy as np

from ... import _checks
from ..._types import CurvesLike, Floats
from ...errors import InputError
from ...geometry import polylines, procrustes
from ..arc_length import prepare


class Frame:
    """Contours with one direction and a common start. Positions are shares of the length from that start."""

    def __init__(self, contours: CurvesLike, *, closed: bool, n_landmarks: int) -> None:
        self.curves, self.starts = prepare(contours, closed=closed)
        if len(self.curves) < 2:
            raise InputError("contours must hold at least 2 shapes, got 1")
        self.closed = closed
        self.even = polylines.even_positions(
            _checks.count(n_landmarks, "n_landmarks", least=3), closed=closed
        )

    def points(self, positions: Floats) -> Floats:
        """The contours' points at (m,) or (n, m) `positions`."""
        shifted = self.starts[:, None] + positions
        return np.array(
            [polylines.points_at(c, p, closed=self.closed) for c, p in zip(self.curves, shifted, strict=True)]
        )

    def aligned(self, positions: Floats) -> Floats:
        """The same points centred, rotated onto their mean and scaled to an rms radius of 1."""
        shapes: Floats = procrustes.align(self.points(positions)) * np.sqrt(len(positions))
        return shapes

    def locate(self, points: Floats, samples: Floats) -> Floats:
        """The positions, in order, of m `points` near `samples` of one contour taken at equal arc length."""
        from scipy.optimize import isotonic_regression

        knots = polylines.vertex_positions(samples, closed=self.closed)
        along = polylines.project(samples, points, closed=self.closed)[0]
        positions = np.interp(along, knots, np.linspace(0, 1, len(knots)))
        if self.closed:
            positions -= np.round(positions - self.even)
        rising: Floats = isotonic_regression(positions).x
        return rising.clip(max=rising[0] + 1)
