"""Compactness, generalisation and specificity (Davies; Styner et al.), as curves over the number of modes.

The landmark distance is the Euclidean one between shapes as vectors of md coordinates. After alignment that
is the rms displacement of a landmark over the rms radius. The Jaccard distance is between the regions that
the landmarks enclose, so it does not reward landmarks that avoid the parts that vary (Heimann et al.).
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from .. import _checks, _random, _threads, kinds
from .._blas import single_threaded_blas
from .._threads import checkpoint
from .._types import Floats, Indices, RngLike, ShapesLike
from ..errors import InputError
from ..findings import Suspects
from ..kind import Kind
from ..overlap.regions import Regions
from .components import components
from .downdating import projections

Distance: TypeAlias = Literal["landmark", "jaccard"]

_BLOCK_VALUES = 2**22  # the most entries of a distance matrix that are held at once
_CACHED_VALUES = 2**16  # so many stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Curve:
    """A measure of the models that keep the first 1, 2, ... modes. Lower is better.

    Attributes:
        modes: how many modes, from 1 to the least of `max_modes`, n − 1 and md.
        values: the measure for each.
        standard_errors: over the shapes, or for specificity over the samples.
    """

    modes: Indices
    values: Floats
    standard_errors: Floats


def _mean_curve(values: Floats) -> Curve:
    """From a row of observations for each number of modes."""
    errors = values.std(axis=1, ddof=1) / np.sqrt(values.shape[1])
    return Curve(np.arange(1, len(values) + 1), values.mean(axis=1), errors)


def _kind(distance: Distance, keywords: dict[str, Any]) -> Kind | None:
    """The kind that the keywords name, if any. The Jaccard distance needs one."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if _checks.choice(distance, "distance", get_args(Distance)) == "jaccard" and not given:
        raise InputError("distance='jaccard' needs closed= or faces=, to make shapes of the landmarks")
    return kinds.from_keywords(given) if given else None


def _regions(kind: Kind, landmarks: Floats) -> Regions:
    return kind.regions(landmarks, kind.defaults["resolution"])


@single_threaded_blas()
def compactness(
    landmarks: ShapesLike, *, max_modes: int = 10, align: bool = True, suspects: Suspects = "refuse"
) -> Curve:
    """The variance (divisor n − 1) in the leading modes of (n, m, d) `landmarks`: a sum, not a share.

    With `align`, shapes are first centred, scaled to unit norm and rotated onto their Procrustes mean.
    `suspects` is as for `generalisation`.
    """
    max_modes = _checks.count(max_modes, "max_modes")
    scores = components(landmarks, align, suspects).scores[:, :max_modes]
    return _mean_curve(np.cumsum(scores.T**2, axis=0) * (len(scores) / (len(scores) - 1)))


@single_threaded_blas()
def generalisation(
    landmarks: ShapesLike,
    *,
    max_modes: int = 10,
    align: bool = True,
    distance: Distance = "landmark",
    suspects: Suspects = "refuse",
    **keywords: Any,
) -> Curve:
    """The mean distance from a shape to its reconstruction by the model of all the others.

    Args:
        landmarks: (n, m, d).
        max_modes: where the curve ends.
        align: whether to apply Procrustes alignment to unit norm first, once, to all the shapes.
        distance: "landmark" or "jaccard".
        suspects: what to do about shapes that are reversed, mirrored or have missing points: "refuse",
            "leave-out" or "keep".
        keywords: as for a model, `closed=` or `faces=`. Only the Jaccard distance needs them.
    """
    max_modes = _checks.count(max_modes, "max_modes")
    kind = _kind(distance, keywords)
    parts = components(landmarks, align, suspects, kind)
    n, rank = parts.scores.shape
    n_modes = min(max_modes, rank)
    _checks.require_memory(8 * n * n_modes * rank, f"reconstructing {n:,} shapes")
    misses = _left_out_misses(parts.scores, n_modes)
    if kind is None or distance == "landmark":
        return _mean_curve(np.linalg.norm(misses, axis=2))
    originals, threads = _regions(kind, parts.shapes(parts.scores)), _threads.resolve(None)
    rebuilt = (_regions(kind, parts.shapes(parts.scores - miss)) for miss in misses)
    return _mean_curve(np.array([originals.paired(regions, threads) for regions in rebuilt]))


def _left_out_misses(scores: Floats, n_modes: int) -> Floats:
    """(n_modes, n, r): each shape's scores that the first 1, 2, ... modes of the others fail to rebuild."""
    n, rank = scores.shape
    scatter, stretch = np.square(scores).sum(axis=0), np.sqrt(n / (n - 1))
    misses = np.empty((n_modes, n, rank))
    for start in range(0, n, step := _CACHED_VALUES // (n_modes * rank) + 1):
        checkpoint()
        # A shape lies stretch² times as far from the mean of the others as from the mean of all.
        z = stretch * scores[start : start + step]
        misses[:, start : start + step] = stretch * (z - projections(scatter, z, n_modes).cumsum(axis=0))
    return misses


@single_threaded_blas()
def specificity(
    landmarks: ShapesLike,
    *,
    max_modes: int = 10,
    align: bool = True,
    distance: Distance = "landmark",
    n_samples: int = 1000,
    rng: RngLike = None,
    threads: int | None = None,
    suspects: Suspects = "refuse",
    **keywords: Any,
) -> Curve:
    """The mean distance from a Gaussian sample of the model to the nearest of the given shapes.

    Each of the `n_samples` keeps its scores as modes are added, so the curve is smooth. `threads` serves the
    Jaccard distance. The other options are those of `generalisation`.
    """
    max_modes = _checks.count(max_modes, "max_modes")
    n_samples = _checks.count(n_samples, "n_samples", least=2)
    kind = _kind(distance, keywords)
    source = _random.generator(rng)
    parts = components(landmarks, align, suspects, kind)
    deviations = parts.scores[:, :max_modes].std(axis=0, ddof=1)
    _checks.require_memory(24 * n_samples * len(deviations), f"drawing {n_samples:,} samples")
    samples = source.standard_normal((len(deviations), n_samples)).T * deviations
    cores = _threads.resolve(threads)

    def nearest(drawn: Floats) -> Floats:
        checkpoint()
        if kind is None or distance == "landmark":
            return _nearest_by_landmarks(drawn, parts.scores)
        made, given = (_regions(kind, parts.shapes(scores)) for scores in (drawn, parts.scores))
        made.fill_matrix(matrix := np.empty((len(made), len(given))), given, given.tolerances[1], cores)
        return made.paired(given.take(matrix.argmin(axis=1)), cores)

    step = max(_BLOCK_VALUES // max(len(parts.scores), parts.mean.size, 2048), 1)
    blocks = [samples[first : first + step] for first in range(0, n_samples, step)]
    rows = [np.concatenate([nearest(b[:, : k + 1]) for b in blocks]) for k in range(len(deviations))]
    return _mean_curve(np.array(rows))


def _nearest_by_landmarks(drawn: Floats, scores: Floats) -> Floats:
    """From each of `drawn`, which is 0 beyond its leading modes, to the nearest of `scores`."""
    kept = drawn.shape[1]
    misses = scores[(np.square(scores).sum(axis=1) - 2 * drawn @ scores[:, :kept].T).argmin(axis=1)]
    misses[:, :kept] -= drawn
    distances: Floats = np.linalg.norm(misses, axis=1)
    return distances
