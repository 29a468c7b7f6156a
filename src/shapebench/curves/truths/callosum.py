"""The corpus callosum in the midsagittal plane, in millimetres, facing +x. It starts at the rostrum's tip."""

import numpy as np

from ..._types import Complexes
from ...model import PointDistributionModel
from .outlining import bell, curve_through, heading, offset, population_model, roughen

# Cross-sections from front to back: the centre, the heading of the outer wall from it, the half-thickness.
_SECTIONS = (
    (24.0 - 11.5j, -80, 2.5),  # rostrum
    (28.5 - 9.0j, -42, 4.1),
    (29.5 - 4.5j, 5, 5.2),  # genu
    (26.0 + 0.8j, 48, 4.0),
    (16.0 + 5.5j, 72, 3.1),
    (3.0 + 7.5j, 90, 3.0),  # body
    (-9.0 + 6.0j, 104, 2.6),
    (-18.0 + 3.0j, 112, 2.4),  # isthmus
    (-26.0 - 1.5j, 128, 4.6),
    (-30.0 - 7.0j, 160, 6.0),  # splenium
)


def outline(rng: np.random.Generator) -> Complexes:
    centres, headings, halves = (np.array(column) for column in zip(*_SECTIONS, strict=True))
    section = np.arange(len(centres), dtype=float)
    thickness = rng.normal(0, 0.08) + sum(rng.normal(0, 0.11) * bell(section, at, 1) for at in (2, 5, 7, 9))
    across = halves * np.exp(thickness) * heading(headings)
    centres += offset(rng, 1.1, 1.1) * bell(section, 0, 2) + offset(rng, 1.1, 1.1) * bell(section, 9, 1.2)
    rostrum = centres[0] - 4.2 - 0.3j + offset(rng, 0.9, 0.5)
    splenium = centres[-1] + across[-1] * heading([48, 95, 140]) * rng.normal(1.05, 0.08)
    points = np.concatenate([[rostrum], centres + across, splenium, (centres - across)[::-1]])

    x = points.real / 35
    arch, lean, sag = rng.normal(0, [2.6, 1.3, 0.7])
    points += 1j * (arch * (1 - x**2) + lean * np.sin(np.pi * x) + sag * np.cos(2 * np.pi * x))
    # Drawn as an open curve from the tip and back to it, so that the tip stays pointed.
    curve = curve_through(np.append(points, points[0]), closed=False)[:-1]
    return roughen(curve, rng, 0.48, waves=20)


def model() -> PointDistributionModel:
    return population_model(outline, closed=True, resample=True)
