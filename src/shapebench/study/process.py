"""A Python process that runs calls for us, and can be stopped with everything that it started.

It is a plain subprocess, because `multiprocessing` cannot start one from a daemonic worker such as Dask's,
and runs the caller's script again when it spawns. Calls and replies travel over its standard input and
output. When its input closes, its owner has gone, even by kill -9, and it ends itself.
"""

import collections
import contextlib
import functools
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from typing import IO, Any, Self, TypeVar

from .. import _processes
from .._types import Progress

Result = TypeVar("Result")

KEPT_OUTPUT = 4000  # characters

_START = f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {__name__} import serve; serve()"


class ProcessLost(Exception):
    """The process ended, or ran out of time, before it answered."""


class Process:
    """Runs one call at a time. Use it in a `with` block. `variables` are set in its environment."""

    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="shapebench-", ignore_cleanup_errors=True)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "faulthandler", "-c", _START, *map(os.fspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={
                **os.environ,
                **(variables or {}),
                "TMPDIR": self._scratch.name,
                "PYTHONIOENCODING": "utf-8",
            },
            start_new_session=True,
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._output: collections.deque[bytes] = collections.deque(maxlen=KEPT_OUTPUT // 4)
        self._readers = [
            threading.Thread(target=_relay, args=(self._child.stdout, self._replies), daemon=True),
            threading.Thread(target=self._collect, args=(self._child.stderr,), daemon=True),
        ]
        for reader in self._readers:
            reader.start()

    def call(
        self,
        function: Callable[..., Result],
        *args: Any,
        progress: Progress | None = None,
        meanwhile: Callable[[], object] = lambda: None,
        time_limit: float | None = None,
    ) -> Result:
        """`function(*args)` in the process, with `progress` passed on if it is given.

        `meanwhile` is called after each tenth of a second of silence. The time limit leaves out the
        interpreter's start.
        """
        assert self._child.stdin
        with contextlib.suppress(OSError):  # a process that has ended is reported below
            _send(self._child.stdin, pickle.dumps((function, args, progress is not None)))
        deadline = None
        while True:
            try:
                kind, value = self._replies.get(timeout=0.1)
            except queue.Empty:
                kind, value = "silent", None
                meanwhile()
                if (status := self._child.poll()) is not None:
                    raise ProcessLost(f"its process {_processes.describe_ending(status)}") from None
            if kind == "started" and time_limit is not None:
                deadline = time.monotonic() + time_limit
            elif kind == "progress" and progress:
                progress(value)
            elif kind == "raised":
                raise value
            elif kind == "returned":
                result: Result = value
                return result
            if deadline is not None and time.monotonic() > deadline:
                raise ProcessLost(f"ran out of time: the limit is {time_limit:g} s")

    @property
    def output(self) -> str:
        """The end of what the process printed, complete once it is closed."""
        return b"".join(self._output.copy()).decode(errors="replace")[-KEPT_OUTPUT:]

    def close(self) -> None:
        _processes.kill_tree(self._child)
        assert self._child.stdin
        with contextlib.suppress(OSError):
            self._child.stdin.close()
        for reader in self._readers:
            reader.join(timeout=2)
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _collect(self, pipe: IO[bytes]) -> None:
        with pipe:
            self._output.extend(iter(lambda: pipe.readline(KEPT_OUTPUT), b""))


def serve() -> None:
    """The process's own side. What its calls print goes to standard error, and they read no input."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    scratch = os.environ["TMPDIR"]
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    lock = threading.Lock()

    def listen() -> None:
        _relay(requests, calls)
        _processes.kill_descendants(os.getpid())
        shutil.rmtree(scratch, ignore_errors=True)
        _processes.kill_group(os.getpid())
        os._exit(1)

    def reply(kind: str, value: Any = None) -> None:
        with lock, contextlib.suppress(BrokenPipeError):  # with its owner gone, `listen` ends the process
            _send(replies, (kind, value))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, args, reports = pickle.loads(calls.get())
        options = {"progress": functools.partial(reply, "progress")} if reports else {}
        reply("started")
        try:
            reply("returned", function(*args, **options))
        except Exception as error:
            reply("raised", error)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _relay(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    with pipe, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
