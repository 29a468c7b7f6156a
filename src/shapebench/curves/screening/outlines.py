"""Screening the outlines that a model is to be fitted to."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..._types import Floats
from ...findings import Finding, Spelling, sift
from .. import preshapes
from . import layout, order, starts, stray_points
from .orientation import Corresponding, Oriented, orient

_FEW_POINTS = 100


def screen(
    curves: list[Floats],
    how: Corresponding,
    spell: Spelling,
    *,
    mirror: bool,
    trust_starts: bool,
    keep: bool,
) -> tuple[Oriented | None, list[Finding]]:
    """Test `curves`, from the grossest fault to the finest, and give them one direction.

    Args:
        curves: at least two.
        how: which of their points correspond.
        spell: how the findings are to name options.
        mirror: whether mirror images are put right, in place of being reported.
        trust_starts: whether the first points go untested.
        keep: whether to report only what no model can be fitted to.

    Returns:
        The curves as they should be fitted, with remarks on what was done to them or is doubtful. Or else
        None, with the reasons to refuse them.
    """
    tests: list[Callable[[list[Floats]], Finding]] = [stray_points.without_extent]
    if how.landmarks:
        tests.append(order.miscounted)
    if not keep:
        tests += [
            stray_points.missing_codes,
            partial(layout.wrong_layout, spell=spell),
            stray_points.far_points,
            partial(stray_points.spikes, closed=how.closed),
            partial(order.out_of_order, landmarks=how.landmarks, spell=None if how.by_method else spell),
        ]
    findings, passed = sift(curves, tests)
    if not len(passed):
        return None, findings

    oriented = orient([curves[i] for i in passed], how, mirror=mirror or not keep, expected=mirror)
    later: list[Finding] = []
    doubts: list[Finding] = []
    if oriented.mirrored.any() and not mirror:
        fault = "some shapes are mirror images of the others, as from the other side or a swap of x and y"
        remedy = f"Pass {spell('mirror', True)} to mirror them."
        later.append(Finding(np.flatnonzero(oriented.mirrored), fault, remedy))
    if not keep:
        sure, doubts = ([], []) if trust_starts else starts.stray_starts(oriented, how, spell)
        later += sure or _misfitting(oriented, how, any_start=trust_starts)
    findings += [finding.among(passed) for finding in later]
    if findings:
        return None, findings
    return oriented, _changes(oriented, spell) + doubts


def _changes(oriented: Oriented, spell: Spelling) -> list[Finding]:
    advice = f"If they are mirror images, as from the other side, fit again with {spell('mirror', True)}."
    changes = [
        Finding(np.flatnonzero(oriented.mirrored), "mirrored to match the others"),
        Finding(
            np.flatnonzero(oriented.reversed & ~oriented.mirrored),
            "reversed to run the way that the others do",
            "" if oriented.handed else advice,
        ),
    ]
    return [change for change in changes if len(change.indices)]


def _misfitting(oriented: Oriented, how: Corresponding, *, any_start: bool) -> list[Finding]:
    """Shapes that are unlike the others as a whole, or at single points."""
    z, curves = oriented.preshapes, oriented.curves
    misfits = preshapes.misfits(preshapes.posed(z, z[0], any_start=True)) if any_start else oriented.misfits
    unlike = order.unlike(misfits, landmarks=how.landmarks)
    findings, rest = [unlike], np.delete(np.arange(len(z)), unlike.indices)
    # Outlines of a few points each, and equally many, were probably drawn through landmarks.
    counts = {len(curve) for curve in curves}
    if len(rest) > 2 and (how.landmarks or (len(counts) == 1 and max(counts) <= _FEW_POINTS)):
        findings.append(stray_points.misplaced([curves[i] for i in rest]).among(rest))
    return [finding for finding in findings if len(finding.indices)]
