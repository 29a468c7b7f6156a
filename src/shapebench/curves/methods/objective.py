"""What the groupwise methods minimise: a cost of the aligned shapes' modes, and optionally of curvature
or of sliding.

Shapes are complex rows. The gradient of a real F by a complex z is written ∂F/∂x + i ∂F/∂y, so that
dF = Re(conj(gradient) dz).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ... import _checks
from ..._types import Complexes, Floats
from ...alignment import as_complex, as_points, superimposed
from ...quality import costs
from .. import preshapes
from .contour_set import ContourSet

# From the modes' variances to their costs and the slopes of those, as in `quality.costs`.
ModeCost: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

# From aligned shapes to a cost and its gradient.
ShapeCost: TypeAlias = Callable[[Complexes], tuple[float, Complexes]]

# From the points' positions on their contours to a cost and its gradient.
SlideCost: TypeAlias = Callable[[Floats], tuple[float, Floats]]

_TINY = 1e-12  # keeps quotients finite where a contour doubles back on itself or is unlike all the others


def check_cutoff(cutoff: float, name: str = "cutoff") -> float:
    """A deviation of shapes of unit norm. A smaller one would be lost in the eigenvalues' round-off."""
    return _checks.number(cutoff, name, least=1e-6, most=0.25)


def reference_shape(contours: ContourSet, n_points: int) -> Complexes:
    """The Procrustes mean at equal arc length. Shapes are aligned to it throughout a run."""
    return preshapes.mean(contours.preshapes(n_points))


def modes(shapes: Complexes) -> tuple[Floats, Floats, Floats]:
    """The (n, 2m) offsets from the mean shape, and their covariance's eigenvalues and eigenvectors."""
    offsets = (shapes - shapes.mean(axis=0)).view(np.float64)
    variances, vectors = np.linalg.eigh(offsets.T @ offsets / len(shapes))
    return offsets, variances.clip(0), vectors


def mode_cost(cost: ModeCost) -> ShapeCost:
    """Σ cost(λ) over the modes. Its gradient is (2/n) W (x − x̄), where W = Σ cost′(λ) u uᵀ."""

    def evaluate(shapes: Complexes) -> tuple[float, Complexes]:
        offsets, variances, vectors = modes(shapes)
        values, slopes = cost(variances)
        weights = (vectors * (2 / len(shapes) * slopes)) @ vectors.T
        return float(values.sum()), (offsets @ weights).view(np.complex128)

    return evaluate


def message_cost(quantum: float) -> ShapeCost:
    """The description length, less that of identical shapes. No mode is free: that would be a jump."""

    def evaluate(shapes: Complexes) -> tuple[float, Complexes]:
        def cost(variances: Floats) -> tuple[Floats, Floats]:
            lengths, slopes = costs.message(np.append(variances, 0), len(shapes), quantum, 1.0)
            return lengths[:-1] - lengths[-1], slopes[:-1]

        return mode_cost(cost)(shapes)

    return evaluate


def total_variance(shapes: Complexes) -> tuple[float, Complexes]:
    """The mean squared distance from the mean shape, which is Σ λ."""
    offsets = shapes - shapes.mean(axis=0)
    return float(np.vdot(offsets, offsets).real) / len(shapes), 2 / len(shapes) * offsets


def curvature_cost(n_points: int, *, closed: bool, weight: float, smoothing: float, margin: int) -> ShapeCost:
    """`weight` times the variance of the curvature at a landmark, averaged over the landmarks.

    After Thodberg and Ólafsdóttir: κ = (m/π) (t × c) / |t|² from the central differences t and c, which is
    1 on a circle. It is smoothed by a Gaussian of `smoothing` landmarks, and `margin` landmarks at each open
    end are left out.
    """
    index = np.arange(n_points)
    apart = np.abs(index[:, None] - index)
    if closed:
        apart = np.minimum(apart, n_points - apart)
    blur = np.exp(-0.5 * (apart / max(smoothing, _TINY)) ** 2)
    if not closed:
        blur[[0, -1]] = 0  # the ends have no curvature
        blur = blur[:, margin:-margin]
    blur *= n_points / np.pi / blur.sum(axis=0)

    def evaluate(shapes: Complexes) -> tuple[float, Complexes]:
        ahead, behind = np.roll(shapes, -1, axis=1), np.roll(shapes, 1, axis=1)
        t, c = ahead - behind, ahead + behind - 2 * shapes
        inverse = 1 / (t.real**2 + t.imag**2 + _TINY)
        bends = (t.conj() * c).imag * inverse
        offsets = (bends - bends.mean(axis=0)) @ blur
        pull = (2 * weight / offsets.size * offsets) @ blur.T * inverse
        by_c, by_t = 1j * pull * t, -pull * (1j * c + 2 * bends * t)
        gradient = np.roll(by_c + by_t, 1, axis=1) + np.roll(by_c - by_t, -1, axis=1) - 2 * by_c
        return weight * float(np.square(offsets).mean()), gradient

    return evaluate


def slides_of(positions: Floats, *, closed: bool) -> Floats:
    """How far each point is from its mean position. A closed contour's start is no slide."""
    slides: Floats = positions - positions.mean(axis=0)
    return slides - slides.mean(axis=1, keepdims=True) if closed else slides


def slide_cost(*, closed: bool, weight: float, accuracy: float) -> SlideCost:
    """`weight` ln(1 + v / accuracy²), where v is the mean variance of the points' positions.

    That is the form of the cost of sending the slides with a Gaussian fitted to them. The less the group
    slides, the dearer each slide is.
    """

    def evaluate(positions: Floats) -> tuple[float, Floats]:
        slides = slides_of(positions, closed=closed)
        value, slope = costs.determinant(np.square(slides).mean(), accuracy)
        return weight * float(value), 2 * weight * slope / slides.size * slides

    return evaluate


@dataclass(frozen=True, eq=False)
class Objective:
    """The sum of `costs` and any `sliding`, as a function of the (n, m) positions of points on contours."""

    contours: ContourSet
    reference: Complexes
    costs: tuple[ShapeCost, ...]
    sliding: SlideCost | None = None

    def __call__(self, positions: Floats) -> tuple[float, Floats]:
        """The value, and its gradient by the positions."""
        points, tangents = self.contours.trace(positions)
        aligned, matrices = superimposed(as_points(points), as_points(self.reference))
        shapes, factors = as_complex(aligned), as_complex(matrices)[:, :1]
        value, gradient = self.costs[0](shapes)
        for cost in self.costs[1:]:
            more, its_gradient = cost(shapes)
            value, gradient = value + more, gradient + its_gradient
        # Alignment undoes whatever part of a move would scale or turn a shape. No cost sees a shift.
        along = np.vecdot(gradient, shapes)
        fits = (shapes @ self.reference.conj()).real + _TINY
        gradient -= along.real[:, None] * shapes
        gradient += np.outer(1j * along.imag / fits, self.reference)
        tangents *= factors
        by_positions = gradient.real * tangents.real + gradient.imag * tangents.imag
        if self.sliding:
            more, by_slides = self.sliding(positions)
            value, by_positions = value + more, by_positions + by_slides
        return value, by_positions
