"""Giving a set of outlines one direction and one hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats, Indices
from ...alignment import as_complex, as_points
from .. import polylines, preshapes, start
from . import flips, order

_PROBE_POINTS = 64
_CLEAR_AREA = 1.8  # mean over deviation of the areas' sizes; it is 1.3 for areas that scatter about zero
_CLEARLY_LESS = 0.85


@dataclass(frozen=True)
class Corresponding:
    """Which points of the outlines are said to correspond.

    Attributes:
        closed: whether each outline's last point joins its first.
        landmarks: all of them, one by one. Otherwise the first points do, and both ends if open.
        any_start: none of them, on closed outlines.
        by_method: whether a method is to find the rest, so that no remedy need ask for a start.
    """

    closed: bool
    landmarks: bool
    any_start: bool
    by_method: bool = False

    def points(self, curves: list[Floats]) -> Floats:
        """The (n, m, 2) points that stand for the curves: their landmarks, or some at equal arc length."""
        if self.landmarks:
            return np.array(curves)
        return polylines.resample_all(curves, _PROBE_POINTS, np.zeros(len(curves)), closed=self.closed)


@dataclass(frozen=True, eq=False)
class Oriented:
    """Outlines of one direction and one hand.

    Attributes:
        points: as from `Corresponding.points`.
        reversed, mirrored: what was done to each.
        handed: whether the shapes were found lopsided enough to tell a mirror image by.
    """

    curves: list[Floats]
    points: Floats
    reversed: NDArray[np.bool_]
    mirrored: NDArray[np.bool_]
    handed: bool

    @cached_property
    def preshapes(self) -> Complexes:
        return preshapes.of(self.points)

    @cached_property
    def misfits(self) -> Floats:
        return preshapes.misfits(self.preshapes)


def orient(curves: list[Floats], how: Corresponding, *, mirror: bool, expected: bool) -> Oriented:
    """Reverse the curves that run against the majority and, with `mirror`, mirror those of the other hand.

    Nearly symmetric shapes have no hand to tell by. If mirror images are `expected` among them, they are the
    ones that run the other way.
    """
    curves, points = list(curves), how.points(curves)
    z = preshapes.of(points)
    backwards = _backwards(curves, z, how)
    flip = _mirror_images(z, backwards, how) if mirror else None
    if flip is None:
        mirrored = backwards & expected
        backwards &= ~mirrored
    else:
        mirrored = flip > 0
        backwards = np.where(mirrored, flip == 2, backwards)
    if (changed := backwards | mirrored).any():
        sound = flips.reverse(z[~mirrored], closed=how.closed) if changed.all() else z[~changed]
        mean = preshapes.mean(sound)
        _change(curves, mirrored, lambda some: [curve * [1, -1] for curve in some])
        _change(curves, backwards, lambda some: _reversed(some, mean, how))
        # Any axis would do for the mirror, but a model keeps its outlines' average orientation.
        _change(curves, mirrored, lambda some: _turned(some, mean, how))
        points[changed] = how.points([curves[i] for i in np.flatnonzero(changed)])
    return Oriented(curves, points, backwards, mirrored, flip is not None)


def _backwards(curves: list[Floats], z: Complexes, how: Corresponding) -> NDArray[np.bool_]:
    """Which curves run against the majority. The sign of the area tells, unless the area is near zero."""
    areas = (z.conj() * np.roll(z, -1, axis=1)).imag.sum(axis=1)
    if (areas > 0).all() or (areas < 0).all():
        return np.zeros(len(z), bool)
    backwards = start.backwards(curves, closed=how.closed)
    numbered = how.landmarks or not order.follow_outlines(curves)
    if how.closed and not numbered:
        return backwards
    if abs(areas).mean() < _CLEAR_AREA * abs(areas).std():  # as with curves that bend either way
        flip = flips.flipped([z], [flips.reverse(z, closed=how.closed)], any_start=False)
        return np.zeros_like(backwards) if flip is None else flip > 0
    if numbered and backwards.any():  # landmarks need not follow an outline, so their shape must agree
        mean = preshapes.mean(z[~backwards])
        as_given, retraced = (
            preshapes.misfits(preshapes.posed(side, mean, any_start=how.closed), mean)
            for side in (z, z[:, ::-1])
        )
        backwards &= retraced < as_given / 2
    return backwards


def _mirror_images(z: Complexes, backwards: NDArray[np.bool_], how: Corresponding) -> Indices | None:
    """1 for a shape to mirror, 2 for one to reverse as well, and else 0; None if there is no telling."""
    retraced = flips.reverse(z, closed=how.closed)
    own = [np.where(backwards[:, None], *pair) for pair in ((retraced, z), (z, retraced))]
    mirrors = [z.conj(), retraced.conj()]
    flip = flips.flipped(own, mirrors, any_start=how.any_start, faint=how.any_start, suspects=backwards)
    if flip is None and how.any_start and how.by_method and backwards.any():
        # They may share a start after all, which tells more. But starts that lie at either end of a nearly
        # symmetric shape look like two hands, so the directions must say the same.
        flip = _mirror_images(z, backwards, replace(how, any_start=False))
        return flip if flip is not None and (flip > 0).any() and backwards[flip > 0].all() else None
    if flip is None and how.closed and not how.any_start:  # perhaps the lists of points were reversed whole
        flip = flips.flipped(own, [z.conj(), z[:, ::-1].conj()], any_start=False)
    return flip


def _change(
    curves: list[Floats], chosen: NDArray[np.bool_], change: Callable[[list[Floats]], list[Floats]]
) -> None:
    if len(indices := np.flatnonzero(chosen)):
        for i, curve in zip(indices, change([curves[i] for i in indices]), strict=True):
            curves[i] = curve


def _overlaps(curves: list[Floats], mean: Complexes, how: Corresponding) -> Complexes:
    return preshapes.of(how.points(curves)) @ mean.conj()


def _reversed(curves: list[Floats], mean: Complexes, how: Corresponding) -> list[Floats]:
    """Closed curves keep their first point, unless they were clearly reversed whole, which put it last."""
    kept = [polylines.reverse(curve, closed=how.closed) for curve in curves]
    if not how.closed or how.any_start:
        return kept
    whole = [curve[::-1].copy() for curve in curves]
    if_kept, if_whole = (np.sum(1 - abs(_overlaps(way, mean, how))) for way in (kept, whole))
    return whole if if_whole < _CLEARLY_LESS * if_kept - 1e-9 else kept


def _turned(curves: list[Floats], mean: Complexes, how: Corresponding) -> list[Floats]:
    turns = np.exp(-1j * np.angle(_overlaps(curves, mean, how)))
    return [as_points(as_complex(curve) * turn) for curve, turn in zip(curves, turns, strict=True)]
