"""The point distribution model: a Gaussian over landmarks (Munsell, Dalal and Wang, Eqs. 1 and 2)."""

import hashlib
import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _random
from ._blas import single_threaded_blas
from ._types import CurvesLike, Floats, RngLike
from .errors import InputError

MAX_LANDMARKS = 4096

# Asymmetry and negative eigenvalues up to this share of the largest value pass as round-off. It is wide
# enough for a covariance that was held in single precision.
_ROUND_OFF = 1e-6


@dataclass(frozen=True, eq=False, repr=False, init=False)
class PointDistributionModel:
    """An immutable Gaussian over the m landmarks of an open or closed contour.

    If a closed model's last landmark repeats its first, it is dropped: it would put a loop in the curve.

    Attributes:
        mean: (m, 2).
        covariance: (2m, 2m), ordered x1 y1 x2 y2 ...
        closed: whether the last landmark joins the first.
        from_outlines: whether Procrustes alignment chose the model's frame, as `model_from_outlines` does.
            No other model shares such a frame, unless it was made from this one.
        variances: (2m,) eigenvalues of the covariance, largest first.
        modes: (2m, m, 2) unit eigenvectors, in the same order.
    """

    mean: Floats
    covariance: Floats
    _: KW_ONLY
    closed: bool
    from_outlines: bool
    variances: Floats = field(init=False)
    modes: Floats = field(init=False)
    _root: Floats = field(init=False)

    def __init__(
        self, mean: ArrayLike, covariance: ArrayLike, *, closed: bool, from_outlines: bool = False
    ) -> None:
        mean = _checked_mean(mean)
        covariance = _checked_covariance(covariance, len(mean))
        if _checks.flag(closed, "closed"):
            while len(mean) > 3 and _last_repeats_first(mean, covariance):
                mean, covariance = mean[:-1], covariance[:-2, :-2]
        self._decompose(mean, covariance, closed, from_outlines)

    @classmethod
    def restore(cls, mean: ArrayLike, covariance: ArrayLike, *, closed: bool, from_outlines: bool) -> Self:
        """A saved model with every landmark that it had, since keys and scores know it by its hash."""
        model, mean = cls.__new__(cls), _checked_mean(mean)
        model._decompose(mean, _checked_covariance(covariance, len(mean)), closed, from_outlines)
        return model

    def _decompose(self, mean: Floats, covariance: Floats, closed: bool, from_outlines: bool) -> None:
        with single_threaded_blas():
            variances, vectors = np.linalg.eigh((covariance + covariance.T) / 2)
            if variances[0] < -_ROUND_OFF * variances[-1]:
                raise InputError(
                    f"covariance must be positive semi-definite, but has the eigenvalue {variances[0]:.3g} "
                    f"(the largest is {variances[-1]:.3g})"
                )
            variances[variances < 1e-13 * variances[-1]] = 0.0
            # Unlike V √Λ, the symmetric root does not depend on the choice among equal eigenvalues.
            root = (vectors * np.sqrt(variances)) @ vectors.T
        arrays = {
            "mean": mean,
            "covariance": covariance,
            "variances": variances[::-1],
            "modes": vectors.T[::-1].reshape(-1, *mean.shape),
            "_root": root,
        }
        for name, array in arrays.items():
            object.__setattr__(self, name, _checks.frozen(array))
        object.__setattr__(self, "closed", _checks.flag(closed, "closed"))
        object.__setattr__(self, "from_outlines", _checks.flag(from_outlines, "from_outlines"))

    @classmethod
    def fit(cls, landmarks: CurvesLike, *, closed: bool, from_outlines: bool = False) -> Self:
        """The sample mean and covariance (divisor n − 1) of (n, m, 2) landmarks, with no alignment."""
        shapes = _checks.landmarks(landmarks, "landmarks", least_shapes=2)
        _checks.count(shapes.shape[1], "the number of landmarks", most=MAX_LANDMARKS)
        offsets = (shapes - shapes[0]).reshape(len(shapes), -1)  # identical shapes give exactly zero
        centre = offsets.mean(axis=0)
        offsets -= centre
        with single_threaded_blas():
            covariance = offsets.T @ offsets / (len(shapes) - 1)
        return cls(shapes[0] + centre.reshape(-1, 2), covariance, closed=closed, from_outlines=from_outlines)

    @property
    def n_landmarks(self) -> int:
        return len(self.mean)

    @property
    def hash(self) -> str:
        """SHA-256 of the mean, the covariance and `closed`."""
        digest = hashlib.sha256(b"closed" if self.closed else b"open")
        digest.update(self.mean.astype("<f8").tobytes() + self.covariance.astype("<f8").tobytes())
        return digest.hexdigest()

    def n_modes(self, share: float = 0.95) -> int:
        """How many modes hold `share` of the variance."""
        share = _checks.number(share, "share", least=0, most=1)
        running = np.concatenate([[0.0], np.cumsum(self.variances)])
        return int(np.searchsorted(running, share * running[-1]))

    def sample(self, n: int, *, rng: RngLike = None) -> Floats:
        """Draw (n, m, 2) landmarks."""
        n = _checks.count(n, "n", least=0)
        _checks.require_memory(16 * n * self.mean.size, f"drawing {n:,} shapes")
        normal = _random.generator(rng).standard_normal((n, self.mean.size))
        with single_threaded_blas():
            shapes = (normal @ self._root).reshape(n, *self.mean.shape)
        shapes += self.mean
        return shapes

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays come out of a pickle or a deep copy writable."""
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(state)

    def __repr__(self) -> str:
        return (
            f"<PointDistributionModel: {self.n_landmarks} landmarks, {'closed' if self.closed else 'open'}>"
        )


def _checked_mean(value: ArrayLike) -> Floats:
    mean = _checks.points(value, "mean", least=3)
    _checks.count(len(mean), "the number of landmarks", most=MAX_LANDMARKS)
    return mean


def _last_repeats_first(mean: Floats, covariance: Floats) -> bool:
    """Whether the two are one point in every shape of the model."""
    if not repeats_first(mean):
        return False
    own = np.trace(covariance[:2, :2] + covariance[-2:, -2:])
    return bool(own - 2 * np.trace(covariance[:2, -2:]) <= _ROUND_OFF * own)


def repeats_first(points: Floats) -> bool:
    """Whether the last of (v, 2) `points` is the first one again, to within round-off."""
    gap = math.dist(points[0], points[-1])
    return gap <= _ROUND_OFF * math.dist(points[0], points[len(points) // 2])


def _checked_covariance(value: ArrayLike, m: int) -> Floats:
    covariance = _checks.real_array(value, "covariance")
    if covariance.shape != (2 * m, 2 * m):
        raise InputError(
            f"covariance must have shape {(2 * m, 2 * m)} for {m} landmarks, got {covariance.shape}"
        )
    if not np.isfinite(covariance).all():
        raise InputError("covariance has a non-finite value (NaN or inf)")
    if np.abs(covariance - covariance.T).max() > _ROUND_OFF * np.abs(covariance).max():
        raise InputError("covariance must be symmetric")
    return covariance
