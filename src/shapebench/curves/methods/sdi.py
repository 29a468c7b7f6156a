"""A re-implementation of Wang, Kubota and Richardson's landmark sliding, deletion and insertion.

Each contour is matched to one template by sliding. Landmarks are inserted, on all shapes at once, where some
shape's polygon strays furthest from its contour, and deleted where they are missed least.
"""

import math

import numpy as np

from ... import _checks
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Progress, ShapesLike
from .contour_set import MIN_GAP, ContourSet, check_count, check_gap, gaps, medoid, widened
from .sliding import bending_matrix, shape_errors, side_errors, slide

_FEWEST = 8  # sliding starts with at least this many landmarks
_MOST = 128  # sliding costs the cube of the count; landmarks beyond this many are spread between the others


def _insert(contours: ContourSet, positions: Floats, template: int, count: int) -> Floats:
    """Halve up to `count` sides: those with the largest error on any shape."""
    lengths = gaps(positions, contours.closed)
    starts = positions[:, : lengths.shape[1]]
    # Rounding makes sides without error, on straight stretches, go by length and not by round-off.
    errors = side_errors(contours, starts, lengths).max(axis=0).round(12)
    # Template points that nearly coincide would make the bending matrix singular.
    roomy = lengths[template] * lengths.shape[1] > 0.4
    chosen = np.lexsort((-lengths[template].round(12), -errors, ~roomy))[: min(count, roomy.sum())]
    return np.insert(positions, chosen + 1, (starts + lengths / 2)[:, chosen], axis=1)


def _delete(contours: ContourSet, positions: Floats) -> Floats:
    """Drop the landmark whose loss leaves the worst shape's error least."""
    lengths = gaps(positions, contours.closed)
    starts = positions[:, : lengths.shape[1]]
    errors = side_errors(contours, starts, lengths)
    merged = side_errors(contours, starts, lengths + np.roll(lengths, -1, axis=1))
    added = merged - errors - np.roll(errors, -1, axis=1)
    worst = (errors.sum(axis=1, keepdims=True) + added).max(axis=0).round(12)
    # Merging side j with the next drops landmark j + 1. An open contour's last side has no next.
    side = int(np.argmin(worst if contours.closed else worst[:-1]))
    return np.delete(positions, (side + 1) % positions.shape[1], axis=1)


@single_threaded_blas()
def sdi(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    template: int | None = None,
    initial_share: float = 0.5,
    peak_share: float = 1.125,
    growth: float = 0.25,
    min_gap: float = MIN_GAP,
    max_error: float = 1.5,
    max_iterations: int = 30,
    tolerance: float = 1e-3,
    progress: Progress | None = None,
) -> Floats:
    """Slide landmarks to the least bending energy from a template, inserting and deleting some on the way.

    Args:
        template: the index of the contour that all are matched to; by default the Procrustes medoid.
        initial_share: start with this share of `n_landmarks`, evenly spaced.
        peak_share: insert until there is this share of `n_landmarks`, then delete down to it.
        growth: the share by which the count grows between two slides; 0 inserts one landmark at a time.
        min_gap: the least arc length between neighbouring landmarks, as a share of the even gap.
        max_error: sliding may not take a polygon's error of area above this many times the mean error of
            evenly spaced landmarks. Without it, the least bending can be to skip a limb.
        max_iterations: the most in each slide.
        tolerance: a shape stops sliding when an iteration gains less than this share of its energy.
    """
    count = min(check_count(n_landmarks), _MOST)
    first = max(round(count * _checks.number(initial_share, "initial_share", least=0, most=1)), _FEWEST)
    peak = max(round(count * _checks.number(peak_share, "peak_share", least=1, most=2)), first)
    growth, min_gap = _checks.number(growth, "growth", least=0, most=1), check_gap(min_gap)
    max_error = _checks.number(max_error, "max_error", least=0)
    iterations = _checks.count(max_iterations, "max_iterations", least=0)
    tolerance = _checks.number(tolerance, "tolerance", least=0, most=1)
    given = ContourSet.of(contours, closed=closed)
    chosen = (
        medoid(given)
        if template is None
        else _checks.count(template, "template", least=0, most=len(given) - 1)
    )

    def slid(positions: Floats) -> Floats:
        floor = min_gap / gaps(positions[0], closed).size
        positions = widened(positions, floor, closed)
        bending = bending_matrix(given.trace(positions[[chosen]], np.array([chosen]))[0][0])
        if not bending.any():  # any three points are an affine image of the template's
            return positions
        even = np.tile(given.even(positions.shape[1]), (len(given), 1))
        ceiling = max_error * float(shape_errors(given, even).mean())
        return slide(
            given,
            positions,
            bending,
            floor=floor,
            ceiling=ceiling,
            iterations=iterations,
            tolerance=tolerance,
        )

    report = Meter(1, progress).part()
    positions = slid(np.tile(given.even(first), (len(given), 1)))
    while (m := positions.shape[1]) < peak:
        report((m / peak) ** 2)
        positions = slid(_insert(given, positions, chosen, min(max(math.ceil(growth * m), 1), peak - m)))
    if peak > count:
        for _ in range(peak - count):
            positions = _delete(given, positions)
        positions = slid(positions)
    if n_landmarks > count:
        knots = np.column_stack([positions, positions[:, 0] + 1]) if closed else positions
        places = np.linspace(0, 1, knots.shape[1])
        positions = np.array([np.interp(given.even(n_landmarks), places, row) for row in knots])
    report(1)
    return given.landmarks(positions)
