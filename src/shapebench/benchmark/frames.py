"""Bringing two models into one frame, by a shift, a rotation and a scale. Nothing is mirrored."""

import numpy as np

from ..errors import InputError
from ..geometry import polylines, registration, splines
from ..geometry.polylines import as_complex, as_points
from ..model import PointDistributionModel
from .coupling import couple

_POINTS = 256  # of equal arc length, that stand for a mean shape
_DISTINCT = np.radians(5)  # poses that are closer than this count as one


def differ(a: PointDistributionModel, b: PointDistributionModel) -> bool:
    """Whether the two are known to have no common frame.

    A model from outlines keeps their average orientation, and is the smaller the more landmarks it has.
    """
    return a.from_outlines and b.from_outlines and a.hash != b.hash


def aligned(model: PointDistributionModel, truth: PointDistributionModel) -> PointDistributionModel:
    """`model`, moved so that its mean shape lies on the truth's. Their landmarks need not correspond.

    A nearly symmetric mean fits in several poses. The models' variation then decides among them.
    """
    for name, side in (("truth", truth), ("model", model)):
        if not np.ptp(side.mean, axis=0).any():
            raise InputError(f"the models cannot be aligned, because the {name}'s mean shape is one point")
    source, target = (splines.outline(side.mean, closed=side.closed) for side in (model, truth))
    z = as_complex(polylines.resample(source, _POINTS, closed=model.closed))
    offsets = z - z.mean()
    poses: dict[complex, PointDistributionModel] = {}
    for placed in registration.fit(z, registration.Curve(target, truth.closed), search=False).placed:
        factor = complex(np.vdot(offsets, placed) / np.vdot(offsets, offsets))
        if all(abs(np.angle(factor / other)) > _DISTINCT for other in poses):
            poses[factor] = _moved(model, factor, placed.mean() - factor * z.mean())
    return min(poses.values(), key=lambda pose: couple(truth, pose).pilot_distance())


def _moved(model: PointDistributionModel, factor: complex, shift: complex) -> PointDistributionModel:
    """The model of the shapes `factor * z + shift`."""
    m, matrix = model.n_landmarks, np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    covariance = np.einsum("ab,ibjc,dc->iajd", matrix, model.covariance.reshape(m, 2, m, 2), matrix)
    mean = as_points(factor * as_complex(model.mean) + shift)
    return PointDistributionModel(mean, covariance.reshape(2 * m, 2 * m), closed=model.closed)
