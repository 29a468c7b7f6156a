"""The distance between two models: the paper's Δb, on coupled samples."""

import math
from dataclasses import dataclass

import numpy as np

from .._random import Stream, stream
from .._types import Floats, Progress
from ..model import PointDistributionModel
from ..overlap import matching
from .coupling import Coupling
from .settings import Settings


@dataclass(frozen=True, eq=False)
class MatchedPairs:
    """The scores of shapes from the truth, those of their matches from the model, and their distances.

    `standard_error` is that of the mean distance, and None for a single pair.
    """

    true: Floats
    recovered: Floats
    distances: Floats
    standard_error: float | None


def match_coupled(
    coupling: Coupling, settings: Settings, threads: int, progress: Progress | None = None
) -> MatchedPairs:
    """Draw coupled samples, and match them as Eq. 4 does."""
    true, recovered = coupling.scores(settings.n_samples, stream(settings.seed, Stream.COUPLED_SAMPLES))
    a, b = (
        side.on(settings.device, threads) for side in coupling.regions((true, recovered), settings.resolution)
    )
    as_drawn = a.estimates(b, threads, noise := a.noise_for_mean(len(a)))
    found = matching.match(a, b, threads, progress)
    matched, moved = as_drawn.copy(), np.flatnonzero(found.columns != np.arange(len(a)))
    matched[moved] = a.take(moved).estimates(b.take(found.columns[moved]), threads, noise)
    # The matching may be a little above the optimum, and the pairs as drawn are often the optimum itself.
    if as_drawn.sum() <= matched.sum():
        return MatchedPairs(true, recovered, as_drawn, _standard_error(as_drawn))
    # The standard error needs each draw's own share of the total. By duality, that is the sum of the dual
    # variables of its two shapes. The matched distances would not do: they depend on each other, since one
    # long pair can take the place of a chain of short ones.
    shares = matched + found.prices[found.columns] - found.prices
    return MatchedPairs(true, recovered[found.columns], matched, _standard_error(shares))


def spread(truth: PointDistributionModel, scores: Floats, settings: Settings, threads: int) -> float:
    """The distance that the mean shape alone would get: its mean distance from the shapes at `scores`."""
    drawn = truth.kind.drawn_regions(truth, scores, settings.resolution).on(settings.device, threads)
    mean = truth.kind.regions(truth.mean[None], settings.resolution).on(settings.device, threads)
    means = mean.take(np.zeros(len(drawn), int))
    return float(drawn.estimates(means, threads, drawn.noise_for_mean(len(drawn))).mean())


def _standard_error(shares: Floats) -> float | None:
    return float(shares.std(ddof=1)) / math.sqrt(len(shares)) if len(shares) > 1 else None
