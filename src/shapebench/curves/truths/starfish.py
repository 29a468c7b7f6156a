"""Five nearly equal arms that vary independently, each with twelve landmarks.

A small knob between the two lowest arms has the other four. It always settles which arm is which, but it
counts for little in a least-squares fit of whole outlines, which often starts on the wrong arm.
"""

import numpy as np

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import heading, population_model, roughen

_LENGTHS = (0.62, 0.68, 0.76, 0.68, 0.62)
_ALONG = np.array([0.16, 0.36, 0.57, 0.77, 0.93])  # from an arm's base to its tip
_ACROSS = np.array([0.78, 0.60, 0.46, 0.33, 0.19])  # as a share of the base's half-width


def landmarks(rng: np.random.Generator) -> Complexes:
    disc = rng.normal(0.4, 0.025)
    base, half_base = disc * np.cos(np.pi / 5), disc * np.sin(np.pi / 5)
    parts = []
    for degrees, usual_length in zip(-54 + 72 * np.arange(5), _LENGTHS, strict=True):
        length, curl, girth = rng.normal(usual_length, 0.045), rng.normal(0, 7), rng.normal(1, 0.06)
        side = length * _ALONG - 1j * half_base * girth * _ACROSS
        arm = np.concatenate([side, [length], side[::-1].conj()])
        arm = base + arm * heading(curl * arm.real / length)
        parts.append(heading(degrees) * np.append(arm, disc * heading(36)))
    knob = -1j * disc + np.array([-0.05 - 0.005j, -0.03 - 0.05j, -0.07j, 0.03 - 0.05j, 0.05 - 0.005j])
    points = np.concatenate([knob[2:], np.concatenate(parts)[:-1], knob[:2]])
    return roughen(points, rng, 0.004, waves=24)


def model() -> PointDistributionModel:
    return population_model(landmarks, closed=True, resample=False)
