"""`template`: non-rigid registration of a mean shape to every surface, iterated."""

from typing import Any

import numpy as np

from ... import _checks, _threads
from ..._blas import single_threaded_blas
from ..._types import Floats, Progress, Singles
from .. import geometry, oriented
from . import posing
from .deformation import Solver, Stage, Template, smooth_fields

_POINTS = 1024
_BATCH = 8
_FIRST = [Stage(1e-1, 0.25, 0.1, 4), Stage(1e-2, 0.2, 0.05, 4), Stage(1e-3, 0.1, 0.01, 4), Stage(1e-4, 0.05, 0.0, 4)]
_LATER = [Stage(1e-3, 0.1, 0.0, 3), Stage(1e-4, 0.05, 0.0, 4)]
_GROUP = 0.0
_MODES = 20


def register(posed: posing.Posed, p: int, iterations: int, cores: int) -> Singles:
    dense = posed.samples[posed.reference]
    points = oriented.ordered(dense[geometry.farthest(dense[:, :3], p)])
    fields, n = smooth_fields(points[:, :3]), len(posed.samples)
    coefficients = np.zeros((n, 3, len(fields)), np.float32)
    batches = [slice(k, k + _BATCH) for k in range(0, n, _BATCH)]
    precision = np.eye(3 * len(fields))
    for iteration in range(iterations):
        template = Template.of(points, fields)
        solvers = [Solver.of(template, stage, precision) for stage in (_LATER if iteration else _FIRST)]

        def fit(batch: slice) -> Singles:
            for solver in solvers:
                coefficients[batch] = solver.refined(coefficients[batch], posed.samples[batch])
            return oriented.landed(template.deformed(coefficients[batch]), posed.samples[batch], 0.05)

        found = np.concatenate(_threads.parallel_map(fit, batches, cores))
        points = found.mean(axis=0)
        points[:, 3:] = geometry.unit(points[:, 3:])
        coefficients -= coefficients.mean(axis=0)
        if _GROUP:
            flat = coefficients.reshape(n, -1).astype(float)
            u = np.linalg.svd((coefficients @ fields).reshape(n, -1), full_matrices=False)[0][:, :min(_MODES, n // 3)]
            modes = u.T @ flat
            precision = np.linalg.inv(np.eye(flat.shape[1]) + _GROUP * modes.T @ modes / n / flat.var(axis=0).mean())
    return found


@single_threaded_blas()
def template(
    surfaces: Any, *, n_landmarks: int, iterations: int = 3, threads: int | None = None, progress: Progress | None = None
) -> Floats:
    cores = _threads.resolve(threads)
    posed = surfaces if isinstance(surfaces, posing.Posed) else posing.posed(surfaces, cores)
    found = register(posed, max(_POINTS, 1 << (2 * n_landmarks - 1).bit_length()), iterations, cores)[..., :3]
    found = posed.poses.apply(found[:, geometry.farthest(found.mean(axis=0), n_landmarks)])
    return np.array(_threads.parallel_map(lambda i: posing.target_of(posed.shapes[i]).locator.nearest(found[i]), range(len(found)), cores))
