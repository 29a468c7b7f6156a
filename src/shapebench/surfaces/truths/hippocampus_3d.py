"""A left hippocampus, in millimetres: x is medial, y forwards and z up, from the middle of its body."""

import numpy as np

from ..._types import Floats
from ...model import PointDistributionModel
from .meshing import template
from .solids import Grid, ellipsoid, tube, union, without
from .variation import X, Y, Z, near, population_model, ramp, turning

_HEAD = (3.0, 13.0, -2.0)
_UNCUS = (10.4, 9.0, 0.5)

# The digitations, from lateral to medial: where each ends, at the front of the head.
_TOES = ((-3.4, 16.0, -2.6), (2.3, 18.3, -2.5), (8.0, 17.4, -1.9))


def solid(grid: Grid) -> Floats:
    body = tube(
        grid,
        (0, 8, -2, 4.1),
        (-1.5, 2, -1.4, 4.1),
        (-2.3, -4, -0.8, 3.8),
        (-1.3, -10, 0.6, 3.6),
        (1.5, -15, 2.6, 3.3),
        (5, -18.9, 4.8, 2.6),
        (9, -21.2, 6.3, 1.7),
        stretch=(1.35, 1, 1),
    )
    subiculum = tube(
        grid,
        (6, 11, -4, 2.4),
        (3.3, 2, -3, 2.1),
        (2.5, -7, -1.4, 1.8),
        (2.5, -14, 1.5, 1.4),
        stretch=(1.6, 1, 1),
    )
    head = ellipsoid(grid, _HEAD, (8, 6.5, 4))
    toes = [tube(grid, (0.75 * toe[0], 11, -1.6, 3.1), (*toe, 2.9), stretch=(1, 1, 1.25)) for toe in _TOES]
    uncus = tube(grid, (8.5, 15, -1, 3.2), (11.2, 12, 0, 3.2), (*_UNCUS, 2.8))
    whole = union(body, subiculum, union(*toes, uncus, head, fillet=0.7), fillet=1.8)
    sulcus = tube(grid, (7, 3, 1.6, 1.6), (5.5, -2, 2.2, 1.6))
    return without(whole, sulcus, fillet=1.5)


def traits(points: Floats) -> list[Floats]:
    x, y, z = points.T
    head, tail = ramp(y, 1, 12), ramp(y, -4, -19)
    body = (1 - head) * (1 - tail)
    arch = np.square(y / 20)[:, None]
    above_middle = (z + 0.13 * y - 1.5 * arch[:, 0])[:, None]
    return [
        ramp(y, -14, 10) * 2.0 * Y,  # the body's length
        ramp(y, -6, 16) * ramp(y, 22, 6) * 1.2 * Y,  # where the head begins
        arch * 1.35 * X,  # the medial curve
        arch * 1.25 * Z,  # the upward curve
        0.09 * above_middle * Z,  # thickness
        head * 0.08 * above_middle * Z,  # the head's own thickness
        head * 0.07 * (x - _HEAD[0])[:, None] * X,  # the head's width
        body * 0.09 * (x + 1)[:, None] * X,  # the body's width
        head * turning(points, _HEAD, Y, 7),  # the head's roll
        head * turning(points, _HEAD, Z, 4),  # its inward turn
        tail * turning(points, (1, -14, 2), Y, 8),  # the tail's roll
        near(points, (9, -21, 5), 7) * 1.3 * (X - 0.5 * Y),  # its length
        near(points, _UNCUS, 5) * 0.9 * (X - Y),  # the size of the uncus
        near(points, _TOES[1], (7, 6, 9)) * 0.9 * X,  # where the digitations lie
        *(near(points, toe, (3, 5, 6)) * 0.6 * Y for toe in _TOES),  # and how far each reaches
    ]


def model() -> PointDistributionModel:
    mesh = template(solid, (-11, -25, -9), (17, 24, 10), spacing=0.25)
    return population_model(mesh, traits(mesh.vertices), detail=0.4, wavelength=28)
