"""A kidney from the front, in millimetres, with its hilum towards +x. The outline is cut at the hilum."""

import numpy as np

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import DENSE_POINTS, bell, population_model, roughen

_GAP = 0.05  # radians left out on each side of the hilum


def outline(rng: np.random.Generator) -> Complexes:
    half_length, half_width = 60.0, rng.normal(36, 2.6)
    squareness, taper, skew = rng.normal(0.04, 0.015), rng.normal(0, 0.08), rng.normal(0, 0.05)
    bend = rng.normal(4, 2.5)
    hilum_level, hilum_depth = rng.normal(0, 0.12), rng.normal(14, 3)
    upper_lip, lower_lip = 0.26 * rng.lognormal(0, 0.3, 2)

    around = np.linspace(_GAP, 2 * np.pi - _GAP, DENSE_POINTS)
    angle = hilum_level + around
    oval = np.exp(1j * angle) * (1 + squareness * np.sin(2 * angle) ** 2)
    height = oval.imag
    x = half_width * (oval.real * (1 + taper * height) + skew * height**3) + bend * height**2
    x -= hilum_depth * (bell(around, -0.1, upper_lip) + bell(around, 2 * np.pi + 0.1, lower_lip))
    return roughen(x + 1j * half_length * height, rng, 1.7, waves=13)


def model() -> PointDistributionModel:
    return population_model(outline, closed=False, resample=True)
