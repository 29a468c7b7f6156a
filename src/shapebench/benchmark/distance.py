"""The distance between two models: the paper's Δb, on coupled samples."""

import math
from dataclasses import dataclass

import numpy as np

from .. import matching
from .._random import Stream, stream
from .._types import Floats, Progress
from ..jaccard import exact
from ..model import PointDistributionModel
from .coupling import Coupling
from .result import Protocol
from .rounds import outlines


@dataclass(frozen=True, eq=False)
class MatchedPairs:
    """Landmarks drawn from the truth, those from the model that they are matched with, and exact distances.

    `standard_error` is that of the mean distance, and None for a single pair.
    """

    true: Floats
    recovered: Floats
    distances: Floats
    standard_error: float | None


def match_coupled(
    coupling: Coupling,
    protocol: Protocol,
    threads: int,
    progress: Progress | None = None,
) -> MatchedPairs:
    """Draw coupled samples, and match them as Eq. 4 does."""
    true, recovered = coupling.sample(protocol.n_samples, stream(protocol.seed, Stream.COUPLED_SAMPLES))
    a, b = outlines(true, protocol), outlines(recovered, protocol)
    rows = np.arange(len(a))
    as_drawn = exact.listed(a, rows, b, rows, threads)
    found = matching.match_polygons(a, b, threads, progress)
    matched, moved = as_drawn.copy(), np.flatnonzero(found.columns != rows)
    matched[moved] = exact.listed(a, moved, b, found.columns[moved], threads)
    # The matching may be up to 1e-4 above the optimum, and the pairs as drawn are often the optimum itself.
    if as_drawn.sum() <= matched.sum():
        return MatchedPairs(true, recovered, as_drawn, _standard_error(as_drawn))
    # What draw i adds to the total is the sum of the dual variables of its two shapes, whoever their partners
    # are. The matched distances would not do: one long pair can stand for a chain of short ones.
    shares = matched + found.prices[found.columns] - found.prices
    return MatchedPairs(true, recovered[found.columns], matched, _standard_error(shares))


def spread(truth: PointDistributionModel, samples: Floats, protocol: Protocol, threads: int) -> float:
    """The distance that the mean shape alone would get: its mean distance from `samples` of the truth."""
    rows = np.arange(len(samples))
    drawn, mean = outlines(samples, protocol), outlines(truth.mean[None], protocol)
    return float(exact.listed(drawn, rows, mean, np.zeros_like(rows), threads).mean())


def _standard_error(shares: Floats) -> float | None:
    return float(shares.std(ddof=1)) / math.sqrt(len(shares)) if len(shares) > 1 else None
