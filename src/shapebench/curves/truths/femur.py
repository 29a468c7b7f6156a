"""The upper femur from the front, in millimetres, with its head towards +x. The outline is cut at the shaft.

The origin is where the neck's axis meets the shaft's.
"""

import numpy as np

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import curve_through, heading, offset, population_model, roughen


def outline(rng: np.random.Generator) -> Complexes:
    neck_axis = heading(rng.normal(126, 4.5) - 90)  # from the neck-shaft angle
    neck_length, head_radius = rng.normal(54, 3.2), rng.normal(23, 1.0)
    half_neck = head_radius * rng.normal(0.72, 0.03)
    half_shaft, cut, bow = rng.normal(15, 0.9), rng.normal(-86, 3.5), rng.normal(0, 1.0)
    lesser = half_shaft + 8.5 - 31j + offset(rng, 1.5, 2.5)  # the trochanters
    greater = -6 + 39j + offset(rng, 2.0, 2.2)
    ridge = -half_shaft - 11.5 + 3j + offset(rng, 1.3, 2.0)

    waist = neck_length - 1.05 * head_radius
    points = [
        half_shaft + bow + 1j * cut,
        half_shaft + 0.5 + 0.75j * cut,
        half_shaft + 2.5 + 1j * (lesser.imag - 13),
        lesser,
        half_shaft + 10.5 + 1j * (lesser.imag + 14),
        neck_axis * (waist - 3 - 1j * (half_neck + 1)),
        *(neck_axis * (neck_length + head_radius * heading(np.linspace(-118, 112, 9)))),
        (neck_axis * (waist + 1j * half_neck) + greater + 12 - 10j) / 2 + 1.5,
        greater + 10 - 8.5j,
        greater + 5.5 - 2.5j,
        greater - 2,
        greater - 12 - 7j,
        ridge + 2 + 13j,
        ridge,
        -half_shaft - 5 + 1j * (ridge.imag - 17),
        -half_shaft - 1 + 0.5j * cut,
        -half_shaft + bow + 1j * cut,
    ]
    return roughen(curve_through(np.array(points), closed=False), rng, 0.45, waves=20)


def model() -> PointDistributionModel:
    return population_model(outline, closed=False, resample=True)
