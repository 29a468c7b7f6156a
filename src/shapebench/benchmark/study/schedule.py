"""Handing a study's missing floors and cells to an engine, and taking their results."""

import collections
import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from ..._types import Progress
from ...errors import ShapebenchError
from ...methods import Method
from ..comparison import measure_floor
from ..rounds import Floor
from .cell import Cell, Job, compute_cell
from .engines import Engine, Task
from .parcel import Parcel
from .plan import Plan, Slot


class _Meter:
    """Sums the progress of tasks that report from any thread."""

    def __init__(self, weights: Mapping[str, int], progress: Progress | None) -> None:
        self.weights, self.progress, self.total = weights, progress, sum(weights.values())
        self.shares = dict.fromkeys(weights, 0.0)
        self.done = 0.0
        self.lock = threading.Lock()

    def update(self, key: str, share: float) -> None:
        with self.lock:
            self.done += self.weights[key] * max(share - self.shares[key], 0)
            self.shares[key] = max(share, self.shares[key])
            if self.progress:
                self.progress(min(round(self.done / self.total, 9), 1))


@dataclass(frozen=True)
class Schedule:
    """The work for one run. `floors` holds those that are known, by key, and gains the others."""

    plan: Plan
    methods: Mapping[str, Parcel | Method | str]
    floors: dict[str, Floor]
    threads: int

    def run(
        self,
        slots: Sequence[Slot],
        engine: Engine,
        *,
        take: Callable[[str, Floor | Cell], None],
        progress: Progress | None,
    ) -> None:
        """Compute `slots`, each after its floor, and give `take` every key and result as it arrives."""
        waiting: dict[str, list[Slot]] = collections.defaultdict(list)
        for slot in slots:
            waiting[self.plan.floor_key(slot)].append(slot)
        missing = collections.deque(key for key in waiting if key not in self.floors)
        ready = collections.deque(slot for key in waiting if key in self.floors for slot in waiting[key])
        # In matchings. A floor has one in each round; a cell has two, and one for the distance.
        rounds = self.plan.rounds
        weights = dict.fromkeys(missing, rounds) | {self.plan.cell_key(s): 2 * rounds + 1 for s in slots}
        meter = _Meter(weights, progress)
        running: dict[Future[Any], str] = {}
        try:
            while missing or ready or running:
                while (missing or ready) and len(running) < engine.window:
                    if ready:
                        slot = ready.popleft()
                        key, task = self.plan.cell_key(slot), self._cell_task(slot)
                    else:
                        key = missing.popleft()
                        task = self._floor_task(waiting[key][0])
                    running[engine.submit(task, functools.partial(meter.update, key))] = key
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key, result = running.pop(future), _result(future)
                    if isinstance(result, Floor):
                        self.floors[key] = result
                        ready.extend(waiting[key])
                    take(key, result)
                    meter.update(key, 1)
        finally:
            for future in running:
                future.cancel()

    def _floor_task(self, slot: Slot) -> Task:
        return functools.partial(
            measure_floor,
            self.plan.truths[slot.condition.truth],
            n_samples=self.plan.n_samples,
            rounds=self.plan.rounds,
            rng=self.plan.repeat_seed(slot.repeat),
            threads=self.threads,
        )

    def _cell_task(self, slot: Slot) -> Task:
        job = Job(
            method=self.methods[slot.method],
            truth=self.plan.truths[slot.condition.truth],
            floor=self.floors[self.plan.floor_key(slot)],
            n_shapes=slot.condition.n_shapes,
            n_landmarks=self.plan.n_landmarks,
            inputs=self.plan.inputs,
            noise=slot.condition.noise,
            reproject=self.plan.reproject,
            keep_sample=slot.repeat == 0,
            threads=self.threads,
            time_limit=self.plan.time_limit,
            shapebench_version=self.plan.shapebench_version,
        )
        return functools.partial(compute_cell, job)


def _result(future: Future[Any]) -> Floor | Cell:
    """A method's faults are inside its cell, so an exception here is the engine's, and ends the run."""
    try:
        result: Floor | Cell = future.result()
    except (ShapebenchError, MemoryError):
        raise
    except Exception as error:
        raise ShapebenchError(
            f"a worker failed ({type(error).__name__}: {error}). A study that has a folder keeps its "
            "finished cells there, and resumes when it is run again"
        ) from error
    return result
