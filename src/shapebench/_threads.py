"""Running work that releases the GIL on several cores.

Threads live for one public call at most, so there is no pool for a fork to break or for callers to share.
"""

import contextlib
import functools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from . import _checks

Item = TypeVar("Item")
Result = TypeVar("Result")

_DEAF = "shapebench-interruptibly"  # a thread's name


def resolve(threads: int | None) -> int:
    """`threads`, checked, or the number of CPUs that this process may use."""
    if threads is not None:
        return _checks.count(threads, "threads")
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cpus, math.ceil(_cpu_quota() or cpus))


@functools.cache
def _cpu_quota() -> float | None:
    """How many CPUs' time a container or a batch job allows, if one limits it."""
    import proclimits

    return proclimits.get_cpu_limit()


class _Abandoned(BaseException):
    """Unwinds a task whose result is no longer wanted."""


class _Helper:
    """A thread that runs one job after another."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.finished: SimpleQueue[None] = SimpleQueue()
        self.thread = threading.Thread(target=self._serve, daemon=True)

    def _serve(self) -> None:
        with kept_threads():
            while job := self.jobs.get():
                job()
                del job  # and all that it holds
                self.finished.put(None)


class _Scope(threading.local):
    # The failure lists of every parallel_map that this thread is working for, outermost first.
    failures: tuple[list[BaseException], ...] = ()
    idle: list[_Helper] | None = None


_scope = _Scope()


def checkpoint() -> None:
    """Stop the current task if another one failed or the caller pressed Ctrl-C."""
    if any(_scope.failures):
        raise _Abandoned


@contextlib.contextmanager
def kept_threads() -> Iterator[list[_Helper]]:
    """Keep threads from one `parallel_map` to the next: waking one is ten times as quick as starting one."""
    if _scope.idle is not None:
        yield _scope.idle
        return
    idle = _scope.idle = []
    try:
        yield idle
    finally:
        _scope.idle = None
        for helper in idle:
            helper.jobs.put(None)


def interruptibly(call: Callable[[], Result]) -> Result:
    """`call()`, for one long call of a library that releases the GIL but is deaf to Ctrl-C.

    It runs in a thread while the caller waits. After Ctrl-C it runs on, and its result is dropped. Python
    waits for it before exiting, because OpenBLAS frees its buffers on exit, even those that are in use.
    """
    outcomes: SimpleQueue[Result | BaseException] = SimpleQueue()

    def work() -> None:
        try:
            outcomes.put(call())
        except BaseException as failure:
            outcomes.put(failure)

    threading.Thread(target=work, name=_DEAF, daemon=False).start()
    while True:
        with contextlib.suppress(Empty):
            outcome = outcomes.get(timeout=0.1)
            break
        checkpoint()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def would_delay_exit() -> bool:
    """Whether a call that was given to `interruptibly` is still running."""
    return any(thread.name == _DEAF for thread in threading.enumerate())


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`[function(item) for item in items]` on up to `threads` threads, the caller's among them."""
    if threads == 1 or len(items) <= 1:
        alone = []
        for item in items:
            checkpoint()
            alone.append(function(item))
        return alone

    results: list[Any] = [None] * len(items)
    queue = iter(range(len(items)))
    lock = threading.Lock()
    failures: list[BaseException] = []
    outer = _scope.failures

    def work() -> None:
        _scope.failures = (*outer, failures)
        try:
            while True:
                checkpoint()
                with lock:
                    index = next(queue, None)
                if index is None:
                    return
                results[index] = function(items[index])
        except BaseException as failure:
            failures.append(failure)
        finally:
            _scope.failures = outer

    with kept_threads() as idle:
        helpers: list[_Helper] = []
        try:
            for _ in range(min(threads, len(items)) - 1):
                # A thread from before a fork is dead.
                helpers.append(helper := idle.pop() if idle and idle[-1].thread.is_alive() else _Helper())
                helper.jobs.put(work)
                if helper.thread.ident is None:
                    helper.thread.start()
            work()
            for helper in helpers:
                helper.finished.get()
        except BaseException as interruption:
            failures.append(interruption)
            for helper in helpers:
                helper.jobs.put(None)
            raise
        idle += helpers
    if failures:
        raise failures[0]
    return results
