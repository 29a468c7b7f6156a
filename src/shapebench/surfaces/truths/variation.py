"""From a template to a truth. A trait is how far each vertex moves for one standard deviation of it.

An individual is the template plus a normal multiple of each trait, so its vertices stay on their features.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..._blas import single_threaded_blas
from ..._types import Floats
from ...alignment import align
from ...model import PointDistributionModel
from ..mesh import Mesh

POPULATION = 400
N_MODES = 20

X, Y, Z = np.eye(3)

_N_WAVES = 40

# Modes are rounded to multiples of this. Their files compress, and they stay orthonormal to within 1e-8.
_MODE_STEP = 2.0**-28


def near(points: Floats, centre: ArrayLike, radii: ArrayLike) -> Floats:
    """(v, 1) weights that fall from 1 at `centre`, as a Gaussian with these deviations."""
    offsets = (points - np.asarray(centre)) / np.asarray(radii)
    return np.asarray(np.exp(-0.5 * np.square(offsets).sum(axis=1, keepdims=True)))


def ramp(values: Floats, start: float, end: float) -> Floats:
    """(v, 1) weights that rise smoothly from 0 where `values` are at `start` to 1 where they are at `end`."""
    t = np.clip((values - start) / (end - start), 0, 1)[:, None]
    return np.asarray(t * t * (3 - 2 * t))


def turning(points: Floats, pivot: ArrayLike, axis: ArrayLike, degrees: float) -> Floats:
    """The motion of a small turn about a unit axis through `pivot`."""
    return np.asarray(np.radians(degrees) * np.cross(np.asarray(axis), points - np.asarray(pivot)))


def population_model(
    template: Mesh, traits: Sequence[Floats], *, detail: float, wavelength: float
) -> PointDistributionModel:
    """The first modes of a Procrustes-aligned population.

    Space is also warped at random, by `detail` rms along each axis, in waves of about `wavelength`. This is
    the individual detail that no named trait covers. It gives a model its tail of small modes.
    """
    rng = np.random.default_rng(0)
    with single_threaded_blas():
        frequencies = rng.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, _N_WAVES))
        phases = template.vertices @ frequencies + rng.uniform(0, 2 * np.pi, _N_WAVES)
        waves = detail * np.sqrt(2 / _N_WAVES) * np.cos(phases)
        shapes = template.vertices + waves @ rng.normal(size=(POPULATION, _N_WAVES, 3))
        shapes += np.tensordot(rng.normal(size=(POPULATION, len(traits))), np.array(traits), 1)
        full = PointDistributionModel.fit(align(shapes), faces=template.faces)
    modes = full.modes[:N_MODES]
    modes = modes * np.sign(modes[:, :1, :1])  # LAPACK's choice of signs differs between machines
    moments = {
        "mean": full.mean,
        "modes": np.round(modes / _MODE_STEP) * _MODE_STEP,
        "variances": full.variances[:N_MODES],
    }
    return PointDistributionModel.from_moments(moments, full.kind, procrustes_aligned=True)
