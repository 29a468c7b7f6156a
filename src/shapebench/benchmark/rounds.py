"""The paper's rounds: Δb and the floors, each between independent samples."""

import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from .. import _blas, _threads
from .._progress import Meter
from .._random import Stream, stream
from .._types import Progress
from ..model import PointDistributionModel
from ..overlap import matching
from ..overlap.approximate import RasterCache
from ..overlap.regions import RasterPlan
from ..overlap.rehearsal import rehearsed
from .result import Protocol
from .settings import Settings

Result = TypeVar("Result")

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


def compare_by_rounds(
    truth: PointDistributionModel,
    model: PointDistributionModel,
    settings: Settings,
    floor: Floor | None,
    threads: int,
    meter: Meter,
) -> list[Round]:
    if not settings.rounds:
        return []
    true, other = _Side(truth, Stream.TRUTH_SAMPLES, settings), _Side(model, Stream.MODEL_SAMPLES, settings)
    # The floor's raster depends on the truth alone. If it suits the model, each set is rasterised once.
    plan = shared = model_plan = true.plan()
    if plan is None or not plan.serves([other.pilots], [true.pilots]):
        shared, model_plan = true.plan(other), other.plan()

    def one_round(index: int, match: _Match, threads: int) -> Round:
        sets = _drawn([(true, 0), *([] if floor else [(true, 1)]), (other, 0), (other, 1)], index, threads)
        first = next(sets)
        true_floor = floor.rounds[index] if floor else match(plan, first, next(sets)).distance
        second = next(sets)
        across = match(shared, first, second, nearest=True)
        del first
        own = match(model_plan, next(sets), second)
        return Round(across.distance, true_floor, own.distance, across.nearest_in_a, across.nearest_in_b)

    memory = max(map(settings.round_memory, (truth, model)))
    return _run_rounds(one_round, settings.rounds, memory, threads, meter)


@_blas.single_threaded_blas()
def floor_by_rounds(
    truth: PointDistributionModel, settings: Settings, threads: int, progress: Progress | None = None
) -> Floor:
    side = _Side(truth, Stream.TRUTH_SAMPLES, settings)
    plan = side.plan()

    def one_round(index: int, match: _Match, threads: int) -> float:
        first, second = _drawn([(side, 0), (side, 1)], index, threads)
        return match(plan, first, second).distance

    memory, meter = settings.round_memory(truth), Meter(settings.rounds, progress)
    rounds = _run_rounds(one_round, settings.rounds, memory, threads, meter)
    return Floor(tuple(rounds), Protocol.of(truth, settings))


class _Side:
    """One model's samples. Each round's two sets, and the pilots for planning, have their own streams."""

    def __init__(self, model: PointDistributionModel, purpose: Stream, settings: Settings) -> None:
        self.model, self.purpose, self.settings = model, purpose, settings
        self.pilots = self._sample(_PILOTS).regions

    def _sample(self, n: int, *indices: int) -> RasterCache:
        scores = self.model.scores(n, stream(self.settings.seed, self.purpose, *indices))
        drawn = self.model.kind.drawn_regions(self.model, scores, self.settings.resolution)
        return RasterCache(drawn.on(self.settings.device, 1))

    def draw(self, index: int, copy: int) -> RasterCache:
        return self._sample(self.settings.n_samples, index, copy)

    def plan(self, *others: "_Side") -> RasterPlan | None:
        """For matchings against the other side, or without one, against itself."""
        sides, n = [self, *others], self.settings.n_samples
        noise = matching.target_noise(n, self.pilots.accuracy)
        first = self.pilots.plan([side.pilots for side in sides], noise)
        return rehearsed(first, lambda count: [sides[-k]._sample(count, k).regions for k in (0, 1)], n, noise)


def _drawn(wanted: list[tuple[_Side, int]], index: int, threads: int) -> Iterator[RasterCache]:
    """A round's sets, each `wanted` as its side and its copy. Threads cannot share a stream, so each draws a
    set of its own. None is kept once it has been given out."""
    for start in range(0, len(wanted), threads):
        some = wanted[start : start + threads]
        ready = _threads.parallel_map(lambda which: which[0].draw(index, which[1]), some, threads)
        while ready:
            yield ready.pop(0)


class _Match(typing.Protocol):
    """`match_on`, with its threads and its progress given."""

    def __call__(
        self, plan: RasterPlan | None, a: RasterCache, b: RasterCache, nearest: bool = False
    ) -> matching.Matching: ...


def _run_rounds(
    one_round: Callable[[int, _Match, int], Result], rounds: int, memory: int, threads: int, meter: Meter
) -> list[Result]:
    """Rounds run side by side as far as `memory` allows, since a solve cannot be shared between threads."""
    side_by_side, finished = max(1, min(threads, rounds, int(_SIDE_BY_SIDE_MEMORY // memory))), list[int]()

    def match(
        plan: RasterPlan | None, a: RasterCache, b: RasterCache, nearest: bool = False
    ) -> matching.Matching:
        # The last rounds take over the threads that have no round left to start.
        own_threads = threads // min(side_by_side, rounds - len(finished))
        return matching.match_on(plan, a, b, own_threads, meter.part(), nearest=nearest)

    @_blas.single_threaded_blas()  # once for the round, and not for each of its samples
    def run(index: int) -> Result:
        # Rounds that run side by side already draw at once, and more threads would only take memory.
        result = one_round(index, match, threads if side_by_side == 1 else 1)
        finished.append(index)
        return result

    return _threads.parallel_map(run, range(rounds), side_by_side)
