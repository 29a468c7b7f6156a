"""Laying one model's mean outline on another's, when their landmarks need not correspond."""

import numpy as np

from .._types import Complexes, Floats
from ..alignment import Similarities, as_complex, as_points, plane_matrices
from ..distances import paired_distances
from ..errors import InputError
from ..model import PointDistributionModel
from . import polylines, splines

_ANGLES = 72  # rotations that are tried
_POSES = 3  # the best of them that are refined


def overlays(model: PointDistributionModel, truth: PointDistributionModel) -> Similarities:
    """The transforms of `model` at which the Jaccard distance between the two means has its lowest minima."""
    from scipy.optimize import minimize

    source, source_centre, source_size = _standardised(model, "model")
    target, target_centre, target_size = _standardised(truth, "truth")

    # A pose is the logarithm of a scale, an angle, and a shift in x and y.
    def mismatch(pose: Floats) -> float:
        moved = np.exp(complex(*pose[:2])) * source + complex(*pose[2:])
        return float(paired_distances(as_points(moved[None]), as_points(target[None]), threads=1)[0])

    trials = np.outer(np.arange(_ANGLES) * 2 * np.pi / _ANGLES, [0, 1, 0, 0])
    costs = np.array([mismatch(pose) for pose in trials])
    dips = np.flatnonzero((costs <= np.roll(costs, 1)) & (costs <= np.roll(costs, -1)))
    factors, shifts = [], []
    for start in trials[dips[np.argsort(costs[dips], kind="stable")[:_POSES]]]:
        options = {"initial_simplex": start + 0.05 * np.eye(5, 4), "xatol": 1e-5, "fatol": 1e-6}
        pose = minimize(mismatch, start, method="Nelder-Mead", options=options).x
        factors.append(np.exp(complex(*pose[:2])) * target_size / source_size)
        shifts.append(target_centre + target_size * complex(*pose[2:]) - factors[-1] * source_centre)
    return Similarities(plane_matrices(np.array(factors)), as_points(np.array(shifts)))


def _standardised(model: PointDistributionModel, name: str) -> tuple[Complexes, complex, float]:
    """The mean's outline, centred and of rms radius 1 along its length; and the centre and radius it had."""
    outline = splines.outline(model.mean, closed=model.closed, resolution=256)
    # Only a shape with no area differs from itself.
    if paired_distances(outline[None], outline[None])[0] > 0.5:
        raise InputError(
            f"the models cannot be aligned, because the {name}'s mean shape has no area; "
            "pass align=False (--no-align) to compare them where they lie"
        )
    even = as_complex(polylines.resample(outline, 256, closed=True))
    centre, radius = complex(even.mean()), float(even.std())
    return (as_complex(outline) - centre) / radius, centre, radius
