"""Drawing from two models at once, so that like shapes meet.

A model's shapes are its mean plus z times its modes, with z standard normal. Two models are *coupled* by
giving the second the first one's z, turned by a rotation R. Whatever R is, each side remains a true sample of
its own model. So a poor R can make two models look further apart than they are, but never closer.

R is chosen so that the two boundaries move alike. Only movement across a boundary counts, since a landmark
that slides along it leaves the shape as it was.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._random import Stream, stream
from .._types import Floats
from ..model import PointDistributionModel
from ..overlap.regions import Regions

# Points are paired by position and by outward normal, so that the two sides of a thin part are not confused.
_NORMAL_WEIGHT = 0.03  # of the boundary's diameter

# Sliding counts this much beside movement across the boundary: enough to pair the modes that only slide.
_SLIDE_WEIGHT = 1e-3

# Directions that agree less than this share of the best one's agreement are drawn independently.
_UNRELATED = 1e-10

_FITTING_PAIRS = 16
_JUDGING_PAIRS = 128
_JUDGING_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class Coupling:
    """Two models, and the matrix that turns the first one's mode scores z into the second one's.

    The second's scores are `z @ rotation + w @ remainder`, where w is independent noise. It fills the
    directions that the first model does not have, so that those scores are standard normal too.
    """

    first: PointDistributionModel
    second: PointDistributionModel
    rotation: Floats
    remainder: Floats

    @classmethod
    def from_agreement(
        cls, first: PointDistributionModel, second: PointDistributionModel, agreement: Floats
    ) -> Self:
        """The coupling with the greatest total `agreement[i, j] * rotation[i, j]`: orthogonal Procrustes."""
        u, s, vt = np.linalg.svd(agreement, full_matrices=False)
        # The SVD's null directions are arbitrary. Their correlation fades to 0, so no result hangs on them.
        correlations = s / np.hypot(s, _UNRELATED * s.max(initial=0) or 1.0)
        remainder = np.eye(vt.shape[1]) - vt.T * (1 - np.sqrt(1 - correlations**2)) @ vt
        return cls(first, second, u * correlations @ vt, remainder)

    def scores(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each model's scores for n pairs of shapes."""
        z, w = (model.scores(n, rng) for model in (self.first, self.second))
        return z, z @ self.rotation + w @ self.remainder

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each model's landmarks for n pairs of shapes."""
        first, second = self.scores(n, rng)
        return self.first.shapes(first), self.second.shapes(second)

    def regions(self, scores: tuple[Floats, Floats], resolution: int) -> tuple[Regions, Regions]:
        """Each model's shapes at its scores."""
        sides = zip((self.first, self.second), scores, strict=True)
        first, second = (model.kind.drawn_regions(model, z, resolution) for model, z in sides)
        return first, second

    def pilot_distance(self) -> float:
        """The mean Jaccard distance within a few pairs: a quick way to choose among couplings."""
        scores = self.scores(_JUDGING_PAIRS, stream(0, Stream.COUPLING_PILOT, 1))
        a, b = self.regions(scores, self.first.kind.resolutions[0])
        return float(a.estimates(b, 1, _JUDGING_NOISE).mean())


def couple(first: PointDistributionModel, second: PointDistributionModel) -> Coupling:
    """The better of the `candidates`. Pilots have their own random numbers, so no seed sways the choice."""
    return min(candidates(first, second), key=Coupling.pilot_distance)


def candidates(first: PointDistributionModel, second: PointDistributionModel) -> tuple[Coupling, Coupling]:
    """A coupling that is fitted on the mean shapes, and one that is fitted on a few of that one's pairs.

    The second is often better where features move far, because it sees them in their other places too.
    """
    a, b = _Boundary(first), _Boundary(second)
    on_means = Coupling.from_agreement(first, second, _agreement(a, b, [(a.mean, b.mean)]))
    z, turned = on_means.scores(_FITTING_PAIRS // 2, stream(0, Stream.COUPLING_PILOT, 0))
    pairs = zip(a.both_ways(z), b.both_ways(turned), strict=True)
    return on_means, Coupling.from_agreement(first, second, _agreement(a, b, pairs))


class _Boundary:
    """Points all over a model's boundary: their (p, d) `mean`, and their (p, d, r) `moves` with each mode."""

    def __init__(self, model: PointDistributionModel) -> None:
        self.kind = model.kind
        self.mean, moves = model.kind.boundary(model.mean, model.deviations)
        self.moves = np.ascontiguousarray(np.moveaxis(moves, 0, -1))

    def both_ways(self, scores: Floats) -> Floats:
        """The boundaries at `scores`, and then those at `-scores`."""
        boundaries: Floats = self.mean + np.tensordot(np.concatenate([scores, -scores]), self.moves, (1, 2))
        return boundaries


def _agreement(a: _Boundary, b: _Boundary, pairs: Iterable[tuple[Floats, Floats]]) -> Floats:
    """How alike each mode of `a` and each mode of `b` move the boundary, summed over `pairs` of boundaries.

    Each point of a pair's first boundary has the nearest of the second as its partner. Their two moves are
    taken along their own local axes, multiplied, and weighted by the length or area at the point.
    """
    partners_moves = np.zeros((*a.mean.shape, b.moves.shape[-1]))
    for p, q in pairs:
        (p_axes, elements), (q_axes, _) = a.kind.local_axes(p), b.kind.local_axes(q)
        centre = p.mean(axis=0)
        reach = _NORMAL_WEIGHT * 2 * np.linalg.norm(p - centre, axis=1).max()
        ours, theirs = (np.hstack([x - centre, reach * axes[:, 0]]) for x, axes in ((p, p_axes), (q, q_axes)))
        nearest = a.kind.nearest(ours, theirs)
        weights = np.outer(elements, np.where(np.arange(p_axes.shape[1]), _SLIDE_WEIGHT, 1))
        partners_moves += (p_axes.mT * weights[:, None]) @ q_axes[nearest] @ b.moves[nearest]
    return np.tensordot(a.moves, partners_moves, ((0, 1), (0, 1)))
