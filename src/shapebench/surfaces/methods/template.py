"""`template`: non-rigid registration of a mean shape to every surface, iterated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _checks, _threads
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Progress, Singles
from ...model import principal_axes
from .. import geometry, oriented
from . import posing
from .deformation import Solver, Stage, Template, smooth_fields

_POINTS = 1024  # of the template, at the least
_MODES = 32  # of the group's own, that a prior takes in; and at most a third as many as there are surfaces
_POSE_DEVIATION = 10.0  # in radians and rms radii: as good as unlimited
_RIDGE = 1e-5

# From a rigid pose, the template is at first stiff, and pairs heed the normals. Later rounds only refine.
FIRST = (
    Stage(1e-1, 0.25, 0.1, 4),
    Stage(1e-2, 0.2, 0.05, 4),
    Stage(1e-3, 0.1, 0.01, 4),
    Stage(1e-4, 0.05, 0, 4),
)
_LATER = Stage(1e-3, 0.1, 0, 3), Stage(5e-5, 0.05, 0, 4)


@single_threaded_blas()
def template(
    surfaces: Any,
    *,
    n_landmarks: int,
    iterations: int = 3,
    stiffness: float = 1.0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Deform a typical surface smoothly onto each of the others, average the fits, and register that mean.

    There are `iterations` rounds. After the first, the deformations that the group has shown cost less than
    others. `stiffness` multiplies the cost of them all. `surfaces` may be meshes, point clouds or volumes, in
    any poses and of any sizes.
    """
    n_landmarks, cores = posing.check_count(n_landmarks), _threads.resolve(threads)
    iterations = _checks.count(iterations, "iterations", most=100)
    stiffness = _checks.number(stiffness, "stiffness", least=0.01, most=1e4)
    rounds = [
        [stage._replace(stiffness=stiffness * stage.stiffness) for stage in stages]
        for stages in [FIRST, *[_LATER] * (iterations - 1)]
    ]
    meter = Meter(1, progress)
    posed = posing.posed(surfaces, cores, meter.part(0.3))
    points = registered(posed, n_landmarks, rounds, cores, meter.part(0.6))
    return posed.landmarks(points, cores, meter.part(0.1))


def registered(
    posed: posing.Posed, n_points: int, rounds: Sequence[Sequence[Stage]], threads: int, progress: Progress
) -> Singles:
    """(n, n_points, 6) on the surfaces. On their mean, each is the farthest from those before it."""
    size = max(_POINTS, 1 << (n_points - 1).bit_length())
    dense = posed.resampled(posed.reference, 4 * size)
    mean = oriented.ordered(dense[geometry.farthest(dense[:, :3], size)])
    fields, batches = smooth_fields(mean[:, :3]), posed.batches
    coefficients = np.zeros((len(posed.samples), 3, len(fields)), np.float32)
    meter = Meter(len(batches) * sum(stage.steps for stages in rounds for stage in stages), progress)

    def fit(batch: slice) -> Singles:
        for solver in solvers:
            coefficients[batch] = solver.refined(coefficients[batch], posed.samples[batch])
            meter.part(solver.stage.steps)(1)
        return oriented.landed(movable.deformed(coefficients[batch]), posed.samples[batch])

    for stages in rounds:
        movable, cheap = Template.of(mean, fields), (_poses(mean, fields), _modes(coefficients, fields))
        solvers = Solver.each(movable, stages, _precision(np.concatenate(cheap)), threads)
        found = np.concatenate(_threads.parallel_map(fit, batches, threads))
        mean = oriented.mean(found)
        coefficients -= coefficients.mean(axis=0)
    return found.take(geometry.farthest(mean[:, :3], n_points), axis=1)


def _precision(directions: Floats) -> Floats:
    """The inverse of the prior's covariance, which is I plus that along (r, 3k) rows of coefficients."""
    inner = np.eye(len(directions)) + directions @ directions.T
    return np.asarray(np.eye(directions.shape[1]) - directions.T @ np.linalg.solve(inner, directions))


def _poses(points: Singles, fields: Singles) -> Floats:
    """The coefficients of small turns, shifts and growth, which are to cost nothing.

    A rigid fit turns a smooth shape to hide some of its variation. If turning back were charged for, every
    landmark would stay slid by that much.
    """
    places, basis = points[:, :3].astype(float), fields.astype(float)
    axes = np.broadcast_to(np.eye(3)[:, None], (3, *places.shape))
    moves = np.concatenate([np.cross(axes, places), axes, places[None]])
    gram = basis @ basis.T + _RIDGE * len(places) * np.eye(len(basis))
    return np.asarray(_POSE_DEVIATION * np.linalg.solve(gram, basis @ moves).mT.reshape(len(moves), -1))


def _modes(coefficients: Singles, fields: Singles) -> Floats:
    """The group's main ones, scaled so that all its modes together would weigh as much as the smooth fields.

    Taking them all would let each fit vouch for itself.
    """
    flat = coefficients.reshape(len(coefficients), -1).astype(float)
    if not (count := min(_MODES, len(flat) // 3)) or not flat.any():
        return flat[:0]
    # The main modes are those that move the points most. This factor gives a field's size as a plain norm.
    moves = (coefficients @ np.asarray(np.linalg.qr(fields.T, mode="r")).T).reshape(flat.shape).astype(float)
    scores = np.linalg.qr(moves @ principal_axes(moves)[1][:count].T)[0]
    return np.asarray(scores.T @ flat / np.sqrt(np.square(flat).sum(axis=0).mean()))
