"""Points that are not in their order along an outline, or not in the same order on every shape."""

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats
from ...alignment import as_complex
from ...findings import Finding, Spelling
from .stacks import QUICK_SHAPES, measure_each

_MOST_POINTS = 128  # a longer curve is thinned to about this many
_SHARP_SHARE = 0.1  # a path with less of its length after turns of over 90° needs no closer look

# A path's detour is its length over that of the shortest tree that joins its points. It is 1 for a densely
# drawn outline, and up to 2 for one so thin that its two sides are nearer than its points.
_OUTLINE_DETOUR = 2.0
_LANDMARK_DETOUR = 4.5  # landmarks that an anatomist has numbered wander less than this
_RASTER_TURNS = 3  # sorted points never turn back along one axis, and do so at least this often on the other
_PLAIN_DETOUR = 1.3  # most outlines have less, and most such landmarks have more

# A shape's misfit is its squared Procrustes distance from the mean, from 0 to 1.
_UNRELATED = 0.35  # the median misfit of shapes that have nothing in common
_UNLIKE = 0.2  # the misfit of one shape whose landmarks are not in the others' order
_UNLIKE_RATIO = 20  # the same, against the median

_UNEVEN = 0.12  # the deviation of the steps between landmarks, as a share of their mean


def _detours(curves: list[Floats]) -> Floats:
    """Each curve's detour. One that seldom turns sharply is given 1."""
    found = np.ones(len(curves))
    for i in np.flatnonzero(measure_each(curves, turns_sharply)):
        from scipy.sparse.csgraph import minimum_spanning_tree

        z = _thinned(as_complex(curves[i]))
        places = np.unique(z / abs(np.diff(z)).sum())
        found[i] = 1 / minimum_spanning_tree(abs(places[:, None] - places)).sum()
    return found


def _thinned(z: Complexes) -> Complexes:
    """The stride is odd, so that a path that alternates between two places still does."""
    return z[..., :: z.shape[-1] // _MOST_POINTS | 1]


def turns_sharply(z: Complexes) -> NDArray[np.bool_]:
    """Whether each row of points has a fair share of its length after turns of over 90°."""
    steps = np.diff(_thinned(z))
    lengths, sharp = abs(steps), (steps[:, 1:] * steps[:, :-1].conj()).real < 0
    return np.asarray((lengths[:, 1:] * sharp).sum(axis=1) > _SHARP_SHARE * lengths.sum(axis=1))


def follow_outlines(curves: list[Floats]) -> bool:
    """Whether the points run along outlines, and are not landmarks in an order of their own."""
    return bool(np.median(_detours(curves[:QUICK_SHAPES])) < _PLAIN_DETOUR)


def like_landmarks(curves: list[Floats]) -> bool:
    """Whether the curves have equally many points, spaced too unevenly for a mere sampling of an outline."""
    if len({len(curve) for curve in curves}) > 1:
        return False
    steps = abs(np.diff(as_complex(np.array(curves[:QUICK_SHAPES]))))
    usual = steps.mean(axis=0)
    return bool(usual.std() > _UNEVEN * usual.mean())


def out_of_order(curves: list[Floats], *, landmarks: bool, spell: Spelling | None) -> Finding:
    """Curves whose points zigzag. `landmarks` need not follow an outline, if they share one order.

    `spell` is None if the caller has no option that would take the points for landmarks.
    """
    detours = _detours(curves)
    in_raster = np.zeros(len(curves), bool)
    for i in np.flatnonzero(detours > _PLAIN_DETOUR):
        steps = np.diff(curves[i], axis=0)
        turns = [np.count_nonzero(np.diff(np.sign(along[along != 0]))) for along in steps.T]
        in_raster[i] = min(turns) == 0 and max(turns) >= _RASTER_TURNS
    if landmarks and in_raster.sum() < 0.5 * np.sum(detours > _PLAIN_DETOUR):
        in_raster[:] = False  # landmarks that are numbered from head to tail are sorted now and then
    not_landmarks = in_raster | (detours > np.clip(2 * np.median(detours), _OUTLINE_DETOUR, _LANDMARK_DETOUR))
    wrong = not_landmarks if landmarks else in_raster | (detours > _OUTLINE_DETOUR)

    whole_set = wrong.mean() > 0.5 or not (landmarks or np.median(detours) < _PLAIN_DETOUR)
    cause = "are sorted by x or y, as a scan of an image gives them" if in_raster.any() else "zigzag"
    remedy = "List each shape's points in their order along its outline"
    remedy += ", or read the file with another layout." if wrong.mean() > 0.5 and not in_raster.any() else "."
    if spell and not (landmarks or not_landmarks.any()) and len({len(curve) for curve in curves}) == 1:
        keep_points = spell("resample", False)
        remedy += f" Landmarks that are numbered alike on every shape need no such order: pass {keep_points}."
    fault = f"some shapes' points are not in outline order: they {cause}"
    return Finding(np.flatnonzero(wrong), fault, remedy, can_leave_out=not whole_set)


def miscounted(curves: list[Floats]) -> Finding:
    """Shapes that have more landmarks than most, or fewer."""
    counts = np.array([len(curve) for curve in curves])
    usual = np.bincount(counts).argmax()
    wrong = np.flatnonzero(counts != usual)
    fault = f"every shape needs the same number of landmarks, and the commonest is {usual}"
    details = [f" has {count}" for count in counts[wrong]]
    return Finding(wrong, fault, details=details, can_leave_out=len(wrong) < len(curves) / 2, can_keep=False)


def unlike(misfits: Floats, *, landmarks: bool) -> Finding:
    """Shapes that have nothing in common, or whose `landmarks` are not in the order of the others'."""
    if (usual := np.median(misfits)) > _UNRELATED:
        fault = "the shapes have next to nothing in common, as if each had its points in another order"
        remedy = "Check that the file was read with the right layout."
        return Finding(np.arange(len(misfits)), fault, remedy, can_leave_out=False)
    wrong = landmarks & (misfits > max(_UNLIKE, _UNLIKE_RATIO * usual))
    fault = "some shapes are wholly unlike the others, as if their landmarks were in another order"
    return Finding(np.flatnonzero(wrong), fault)
