"""A left femur, in millimetres: x is medial, y forwards and z up the shaft, from the knee at the origin."""

import numpy as np

from ..._types import Floats
from ...model import PointDistributionModel
from .meshing import template
from .solids import Grid, ellipsoid, tube, union, without
from .variation import X, Y, Z, near, population_model, ramp, turning

_HEAD = (42.0, 11.0, 412.0)
_NECK_BASE = (0.0, 0.0, 378.0)  # where the neck's axis meets the shaft's
_GREATER = (-10.0, -6.0, 408.0)  # the trochanters
_LESSER = (17.0, -14.0, 353.0)
_KNEE = (0.0, -4.0, 28.0)


def solid(grid: Grid) -> Floats:
    shaft = tube(
        grid,
        (1, 0, 376, 18.5),
        (1, 2, 335, 15.5),
        (0, 7, 285, 14),
        (0, 10, 225, 13.8),
        (0, 10, 165, 14.7),
        (0, 7, 110, 16.3),
        (0, 3, 50, 17),
    )
    linea_aspera = tube(grid, (-4, -8, 335, 4), (0, -4, 280, 4.5), (0, -1, 210, 4.5), (0, 0, 150, 3))
    neck = tube(grid, (4, 1, 372, 18), (24, 6, 396, 15.5), (*_HEAD, 15), stretch=(1, 0.85, 1))
    greater = tube(grid, (-12, 1, 386, 14.5), (-10, -3, 400, 12.5), (-6, -9, 411, 7), stretch=(1, 1.25, 1))
    crest = tube(grid, (-5, -15, 404, 6), (3, -16, 378, 6), (11, -11, 360, 6))
    lesser = tube(grid, (7, -5, 352, 11), (*_LESSER, 6.5), stretch=(1, 1, 1.3))
    hip = union(union(neck, greater, fillet=6), crest, lesser, fillet=4)
    hip = union(hip, ellipsoid(grid, _HEAD, (23, 23, 23)), fillet=4)

    medial_condyle = tube(grid, (26, -19, 22, 19), (23, -6, 19, 20), (14, 11, 26, 17), stretch=(0.7, 1, 1))
    lateral_condyle = tube(
        grid, (-24, -18, 27, 18), (-22, -4, 25, 20), (-16, 14, 33, 18), stretch=(0.72, 1, 1)
    )
    medial_flare = tube(grid, (2, 7, 115, 10), (10, 1, 64, 13), (25, -5, 36, 15))
    lateral_flare = tube(grid, (-3, 7, 115, 10), (-11, 3, 68, 13), (-24, -4, 39, 14))
    knee = union(medial_condyle, lateral_condyle, ellipsoid(grid, (0, 4, 32), (22, 20, 22)), fillet=5)
    bone = union(union(shaft, linea_aspera, medial_flare, lateral_flare, fillet=5), hip, knee, fillet=6)
    notch = tube(grid, (1, -34, 32, 10), (1, -20, 24, 10), (1, -8, 8, 8))
    return without(bone, notch, fillet=5)


def traits(points: Floats) -> list[Floats]:
    x, y, z = points.T
    neck_axis = np.subtract(_HEAD, _NECK_BASE) / np.linalg.norm(np.subtract(_HEAD, _NECK_BASE))
    along_neck = (points - _NECK_BASE) @ neck_axis
    neck, head = ramp(along_neck, 8, 36), ramp(along_neck, 25, 42)
    hip, knee = ramp(z, 290, 365), ramp(z, 130, 55)
    arch = np.sin(np.pi * np.clip(z / 400, 0, 1))[:, None]
    from_shaft = points * (X + Y) - 10 * arch * Y
    return [
        ramp(z, 60, 350) * 26 * Z,  # the shaft's length, beside the size of the ends
        ramp(z, 60, 350) * turning(points, _NECK_BASE, Z, 8),  # anteversion, as a twist of the shaft
        arch * 2.2 * Y,  # the forward bow
        arch * 1.3 * X,  # the sideways bow
        (1 - hip) * (1 - knee) * 0.045 * from_shaft,  # the shaft's girth
        neck * turning(points, _NECK_BASE, Y, 3.4),  # the neck-shaft angle
        neck * turning(points, _NECK_BASE, Z, 2),  # the neck's own version
        neck * 2.4 * neck_axis,  # its length
        head * 0.035 * (points - _HEAD),  # the head's size
        near(points, _GREATER, 16) * 2.4 * Z,  # the greater trochanter's height
        near(points, _LESSER, 10) * 1.8 * (X - Y),  # the lesser trochanter's prominence
        near(points, _LESSER, 18) * 3 * Z,  # its level
        knee * 0.035 * x[:, None] * X,  # the condyles' width
        knee * 0.035 * y[:, None] * Y,  # their depth
        knee * turning(points, _KNEE, Y, 1.5),  # valgus
        knee * turning(points, _KNEE, X, 1.3),  # flexion
    ]


def model() -> PointDistributionModel:
    mesh = template(solid, (-48, -44, -6), (73, 41, 441), spacing=1.5)
    return population_model(mesh, traits(mesh.vertices), detail=0.35, wavelength=110)
