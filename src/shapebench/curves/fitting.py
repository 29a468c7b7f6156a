"""Step C1: from outlines, or from landmarks, to a true model."""

from typing import get_args

import numpy as np

from .. import _checks, alignment
from .._blas import single_threaded_blas
from .._types import Floats, ShapesLike
from ..errors import InputError
from ..findings import Fit, Spelling, Suspects, keyword, labels_of, survivors
from ..model import PointDistributionModel
from . import polylines, start
from .screening.orientation import Corresponding
from .screening.outlines import screen
from .splines import MAX_LANDMARKS

DEFAULT_LANDMARKS = 64


def model_from_outlines(
    outlines: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int = DEFAULT_LANDMARKS,
    resample: bool = True,
    find_start: bool | None = None,
    mirror: bool = False,
    suspects: Suspects = "refuse",
) -> PointDistributionModel:
    """Build a true model from outlines (step C1): landmarks, Procrustes alignment to unit norm, Eq. 1.

    The landmarks are placed afresh. For points that correspond already, such as a method's, use
    `model_from_landmarks`. Outlines traced against the majority's direction are reversed first.

    Args:
        outlines: at least two curves whose first points (both ends, if open) correspond.
        closed: whether each outline's last point joins its first.
        n_landmarks: how many landmarks to place, at equal arc length.
        resample: if False, this is `model_from_landmarks`, and `n_landmarks` is not used.
        find_start: for closed outlines. True searches for a common start, and False takes the first points on
            trust. By default they are taken unless they plainly do not correspond, which is an error.
        mirror: whether to mirror the outlines that are mirror images of the majority.
        suspects: what to do about outlines that would ruin the model: "refuse", "leave-out" or "keep".

    Raises:
        ScreeningError: for mirrored outlines, stray points, points out of order or starts that differ.
    """
    n_landmarks = _checks.count(n_landmarks, "n_landmarks", least=3, most=MAX_LANDMARKS)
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
    given = _checks.point_sets(outlines, "outlines", least_points=3)
    if len(given) < 2:
        raise InputError(f"a model needs at least 2 outlines, got {len(given)}")

    labels, used, findings = labels_of(outlines, len(given)), np.arange(len(given)), []
    trust_starts = closed and find_start is not None
    while True:  # leaving shapes out can uncover a lesser fault
        curves = _without_closing_points([given[i] for i in used], how)
        oriented, found = screen(
            curves, how, spell, mirror=mirror, trust_starts=trust_starts, keep=suspects == "keep"
        )
        if oriented is not None:
            break
        findings += [finding.among(used) for finding in found]
        used = survivors(findings, labels, suspects, spell)

    curves, landmarks = oriented.curves, oriented.points
    if n_landmarks is not None and (find_start or n_landmarks != landmarks.shape[1]):
        starts = start.common_starts(curves) if find_start else np.zeros(len(curves))
        landmarks = polylines.resample_all(curves, n_landmarks, starts, closed=closed)
    _checks.count(landmarks.shape[1], "the number of landmarks", least=3, most=MAX_LANDMARKS)
    model = PointDistributionModel.fit(alignment.align(landmarks), closed=closed, procrustes_aligned=True)
    return Fit(
        model,
        len(used),
        [finding.left_out() for finding in findings] + [remark.among(used) for remark in found],
    )


def _without_closing_points(curves: list[Floats], how: Corresponding) -> list[Floats]:
    repeated = [how.closed and polylines.repeats_first(curve) for curve in curves]
    if how.landmarks and not all(repeated) and len({len(curve) for curve in curves}) == 1:
        return curves  # two landmarks that happen to meet on some shapes
    return [curve[:-1] if drop else curve for curve, drop in zip(curves, repeated, strict=True)]
