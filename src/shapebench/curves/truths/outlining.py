"""What the generators share. Points are complex numbers, y is up, and outlines run counter-clockwise."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from ..._types import Complexes, Floats
from ...alignment import as_points
from ...model import PointDistributionModel
from ..fitting import model_from_outlines

N_LANDMARKS = 64
POPULATION = 1000
DENSE_POINTS = 512


def population_model(
    draw: Callable[[np.random.Generator], Complexes], *, closed: bool, resample: bool
) -> PointDistributionModel:
    """Step C1 on a population from `draw`, which gives an outline to `resample` or else the landmarks."""
    rng = np.random.default_rng(0)
    outlines = [as_points(draw(rng)) for _ in range(POPULATION)]
    return model_from_outlines(outlines, closed=closed, n_landmarks=N_LANDMARKS, resample=resample)


def heading(degrees: ArrayLike) -> Complexes:
    """Unit vectors, counter-clockwise from the x axis."""
    return np.asarray(np.exp(1j * np.radians(degrees)))


def offset(rng: np.random.Generator, x: float, y: float) -> complex:
    """A normal displacement with these deviations."""
    return complex(rng.normal(0, x), rng.normal(0, y))


def bell(t: Floats, centre: float, width: float) -> Floats:
    return np.exp(-0.5 * ((t - centre) / width) ** 2)


def curve_through(points: ArrayLike, *, closed: bool) -> Complexes:
    """A dense smooth curve through unevenly spaced points."""
    z = np.asarray(points, dtype=complex)
    z = np.append(z, z[0]) if closed else z
    knots = np.append(0, np.cumsum(np.abs(np.diff(z))))
    spline = CubicSpline(knots, z, bc_type="periodic" if closed else "natural")
    return np.asarray(spline(np.linspace(0, knots[-1], DENSE_POINTS, endpoint=not closed)))


def roughen(curve: Complexes, rng: np.random.Generator, size: float, *, waves: int) -> Complexes:
    """Move `curve` along its normals by `size` rms, in up to `waves` waves, the shorter ones weaker.

    This is the individual detail that no named parameter covers. It gives a model its tail of small modes.
    """
    orders = np.arange(2, waves + 1)
    weights = 1 / orders / np.linalg.norm(1 / orders)
    amplitudes = size * weights * (rng.normal(size=len(orders)) + 1j * rng.normal(size=len(orders)))
    heights = (np.exp(2j * np.pi * np.outer(np.arange(len(curve)) / len(curve), orders)) @ amplitudes).real
    tangents = np.gradient(curve)
    return np.asarray(curve - 1j * heights * tangents / np.abs(tangents))
