"""Principal components of corresponded landmarks, which every measure starts from."""

from dataclasses import dataclass

import numpy as np

from .. import _checks
from .._types import CurvesLike, Floats
from ..geometry import procrustes
from ..model import MAX_LANDMARKS, repeats_first
from ..screening.findings import Suspects, check_suspects, keyword, labels_of, survivors
from ..screening.landmarks import screen_landmarks

# Deviations below this share of the largest coordinate are round-off.
_ROUND_OFF = 1e-13


@dataclass(frozen=True, eq=False)
class Components:
    """n shapes of m landmarks as `mean + scores @ axes`, in r = min(n − 1, 2m) modes, largest first.

    Attributes:
        mean: (2m,).
        scores: (n, r).
        axes: (r, 2m), orthonormal.
    """

    mean: Floats
    scores: Floats
    axes: Floats

    @property
    def variances(self) -> Floats:
        """Each mode's mean squared score (divisor n)."""
        variances: Floats = np.square(self.scores).mean(axis=0)
        return variances

    def shapes(self, scores: Floats) -> Floats:
        """The (k, m, 2) landmarks that have these scores in the leading modes."""
        return (self.mean + scores @ self.axes[: scores.shape[1]]).reshape(len(scores), -1, 2)


def components(
    landmarks: CurvesLike, align: bool, suspects: Suspects, closed: bool | None = None
) -> Components:
    """Check and screen `landmarks`, align them to unit norm if asked, and decompose them."""
    shapes = _checks.landmarks(landmarks, "landmarks", least_shapes=2)
    _checks.count(shapes.shape[1], "the number of landmarks", most=MAX_LANDMARKS)
    align = _checks.flag(align, "align")
    check_suspects(suspects)
    if suspects != "keep":
        findings = screen_landmarks(shapes, aligned=align)
        shapes = shapes[survivors(findings, labels_of(landmarks, len(shapes)), suspects, keyword)]
    if closed and shapes.shape[1] > 3 and all(map(repeats_first, shapes)):
        shapes = shapes[:, :-1]
    if align:
        shapes = procrustes.align(shapes)
    vectors = shapes.reshape(len(shapes), -1)
    mean = vectors.mean(axis=0)
    left, sizes, axes = np.linalg.svd(vectors - mean, full_matrices=False)
    sizes[sizes < _ROUND_OFF * np.abs(vectors).max() * np.sqrt(vectors.size)] = 0
    # Signs follow the data, so that a seed draws the same samples in any frame and with any LAPACK.
    signs = np.copysign(1, left[np.abs(left).argmax(axis=0), np.arange(len(sizes))])
    kept = len(shapes) - 1
    return Components(mean, (left * (sizes * signs))[:, :kept], (axes * signs[:, None])[:kept])
