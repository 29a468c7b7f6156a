"""Principal components of corresponded landmarks, which every measure starts from."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from .. import _checks, alignment, kinds
from .._types import Floats, ShapesLike
from ..findings import Suspects, keyword, labels_of, survivors
from ..kind import Kind
from ..model import principal_axes

# Deviations below this share of the largest coordinate are round-off.
_ROUND_OFF = 1e-13


@dataclass(frozen=True, eq=False)
class Components:
    """n shapes of m landmarks as `mean + scores @ axes`, in r = min(n − 1, md) modes, largest first.

    Attributes:
        mean: (m, d).
        scores: (n, r).
        axes: (r, md), orthonormal.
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
        """The (k, m, d) landmarks that have these scores in the leading modes."""
        return self.mean + (scores @ self.axes[: scores.shape[1]]).reshape(len(scores), *self.mean.shape)


def components(
    landmarks: ShapesLike, align: bool, suspects: Suspects, kind: Kind | None = None
) -> Components:
    """Check and screen `landmarks`, align them to unit norm if asked, and decompose them."""
    known = kind or kinds.of_shapes(landmarks)
    shapes = _checks.landmarks(landmarks, "landmarks", least_shapes=2, dimension=known.dimension)
    _checks.count(shapes.shape[1], "the number of landmarks", most=known.max_points)
    align = _checks.flag(align, "align")
    if _checks.choice(suspects, "suspects", get_args(Suspects)) != "keep":
        findings = known.screen(shapes, aligned=align)
        shapes = shapes[survivors(findings, labels_of(landmarks, len(shapes)), suspects, keyword)]
    if kind:
        shapes = shapes[:, : kind.count_distinct(shapes.mean(axis=0), shapes - shapes.mean(axis=0))]
    if align:
        shapes = alignment.align(shapes)
    mean = shapes.mean(axis=0)
    offsets = (shapes - mean).reshape(len(shapes), -1)
    sizes, axes = (part[: len(shapes) - 1] for part in principal_axes(offsets))
    scores = offsets @ axes.T * (sizes >= _ROUND_OFF * np.abs(shapes).max() * np.sqrt(shapes.size))
    # Signs follow the data, so that a seed draws the same samples in any frame and with any LAPACK.
    signs = np.copysign(1, scores[np.abs(scores).argmax(axis=0), np.arange(len(sizes))])
    return Components(mean, scores * signs, axes * signs[:, None])
