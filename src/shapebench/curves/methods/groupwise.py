"""The coarse-to-fine descent that the gradient methods share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _checks
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Progress, ShapesLike
from . import lbfgs
from .contour_set import MIN_GAP, ContourSet, check_count, check_gap, working_points
from .objective import Objective, ShapeCost, reference_shape
from .warps import Level, Warps

_MAX_STEP = 1.0  # no stretch of a contour grows or shrinks by much more than a factor of e in one iteration
_RIDGE = 0.02


def groupwise(
    kernels: Callable[..., Sequence[Floats]],
) -> Callable[[Callable[..., Any]], Callable[..., Floats]]:
    """Make a method of a function `costs(n_points, closed)`, which lists the terms of an objective.

    `kernels(closed)` gives each level's warps. The method's options are the keyword-only parameters of these
    two functions and of `_correspond`, so each option is declared once.
    """

    def decorate(costs: Callable[..., tuple[ShapeCost, ...]]) -> Callable[..., Floats]:
        @functools.wraps(costs)
        @single_threaded_blas()
        def method(contours: ShapesLike, **options: Any) -> Floats:
            closed = _checks.flag(signature.bind(contours, **options).arguments["closed"], "closed")
            for_costs, for_kernels = (
                {p.name: options.pop(p.name, p.default) for p in _options(f)} for f in (costs, kernels)
            )
            terms = functools.partial(costs, **for_costs)
            return _correspond(contours, terms, kernels(closed, **for_kernels), **options)

        shared, (contours, *_) = _options(_correspond), inspect.signature(_correspond).parameters.values()
        signature = inspect.Signature(
            [contours, *shared[:2], *_options(costs), *_options(kernels), *shared[2:]]
        )
        method.__signature__ = signature  # type: ignore[attr-defined]
        method.__doc__ = "\n\n".join(inspect.getdoc(f) or "" for f in (costs, kernels, _correspond))
        return method

    return decorate


def _options(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [p for p in inspect.signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]


def _correspond(
    contours: ShapesLike,
    costs: Callable[[int, bool], tuple[ShapeCost, ...]],
    kernels: Sequence[Floats],
    *,
    closed: bool,
    n_landmarks: int,
    n_points: int | None = None,
    min_gap: float = MIN_GAP,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
    progress: Progress | None = None,
) -> Floats:
    """The objective sees `n_points` of a shape; by default `n_landmarks`, kept to 32 to 128. `min_gap` is the
    least arc length between neighbouring landmarks, as a share of the even gap. A level ends after
    `max_iterations`, or when one gains less than the share `tolerance` of the objective."""
    n_points = working_points(n_points, check_count(n_landmarks))
    max_iterations = _checks.count(max_iterations, "max_iterations", least=0)
    tolerance = _checks.number(tolerance, "tolerance", least=0, most=1)
    min_gap, terms = check_gap(min_gap), costs(n_points, closed)
    given = ContourSet.of(contours, closed=closed)
    warps = Warps.identity(len(given), min_gap)
    objective = Objective(given, reference_shape(given, n_points), terms)
    parameters, meter = given.even(n_points), Meter(len(kernels), progress)
    for its_kernels in kernels:
        level = Level(warps.split(its_kernels.shape[1]), its_kernels, closed)
        metric = _motion_metric(level, parameters)
        warps = descend(objective, level, parameters, metric, max_iterations, tolerance, meter.part())
    return given.landmarks(warps.positions(given.even(n_landmarks)))


def _motion_metric(level: Level, parameters: Floats) -> Floats:
    """Measures a step by how far it moves the points."""
    motions = level.motions(parameters)
    ridge = _RIDGE * len(parameters) / len(level.kernels) ** 3
    return motions @ motions.T + ridge * np.eye(len(motions))


def descend(
    objective: Objective,
    level: Level,
    parameters: Floats,
    metric: Floats,
    max_iterations: int,
    tolerance: float,
    progress: Progress,
) -> Warps:
    """Lower the objective of the points at the common `parameters`, by the warps of one level.

    `metric` measures a step of one contour's variables. That one small matrix serves every contour, and keeps
    the number of iterations from growing with the number of kernels or contours.
    """

    def function(variables: Floats) -> tuple[float, Floats]:
        warps, pull_back = level.warps(variables)
        value, gradient = objective(warps.positions(parameters))
        return value, pull_back(parameters, gradient)

    inverse = np.linalg.inv(metric)
    best = lbfgs.minimise(
        function,
        level.zeros(),
        precondition=lambda gradient: gradient @ inverse,
        max_step=_MAX_STEP,
        max_iterations=max_iterations,
        tolerance=tolerance,
        progress=progress,
    )
    return level.warps(best)[0]
