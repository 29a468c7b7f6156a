"""Where a study's tasks run: in this process, on local processes, or on someone's executor."""

import contextlib
import functools
import os
import queue
import secrets
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _checks, _threads
from .._extras import require
from .._types import Progress
from ..errors import InputError
from .process import Process

# Takes an optional `progress`, and can be pickled unless the study was told not to isolate its methods.
Task: TypeAlias = Callable[..., Any]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_WORKER_BYTES = 2**29  # a worker at the default settings, and the process of a built-in method
_WORKERS_ON_A_GPU = 4  # each takes a gigabyte or two of its memory

_ended_runs: set[str] = set()  # for tasks on threads of this process


@dataclass(frozen=True)
class Engine:
    """`submit` starts a task. Up to `window` tasks are out at once, so jobs do not pile up in memory."""

    submit: Callable[[Task, Progress], Future[Any]]
    window: int


@dataclass(frozen=True)
class Resources:
    """Where the caller wants a study to run; the attributes are arguments of `run_study`."""

    isolate: bool
    threads: int | None
    workers: int | None
    executor: Executor | None
    scheduler: str | None
    device: str

    def __post_init__(self) -> None:
        if sum(choice is not None for choice in (self.workers, self.executor, self.scheduler)) > 1:
            raise InputError("give only one of workers, executor and scheduler")
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, got {type(self.executor).__name__}; "
                "for a Dask client, pass client.get_executor()"
            )
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler):
            raise InputError(f"scheduler must be the address of a Dask scheduler, got {self.scheduler!r}")
        if self.workers is not None:
            _checks.count(self.workers, "workers", most=1024)
        _threads.resolve(self.threads)
        here = isinstance(self.executor, ThreadPoolExecutor | None) and not self.scheduler
        if not _checks.flag(self.isolate, "isolate") and ((self.workers or 1) > 1 or not here):
            raise InputError("with isolate=False, a study runs in this process: alone or on a thread pool")

    @contextlib.contextmanager
    def open(self, n_calls: int) -> Iterator[tuple[Engine, int]]:
        """An engine for so many calls of methods, and how many threads each of its tasks may use."""
        if self.executor or self.scheduler:
            with on_executor(self.executor) if self.executor else on_dask(str(self.scheduler)) as engine:
                yield engine, self.threads or 1
            return
        cores = _threads.resolve(self.threads)
        most = cores if self.device == "cpu" else min(cores, _WORKERS_ON_A_GPU)
        wanted = self.workers or min(most, _checks.available_memory() // _WORKER_BYTES)
        workers = max(min(wanted, n_calls), 1) if self.isolate else 1
        with on_local_processes(workers) if workers > 1 else in_this_process() as engine:
            yield engine, max(cores // workers, 1)

    def environment(self, threads: int) -> dict[str, str]:
        """Holds a method's libraries and programs to `threads`. By default, the caller's own values stay."""
        is_default = not (self.threads or self.executor or self.scheduler)
        return {name: str(threads) for name in _THREAD_VARIABLES if not (is_default and name in os.environ)}


@contextlib.contextmanager
def in_this_process() -> Iterator[Engine]:
    def submit(task: Task, progress: Progress) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task(progress=progress))
        return future

    yield Engine(submit, 1)


@contextlib.contextmanager
def on_local_processes(workers: int) -> Iterator[Engine]:
    """Unlike a `ProcessPoolExecutor`'s, these workers report progress and end when their owner is killed."""
    with ThreadPoolExecutor(workers) as waiters, contextlib.ExitStack() as processes:
        idle: queue.SimpleQueue[Process] = queue.SimpleQueue()
        for _ in range(workers):
            idle.put(processes.enter_context(Process()))

        def run(task: Task, progress: Progress) -> Any:
            process = idle.get()
            try:
                return process.call(task, progress=progress)
            finally:
                idle.put(process)

        yield Engine(lambda task, progress: waiters.submit(run, task, progress), workers)


@contextlib.contextmanager
def on_executor(executor: Executor) -> Iterator[Engine]:
    """An executor cannot cancel a task that has started, so each task asks whether it is still wanted."""
    run = secrets.token_hex()
    try:
        yield Engine(lambda task, _: executor.submit(functools.partial(_while_wanted, task, run)), 1024)
    finally:
        _ended_runs.add(run)


def _while_wanted(task: Task, run: str) -> Any:
    state = None  # Dask's, which it sets once the task's client has cancelled it or gone
    if distributed := sys.modules.get("distributed"):
        with contextlib.suppress(ValueError, AttributeError):  # this is no task of a Dask worker
            worker = distributed.get_worker()
            state = worker.state.tasks[worker.get_current_task()]

    def check(share: float) -> None:
        if run in _ended_runs or (state is not None and state.state == "cancelled"):
            raise CancelledError

    return task(progress=check)


@contextlib.contextmanager
def on_dask(address: str) -> Iterator[Engine]:
    distributed = require("distributed", extra="dask", purpose="running on a Dask cluster")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler {address!r}: {error}") from None
    with client, on_executor(client.get_executor(pure=False)) as engine:
        yield engine
