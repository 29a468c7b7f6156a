"""Our own method: a correspondence from features, refined by the description length of shapes and slides.

1. `guide` finds each contour's start or direction, and a first warp.
2. The warps are denoised, and then descend on the shared optimiser while the cutoff falls. The objective is
   the determinant of the aligned shapes, plus a charge for sliding. Alignment hides a slide that imitates a
   rotation, so without that charge landmarks would make it to be rid of a little variance.
3. `spacing` chooses the landmarks' common parameters.
"""

import functools
from dataclasses import dataclass
from typing import Self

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
from .objective import Objective, check_cutoff, mode_cost, modes, slide_cost, slides_of
from .warps import Level, Warps, hat_kernels

_PIECES = 64  # of a warp; the objective sees a point on each
_STAGES = ((5, 16), (2, 32), (1, 32))  # each one's cutoff, as a multiple of the last, and its kernels
_RANKS = (0, 1, 2, 4, 8, 16, 32, 64)  # the numbers of principal components of the slides that are tried
_ENTRY = 3.0  # slides are kept only if they save this much, which is about what a mode costs
_FULL_PRICE = 30  # slides are charged in full in a group with this many modes, and in proportion below
_LEAST_SLOPE = 0.1  # of a warp, after components are dropped
_FAR = np.radians(30)  # a start that features move so far round its contour has to be paid for
_TOLERANCE = 1e-4
_RIDGE = 1e-3


@single_threaded_blas()
def guided_mdl(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    stiffness: float = 20.0,
    cutoff: float = 0.0003,
    slide_weight: float = 2.0,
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
    meter = Meter(len(_STAGES) + 2, progress)

    given, warps = guide(ContourSet.of(contours, closed=closed), stiffness, threads, meter.part())
    # A small group has few modes, whose savings could never pay for any slide at its full price.
    share = min((len(given) - 1) / _FULL_PRICE, 1)
    warps = Stage.of(given, warps, _STAGES[0][0] * cutoff, slide_weight=0).denoised(warps, share * _ENTRY)
    if closed:
        warps = _with_sound_starts(given, warps, _STAGES[0][0] * cutoff)
    for factor, kernels in _STAGES:
        stage = Stage.of(given, warps, factor * cutoff, share * slide_weight)
        warps = stage.descended(warps, kernels, max_iterations, meter.part())
    parameters = given.even(n_landmarks) if even else spacing.fitted(given, warps, n_landmarks, min_gap)
    positions = spacing.positions_at(warps, parameters, closed=closed)
    landmarks = given.landmarks(widened(positions, min_gap / splines.n_segments(n_landmarks, closed), closed))
    meter.part()(1)
    return landmarks


def _with_sound_starts(given: ContourSet, warps: Warps, cutoff: float) -> Warps:
    """Equal arc length in place of `warps`, if those move a start far and give no shorter a description.

    Round outlines with nothing in common have features too, but matching those only turns them at random.
    """
    shifts = np.exp(2j * np.pi * warps.positions(given.even(_PIECES)).mean(axis=1))
    if np.abs(np.angle(shifts * shifts.sum().conj())).max() < _FAR:
        return warps

    def length(tried: Warps) -> float:
        return Stage.of(given, tried, cutoff, slide_weight=0).length(tried)

    return min(Warps.identity(len(given), 0.0), warps, key=length)


@dataclass(frozen=True, eq=False)
class Stage:
    """The description length at one cutoff, of points that are dense where the contours bend.

    Attributes:
        parameters: the points' common parameters.
        hessian: (points, points), the Gauss-Newton matrix of an average contour's positions.
    """

    objective: Objective
    parameters: Floats
    hessian: Floats

    @classmethod
    def of(cls, given: ContourSet, warps: Warps, cutoff: float, slide_weight: float) -> Self:
        # The points lie midway between the warps' knots, at which the objective would have no gradient.
        parameters = spacing.by_curvature(given, warps, 2 * _PIECES)[1::2]
        if not given.closed:
            parameters = np.concatenate([[0], parameters, [1]])
        points, tangents = given.trace(warps.positions(parameters))
        reference = preshapes.mean(preshapes.of(as_points(points)))
        shapes, matrices = superimposed(as_points(points), as_points(reference))
        tangents *= as_complex(matrices)[:, :1]

        cost = functools.partial(costs.determinant, cutoff=cutoff)
        # Slides are as accurate as shapes: if each point slid this far, a shape would move by `cutoff`.
        accuracy = cutoff / np.abs(tangents).mean() / np.sqrt(len(parameters))
        sliding = slide_cost(closed=given.closed, weight=slide_weight, accuracy=accuracy)

        _, variances, vectors = modes(as_complex(shapes))
        along = tangents.view(np.float64)
        products = ((vectors * cost(variances)[1]) @ vectors.T) * (along.T @ along)
        hessian = products.reshape(len(parameters), 2, -1, 2).sum(axis=(1, 3))
        return cls(Objective(given, reference, (mode_cost(cost),), sliding), parameters, hessian)

    def length(self, warps: Warps) -> float:
        """The objective's value, rounded so that round-off breaks no tie."""
        return round(self.objective(warps.positions(self.parameters))[0], 6)

    def denoised(self, warps: Warps, entry: float) -> Warps:
        """The warps, with as many of their slides' principal components as give the shortest description.

        Where features are faint, matching them mostly follows noise, which a descent is slow to undo. With no
        component left, the correspondence is that of equal arc length. Any other is charged `entry`.
        """
        positions = warps.positions(warps.knots())
        slides = slides_of(positions, closed=self.objective.contours.closed)
        components = np.linalg.eigh(slides.T @ slides)[1][:, ::-1]

        def kept(rank: int) -> Warps:
            dropped = slides @ components[:, rank:] @ components[:, rank:].T
            floors = _LEAST_SLOPE * np.diff(warps.knots())
            return Warps.through(widened(positions - dropped, floors, closed=False))

        return kept(min(_RANKS, key=lambda rank: self.length(kept(rank)) + entry * (rank > 0)))

    def descended(self, warps: Warps, kernels: int, max_iterations: int, progress: Progress) -> Warps:
        given = self.objective.contours
        base = Warps.through(warps.positions(spacing.by_curvature(given, warps, _PIECES)))
        level = Level(base, hat_kernels(kernels, _PIECES, closed=given.closed), given.closed)
        # A low cutoff makes some slides far dearer than others, so steps are measured by the model.
        motions = level.motions(self.parameters)
        metric = motions @ self.hessian @ motions.T
        metric += _RIDGE * metric.diagonal()[:-1].mean() / len(metric) * np.eye(len(metric))
        return descend(self.objective, level, self.parameters, metric, max_iterations, _TOLERANCE, progress)
