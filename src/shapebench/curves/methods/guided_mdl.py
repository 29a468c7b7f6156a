"""Our own method: a correspondence from features, refined by the description length of shapes and slides."""

import functools

import numpy as np

from ... import _checks, _threads
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Progress, ShapesLike
from ...alignment import as_complex, as_points, superimposed
from ...quality import costs
from .. import preshapes, splines
from . import spacing
from .contour_set import MIN_GAP, ContourSet, check_count, check_gap, widened
from .groupwise import descend
from .guide import guide
from .objective import Objective, check_cutoff, mode_cost, modes, slide_cost
from .warps import Level, Warps, hat_kernels

_PIECES = 64
_POINTS = 64
_KERNELS = 32
_COOLING = (10, 10**0.5, 1)  # each stage's cutoff, as a multiple of the last
_TOLERANCE = 1e-4
_RIDGE = 1e-3


@single_threaded_blas()
def guided_mdl(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    stiffness: float = 100.0,
    cutoff: float = 0.0003,
    slide_weight: float = 3.0,
    max_iterations: int = 25,
    even: bool = False,
    min_gap: float = MIN_GAP,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Match the contours' features to a template of the group, then lower the description length.

    Args:
        stiffness: what stretching costs while features are matched.
        cutoff: the deviation, for shapes of unit norm, below which a mode counts as noise in the last stage.
        slide_weight: sliding away from equal arc length is charged as this many modes.
        max_iterations: the most in each of the three stages of descent.
        even: space the landmarks evenly on average, and not so that the spline through them fits best.
        min_gap: the least arc length between neighbouring landmarks, as a share of the even gap.
    """
    n_landmarks, min_gap, cutoff = check_count(n_landmarks), check_gap(min_gap), check_cutoff(cutoff)
    stiffness = _checks.number(stiffness, "stiffness", least=0, most=1e6)
    slide_weight = _checks.number(slide_weight, "slide_weight", least=0, most=1e6)
    max_iterations = _checks.count(max_iterations, "max_iterations", least=0)
    even, threads = _checks.flag(even, "even"), _threads.resolve(threads)
    meter = Meter(len(_COOLING) + 2, progress)

    given, warps = guide(ContourSet.of(contours, closed=closed), stiffness, threads, meter.part())
    for factor in _COOLING:
        warps = _stage(given, warps, factor * cutoff, slide_weight, max_iterations, meter.part())
    parameters = given.even(n_landmarks) if even else spacing.fitted(given, warps, n_landmarks, min_gap)
    positions = spacing.positions_at(warps, parameters, closed=closed)
    landmarks = given.landmarks(widened(positions, min_gap / splines.n_segments(n_landmarks, closed), closed))
    meter.part()(1)
    return landmarks


def _stage(
    given: ContourSet,
    warps: Warps,
    cutoff: float,
    slide_weight: float,
    max_iterations: int,
    progress: Progress,
) -> Warps:
    """One descent, with the warps' knots and the objective's points dense where the contours bend."""
    closed = given.closed
    warps = Warps.through(warps.positions(spacing.by_curvature(given, warps, _PIECES)))
    parameters = spacing.by_curvature(given, warps, _POINTS)[: _POINTS + (not closed)]
    points, tangents = given.trace(warps.positions(parameters))
    reference = preshapes.mean(preshapes.of(as_points(points)))
    shapes, matrices = superimposed(as_points(points), as_points(reference))
    tangents *= as_complex(matrices)[:, :1]

    cost = functools.partial(costs.determinant, cutoff=cutoff)
    # A slide is sent as accurately as a shape: `cutoff` in all, which is this share of the length at a point.
    accuracy = cutoff / np.abs(tangents).mean() / np.sqrt(len(parameters))
    sliding = slide_cost(closed=closed, weight=slide_weight, accuracy=accuracy)
    level = Level(warps, hat_kernels(_KERNELS, _PIECES, closed=closed), closed)

    # A low cutoff makes some slides far dearer than others, so steps are measured by the model: this is the
    # Gauss-Newton matrix of an average contour.
    _, variances, vectors = modes(as_complex(shapes))
    along = tangents.view(np.float64)
    products = ((vectors * cost(variances)[1]) @ vectors.T) * (along.T @ along)
    motions = level.motions(parameters)
    metric = motions @ products.reshape(len(parameters), 2, -1, 2).sum(axis=(1, 3)) @ motions.T
    metric += _RIDGE * metric.diagonal()[:-1].mean() / len(metric) * np.eye(len(metric))
    objective = Objective(given, reference, (mode_cost(cost),), sliding)
    return descend(objective, level, parameters, metric, max_iterations, _TOLERANCE, progress)
