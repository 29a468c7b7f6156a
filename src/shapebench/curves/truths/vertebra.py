"""The outer edge of a lumbar vertebra from above, in millimetres, with the body at the top.

It starts at the tip of the spinous process. Each process keeps its landmarks however long it grows.
"""

import numpy as np

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import heading, population_model, roughen


def _process(base: complex, degrees: float, length: float, half_width: float, steps: int) -> Complexes:
    """A tapering spike: `steps` landmarks up each side, and one on the tip."""
    t = np.linspace(0, 1, steps + 1)[:-1] ** 0.8
    side = length * t - 1j * half_width * (1 - t**2) ** 0.6 * (1 - 0.3 * t)
    return np.asarray(base + heading(degrees) * np.concatenate([side, [length], side[::-1].conj()]))


def landmarks(rng: np.random.Generator) -> Complexes:
    half_width, half_depth = rng.normal(23, 1.5), rng.normal(16.5, 1.2)
    arch, pedicle = rng.normal(1, 0.05), rng.normal(0, 1.2)
    reach, sweep, facet = rng.normal(24, 3.8), rng.normal(-12, 6), rng.normal(9.5, 1.4)
    body = 1j * (half_depth + 3 + pedicle)

    def right_side() -> Complexes:
        """From the lamina to the front of the body; the two sides differ a little."""
        angle = np.radians(np.linspace(-38, 90, 9)[:-1])
        return np.concatenate(
            [
                [7.5 * arch - 21.5j],
                _process(14 * arch - 17.5j, rng.normal(-52, 5), facet + rng.normal(0, 0.7), 3.6, 2),
                [17.5 * arch - 11.8j],
                _process(21 * arch - 6.5j, sweep + rng.normal(0, 3), reach + rng.normal(0, 1.8), 4.0, 4),
                [
                    17 * arch - 0.5j,
                    15.2 * arch + 1j * (2.8 + pedicle / 2),
                    15.8 * arch + 1j * (6.2 + pedicle),
                ],
                body + half_width * np.cos(angle) + 1j * half_depth * np.sin(angle),
            ]
        )

    spinous = _process(-25j, rng.normal(-90, 3.5), rng.normal(24, 3.5), rng.normal(4.2, 0.4), 4)
    front = body + 1j * half_depth
    points = np.concatenate([spinous[4:], right_side(), [front], -right_side()[::-1].conj(), spinous[:4]])
    return roughen(points, rng, 0.3, waves=24)


def model() -> PointDistributionModel:
    return population_model(landmarks, closed=True, resample=False)
