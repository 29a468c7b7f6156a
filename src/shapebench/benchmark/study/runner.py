"""Running a study."""

import contextlib
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor

from ... import _checks, _threads
from ..._random import seed_from
from ..._types import Progress, RngLike
from ...errors import InputError
from ...io.atomic import PathLike
from ...truths import ModelLike
from ..challenge import Inputs, generate
from ..comparison import check_settings
from ..rounds import Floor
from ..scoring import ORACLE
from . import engines
from .arguments import MethodLike, Named, describe_method, levels, named_methods, named_truths
from .cell import Cell
from .parcel import pack
from .plan import Plan, Slot
from .results import Study
from .schedule import Schedule
from .store import Store

DEFAULT_REPEATS = 5
MAX_CELLS = 1_000_000


def run_study(
    truths: Named[ModelLike],
    methods: Named[MethodLike],
    *,
    repeats: int = DEFAULT_REPEATS,
    out: PathLike | None = None,
    n_shapes: int | Iterable[int] = 800,
    noise: float | Iterable[float] = 0.0,
    n_landmarks: int | None = None,
    inputs: Inputs = "resampled",
    reproject: bool = False,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    time_limit: float | None = None,
    retry: bool = False,
    isolate: bool = True,
    threads: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    on_cell: Callable[[Slot, Cell], None] | None = None,
) -> Study:
    """Score every method, and the oracle, on the same challenges: `repeats` from each truth.

    A method that raises, crashes or runs out of time gives a failed cell, and the study goes on. Options
    that are not listed here are those of `evaluate`.

    Args:
        truths: models, built-in names or model files: one, a list, or a dict by the names to show.
        methods: functions, or names that `methods.get` knows, likewise.
        out: a folder. Each cell is saved there as it finishes, and those that are there are not recomputed.
        n_shapes, noise: one value or several. Every combination is run, and ranked by itself.
        rng: by default the seed of the study in `out`, or else a fresh one. The first repeat is the one that
            `evaluate` gives with the same seed.
        time_limit: seconds that a method may take on one challenge.
        retry: whether to compute stored failed cells again.
        isolate: whether each call of a method gets a fresh process. Without that it can be debugged in
            place, but has no time limit, and a crash ends the study.
        threads: cores in all, by default every one. On an executor or scheduler: a cell's, by default 1.
        workers: local processes to share the cores among; by default one a core, if there is work for them.
        executor: any `concurrent.futures.Executor`, to use instead. It is not shut down.
        scheduler: the address of a Dask scheduler, to use instead.
        on_cell: called with each cell that this run computes.
    """
    _check_engine(isolate, time_limit, workers, executor, scheduler)
    check_settings(n_samples, rounds)
    store = None if out is None else Store(out)
    earlier = store.stored_plan() if store else None
    chosen = named_methods(methods)
    packed = {
        name: (ORACLE, ORACLE) if isinstance(method, str) else pack(name, method, isolate=isolate)
        for name, method in chosen.items()
    }
    plan = Plan(
        truths=named_truths(truths),
        methods={name: fingerprint for name, (fingerprint, _) in packed.items()},
        options={name: describe_method(method) for name, method in chosen.items() if name != ORACLE},
        n_shapes=levels(n_shapes, "n_shapes", lambda n: _checks.count(n, "n_shapes", least=2)),
        noise=levels(noise, "noise", lambda level: abs(_checks.number(level, "noise", least=0, most=1))),
        n_landmarks=None if n_landmarks is None else _checks.count(n_landmarks, "n_landmarks"),
        inputs=inputs,
        reproject=_checks.flag(reproject, "reproject"),
        n_samples=int(n_samples),
        rounds=int(rounds),
        repeats=_checks.count(repeats, "repeats"),
        seed=seed_from(earlier.seed if earlier and rng is None else rng),
        time_limit=None if time_limit is None else float(time_limit),
    )
    _checks.count(len(plan.conditions) * len(plan.methods) * repeats, "the number of cells", most=MAX_CELLS)
    # Refuse now what every cell would refuse.
    generate(next(iter(plan.truths.values())), n_shapes=2, n_landmarks=n_landmarks, inputs=inputs, rng=0)

    keys = {slot: plan.cell_key(slot) for slot in plan.slots()}
    cells: dict[str, Cell] = {}
    floors: dict[str, Floor] = {}
    missing: dict[str, Slot] = {}  # a method given under two names is computed once
    for slot, key in keys.items():
        cell = store.cell(key, plan.time_limit) if store else None
        if cell and not (retry and cell.score is None):
            cells[key] = cell
        else:
            missing.setdefault(key, slot)
            if store and (floor := store.floor(plan.floor_key(slot))):
                floors[plan.floor_key(slot)] = floor

    def take(key: str, result: Floor | Cell) -> None:
        if store:
            store.save(key, result)
        if isinstance(result, Cell):
            cells[key] = result
            if on_cell:
                on_cell(missing[key], result)

    with contextlib.ExitStack() as stack:
        if executor or scheduler:
            threads = _threads.resolve(1 if threads is None else threads)
            engine = (
                engines.on_executor(executor)
                if executor
                else stack.enter_context(engines.on_dask(str(scheduler)))
            )
        else:
            cores = _threads.resolve(threads)
            n_calls = sum(slot.method != ORACLE for slot in missing.values())
            workers = max(min(workers or cores, n_calls), 1) if isolate else 1
            threads = max(cores // workers, 1)
            engine = (
                engines.in_this_process()
                if workers == 1
                else stack.enter_context(engines.on_local_processes(workers))
            )
        if store:
            store.begin(plan)
        schedule = Schedule(plan, {name: m for name, (_, m) in packed.items()}, floors, threads)
        schedule.run(list(missing.values()), engine, take=take, progress=progress)

    study = Study(plan, {slot: cells[key] for slot, key in keys.items()})
    if store:
        store.finish(study)
    return study


def _check_engine(
    isolate: bool, time_limit: float | None, workers: int | None, executor: object, scheduler: object
) -> None:
    if sum(choice is not None for choice in (workers, executor, scheduler)) > 1:
        raise InputError("give only one of workers, executor and scheduler")
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, got {type(executor).__name__}; "
            "for a Dask client, pass client.get_executor()"
        )
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise InputError(f"scheduler must be the address of a Dask scheduler, got {scheduler!r}")
    if workers is not None:
        _checks.count(workers, "workers", most=1024)
    if time_limit is not None:
        _checks.number(time_limit, "time_limit", least=0.001)
    if not _checks.flag(isolate, "isolate"):
        if time_limit is not None:
            raise InputError("time_limit needs isolate=True: a method can be stopped only in its own process")
        if (workers or 1) > 1 or scheduler or not isinstance(executor, ThreadPoolExecutor | None):
            raise InputError("with isolate=False, a study runs in this process: alone or on a thread pool")
