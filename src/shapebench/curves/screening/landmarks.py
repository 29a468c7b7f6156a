"""Screening the landmarks whose quality is to be measured.

Poor correspondence is what the measures are for, so it passes. What is refused is no correspondence at all.
"""

from dataclasses import replace

import numpy as np

from ..._types import Floats
from ...findings import Finding, sift
from .. import preshapes
from . import flips, stray_points


def screen_landmarks(shapes: Floats, *, aligned: bool) -> list[Finding]:
    """The reasons to refuse (n, m, 2) `shapes`. Those without extent cannot be kept if `aligned`."""
    tests = [stray_points.without_extent, stray_points.missing_codes, stray_points.far_points]
    findings = sift(list(shapes), [*tests, _reversed, _mirrored])[0]
    return findings if aligned else [replace(finding, can_keep=True) for finding in findings]


def _reversed(curves: list[Floats]) -> Finding:
    z = preshapes.of(np.array(curves))
    flip = flips.flipped([z, z[:, ::-1].conj()], [z[:, ::-1], z.conj()], any_start=True)
    fault = "some shapes run the other way round than the rest: they are reversed, or mirror images"
    return Finding(np.flatnonzero([] if flip is None else flip), fault, "Give all of them one direction.")


def _mirrored(curves: list[Floats]) -> Finding:
    z = preshapes.of(np.array(curves))
    flip = flips.flipped([z], [z[:, ::-1].conj()], any_start=True)
    fault = "some shapes are mirror images of the others"
    remedy = "Mirror them before their landmarks are placed."
    return Finding(np.flatnonzero([] if flip is None else flip), fault, remedy)
