"""Step C5: two models compared as continuous shapes."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .. import _blas, _checks, _threads, matching
from .._random import Stream, seed_from, stream
from .._types import Progress, RngLike
from ..errors import InputError
from ..geometry import splines
from ..jaccard import paired_distances
from ..jaccard.layout import Layout
from ..jaccard.polygons import Packed, Spline
from ..jaccard.sketch import Sample
from ..model import PointDistributionModel
from ..truths import ModelLike, load_model
from .result import Protocol, Score

Result = TypeVar("Result")

_MAX_ROUNDS = 10**6
_PILOTS = 32
_LEAST_RESOLUTION = splines.POINTS_PER_CONTOUR // 2
_SIDE_BY_SIDE_MEMORY = 120e6  # bytes for all the rounds in flight; further threads work inside the rounds


@dataclass(frozen=True)
class Floor:
    """The truth against itself, round by round. Comparisons under the same protocol can share it."""

    rounds: tuple[float, ...]
    protocol: Protocol


def compare(
    truth: ModelLike,
    model: ModelLike,
    *,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    threads: int | None = None,
    resolution: int = splines.POINTS_PER_CONTOUR,
    floor: Floor | None = None,
    progress: Progress | None = None,
) -> Score:
    """Measure how far `model` is from `truth`. The two must be in the same frame: nothing is aligned.

    Args:
        truth, model: models, built-in names or model files. They may have different numbers of landmarks.
        n_samples: N, the shapes drawn from each side for one matching.
        rounds: how often that is repeated with fresh samples.
        rng: a seed or generator; by default a fresh seed, which the score records.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
        resolution: about how many vertices stand for each spline.
        floor: from `measure_floor` with the same options; saves a third of the work, and changes nothing.
        progress: called with the share that is done.
    """
    truth, model = load_model(truth), load_model(model)
    if truth.closed != model.closed:
        kinds = ("open", "closed")
        raise InputError(
            f"the truth is {kinds[truth.closed]} and the model is {kinds[model.closed]}; they must agree"
        )
    protocol = _protocol(truth, n_samples, rounds, rng, resolution)
    if floor is not None and floor.protocol != protocol:
        raise InputError(
            f"floor was measured under {floor.protocol}, but this comparison is under {protocol}"
        )

    with _blas.single_threaded_blas():
        true, other = (
            _Side(truth, Stream.TRUTH_SAMPLES, protocol),
            _Side(model, Stream.MODEL_SAMPLES, protocol),
        )
        noise = matching.target_noise(protocol.n_samples)
        # The floor's layout depends on the truth alone. If it suits the model, each set is rasterised once.
        layout = shared = Layout.for_pilots([true.pilot], noise)
        if layout is None or not layout.serves(other.pilot, true.pilot):
            shared = Layout.for_pilots([true.pilot, other.pilot], noise)

        def one_round(index: int, match: _Match) -> tuple[float, float, float, float, float]:
            first = true.draw(index, 0)
            true_floor = floor.rounds[index] if floor else match(first, true.draw(index, 1), layout).distance
            second = other.draw(index, 0)
            across = match(first, second, shared)
            del first
            own = match(other.draw(index, 1), second, shared)
            return across.distance, true_floor, own.distance, across.nearest_in_a, across.nearest_in_b

        m = max(truth.n_landmarks, model.n_landmarks)
        results = _run_rounds(one_round, protocol, m, 2 if floor else 3, threads, progress)
        means = [
            splines.outline(side.mean[None], closed=side.closed, resolution=protocol.resolution)
            for side in (truth, model)
        ]

    delta_b, floors, model_floors, nearest_truth, nearest_model = zip(*results, strict=True)
    return Score(
        delta_b_rounds=delta_b,
        floor_rounds=floors,
        model_floor_rounds=model_floors,
        mean_shape_distance=float(paired_distances(*means)[0]),
        nearest_truth=float(np.mean(nearest_truth)),
        nearest_model=float(np.mean(nearest_model)),
        model_hash=model.hash,
        protocol=protocol,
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
        side = _Side(truth, Stream.TRUTH_SAMPLES, protocol)
        layout = Layout.for_pilots([side.pilot], matching.target_noise(protocol.n_samples))

        def one_round(index: int, match: _Match) -> float:
            return match(side.draw(index, 0), side.draw(index, 1), layout).distance

        return Floor(
            tuple(_run_rounds(one_round, protocol, truth.n_landmarks, 1, threads, progress)), protocol
        )


def check_settings(n_samples: int, rounds: int, n_landmarks: int = 64) -> None:
    """Refuse a comparison that cannot run, before any work is done for it."""
    n = _checks.count(n_samples, "n_samples")
    _checks.count(rounds, "rounds", most=_MAX_ROUNDS)
    _checks.require_memory(_round_memory(n, n_landmarks), f"a comparison of {n:,} samples")


def _round_memory(n_samples: int, n_landmarks: int) -> int:
    """Two sets of landmarks, the normal draws behind one, and a matching."""
    return 3 * 16 * n_landmarks * n_samples + matching.memory_needed(n_samples)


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
        resolution=_checks.count(resolution, "resolution", least=_LEAST_RESOLUTION, most=2**14),
    )


class _Side:
    """One model's samples. Each round's two sets, and the pilot for planning, have their own streams."""

    def __init__(self, model: PointDistributionModel, purpose: Stream, protocol: Protocol) -> None:
        self.model, self.purpose, self.protocol = model, purpose, protocol
        self.spline = Spline(
            model.closed,
            splines.outline_weights(model.n_landmarks, model.closed, protocol.resolution),
            splines.outline_weights(model.n_landmarks, model.closed, _LEAST_RESOLUTION),
        )
        self.pilot = self._outlines(_PILOTS)

    def _outlines(self, n: int, *indices: int) -> Packed:
        landmarks = self.model.sample(n, rng=stream(self.protocol.seed, self.purpose, *indices))
        outlines = Packed.from_array(landmarks, self.spline)
        return outlines.take(outlines.by_likeness())

    def draw(self, index: int, copy: int) -> Sample:
        return Sample(self._outlines(self.protocol.n_samples, index, copy))


_Match = Callable[[Sample, Sample, Layout | None], matching.Matching]


def _run_rounds(
    one_round: Callable[[int, _Match], Result],
    protocol: Protocol,
    n_landmarks: int,
    matchings: int,
    threads: int | None,
    progress: Progress | None,
) -> list[Result]:
    """Rounds run side by side as far as memory allows, since a solve cannot be shared between threads."""
    threads = _threads.resolve(threads)
    fit = int(_SIDE_BY_SIDE_MEMORY // _round_memory(protocol.n_samples, n_landmarks))
    side_by_side = max(1, min(threads, protocol.rounds, fit))
    lock, done, unfinished = threading.Lock(), 0.0, protocol.rounds

    def match(a: Sample, b: Sample, layout: Layout | None) -> matching.Matching:
        reached = 0.0

        def report(share: float) -> None:
            nonlocal done, reached
            with lock:
                if progress and share > reached:
                    done, reached = done + (share - reached), share
                    progress(min(round(done / (matchings * protocol.rounds), 9), 1.0))

        # The last rounds take over the threads that have no round left to start.
        return matching.match(a, b, layout, threads // min(side_by_side, unfinished), report)

    def run(index: int) -> Result:
        nonlocal unfinished
        with _blas.single_threaded_blas():  # once for the round, and not for each of its samples
            result = one_round(index, match)
        with lock:
            unfinished -= 1
        return result

    return _threads.parallel_map(run, range(protocol.rounds), side_by_side)
