"""Step C5: two models compared as continuous shapes."""

import dataclasses
import statistics

from .. import _blas, _checks, _threads
from .._progress import Meter
from .._types import Floats, Progress, RngLike
from ..errors import InputError
from ..methods.registry import is_maker
from ..model import PointDistributionModel
from ..truths import ModelLike, load_model
from . import distance, rounds as paper
from .coupling import couple
from .result import Protocol, Score
from .rounds import Floor
from .settings import Settings


def compare(
    truth: ModelLike,
    model: ModelLike,
    *,
    align: bool | None = None,
    n_samples: int = Settings.n_samples,
    rounds: int | None = None,
    rng: RngLike = None,
    threads: int | None = None,
    device: str = Settings.device,
    resolution: int | None = None,
    floor: Floor | None = None,
    progress: Progress | None = None,
) -> Score:
    """Measure how far `model` is from `truth`.

    Args:
        truth, model: models, built-in names or model files. They may have different numbers of landmarks.
        align: whether to shift, turn and scale `model` onto `truth` first. By default, only if they are two
            models that each came from outlines, since those have no common frame. The score says which.
        n_samples: N, the shapes drawn from each side for one matching.
        rounds: how often the paper's Δb and floors are measured; 50 by default, for curves. With 0, the
            score has only the distance.
        rng: a seed or generator; by default a fresh seed, which the score records.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
        device: "cuda" measures surfaces on an NVIDIA GPU, to the same accuracy.
        resolution: about how many vertices stand for each shape; 512 by default, for curves.
        floor: from `measure_floor` with the same options; saves a third of the work, and changes nothing.
        progress: called with the share that is done.
    """
    truth, given = load_model(truth), load_model(model)
    if truth.kind.disclosed() != given.kind.disclosed():
        raise InputError(f"the truth is {truth.kind} and the model is {given.kind}; they must agree")
    # Procrustes alignment keeps the shapes' average orientation, and its size falls with more landmarks.
    own_frames = truth.procrustes_aligned and given.procrustes_aligned and truth.hash != given.hash
    align = own_frames if align is None else _checks.flag(align, "align")
    settings = Settings.of(truth, locals())
    threads = _threads.resolve(threads)
    score = measure(truth, _overlaid(given, truth) if align else given, settings, threads, floor, progress)
    made_truth = truth.hash != given.hash and is_maker(truth.made_by, given.made_by)
    return dataclasses.replace(score, model_hash=given.hash, aligned=align, made_truth=made_truth)


def measure_floor(
    truth: ModelLike,
    *,
    n_samples: int = Settings.n_samples,
    rounds: int | None = None,
    rng: RngLike = None,
    threads: int | None = None,
    device: str = Settings.device,
    resolution: int | None = None,
    progress: Progress | None = None,
) -> Floor:
    """The floor that `compare` would find with these options."""
    truth = load_model(truth)
    settings = Settings.of(truth, locals())
    return paper.floor_by_rounds(truth, settings, _threads.resolve(threads), progress)


@_blas.single_threaded_blas()
def measure(
    truth: PointDistributionModel,
    model: PointDistributionModel,
    settings: Settings,
    threads: int,
    floor: Floor | None,
    progress: Progress | None,
) -> Score:
    """The distance and the paper's rounds, for two models in one frame."""
    protocol = Protocol.of(truth, settings)
    if floor is not None and floor.protocol != protocol:
        raise InputError(
            f"floor was measured under {floor.protocol}, but this comparison is under {protocol}"
        )
    meter = Meter(1 + settings.rounds * (2 if floor else 3), progress)  # in matchings
    with _threads.kept_threads():
        pairs = distance.match_coupled(couple(truth, model), settings, threads, meter.part())
        spread = distance.spread(truth, pairs.true, settings, threads)
    results = paper.compare_by_rounds(truth, model, settings, floor, threads, meter)
    true_mean, mean = (side.kind.regions(side.mean[None], settings.resolution) for side in (truth, model))
    return Score(
        distance=float(pairs.distances.mean()),
        distance_se=pairs.standard_error,
        spread=spread,
        delta_b_rounds=tuple(result.delta_b for result in results),
        floor_rounds=tuple(result.floor for result in results),
        model_floor_rounds=tuple(result.model_floor for result in results),
        mean_shape_distance=float(true_mean.paired(mean, 1)[0]),
        nearest_truth=statistics.fmean(result.nearest_truth for result in results) if results else None,
        nearest_model=statistics.fmean(result.nearest_model for result in results) if results else None,
        model_hash=model.hash,
        protocol=protocol,
        truth_made_by=truth.made_by,
    )


@_blas.single_threaded_blas()
def _overlaid(model: PointDistributionModel, truth: PointDistributionModel) -> PointDistributionModel:
    """`model`, shifted, turned and scaled so that its mean shape overlaps the truth's most.

    A nearly symmetric mean fits in several poses. The models' variation then decides among them.
    """
    model = model.kind.as_truth(model)  # a warp's offsets would not turn or grow with its landmarks

    def moved(matrix: Floats, shift: Floats) -> PointDistributionModel:
        square = matrix[0] @ matrix[0]  # of the scale
        moments = {"modes": model.modes @ matrix / square**0.5, "variances": model.variances * square}
        return model.from_moments(moments | {"mean": model.mean @ matrix + shift}, model.kind)

    ways = model.kind.overlays(model, truth)
    return min(map(moved, ways.matrices, ways.shifts), key=lambda way: couple(truth, way).pilot_distance())
