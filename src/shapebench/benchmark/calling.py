"""Step C3: calling a method, with nothing that would give the answer away."""

import contextlib
import hashlib
import os
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _blas, methods
from .challenge import Challenge


def method_seed(challenge_seed: int) -> int:
    """The seed of a method's `rng`. A generator shows its seed, so the challenge's is hashed, one way."""
    return int.from_bytes(hashlib.sha256(f"method {challenge_seed}".encode()).digest()[:16])


def call_method(method: methods.Method, challenge: Challenge, seed: int, threads: int) -> Any:
    """What `method` makes of its own copy of the challenge. `seed` is from `method_seed`."""
    with _blas.single_threaded_blas() if threads == 1 else contextlib.nullcontext(), _ending_forks():
        return methods.call(
            method,
            challenge.contours.copy(),
            closed=challenge.closed,
            n_landmarks=challenge.n_landmarks,
            rng=np.random.default_rng(seed),
            threads=threads,
        )


@contextlib.contextmanager
def _ending_forks() -> Iterator[None]:
    """A child that the method forked ends when it leaves the method. Only the parent's answer counts."""
    parent, status = os.getpid(), 0
    try:
        yield
    except BaseException as error:
        code = error.code or 0 if isinstance(error, SystemExit) else None
        status = code if isinstance(code, int) else 1
        if os.getpid() != parent and code is None:
            traceback.print_exc()
        raise
    finally:
        if os.getpid() != parent:
            os._exit(status)
