"""Files that were read with the wrong layout, so that their numbers were paired into the wrong points."""

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats
from ...findings import Finding, Spelling, allowance
from .. import preshapes
from . import order
from .stacks import QUICK_SHAPES, measure_each

_SMOOTHER = 1.5  # how much smoother another layout must make outlines
_MORE_ALIKE = 3  # how much smaller it must make the misfit of landmarks
_COLLINEAR = 0.85  # |Σ z²| of a preshape is 0 for a circle and 1 for points on a line
_DIAGONAL = 4  # how much further the centres of transposed shapes spread along x = y than across it


def wrong_layout(curves: list[Floats], *, spell: Spelling) -> Finding:
    """All of the curves, if their numbers make more sense in another arrangement."""
    some = curves[:QUICK_SHAPES]
    for layout, pattern, others in (
        ("xxyy", "x1 x2 ... y1 y2 ...", [curve.reshape(2, -1).T for curve in some]),
        ("xyxy", "x1 y1 x2 y2 ...", [curve.T.reshape(-1, 2) for curve in some]),
    ):
        if _smoother(others, some) or _more_alike(others, some):
            fault = f"x and y seem to be paired wrongly: each shape's numbers run {pattern}"
            rows, columns = (spell("layout", f"{axis}-{layout}") for axis in ("rows", "columns"))
            remedy = f"Read the file with {rows} if each row is a shape, or with {columns} if each column is."
            return Finding(np.arange(len(curves)), fault, remedy, can_leave_out=False)
    fault = "the shapes lie along the line x = y and follow no outline, as if rows were taken for columns"
    remedy = "Check that the file was read with the right layout."
    return Finding(np.arange(len(curves) * _transposed(curves)), fault, remedy, can_leave_out=False)


def _smoother(others: list[Floats], given: list[Floats]) -> bool:
    smoother = _SMOOTHER * measure_each(others, _roughness) < measure_each(given, _roughness)
    return bool(smoother.mean() > 0.5 and measure_each(others, _like_an_outline).mean() > 0.5)


def _roughness(z: Complexes) -> Floats:
    sizes = np.std(z, axis=1)
    return np.asarray(np.linalg.norm(np.diff(z, 2), axis=1) / np.where(sizes > 0, sizes, 1))


def _like_an_outline(z: Complexes) -> NDArray[np.bool_]:
    """Numbers that are paired wrongly can give two distant clusters, beside which any roughness is small."""
    steps = abs(np.diff(z))
    return np.asarray((steps.max(axis=1) < steps.sum(axis=1) / 6) & ~order.turns_sharply(z))


def _more_alike(others: list[Floats], given: list[Floats]) -> bool:
    """The test for landmarks that follow no outline. Two distant clusters, always alike, do not count."""
    if len({len(curve) for curve in given}) > 1 or order.follow_outlines(given):
        return False
    if not np.ptp(others, axis=1).any(axis=1).all():
        return False
    z, as_given = (preshapes.of(np.array(curves)) for curves in (others, given))
    misfit = _MORE_ALIKE * allowance(len(z)) * np.median(preshapes.misfits(z))
    return bool(
        np.median(abs((z**2).sum(axis=1))) < _COLLINEAR
        and misfit + 1e-6 < np.median(preshapes.misfits(as_given))
    )


def _transposed(curves: list[Floats]) -> bool:
    """Whether each "shape" seems to be one coordinate of all the true shapes, as both its x and its y."""
    if len(curves) < 8 or order.follow_outlines(curves):  # four points have eight coordinates
        return False
    centres = measure_each(curves, lambda z: z.mean(axis=1))
    along, across = centres.real + centres.imag, centres.real - centres.imag
    spread = np.median(abs(along - np.median(along)))
    size = np.median(measure_each(curves, lambda z: z.std(axis=1)))
    return bool(spread > max(_DIAGONAL * np.quantile(abs(across), 0.75), size / 2))
