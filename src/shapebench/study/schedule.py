"""Handing a study's missing floors and cells to an engine, and taking their results."""

import collections
import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any

from .._progress import Meter
from .._types import Progress
from ..benchmark.calling import ORACLE
from ..benchmark.rounds import Floor, floor_by_rounds
from ..benchmark.settings import Settings
from ..errors import ShapebenchError
from ..methods import Method
from .cell import Cell
from .engines import Resources, Task
from .packing import PackedMethod
from .plan import Plan, Slot
from .trial import Trial, compute_cell, try_method


@dataclass(frozen=True)
class Schedule:
    """A plan, its methods as cells take them, and where they run."""

    plan: Plan
    methods: Mapping[str, PackedMethod | Method | str]
    resources: Resources

    def rerun(self, stored: Mapping[Slot, Cell]) -> dict[Slot, Cell]:
        """Call the methods again as they were called for these cells, and score nothing."""
        if not stored:
            return {}
        limit, futures = self.plan.time_limit, dict[Slot, Future[Any]]()
        with self.resources.open(len(stored)) as (engine, _), _cancelling(futures.values()):
            for slot, cell in stored.items():
                # A method that has only become too slow for today's limit is still the same method.
                trial = self._trial(slot, cell.threads, limit and limit + 2 * (cell.seconds or 0))
                futures[slot] = engine.submit(functools.partial(try_method, trial), lambda share: None)
            return {slot: _result(future) for slot, future in futures.items()}

    def run(
        self,
        slots: Sequence[Slot],
        floors: dict[str, Floor],
        *,
        begin: Callable[[], None],
        take: Callable[[str, Floor | Cell], None],
        progress: Progress | None,
    ) -> None:
        """Compute `slots`, each after its floor, and give `take` every key and result as it arrives.

        `floors` holds those that are known, by key, and gains the others. `begin` is called once there is an
        engine, so that a cluster that cannot be reached changes nothing.
        """
        waiting: dict[str, list[Slot]] = collections.defaultdict(list)
        for slot in slots:
            waiting[self.plan.floor_key(slot)].append(slot)
        missing = collections.deque(key for key in waiting if key not in floors)
        ready = collections.deque(slot for key in waiting if key in floors for slot in waiting[key])
        # In matchings. A floor has one in each round; a cell has two, and one for the distance.
        rounds = self.plan.rounds
        weights = dict.fromkeys(missing, rounds) | {self.plan.cell_key(s): 2 * rounds + 1 for s in slots}
        meter = Meter(sum(weights.values()), progress)
        parts = {key: meter.part(weight) for key, weight in weights.items()}
        running: dict[Future[Any], str] = {}
        n_calls = sum(slot.method != ORACLE for slot in slots)
        with self.resources.open(n_calls) as (engine, threads), _cancelling(running):
            begin()
            while missing or ready or running:
                while (missing or ready) and len(running) < engine.window:
                    if ready:
                        slot = ready.popleft()
                        key = self.plan.cell_key(slot)
                        task = self._cell_task(slot, floors[self.plan.floor_key(slot)], threads)
                    else:
                        key = missing.popleft()
                        task = self._floor_task(waiting[key][0], threads)
                    running[engine.submit(task, parts[key])] = key
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key, result = running.pop(future), _result(future)
                    if isinstance(result, Floor):
                        floors[key] = result
                        ready.extend(waiting[key])
                    take(key, result)
                    parts[key](1)

    def _settings(self, slot: Slot) -> Settings:
        return replace(self.plan.settings(slot), device=self.resources.device)

    def _floor_task(self, slot: Slot, threads: int) -> Task:
        truth = self.plan.truths[slot.condition.truth]
        return functools.partial(floor_by_rounds, truth, self._settings(slot), threads)

    def _cell_task(self, slot: Slot, floor: Floor, threads: int) -> Task:
        trial = self._trial(slot, threads, self.plan.time_limit)
        return functools.partial(compute_cell, trial, floor, keep=slot.repeat == 0)

    def _trial(self, slot: Slot, threads: int, time_limit: float | None) -> Trial:
        return Trial(
            method=self.methods[slot.method],
            truth=self.plan.truths[slot.condition.truth],
            settings=self._settings(slot),
            threads=threads,
            environment=self.resources.environment(threads),
            time_limit=time_limit,
            shapebench_version=self.plan.shapebench_version,
        )


@contextlib.contextmanager
def _cancelling(futures: Iterable[Future[Any]]) -> Iterator[None]:
    """Cancels what is in `futures` when the block ends."""
    try:
        yield
    finally:
        for future in futures:
            future.cancel()


def _result(future: Future[Any]) -> Any:
    """A method's faults are inside its cell, so an exception here is the engine's, and ends the run."""
    try:
        return future.result()
    except (ShapebenchError, MemoryError):
        raise
    except Exception as error:
        raise ShapebenchError(
            f"a worker failed ({type(error).__name__}: {error}). A study that has a folder keeps its "
            "finished cells there, and resumes when it is run again"
        ) from error
