"""The baseline: landmarks at equal arc length."""

from ... import _checks
from ..._types import Floats, ShapesLike
from .contour_set import ContourSet


def arc_length(contours: ShapesLike, *, closed: bool, n_landmarks: int) -> Floats:
    """Space landmarks evenly between open contours' ends, or from the start that best aligns closed ones."""
    n_landmarks = _checks.count(n_landmarks, "n_landmarks", least=3)
    given = ContourSet.of(contours, closed=closed)
    return given.landmarks(given.even(n_landmarks))
