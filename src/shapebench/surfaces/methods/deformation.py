"""Non-rigid registration of one set of oriented points to many surfaces.

A deformation is a sum of smooth fields under a Gaussian process prior (after Lüthi et al.). Each step pairs
the points with a surface's in both directions, and solves for the deformation that lays them on their
partners' tangent planes. All surfaces have nearly the same equations, so the inverse of the template's own
serves them all as the preconditioner of a few conjugate gradient steps, and nothing is factorised for a
surface. Fields are (b, 3, p) arrays, for b surfaces at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._threads import checkpoint, parallel_map
from ..._types import Floats, Singles
from .. import geometry, oriented

_FIELDS = 192  # for each coordinate
_WAVE = 0.5  # the prior's length scale, in rms radii
_NEIGHBOURS = 8  # that give a field's slopes at a point
_SOLVER_STEPS = 3
_SLACK = 0.01  # added to the preconditioner's grip, since a surface's normals are not quite the template's
_BACK = 4  # every fourth of a surface's samples looks for a partner
_ROBUST = 3.0  # a pair that misses by so many times the rms has half its weight


class Stage(NamedTuple):
    """Some steps at one stiffness.

    Attributes:
        stiffness: the weight of the prior, against the mean squared miss.
        reach: of `oriented.nearest`.
        grip: the weight of a miss along the tangent plane. It draws a point after its partner.
    """

    stiffness: float
    reach: float
    grip: float
    steps: int


def smooth_fields(places: Singles) -> Singles:
    """(k, p) fields. With standard normal coefficients, their sum is about a Matérn process of order 3/2."""
    from scipy.spatial.distance import cdist

    centres = geometry.farthest(places, min(_FIELDS, len(places) // 2))
    r = cdist(places[centres], places) / _WAVE
    covariance = (1 + r) * np.exp(-r)
    variances, axes = np.linalg.eigh(covariance[:, centres])
    return np.asarray(axes.T @ covariance / np.sqrt(variances.clip(1e-9))[:, None], np.float32)


def _dot(a: Singles, b: Singles) -> Singles:
    """Of vectors along axis 1."""
    return np.asarray(a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1] + a[:, 2] * b[:, 2])


def _unit(vectors: Singles) -> Singles:
    return np.asarray(vectors / np.sqrt(_dot(vectors, vectors) + 1e-20)[:, None])


def _times(rows: Singles, matrix: Singles) -> Singles:
    """One product for the whole batch, where `@` would make one for each surface."""
    return np.asarray(rows.reshape(-1, rows.shape[-1]) @ matrix).reshape(*rows.shape[:-1], -1)


@dataclass(frozen=True, eq=False)
class Template:
    """Oriented `points`, and the `fields` that deform them.

    Attributes:
        tangents: (2, 3, p), whose cross product is the normal.
        slopes: a sparse (2p, p) matrix, which gives a field's derivatives along them.
    """

    points: Singles
    fields: Singles
    tangents: Singles
    slopes: Any

    @classmethod
    def of(cls, points: Singles, fields: Singles) -> Self:
        from scipy.sparse import csr_array
        from scipy.spatial import KDTree

        (p, _), places, normals = points.shape, points[:, :3], points[:, 3:]
        first = geometry.unit(np.cross(normals, np.eye(3)[abs(normals).argmin(axis=1)]))
        tangents = np.stack([first, np.cross(normals, first)], axis=1)
        # A field's gradient is fitted to its neighbours by least squares. On a flat part they say nothing of
        # the slope along the normal, so there is a small ridge.
        near = KDTree(places).query(places, _NEIGHBOURS + 1)[1]
        offsets = places[near] - places[near].mean(axis=1, keepdims=True)
        scatter = offsets.mT @ offsets
        scatter += (0.01 * np.trace(scatter, axis1=1, axis2=2)[:, None, None] + 1e-12) * np.eye(3)
        weights = (tangents @ np.linalg.solve(scatter, offsets.mT)).transpose(1, 0, 2).astype(np.float32)
        starts = np.arange(2 * p + 1) * near.shape[1]
        slopes = csr_array((weights.ravel(), np.tile(near.ravel(), 2), starts), shape=(2 * p, p))
        return cls(points, fields, tangents.transpose(1, 2, 0).astype(np.float32), slopes)

    def deformed(self, coefficients: Singles) -> Singles:
        """(b, p, 6) points, from (b, 3, k) coefficients."""
        moves = _times(coefficients, self.fields)
        b, _, p = moves.shape
        along = (self.slopes @ moves.reshape(-1, p).T).T.reshape(b, 3, 2, p)
        normals = np.cross(along[:, :, 0] + self.tangents[0], along[:, :, 1] + self.tangents[1], axis=1)
        return np.ascontiguousarray(np.concatenate([moves + self.points.T[:3], _unit(normals)], axis=1).mT)


@dataclass(frozen=True, eq=False)
class Solver:
    """A `stage` of registering a `template`, under a prior of this (3k, 3k) `precision`."""

    template: Template
    stage: Stage
    precision: Singles
    inverse: Singles

    @classmethod
    def each(cls, template: Template, stages: Sequence[Stage], precision: Floats, threads: int) -> list[Self]:
        fields, points = template.fields, template.points
        across = (points.T[3:, None] * fields).reshape(-1, len(points))  # each coefficient's normal move
        normal = across @ across.T / len(points)
        any_way = np.kron(np.eye(3), fields @ fields.T / len(points))

        def solver(stage: Stage) -> Any:
            prior = stage.stiffness * precision
            inverse = np.linalg.inv(normal + (stage.grip + _SLACK) * any_way + prior)
            return cls(template, stage, prior.astype(np.float32), inverse.astype(np.float32))

        return parallel_map(solver, stages, threads)

    def refined(self, coefficients: Singles, surfaces: Singles) -> Singles:
        for _ in range(self.stage.steps):
            checkpoint()
            springs, pulls = self.springs(self.template.deformed(coefficients), surfaces)
            coefficients = coefficients + self._step(coefficients, springs, pulls)
        return coefficients

    def springs(self, points: Singles, surfaces: Singles) -> tuple[Singles, Singles]:
        """A move u of a point costs uᵀAu − 2fᵀu. These are A, (b, 3, 3, p), and f, (b, 3, p)."""
        (b, p, _), reach, grip = points.shape, self.stage.reach, self.stage.grip

        def terms(own: Singles, theirs: Singles) -> Singles:
            """What each of b × q pairs adds to the nine entries of A and the three of f."""
            own, theirs = (np.ascontiguousarray(side.reshape(-1, 6).T)[None] for side in (own, theirs))
            # Along the mean of the two normals, points of one sphere do not miss each other.
            steps, normals = theirs[:, :3] - own[:, :3], _unit(own[:, 3:] + theirs[:, 3:])
            misses = _dot(steps, normals)
            usual = np.square(misses).reshape(b, -1).mean(axis=1).repeat(misses.size // b)
            scale = _ROBUST**2 * usual + 1e-12
            weights = _dot(own[:, 3:], theirs[:, 3:]).clip(0)[0] * scale / (scale + misses[0] ** 2)
            weights *= b / 2 / misses.size  # each direction has half the say
            result = np.empty((4, 3, misses.size), np.float32)
            np.multiply((weights * normals[0])[:, None], normals[0], out=result[:3])
            result[[0, 1, 2], [0, 1, 2]] += grip * weights
            result[3] = weights * (misses * normals[0] + grip * steps[0])
            return result.reshape(12, -1)

        sums = terms(points, oriented.partners(surfaces, points, reach))
        theirs = np.ascontiguousarray(surfaces[:, ::_BACK])
        index = oriented.nearest(points, theirs, reach).ravel()
        for total, values in zip(sums, terms(points.reshape(-1, 6).take(index, axis=0), theirs), strict=True):
            np.add.at(total, index, values)
        sums = sums.reshape(4, 3, b, p).transpose(2, 0, 1, 3)
        return sums[:, :3], sums[:, 3]

    def _step(self, coefficients: Singles, springs: Singles, pulls: Singles) -> Singles:
        """Preconditioned conjugate gradients, for each surface of the batch."""
        fields, b = self.template.fields, len(coefficients)
        residual = _times(pulls, fields.T).reshape(b, -1) - coefficients.reshape(b, -1) @ self.precision
        step, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
        for _ in range(_SOLVER_STEPS):
            guess = residual @ self.inverse
            size = np.vecdot(residual, guess)[:, None] + 1e-30
            direction, previous = guess + size / previous * direction, size
            moves = _times(direction.reshape(b, 3, -1), fields)
            forces = (
                springs[:, 0] * moves[:, :1] + springs[:, 1] * moves[:, 1:2] + springs[:, 2] * moves[:, 2:]
            )
            change = _times(forces, fields.T).reshape(b, -1) + direction @ self.precision
            length = size / (np.vecdot(direction, change)[:, None] + 1e-30)
            step += length * direction
            residual -= length * change
        return step.reshape(coefficients.shape)
