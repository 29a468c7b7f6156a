"""Drawing from two models at once, so that like shapes meet.

A model's shapes are its mean plus z times its modes, with z standard normal. Two models are *coupled* by
giving the second the first one's z, turned by a rotation R. Whatever R is, each side remains a true sample of
its own model. So a poor R can make two models look further apart than they are, but never closer.

R is chosen so that the two boundaries move alike. Only movement across a boundary counts, since a landmark
that slides along it leaves the shape as it was.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._random import Stream, stream
from .._types import Complexes, Floats
from ..geometry import splines
from ..geometry.polylines import as_complex, as_points, signed_area
from ..jaccard import paired_distances
from ..model import PointDistributionModel

_BOUNDARY_POINTS = 256  # or one for each landmark, if that is more
_CHORD_POINTS = 24

# Points are paired by position and by outward normal, so that the two sides of a thin part are not confused.
_NORMAL_WEIGHT = 0.03  # of the boundary's diameter

# Sliding counts this much beside movement across the boundary: enough to pair the modes that only slide.
_SLIDE_WEIGHT = 1e-3

# Directions that agree less than this share of the best one's agreement are drawn independently.
_UNRELATED = 1e-10

_FITTING_PAIRS = 16
_JUDGING_PAIRS = 128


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
        z, w = (_normal_scores(model, n, rng) for model in (self.first, self.second))
        return z, z @ self.rotation + w @ self.remainder

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each model's landmarks for n pairs of shapes."""
        z, turned = self.scores(n, rng)
        return shapes(self.first, z), shapes(self.second, turned)

    def pilot_distance(self) -> float:
        """The mean Jaccard distance within a few pairs: a quick way to choose among couplings."""
        pairs = self.sample(_JUDGING_PAIRS, stream(0, Stream.COUPLING_PILOT, 1))
        outlines = (splines.outline(s, closed=self.first.closed, resolution=_BOUNDARY_POINTS) for s in pairs)
        return float(paired_distances(*outlines, threads=1).mean())


def couple(first: PointDistributionModel, second: PointDistributionModel) -> Coupling:
    """The better of the `candidates`. Pilots have their own random numbers, so no seed sways the choice."""
    return min(candidates(first, second), key=Coupling.pilot_distance)


def candidates(first: PointDistributionModel, second: PointDistributionModel) -> tuple[Coupling, Coupling]:
    """A coupling that is fitted on the mean shapes, and one that is fitted on a few of that one's pairs.

    The second is often better where features move far, because it sees them in their other places too.
    """
    a, b = _Boundary(first), _Boundary(second)
    on_means = Coupling.from_agreement(first, second, _agreement(a, a.mean, b, b.mean))
    z, turned = on_means.scores(_FITTING_PAIRS // 2, stream(0, Stream.COUPLING_PILOT, 0))
    pairs = zip(a.both_ways(z), b.both_ways(turned), strict=True)
    on_pairs = Coupling.from_agreement(first, second, np.sum([_agreement(a, p, b, q) for p, q in pairs], 0))
    return on_means, on_pairs


def shapes(model: PointDistributionModel, scores: Floats) -> Floats:
    """The landmarks at (n, r) scores, in deviations, on the r modes that have any variance."""
    landmarks: Floats = model.mean + np.tensordot(scores, _steps(model), axes=1)
    return landmarks


def _steps(model: PointDistributionModel) -> Floats:
    """(r, m, 2): one deviation along each mode that has any variance."""
    rank = np.count_nonzero(model.variances)
    return np.sqrt(model.variances[:rank, None, None]) * model.modes[:rank]


def _normal_scores(model: PointDistributionModel, n: int, rng: np.random.Generator) -> Floats:
    """Drawn for the coordinates and then projected, so that no shape hangs on the signs of the modes."""
    modes = model.modes.reshape(-1, model.mean.size)[: np.count_nonzero(model.variances)]
    return rng.standard_normal((n, model.mean.size)) @ modes.T


class _Boundary:
    """A model's whole boundary as points x + iy: the `mean`, and the `moves` of each mode."""

    def __init__(self, model: PointDistributionModel) -> None:
        steps = -(-_BOUNDARY_POINTS // model.n_landmarks)
        fields = np.concatenate([model.mean[None], _steps(model)])
        z = as_complex(splines.catmull_rom(fields, closed=model.closed, steps=steps))
        if not model.closed:
            along = np.linspace(0, 1, _CHORD_POINTS + 2)[1:-1]
            z = np.concatenate([z, z[:, -1:] + along * (z[:, :1] - z[:, -1:])], axis=1)
        self.mean: Complexes = z[0]
        self.moves: Complexes = z[1:]

    def both_ways(self, scores: Floats) -> Complexes:
        """The boundaries at `scores`, and then those at `-scores`."""
        boundaries: Complexes = self.mean + np.concatenate([scores, -scores]) @ self.moves
        return boundaries


def _agreement(a: _Boundary, p: Complexes, b: _Boundary, q: Complexes) -> Floats:
    """How alike each mode of `a` and each mode of `b` move the boundaries `p` and `q`, summed along `p`."""
    (p_normals, lengths), (q_normals, _) = _normals(p), _normals(q)
    centre = p.mean()
    reach = _NORMAL_WEIGHT * 2 * np.abs(p - centre).max()
    ours, theirs = (
        np.hstack([as_points(z - centre), as_points(reach * normals)])
        for z, normals in ((p, p_normals), (q, q_normals))
    )
    nearest = (ours @ theirs.T - (theirs**2).sum(axis=1) / 2).argmax(axis=1)

    # Turned by its normal, a move has the part across the boundary as x, and the slide as y.
    a_moves = (a.moves * (lengths * p_normals.conj())).view(np.float64)
    b_moves = (b.moves * q_normals.conj()).take(nearest, axis=1).view(np.float64)
    a_moves[:, 1::2] *= _SLIDE_WEIGHT
    return np.asarray(a_moves @ b_moves.T)


def _normals(z: Complexes) -> tuple[Complexes, Floats]:
    """At each point of a closed boundary: the outward unit normal, and the length that it stands for."""
    tangents = (np.roll(z, -1) - np.roll(z, 1)) / 2
    outwards = -1j if signed_area(as_points(z)) >= 0 else 1j
    return outwards * np.exp(1j * np.angle(tangents)), np.abs(tangents)
