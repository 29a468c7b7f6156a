"""Step C5: two models compared as continuous shapes."""

import statistics

from .. import _blas, _checks, _threads
from .._random import seed_from
from .._types import Progress, RngLike
from ..errors import InputError
from ..geometry import splines
from ..jaccard import paired_distances
from ..model import PointDistributionModel
from ..truths import ModelLike, load_model
from . import distance, frames
from . import rounds as paper
from .coupling import couple
from .result import Protocol, Score
from .rounds import Floor

_MAX_ROUNDS = 10**6


def compare(
    truth: ModelLike,
    model: ModelLike,
    *,
    align: bool | None = None,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    threads: int | None = None,
    resolution: int = splines.POINTS_PER_CONTOUR,
    floor: Floor | None = None,
    progress: Progress | None = None,
) -> Score:
    """Measure how far `model` is from `truth`.

    Args:
        truth, model: models, built-in names or model files. They may have different numbers of landmarks.
        align: whether to shift, turn and scale `model` onto `truth` first. By default, only if they are two
            models that each came from outlines, since those have no common frame. The score says which.
        n_samples: N, the shapes drawn from each side for one matching.
        rounds: how often the paper's Δb and floors are measured. With 0, the score has only the distance.
        rng: a seed or generator; by default a fresh seed, which the score records.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
        resolution: about how many vertices stand for each spline.
        floor: from `measure_floor` with the same options; saves a third of the work, and changes nothing.
        progress: called with the share that is done.
    """
    truth, given = load_model(truth), load_model(model)
    if truth.closed != given.closed:
        kinds = ("open", "closed")
        raise InputError(
            f"the truth is {kinds[truth.closed]} and the model is {kinds[given.closed]}; they must agree"
        )
    align = frames.differ(truth, given) if align is None else _checks.flag(align, "align")
    protocol, threads = _protocol(truth, n_samples, rounds, rng, resolution), _threads.resolve(threads)
    if floor is not None and floor.protocol != protocol:
        raise InputError(
            f"floor was measured under {floor.protocol}, but this comparison is under {protocol}"
        )

    first = 1 / (1 + protocol.rounds * paper.matchings_per_round(floor))  # the distance's share of the work
    with _blas.single_threaded_blas():
        model = frames.aligned(given, truth) if align else given
        with _threads.crew():
            pairs = distance.match_coupled(couple(truth, model), protocol, threads, _part(progress, 0, first))
            spread = distance.spread(truth, pairs.true, protocol, threads)
        results = paper.compare_by_rounds(truth, model, protocol, floor, threads, _part(progress, first, 1))
        means = [
            splines.outline(side.mean[None], closed=side.closed, resolution=protocol.resolution)
            for side in (truth, model)
        ]

    return Score(
        distance=float(pairs.distances.mean()),
        distance_se=pairs.standard_error,
        spread=spread,
        delta_b_rounds=tuple(result.delta_b for result in results),
        floor_rounds=tuple(result.floor for result in results),
        model_floor_rounds=tuple(result.model_floor for result in results),
        mean_shape_distance=float(paired_distances(*means)[0]),
        nearest_truth=statistics.fmean(result.nearest_truth for result in results) if results else None,
        nearest_model=statistics.fmean(result.nearest_model for result in results) if results else None,
        model_hash=given.hash,
        protocol=protocol,
        aligned=align,
    )


def measure_floor(
    truth: ModelLike,
    *,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    threads: int | None = None,
    resolution: int = splines.POINTS_PER_CONTOUR,
    progress: Progress | None = None,
) -> Floor:
    """The floor that `compare` would find with these options."""
    truth = load_model(truth)
    protocol = _protocol(truth, n_samples, rounds, rng, resolution)
    with _blas.single_threaded_blas():
        return paper.floor_by_rounds(truth, protocol, _threads.resolve(threads), progress)


def check_settings(n_samples: int, rounds: int, n_landmarks: int = 64) -> None:
    """Refuse a comparison that cannot run, before any work is done for it."""
    n = _checks.count(n_samples, "n_samples")
    _checks.count(rounds, "rounds", least=0, most=_MAX_ROUNDS)
    _checks.require_memory(paper.memory_needed(n, n_landmarks), f"a comparison of {n:,} samples")


def _protocol(
    truth: PointDistributionModel, n_samples: int, rounds: int, rng: RngLike, resolution: int
) -> Protocol:
    check_settings(n_samples, rounds, truth.n_landmarks)
    return Protocol(
        truth_hash=truth.hash,
        closed=truth.closed,
        n_samples=int(n_samples),
        rounds=int(rounds),
        seed=seed_from(rng),
        resolution=_checks.count(resolution, "resolution", least=paper.LEAST_RESOLUTION, most=2**14),
    )


def _part(progress: Progress | None, start: float, stop: float) -> Progress | None:
    """Progress for a stage that makes up the whole from `start` to `stop`."""
    if progress is None:
        return None
    return lambda share: progress(round(start + share * (stop - start), 9))
