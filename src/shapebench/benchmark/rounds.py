"""The paper's rounds: Δb and the floors, each between independent samples."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from .. import _blas, _threads, matching
from .._random import Stream, stream
from .._types import Floats, Progress
from ..geometry import splines
from ..jaccard.layout import Layout
from ..jaccard.polygons import Packed, Spline
from ..jaccard.sketch import Sample
from ..model import PointDistributionModel
from .result import Protocol

Result = TypeVar("Result")

LEAST_RESOLUTION = splines.POINTS_PER_CONTOUR // 2

_PILOTS = 32
_SIDE_BY_SIDE_MEMORY = 120e6  # bytes for all the rounds in flight; further threads work inside the rounds


@dataclass(frozen=True)
class Floor:
    """The truth against itself, round by round. Comparisons under the same protocol can share it."""

    rounds: tuple[float, ...]
    protocol: Protocol


class Round(NamedTuple):
    """What one round finds. `Score` explains the names."""

    delta_b: float
    floor: float
    model_floor: float
    nearest_truth: float
    nearest_model: float


def outlines(landmarks: Floats, protocol: Protocol) -> Packed:
    """The regions that (n, m, 2) landmarks stand for."""
    weights = (
        splines.outline_weights(landmarks.shape[1], protocol.closed, resolution)
        for resolution in (protocol.resolution, LEAST_RESOLUTION)
    )
    return Packed.from_array(landmarks, Spline(protocol.closed, *weights))


def memory_needed(n_samples: int, n_landmarks: int) -> int:
    """Bytes for one round: two sets of landmarks, the normal draws behind one, and a matching."""
    return 3 * 16 * n_landmarks * n_samples + matching.memory_needed(n_samples)


def matchings_per_round(floor: Floor | None) -> int:
    return 2 if floor else 3


def compare_by_rounds(
    truth: PointDistributionModel,
    model: PointDistributionModel,
    protocol: Protocol,
    floor: Floor | None,
    threads: int,
    progress: Progress | None,
) -> list[Round]:
    if not protocol.rounds:
        return []
    true, other = _Side(truth, Stream.TRUTH_SAMPLES, protocol), _Side(model, Stream.MODEL_SAMPLES, protocol)
    noise = matching.target_noise(protocol.n_samples)
    # The floor's layout depends on the truth alone. If it suits the model, each set is rasterised once.
    layout = shared = Layout.for_pilots([true.pilot], noise)
    if layout is None or not layout.serves(other.pilot, true.pilot):
        shared = Layout.for_pilots([true.pilot, other.pilot], noise)

    def one_round(index: int, match: _Match) -> Round:
        first = true.draw(index, 0)
        true_floor = floor.rounds[index] if floor else match(first, true.draw(index, 1), layout).distance
        second = other.draw(index, 0)
        across = match(first, second, shared)
        del first
        own = match(other.draw(index, 1), second, shared)
        return Round(across.distance, true_floor, own.distance, across.nearest_in_a, across.nearest_in_b)

    m = max(truth.n_landmarks, model.n_landmarks)
    return _run_rounds(one_round, protocol, m, matchings_per_round(floor), threads, progress)


def floor_by_rounds(
    truth: PointDistributionModel, protocol: Protocol, threads: int, progress: Progress | None
) -> Floor:
    side = _Side(truth, Stream.TRUTH_SAMPLES, protocol)
    layout = Layout.for_pilots([side.pilot], matching.target_noise(protocol.n_samples))

    def one_round(index: int, match: _Match) -> float:
        return match(side.draw(index, 0), side.draw(index, 1), layout).distance

    return Floor(tuple(_run_rounds(one_round, protocol, truth.n_landmarks, 1, threads, progress)), protocol)


class _Side:
    """One model's samples. Each round's two sets, and the pilot for planning, have their own streams."""

    def __init__(self, model: PointDistributionModel, purpose: Stream, protocol: Protocol) -> None:
        self.model, self.purpose, self.protocol = model, purpose, protocol
        self.pilot = self._outlines(_PILOTS)

    def _outlines(self, n: int, *indices: int) -> Packed:
        landmarks = self.model.sample(n, rng=stream(self.protocol.seed, self.purpose, *indices))
        polygons = outlines(landmarks, self.protocol)
        return polygons.take(polygons.by_likeness())

    def draw(self, index: int, copy: int) -> Sample:
        return Sample(self._outlines(self.protocol.n_samples, index, copy))


_Match = Callable[[Sample, Sample, Layout | None], matching.Matching]


def _run_rounds(
    one_round: Callable[[int, _Match], Result],
    protocol: Protocol,
    n_landmarks: int,
    matchings: int,
    threads: int,
    progress: Progress | None,
) -> list[Result]:
    """Rounds run side by side as far as memory allows, since a solve cannot be shared between threads."""
    fit = int(_SIDE_BY_SIDE_MEMORY // memory_needed(protocol.n_samples, n_landmarks))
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
