"""Step C1: from outlines, or from landmarks, to a true model."""

from typing import get_args

import numpy as np

from .. import _checks, alignment
from .._blas import single_threaded_blas
from .._types import Progress, ShapesLike
from ..errors import InputError
from ..findings import Fit, Spelling, Suspects, keyword
from ..model import PointDistributionModel
from ..specimens.correspond import correspond
from ..study.arguments import MethodLike
from . import polylines, start
from .kind import Curve
from .screening import sets
from .screening.orientation import Corresponding
from .splines import MAX_LANDMARKS


def model_from_outlines(
    outlines: ShapesLike,
    *,
    closed: bool,
    method: MethodLike | None = None,
    n_landmarks: int = Curve.usual_landmarks,
    resample: bool = True,
    find_start: bool | None = None,
    mirror: bool = False,
    suspects: Suspects = "refuse",
    threads: int | None = None,
    progress: Progress | None = None,
) -> PointDistributionModel:
    """Build a true model from outlines (step C1): landmarks, Procrustes alignment to unit norm, Eq. 1.

    The landmarks are placed afresh. For points that correspond already, such as a method's, use
    `model_from_landmarks`. Outlines traced against the majority's direction are reversed first.

    Args:
        outlines: at least two curves whose first points (both ends, if open) correspond.
        closed: whether each outline's last point joins its first.
        method: what places the landmarks, as in `correspond`. Closed outlines may then start anywhere. By
            default they go at equal arc length. The model's `made_by` says which it was.
        n_landmarks: how many landmarks to place.
        resample: if False, this is `model_from_landmarks`, and `n_landmarks` is not used.
        find_start: for closed outlines. True searches for a common start, and False takes the first points on
            trust. By default they are taken unless they plainly do not correspond, which is an error.
        mirror: whether to mirror the outlines that are mirror images of the majority.
        suspects: what to do about outlines that would ruin the model: "refuse", "leave-out" or "keep".
        threads, progress: for a `method`.

    Raises:
        ScreeningError: for mirrored outlines, stray points, points out of order or starts that differ.
    """
    n_landmarks = _checks.count(n_landmarks, "n_landmarks", least=3, most=MAX_LANDMARKS)
    if method is not None:
        if not resample or find_start is False:
            raise InputError("a method places its own landmarks, so drop resample=False and find_start=False")
        return correspond(
            outlines, method, closed=closed, n_landmarks=n_landmarks, mirror=mirror, suspects=suspects,
            threads=threads, progress=progress,
        ).model  # fmt: skip
    count = n_landmarks if resample else None
    return fit_outlines(outlines, closed, count, find_start, mirror, suspects).model


def model_from_landmarks(
    landmarks: ShapesLike, *, closed: bool, mirror: bool = False, suspects: Suspects = "refuse"
) -> PointDistributionModel:
    """The model of (n, m, 2) corresponding landmarks in any poses: Procrustes alignment to unit norm, Eq. 1.

    The options and errors are those of `model_from_outlines`.
    """
    return model_from_outlines(landmarks, closed=closed, resample=False, mirror=mirror, suspects=suspects)


@single_threaded_blas()
def fit_outlines(
    outlines: ShapesLike,
    closed: bool,
    n_landmarks: int | None,
    find_start: bool | None,
    mirror: bool,
    suspects: Suspects,
    spell: Spelling = keyword,
) -> Fit:
    """`model_from_outlines`, with options named by `spell`. With no `n_landmarks`, the points are kept."""
    how = Corresponding(_checks.flag(closed, "closed"), n_landmarks is None, bool(find_start))
    mirror = _checks.flag(mirror, "mirror")
    _checks.choice(suspects, "suspects", get_args(Suspects))
    if find_start and (how.landmarks or not closed):
        raise InputError("a common start can be searched for only on closed outlines that are resampled")
    oriented, used, remarks = sets.screened(
        outlines, how, mirror, suspects, spell, trust_starts=closed and find_start is not None
    )
    curves, landmarks = oriented.curves, oriented.points
    if n_landmarks is not None and (find_start or n_landmarks != landmarks.shape[1]):
        starts = start.common_starts(curves) if find_start else np.zeros(len(curves))
        landmarks = polylines.resample_all(curves, n_landmarks, starts, closed=closed)
    _checks.count(landmarks.shape[1], "the number of landmarks", least=3, most=MAX_LANDMARKS)
    made_by = None if n_landmarks is None else "arc-length"
    model = PointDistributionModel.fit(
        alignment.align(landmarks), closed=closed, procrustes_aligned=True, made_by=made_by
    )
    return Fit(model, len(used), remarks)
