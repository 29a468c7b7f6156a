"""The point distribution model: a Gaussian over landmarks (Munsell, Dalal and Wang, Eqs. 1 and 2)."""

import functools
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _random, kinds
from ._blas import single_threaded_blas
from ._threads import interruptibly
from ._types import Floats, RngLike, ShapesLike
from .errors import InputError
from .kind import Kind, OfKind

# Asymmetry and negative eigenvalues up to this share of the largest value pass as round-off. It is wide
# enough for a covariance that was held in single precision.
_ROUND_OFF = 1e-6

_NO_VARIANCE = 1e-13  # as a share of the first mode's
_NORMALS_AT_ONCE = 2**21
_BRIEF = 10**8  # rows × columns × the lesser of them, in a decomposition of about a tenth of a second

Result = TypeVar("Result")


def _decomposing(function: Callable[[Floats], Result], matrix: Floats) -> Result:
    """LAPACK cannot be stopped, and a large matrix takes it many seconds."""

    @single_threaded_blas()
    def call() -> Result:
        return function(matrix)

    return interruptibly(call) if matrix.size * min(matrix.shape) > _BRIEF else call()


def principal_axes(offsets: Floats) -> tuple[Floats, Floats]:
    """The singular values of (n, D) `offsets`, largest first, and their axes as rows: a thin SVD."""
    if len(offsets) > offsets.shape[1]:  # the triangular factor has the same ones, and is smaller
        offsets = _decomposing(lambda a: np.asarray(np.linalg.qr(a, mode="r")), offsets)
    axes, sizes, _ = _decomposing(lambda a: np.linalg.svd(a, full_matrices=False), offsets.T)
    return sizes, axes.T


@dataclass(frozen=True, eq=False, repr=False, init=False)
class PointDistributionModel(OfKind):
    """An immutable Gaussian over m landmarks in d dimensions, held as the r modes that have any variance.

    It is made from a mean and a covariance, or by `fit`. Both take a keyword that says how the landmarks
    make a shape, which can then be read as an attribute. For contours it is `closed`: whether the last
    landmark joins the first. If so, a last landmark that repeats the first is dropped. For surfaces it is
    `faces`: the (f, 3) triangles of a mesh whose vertices are the landmarks.

    Attributes:
        mean: (m, d).
        modes: (r, m, d) unit eigenvectors of the covariance.
        variances: (r,) their eigenvalues, largest first.
        kind: of shape.
        procrustes_aligned: whether Procrustes alignment chose the model's frame, as in `model_from_outlines`.
            No other model shares such a frame, unless it was made from this one.
        made_by: the name of the method that placed the landmarks, or None if they were given. As a truth, the
            model flatters that method, so scores say which it was. It is no part of the hash.
    """

    mean: Floats
    modes: Floats
    variances: Floats
    kind: Kind
    procrustes_aligned: bool
    made_by: str | None
    _given_covariance: Floats | None  # kept if the model was made from one, since its hash covers it

    def __init__(
        self, mean: ArrayLike, covariance: ArrayLike, *, procrustes_aligned: bool = False,
        made_by: str | None = None, **keywords: Any,
    ) -> None:  # fmt: skip
        kind = kinds.from_keywords(keywords)
        about = kind, procrustes_aligned, made_by
        mean = _checked_mean(mean, kind)
        self._set(mean, *_decomposed(covariance, mean), *about)
        if (m := kind.count_distinct(mean, self.deviations)) < len(mean):
            size = mean[:m].size
            self._set(mean[:m], *_decomposed(self.covariance[:size, :size], mean[:m]), *about)

    @classmethod
    def fit(
        cls,
        landmarks: ShapesLike,
        *,
        procrustes_aligned: bool = False,
        made_by: str | None = None,
        **keywords: Any,
    ) -> Self:
        """The sample mean and covariance (divisor n − 1) of (n, m, d) landmarks, with no alignment."""
        kind = kinds.from_keywords(keywords)
        offsets = _checks.landmarks(landmarks, "landmarks", least_shapes=2, dimension=kind.dimension)
        first = offsets[0].copy()
        offsets -= first  # so identical shapes give exactly zero
        offsets -= (centre := offsets.mean(axis=0))
        m = kind.count_distinct(_checked_mean(first + centre, kind), offsets)
        sizes, axes = principal_axes(offsets[:, :m].reshape(len(offsets), -1))
        variances = sizes**2 / (len(offsets) - 1)
        mean = (first + centre)[:m]
        return cls.__new__(cls)._set(mean, axes, variances, None, kind, procrustes_aligned, made_by)

    def _set(
        self, mean: Floats, axes: Floats, variances: Floats, covariance: Floats | None,
        kind: Kind, aligned: bool, made_by: str | None,
    ) -> Self:  # fmt: skip
        if made_by is not None and not (isinstance(made_by, str) and made_by.strip()):
            raise InputError(f"made_by must be a method's name or None, got {made_by!r}")
        if not np.isfinite(variances).all():
            raise InputError("the landmarks are too large: their variance is not finite")
        rank = np.count_nonzero(variances > _NO_VARIANCE * variances.max(initial=0))
        vars(self).update(
            mean=_checks.frozen(mean),
            modes=_checks.frozen(axes[:rank].reshape(rank, *mean.shape)),
            variances=_checks.frozen(variances[:rank]),
            kind=kind,
            procrustes_aligned=_checks.flag(aligned, "procrustes_aligned"),
            made_by=made_by,
            _given_covariance=None if covariance is None else _checks.frozen(covariance),
        )
        return self

    def moments(self) -> dict[str, Floats]:
        """The arrays that define the Gaussian, which its file holds and its hash covers."""
        if self._given_covariance is None:
            return {"mean": self.mean, "modes": self.modes, "variances": self.variances}
        return {"mean": self.mean, "covariance": self._given_covariance}

    @classmethod
    def from_moments(
        cls,
        arrays: Mapping[str, Any],
        kind: Kind,
        *,
        procrustes_aligned: bool = False,
        made_by: str | None = None,
    ) -> Self:
        """The inverse of `moments`. No landmark is dropped, since scores know a model by its hash."""
        mean, about = _checked_mean(arrays["mean"], kind), (kind, procrustes_aligned, made_by)
        if "covariance" in arrays:
            return cls.__new__(cls)._set(mean, *_decomposed(arrays["covariance"], mean), *about)
        modes, variances = (_checks.real_array(arrays[name], name) for name in ("modes", "variances"))
        if variances.ndim != 1 or modes.shape != (len(variances), *mean.shape):
            raise InputError(f"modes of shape {modes.shape} do not go with the mean and the variances")
        axes = modes.reshape(len(modes), mean.size)
        if not np.allclose(axes @ axes.T, np.eye(len(axes))) or (np.diff(variances, append=0) > 0).any():
            raise InputError("modes must be orthonormal, and their variances positive and falling")
        return cls.__new__(cls)._set(mean, axes, variances, None, *about)

    @property
    def n_landmarks(self) -> int:
        return len(self.mean)

    @property
    def deviations(self) -> Floats:
        """(r, m, d): one standard deviation along each mode."""
        return np.sqrt(self.variances)[:, None, None] * self.modes

    @property
    def covariance(self) -> Floats:
        """(md, md), ordered x1 y1 x2 y2 ... A fitted model computes it each time."""
        if self._given_covariance is not None:
            return self._given_covariance
        _checks.require_memory(8 * self.mean.size**2, f"the covariance of {self.n_landmarks:,} landmarks")
        factor = self.deviations.reshape(-1, self.mean.size)
        with single_threaded_blas():
            covariance = factor.T @ factor
        covariance.flags.writeable = False
        return covariance

    @functools.cached_property
    def hash(self) -> str:
        """SHA-256 of the kind and the `moments`."""
        digest = hashlib.sha256(str(self.kind).encode())
        for value in (*self.kind.keywords.values(), *self.moments().values()):
            if isinstance(value, np.ndarray):
                digest.update(value.astype("<f8").tobytes())
        return digest.hexdigest()

    def n_modes(self, share: float = 0.95) -> int:
        """How many modes hold `share` of the variance."""
        share = _checks.number(share, "share", least=0, most=1)
        running = np.concatenate([[0.0], np.cumsum(self.variances)])
        return int(np.searchsorted(running, share * running[-1]))

    def sample(self, n: int, *, rng: RngLike = None) -> Floats:
        """Draw (n, m, d) landmarks."""
        n = _checks.count(n, "n", least=0)
        _checks.require_memory(16 * n * self.mean.size, f"drawing {n:,} shapes")
        return self.shapes(self.scores(n, _random.generator(rng)))

    @single_threaded_blas()
    def scores(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw (n, r) standard normal scores.

        The numbers are drawn for the coordinates and then projected onto the modes. So a seed's shapes hang
        neither on the modes' signs nor on the choice among modes of equal variance.
        """
        size, scores = self.mean.size, np.empty((n, len(self.modes)))
        for start in range(0, n, step := _NORMALS_AT_ONCE // size + 1):
            part = scores[start : start + step]
            part[:] = rng.standard_normal((len(part), size)) @ self.modes.reshape(-1, size).T
        return scores

    @single_threaded_blas()
    def shapes(self, scores: Floats) -> Floats:
        """The (n, m, d) landmarks that lie so many standard deviations along each mode."""
        shapes = np.tensordot(scores, self.deviations, axes=1)
        shapes += self.mean
        return shapes

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays come out of a pickle or a deep copy writable."""
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update({"made_by": None} | state)

    def __repr__(self) -> str:
        maker = f", made by {self.made_by}" if self.made_by else ""
        return f"<PointDistributionModel: {self.kind.describe(self.n_landmarks)}{maker}>"


def _checked_mean(value: ArrayLike, kind: Kind) -> Floats:
    mean = _checks.points(value, "mean", least=3, dimension=kind.dimension)
    kind.check(mean)
    return mean


def _decomposed(value: ArrayLike, mean: Floats) -> tuple[Floats, Floats, Floats]:
    """A covariance's eigenvectors as rows, its eigenvalues, largest first, and the covariance itself."""
    covariance, shape = _checks.real_array(value, "covariance"), (mean.size, mean.size)
    if covariance.shape != shape:
        raise InputError(
            f"covariance must have shape {shape} for {len(mean)} landmarks, got {covariance.shape}"
        )
    if not np.isfinite(covariance).all():
        raise InputError("covariance has a non-finite value (NaN or inf)")
    if np.abs(covariance - covariance.T).max() > _ROUND_OFF * np.abs(covariance).max():
        raise InputError("covariance must be symmetric")
    variances, vectors = _decomposing(np.linalg.eigh, (covariance + covariance.T) / 2)
    if variances[0] < -_ROUND_OFF * variances[-1]:
        raise InputError(
            f"covariance must be positive semi-definite, but has the eigenvalue {variances[0]:.3g} "
            f"(the largest is {variances[-1]:.3g})"
        )
    return vectors.T[::-1], variances[::-1], covariance
