"""A flat hand, in millimetres, with its thumb towards +x. The outline is cut at the wrist, the origin.

Each digit turns about its base and carries nine landmarks. The others lie on the webs and the palm's edges.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import heading, offset, population_model, roughen

# From the thumb to the little finger: base, heading, degrees turned by a unit of spread, length, half-width.
_DIGITS = (
    (52 + 52j, 44, -6.0, 56, 11.5),
    (31 + 103j, 76, -4.5, 73, 10.0),
    (6 + 108j, 92, 0.0, 81, 10.0),
    (-18 + 103j, 106, 4.0, 75, 9.5),
    (-39 + 90j, 124, 8.0, 59, 8.5),
)


def _digit(base: complex, degrees: float, length: float, half_width: float, curl: float) -> Complexes:
    """Three landmarks up one side, three round the tip and three down the other side."""
    tip_radius = 0.8 * half_width
    side = (length - tip_radius) * np.array([0.22, 0.55, 0.84]) - 1j * half_width * np.array([1, 0.95, 0.86])
    tip = length - tip_radius + tip_radius * heading([-62, 0, 62])
    flat = np.concatenate([side, tip, side[::-1].conj()])
    return np.asarray(base + heading(degrees + curl * flat.real / length) * flat)


def landmarks(rng: np.random.Generator) -> Complexes:
    spread, reach, girth = rng.normal(), rng.normal(1, 0.08), rng.normal(1, 0.05)
    palm_width, palm_length = rng.normal(1, 0.035), rng.normal(1, 0.04)
    digits, bases = [], []
    for index, (base, degrees, fan, length, half_width) in enumerate(_DIGITS):
        turn = fan * spread + rng.normal(0, 2.2 if index else 7)
        base = complex(base.real * palm_width, base.imag * palm_length)
        if not index:  # the thumb swings from near the wrist
            base = complex(20 + 15j + (base - 20 - 15j) * heading(turn / 2))
        grown = length * reach * rng.normal(1, 0.05)
        curl = rng.normal(0, 1.2 if index else 4)
        digits.append(_digit(base, degrees + turn, grown, half_width * girth * palm_width, curl))
        bases.append(base)
    thumb, index_finger, *_, little = digits

    def edge(start: complex, end: complex, count: int, bulge: float) -> Complexes:
        t = np.linspace(0, 1, count + 2)[1:-1]
        return np.asarray(start + (end - start) * (t - 1j * bulge * np.sin(np.pi * t)))

    forearm = -20j + offset(rng, 2.5, 6)
    half_wrist = 29 * palm_width * rng.normal(1, 0.04)
    thumb_web = (bases[0] + bases[1]) / 2 - 1 - 7j + offset(rng, 2, 4)
    parts: list[ArrayLike] = [
        [forearm + half_wrist, half_wrist + 2 + 5j],
        edge(half_wrist + 2 + 5j, thumb[0], 4, 0.05),
        thumb,
        edge(thumb[-1], thumb_web, 1, -0.12),
        [thumb_web],
        edge(thumb_web, index_finger[0], 2, -0.03),
    ]
    for finger in (1, 2, 3):
        parts += [digits[finger], [(bases[finger] + bases[finger + 1]) / 2 + offset(rng, 0, 2.5)]]
    parts += [
        little,
        edge(little[-1], -half_wrist - 2 + 5j, 4, 0.03) + np.array([3, 0, -3, -4]),  # the heel of the hand
        [-half_wrist - 2 + 5j, forearm - half_wrist],
    ]
    return roughen(np.concatenate(parts), rng, 0.5, waves=24)


def model() -> PointDistributionModel:
    return population_model(landmarks, closed=False, resample=False)
