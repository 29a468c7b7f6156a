"""A closer look at what a method returned in a study's first repeat."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _threads, quality
from .._blas import single_threaded_blas
from .._types import Floats
from ..benchmark.coupling import Coupling, couple
from ..benchmark.distance import match_coupled
from ..benchmark.result import Score
from ..benchmark.settings import Settings
from ..errors import InputError
from ..model import PointDistributionModel
from ..study.kept import KeptLandmarks

CLASSICAL = ("compactness", "generalisation", "specificity")
CURVE_MODES = 12
SHOWN_MODES = 5
SHOWN_PAIRS = 6
DEVIATIONS = 2

_MOST_SAMPLES = 2000
_LIKE = 0.5  # the correlation from which two modes count as counterparts


@dataclass(frozen=True, eq=False)
class Mode:
    """One of a recovered model's modes, and the true mode that is most like it.

    Attributes:
        share: of the model's variance.
        ends: (2, m, d), as from `mode_ends`, in the same order as the true mode's.
        counterpart: the true mode's index; None if there is none like it.
    """

    share: float
    ends: Floats
    counterpart: int | None


class Pairs(NamedTuple):
    """Landmarks drawn from the truth, those from the model that they were matched with, and distances."""

    true: Floats
    recovered: Floats
    distances: Floats


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What `diagnose` finds.

    Attributes:
        model: the recovered one.
        curves: the classical measures by name; empty if the landmarks are too degenerate to align.
        modes: the model's leading ones.
        pairs: the matched samples that lie farthest apart.
    """

    sample: KeptLandmarks
    score: Score
    model: PointDistributionModel
    curves: dict[str, quality.Curve]
    modes: list[Mode]
    pairs: Pairs


def diagnose(
    sample: KeptLandmarks, score: Score, truth: PointDistributionModel, threads: int | None
) -> Diagnosis:
    model, protocol = PointDistributionModel.fit(sample.landmarks, kind=sample.kind), score.protocol
    # A method that reverses some shapes is measured as it was scored: with them.
    options: dict[str, Any] = {"max_modes": CURVE_MODES, "suspects": "keep"}
    try:
        curves = {
            "compactness": quality.compactness(sample.landmarks, **options),
            "generalisation": quality.generalisation(sample.landmarks, **options),
            "specificity": quality.specificity(sample.landmarks, rng=protocol.seed, **options),
        }
    except InputError:
        curves = {}
    fewer = {"n_samples": min(protocol.n_samples, _MOST_SAMPLES), "rng": protocol.seed}
    settings = Settings.of(truth, vars(protocol) | fewer)
    with single_threaded_blas():
        coupling = couple(truth, model)
        matched = match_coupled(coupling, settings, _threads.resolve(threads))
    farthest = np.argsort(-matched.distances, kind="stable")[:SHOWN_PAIRS]
    pairs = Pairs(
        truth.shapes(matched.true[farthest]),
        model.shapes(matched.recovered[farthest]),
        matched.distances[farthest],
    )
    return Diagnosis(sample, score, model, curves, _modes(coupling), pairs)


def mode_ends(model: PointDistributionModel, index: int) -> Floats:
    """The mean moved down and up one mode."""
    step = DEVIATIONS * model.deviations[index]
    return np.stack([model.mean - step, model.mean + step])


def _modes(coupling: Coupling) -> list[Mode]:
    """A mode's rank and sign say little, so the coupling tells which true mode each one goes with."""
    model, found = coupling.second, []
    for index, correlations in enumerate(coupling.rotation.T[:SHOWN_MODES]):
        ends, counterpart = mode_ends(model, index), None
        if np.abs(correlations).max(initial=0) > _LIKE:
            counterpart = int(np.abs(correlations).argmax())
            ends = ends if correlations[counterpart] > 0 else ends[::-1]
        found.append(Mode(float(model.variances[index] / model.variances.sum()), ends, counterpart))
    return found
