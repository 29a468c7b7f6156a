"""Screening a user's whole set of outlines, and leaving out those that may be."""

import numpy as np

from ... import _checks
from ..._blas import single_threaded_blas
from ..._types import Floats, Indices, ShapesLike
from ...errors import InputError
from ...findings import Finding, Screened, Spelling, Suspects, labels_of, survivors
from .. import polylines
from .orientation import Corresponding, Oriented
from .outlines import screen


def screened(
    outlines: ShapesLike,
    how: Corresponding,
    mirror: bool,
    suspects: Suspects,
    spell: Spelling,
    *,
    trust_starts: bool,
) -> tuple[Oriented, Indices, list[Finding]]:
    """The outlines that are kept, their indices, and remarks on any of them all."""
    given = _checks.point_sets(outlines, "outlines", least_points=3)
    if len(given) < 2:
        raise InputError(f"a model needs at least 2 outlines, got {len(given)}")
    labels, used = labels_of(outlines, len(given)), np.arange(len(given))
    findings: list[Finding] = []
    while True:  # leaving shapes out can uncover a lesser fault
        curves = _without_closing_points([given[i] for i in used], how)
        oriented, found = screen(
            curves, how, spell, mirror=mirror, trust_starts=trust_starts, keep=suspects == "keep"
        )
        if oriented is not None:
            return oriented, used, [f.left_out() for f in findings] + [f.among(used) for f in found]
        findings += [finding.among(used) for finding in found]
        used = survivors(findings, labels, suspects, spell)


@single_threaded_blas()
def for_a_method(
    outlines: ShapesLike, closed: bool, mirror: bool, suspects: Suspects, spell: Spelling
) -> Screened:
    """The outlines with one direction and one hand. Closed ones may start anywhere."""
    how = Corresponding(closed, landmarks=False, any_start=closed, by_method=True)
    oriented, used, remarks = screened(outlines, how, mirror, suspects, spell, trust_starts=closed)
    # `orient` also turns those that it mirrors, and their landmarks must go back to where they were given.
    given = _checks.point_sets(outlines, "outlines")
    curves = _without_closing_points([given[i].copy() for i in used], how)
    for i in np.flatnonzero(oriented.mirrored):
        curves[i][:, 0] *= -1
    for i in np.flatnonzero(oriented.reversed):
        curves[i] = polylines.reverse(curves[i], closed=closed)
    return Screened(curves, used, oriented.mirrored, remarks)


def _without_closing_points(curves: list[Floats], how: Corresponding) -> list[Floats]:
    repeated = [how.closed and polylines.repeats_first(curve) for curve in curves]
    if how.landmarks and not all(repeated) and len({len(curve) for curve in curves}) == 1:
        return curves  # two landmarks that happen to meet on some shapes
    return [curve[:-1] if drop else curve for curve, drop in zip(curves, repeated, strict=True)]
