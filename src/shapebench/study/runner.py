"""Running a study."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable
from concurrent.futures import Executor

from .. import _checks
from .._types import Progress, RngLike
from ..benchmark.calling import ORACLE
from ..benchmark.rounds import Floor
from ..benchmark.settings import Settings
from ..errors import InputError
from ..io.atomic import PathLike
from ..methods.registry import check_suits, name_of
from ..truths import ModelLike
from .arguments import MethodLike, Named, describe_method, levels, named_methods, named_truths
from .cell import Cell
from .engines import Resources
from .fingerprint import is_vouched_for
from .packing import pack
from .plan import Plan, Slot
from .results import Study
from .revisions import revise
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
    n_shapes: int | Iterable[int] | None = None,
    noise: float | Iterable[float] = Settings.noise,
    n_landmarks: int | None = None,
    inputs: str | None = None,
    max_rotation: float | None = None,
    reproject: bool = Settings.reproject,
    n_samples: int = Settings.n_samples,
    rounds: int | None = None,
    rng: RngLike = None,
    time_limit: float | None = None,
    retry: bool = False,
    isolate: bool = True,
    send_variables: bool = True,
    threads: int | None = None,
    device: str = Settings.device,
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
        out: a folder. Each cell is saved there as it finishes, and those that are there are not recomputed
            if their method still gives the same landmarks. Another study that is there is set aside, whole.
        n_shapes, noise: one value or several. Every combination is run, and ranked by itself.
        rng: by default the seed of the study in `out`, or else a fresh one. The first repeat is the one that
            `evaluate` gives with the same seed.
        time_limit: seconds that a method may take on one challenge.
        retry: whether to compute stored failed cells again.
        isolate: whether each call of a method gets a fresh process. Without that it can be debugged in
            place, but has no time limit, and a crash ends the study.
        send_variables: whether that process gets the present values of the variables in the method's
            modules. Without that, they are as importing leaves them.
        threads: cores in all, by default every one. On an executor or scheduler: a cell's, by default 1.
        device: "cuda" scores surfaces on each worker's GPU. Stored cells are reused whichever scored them.
        workers: local processes to share the cores among; by default one a core, or four on a GPU.
        executor: any `concurrent.futures.Executor`, to use instead. It is not shut down.
        scheduler: the address of a Dask scheduler, to use instead.
        on_cell: called with each cell that this run computes.
    """
    resources = Resources(isolate, threads, workers, executor, scheduler, device)
    if time_limit is not None:
        _checks.number(time_limit, "time_limit", least=0.001)
        if not isolate:
            raise InputError("time_limit needs isolate=True: a method can be stopped only in its own process")
    _checks.flag(send_variables, "send_variables")
    models = named_truths(truths)
    truth, *others = models.values()
    if any(type(other.kind) is not type(truth.kind) for other in others):
        raise InputError("a study's truths must all be of one kind of shape, since its methods are")
    truth.kind.check_device(device, here=not (executor or scheduler))
    # The first two may be lists, and the device is no part of a plan.
    settings = Settings.of(truth, locals() | dict.fromkeys(("n_shapes", "noise", "device")))
    store = None if out is None else Store(out)
    chosen = named_methods(methods)
    for name, method in chosen.items():
        check_suits(name, method, truth.kind)
    packed = {
        name: (ORACLE, ORACLE)
        if isinstance(method, str)
        else pack(name, method, isolate=isolate, send_variables=send_variables)
        for name, method in chosen.items()
    }
    plan = Plan(
        truths=models,
        methods={name: fingerprint for name, (fingerprint, _) in packed.items()},
        options={name: describe_method(method) for name, method in chosen.items() if name != ORACLE},
        own_names={name: name_of(method) for name, method in chosen.items() if name != ORACLE},
        made_by={name: model.made_by for name, model in models.items() if model.made_by},
        n_shapes=levels(n_shapes, "n_shapes", lambda n: Settings.of(truth, {"n_shapes": n}).n_shapes),
        noise=levels(noise, "noise", lambda level: Settings.of(truth, {"noise": level}).noise),
        n_landmarks=None if n_landmarks is None else settings.n_landmarks,
        inputs=settings.inputs,
        max_rotation=None
        if settings.max_rotation == truth.kind.defaults["max_rotation"]
        else settings.max_rotation,
        reproject=settings.reproject,
        n_samples=settings.n_samples,
        rounds=settings.rounds,
        repeats=_checks.count(repeats, "repeats"),
        seed=settings.seed,
        time_limit=None if time_limit is None else float(time_limit),
    )
    _checks.count(len(plan.conditions) * len(plan.methods) * repeats, "the number of cells", most=MAX_CELLS)

    with store.locked() if store else contextlib.nullcontext():
        schedule = Schedule(plan, {name: method for name, (_, method) in packed.items()}, resources)
        if store:
            if rng is None and (earlier := store.stored_plan()):
                plan = dataclasses.replace(plan, seed=earlier.seed)
            doubted = [name for name, method in chosen.items() if not is_vouched_for(method)]
            plan = revise(plan, doubted, store, dataclasses.replace(schedule, plan=plan).rerun)
        return _complete(dataclasses.replace(schedule, plan=plan), store, retry, progress, on_cell)


def _complete(
    schedule: Schedule,
    store: Store | None,
    retry: bool,
    progress: Progress | None,
    on_cell: Callable[[Slot, Cell], None] | None,
) -> Study:
    """Take what the store has of the plan, and compute the rest."""
    plan = schedule.plan
    keys = {slot: plan.cell_key(slot) for slot in plan.slots()}
    cells: dict[str, Cell] = {}
    floors: dict[str, Floor] = {}
    missing: dict[str, Slot] = {}  # a method given under two names is computed once
    for slot, key in keys.items():
        cell = store.cell(key) if store else None
        if cell and (cell := cell.under(plan.time_limit)) and not (retry and cell.score is None):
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
                on_cell(missing[key], plan.attributed(missing[key], result))

    def begin() -> None:
        if store:
            store.begin(plan)

    schedule.run(list(missing.values()), floors, begin=begin, take=take, progress=progress)
    study = Study(plan, {slot: plan.attributed(slot, cells[key]) for slot, key in keys.items()})
    if store:
        store.finish(study)
    return study
