"""A lumbar vertebra, in millimetres: x is to the right, y forwards and z up, from the middle of the canal."""

import numpy as np

from ..._types import Floats
from ...model import PointDistributionModel
from .meshing import template
from .solids import Grid, ellipsoid, tube, union, without
from .variation import X, Y, Z, near, population_model, ramp, turning

_BODY = (0.0, 23.0, 0.0)

# Those on the right. The tips of the processes, and the places that they grow from.
_TRANSVERSE, _TRANSVERSE_ROOT = (41.0, -10.0, 5.0), (17.0, -3.0, 4.0)
_SUPERIOR = (16.5, -12.0, 14.0)
_INFERIOR = (12.5, -16.0, -21.0)
_SPINOUS_ROOT = (0.0, -13.0, -4.0)


def _body(grid: Grid) -> Floats:
    """Kidney-shaped from above, with a waist, and with end plates that are slightly hollow."""
    x, y, z = grid
    outwards = np.hypot(x / 23.5, (y - _BODY[1]) / 17.5)
    wall = 17.5 * (outwards - 1) + 2.4 * np.exp(-np.square(z / 8))
    beyond_plates = 13.8 - 1.3 * np.exp(-3 * outwards**2) - np.abs(z)
    return without(wall, beyond_plates, ellipsoid(grid, (0, -2, 0), (13, 10.5, 60)), fillet=3)


def solid(grid: Grid) -> Floats:
    grid = (np.abs(grid[0]), grid[1], grid[2])  # the left side mirrors the right
    pedicle = tube(grid, (13.5, 13, 4.5, 4.8), (15, 4, 4.5, 4), (15.5, -4, 4, 4.4), stretch=(1, 1, 1.6))
    lamina = tube(grid, (14, -6, 1, 3.4), (8, -11, -4, 3.2), (1, -14, -5, 3.2), stretch=(1, 1, 3))
    transverse = tube(
        grid, (*_TRANSVERSE_ROOT, 3.8), (29, -7, 4.5, 2.9), (*_TRANSVERSE, 3), stretch=(1, 1, 1.7)
    )
    superior = tube(grid, (15, -6, 6, 4), (*_SUPERIOR, 4.8), stretch=(0.9, 1.35, 1.35))
    inferior = tube(grid, (9.5, -11, -8, 3.6), (*_INFERIOR, 4.4), stretch=(1, 1.25, 1.4))
    spinous = tube(grid, (0, -17, -5, 3.3), (0, -28, -8, 3), (0, -37, -11, 3.7), stretch=(1, 1.4, 2.7))
    arch = union(pedicle, lamina, transverse, superior, inferior, spinous, fillet=2.5)
    facet = ellipsoid(grid, (9.5, -14.5, 16), (5, 6, 9))  # the hollow that takes the vertebra above
    return union(_body(grid), without(arch, facet, fillet=2), fillet=3)


def _right_traits(points: Floats) -> list[Floats]:
    """Of the paired processes, on the right side alone."""
    x, y, _ = points.T
    transverse = ramp(x, 18, 34) * ramp(y, 8, 1)
    return [
        ramp(x, 19, 42) * ramp(y, 8, 1) * 2.6 * X,  # the transverse process's length
        transverse * turning(points, _TRANSVERSE_ROOT, Z, 4),  # its sweep
        transverse * turning(points, _TRANSVERSE_ROOT, Y, 4),  # its rise
        near(points, _SUPERIOR, (8, 8, 6)) * 1.4 * Z,  # the height of the superior articular process
        near(points, _INFERIOR, (7, 9, 9)) * 1.6 * Z,  # the reach of the inferior one
        near(points, _INFERIOR, (8, 10, 11)) * 1.2 * X,  # and its spread
    ]


def traits(points: Floats) -> list[Floats]:
    x, y, z = points.T
    body = ramp(y, -1, 10)
    spinous = ramp(y, -15, -33) * ramp(np.abs(x), 13, 5)
    mirror = np.array([-1, 1, 1])
    sides = list(zip(_right_traits(points), mirror * np.array(_right_traits(mirror * points)), strict=True))
    return [
        body * 0.05 * x[:, None] * X,  # the body's width
        body * 0.055 * (y - 7)[:, None] * Y,  # its depth
        body * 0.06 * z[:, None] * Z,  # its height
        body * 0.003 * ((y - _BODY[1]) * z)[:, None] * Z,  # its wedging
        body * 1.15 * Y,  # the pedicles' length
        (1 - body) * 0.9 * np.tanh(x / 10)[:, None] * X,  # the canal's width
        (1 - body) * turning(points, (0, 4, 4), X, 2.2),  # the slope of the arch
        spinous * 2.3 * Y,  # the spinous process's length
        spinous * turning(points, _SPINOUS_ROOT, X, 4),  # its droop
        spinous * turning(points, _SPINOUS_ROOT, Z, 2.5),  # its lean
        spinous * 0.12 * (z + 9)[:, None] * Z,  # its height
        *(right + left for right, left in sides),
        *(0.35 * (right - left) for right, left in sides),  # the two sides differ a little
    ]


def model() -> PointDistributionModel:
    mesh = template(solid, (-47, -47, -31), (47, 44, 24), spacing=0.65)
    return population_model(mesh, traits(mesh.vertices), detail=0.35, wavelength=50)
