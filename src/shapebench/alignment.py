"""Similarity transforms and Procrustes alignment, in any dimension. Nothing here mirrors a shape.

Points are rows, so a matrix acts on them from the right. In the plane they are handled as complex numbers,
because a rotation is then a single product, and NumPy is several times quicker for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._types import Complexes, Floats, Indices
from .errors import InputError

_MAX_STEPS = 200  # towards the mean shape; like shapes need about six


def as_complex(points: Floats) -> Complexes:
    """(..., 2) points as x + iy."""
    return np.ascontiguousarray(points).view(np.complex128)[..., 0]


def as_points(z: Complexes) -> Floats:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(z)[..., None].view(np.float64)


def plane_matrices(factors: Complexes) -> Floats:
    """The 2 × 2 matrices that do to points what these factors do to x + iy."""
    return as_points(np.multiply.outer(factors, [1, 1j]))


def _whole(points: Floats) -> NDArray[Any]:
    """The same memory, with a point of the plane as one number. `.view(float)` undoes it."""
    return as_complex(points)[..., None] if points.shape[-1] == 2 else points


def _product(shapes: Floats, matrices: Floats) -> Floats:
    """`shapes @ matrices`, for matrices that only turn and scale."""
    if shapes.shape[-1] == 2:
        return as_points(as_complex(shapes) * as_complex(matrices)[:, :1])
    return shapes @ matrices


@dataclass(frozen=True, eq=False)
class Similarities:
    """A rotation, scale and shift for each shape: its points x go to `x @ matrices[i] + shifts[i]`."""

    matrices: Floats
    shifts: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([p.matrices for p in parts]), np.concatenate([p.shifts for p in parts]))

    def apply(self, shapes: Floats) -> Floats:
        moved = _product(shapes, self.matrices)
        _whole(moved)[...] += _whole(self.shifts[:, None])
        return moved

    def take(self, indices: Indices | slice) -> Self:
        return type(self)(self.matrices[indices], self.shifts[indices])

    def inverse(self) -> Self:
        matrices = self.matrices.mT / np.square(self.matrices[:, :1]).sum(axis=2, keepdims=True)
        return type(self)(matrices, -_product(self.shifts[:, None], matrices)[:, 0])

    def then(self, other: Self) -> Self:
        return type(self)(_product(self.matrices, other.matrices), other.apply(self.shifts[:, None])[:, 0])


def diameter(points: Floats) -> float:
    """The greatest distance between two of the points."""
    centred = points - points.mean(axis=0)
    squares = np.square(centred).sum(axis=1)
    blocks = np.array_split(centred, len(points) // 256 + 1)  # so that no matrix of all pairs is held
    furthest = max((np.square(b).sum(axis=1)[:, None] - 2 * b @ centred.T + squares).max() for b in blocks)
    return float(np.sqrt(furthest))


def _centred(landmarks: Floats) -> tuple[Floats, Floats]:
    """The shapes about their centroids, and their (n, 1, 1) norms."""
    z = _whole(landmarks)
    z = z - z[:, :1]  # exact for coincident points, which subtracting the mean is not
    z -= z.mean(axis=1, keepdims=True)
    shapes = z.view(np.float64)
    norms = np.sqrt(np.vecdot(*[shapes.reshape(len(shapes), -1)] * 2))
    if not norms.all():
        raise InputError(f"shape {np.argmin(norms)} has no extent: all of its points coincide")
    return shapes, norms[:, None, None]


def preshapes(landmarks: Floats) -> Floats:
    """(n, m, d) landmarks, centred and scaled to unit norm."""
    shapes, norms = _centred(landmarks)
    return shapes / norms


def best_rotations(shapes: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """The rotation that lays each centred shape best on `reference`, and the inner product that it reaches.

    Between preshapes that *fit* is at most 1, and 1 − fit² is the squared full Procrustes distance.
    """
    if shapes.shape[-1] == 2:
        overlaps = as_complex(shapes) @ as_complex(reference).conj()
        return plane_matrices(np.exp(-1j * np.angle(overlaps))), np.abs(overlaps)
    u, s, vt = np.linalg.svd(shapes.mT @ reference)
    signs = np.sign(np.linalg.det(u @ vt))  # where the best orthogonal map mirrors, flip its weakest axis
    u[..., -1] *= signs[:, None]
    return u @ vt, s[:, :-1].sum(axis=1) + signs * s[:, -1]


def superimposed(landmarks: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """The preshapes of `landmarks` rotated onto `reference`, and the matrices that scaled and turned them."""
    shapes, norms = _centred(landmarks)
    matrices = best_rotations(shapes, reference)[0] / norms
    return _product(shapes, matrices), matrices


def mean_shape(shapes: Floats) -> Floats:
    """The full Procrustes mean of preshapes, of unit norm and turned to their average orientation."""
    starts = shapes[:: len(shapes) // 5 + 1]
    mean: Floats = max(starts, key=lambda start: np.square(best_rotations(shapes, start)[1]).sum())
    for _ in range(_MAX_STEPS):
        rotations, fits = best_rotations(shapes, mean)
        previous, mean = mean, _product(shapes, rotations * fits[:, None, None]).sum(axis=0)
        mean /= np.linalg.norm(mean)
        if np.linalg.norm(mean - previous) < 1e-13:
            break
    rotation, fit = best_rotations(mean[None], shapes.mean(axis=0))
    if fit[0] < 1e-6:  # orientations that cancel have no average, so the first shape's decides
        rotation, _ = best_rotations(mean[None], shapes[0])
    turned: Floats = mean @ rotation[0]
    return turned


def align(landmarks: Floats) -> Floats:
    """The shapes centred, scaled to unit norm and rotated onto their Procrustes mean."""
    return superimposed(landmarks, mean_shape(preshapes(landmarks)))[0]
