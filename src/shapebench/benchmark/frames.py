"""Bringing two models into one frame, by a shift, a rotation and a scale. Nothing is mirrored."""

import numpy as np

from .._types import Complexes, Floats
from ..errors import InputError
from ..geometry import polylines, splines
from ..geometry.polylines import as_complex, as_points
from ..jaccard import paired_distances
from ..model import PointDistributionModel
from .coupling import couple

_ANGLES = 72  # rotations that are tried
_POSES = 3  # the best of them that are refined


def differ(a: PointDistributionModel, b: PointDistributionModel) -> bool:
    """Whether the two are known to have no common frame.

    A model from outlines keeps their average orientation, and is the smaller the more landmarks it has.
    """
    return a.from_outlines and b.from_outlines and a.hash != b.hash


def aligned(model: PointDistributionModel, truth: PointDistributionModel) -> PointDistributionModel:
    """`model`, moved so that its mean shape overlaps the truth's most. Their landmarks need not correspond.

    A nearly symmetric mean fits in several poses. The models' variation then decides among them.
    """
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
    candidates = []
    for start in trials[dips[np.argsort(costs[dips], kind="stable")[:_POSES]]]:
        options = {"initial_simplex": start + 0.05 * np.eye(5, 4), "xatol": 1e-5, "fatol": 1e-6}
        pose = minimize(mismatch, start, method="Nelder-Mead", options=options).x
        factor = np.exp(complex(*pose[:2])) * target_size / source_size
        shift = target_centre + target_size * complex(*pose[2:]) - factor * source_centre
        candidates.append(_moved(model, factor, shift))
    return min(candidates, key=lambda candidate: couple(truth, candidate).pilot_distance())


def _standardised(model: PointDistributionModel, name: str) -> tuple[Complexes, complex, float]:
    """The mean's outline, centred and of rms radius 1 along its length; and the centre and radius it had."""
    outline = splines.outline(model.mean, closed=model.closed, resolution=256)
    if (
        paired_distances(outline[None], outline[None])[0] > 0.5
    ):  # only a shape with no area differs from itself
        raise InputError(
            f"the models cannot be aligned, because the {name}'s mean shape has no area; "
            "pass align=False (--no-align) to compare them where they lie"
        )
    even = as_complex(polylines.resample(outline, 256, closed=True))
    centre, radius = complex(even.mean()), float(even.std())
    return (as_complex(outline) - centre) / radius, centre, radius


def _moved(model: PointDistributionModel, factor: complex, shift: complex) -> PointDistributionModel:
    """The model of the shapes `factor * z + shift`."""
    m, matrix = model.n_landmarks, np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    covariance = np.einsum("ab,ibjc,dc->iajd", matrix, model.covariance.reshape(m, 2, m, 2), matrix)
    mean = as_points(factor * as_complex(model.mean) + shift)
    return PointDistributionModel(mean, covariance.reshape(2 * m, 2 * m), closed=model.closed)
