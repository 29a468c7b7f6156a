"""Step C3: calling a method, with nothing that would give the answer away, and checking what it returns."""

import contextlib
import hashlib
import os
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _blas, _checks, _threads, methods
from .._types import Floats, Progress
from ..errors import InputError, LandmarkError
from ..methods.registry import check_suits
from .challenge import Challenge, Key

ORACLE = "oracle"


def run_method(
    method: methods.Method | str, key: Key, *, threads: int | None = None, progress: Progress | None = None
) -> Any:
    """What `method` makes of its own copy of the challenge. "oracle" gives the true landmarks."""
    if method == ORACLE:
        return key.landmarks
    function = methods.get(method) if isinstance(method, str) else method
    if not callable(function):
        raise InputError(f"method must be a function or a method's name, got {type(method).__name__}")
    check_suits(
        method if isinstance(method, str) else getattr(method, "__name__", "it"), function, key.truth.kind
    )
    return call_method(function, key.challenge, method_seed(key.seed), _threads.resolve(threads), progress)


def method_seed(challenge_seed: int) -> int:
    """The seed of a method's `rng`. A generator shows its seed, so the challenge's is hashed, one way."""
    return int.from_bytes(hashlib.sha256(f"method {challenge_seed}".encode()).digest()[:16])


def call_method(
    method: methods.Method, challenge: Challenge, seed: int, threads: int, progress: Progress | None = None
) -> Any:
    """What `method` makes of its own copy of the challenge. `seed` is from `method_seed`."""
    with _blas.single_threaded_blas() if threads == 1 else contextlib.nullcontext(), _ending_forks():
        return methods.call(
            method,
            challenge.shapes.copy(),
            **challenge.kind.keywords,
            n_landmarks=challenge.n_landmarks,
            rng=np.random.default_rng(seed),
            threads=threads,
            progress=progress,
        )


def as_array(returned: Any, challenge: Challenge, task: str = "the challenge") -> Floats:
    """`returned` as a finite (n, m, d) array of the size that was asked for. Errors say that `task` did."""
    ids, wanted, d = challenge.ids, challenge.n_landmarks, challenge.kind.dimension
    returned = _checks.untensored(returned)
    try:
        shapes = list(returned)
    except TypeError:
        hint = "; does the method lack a return statement?" if returned is None else ""
        raise LandmarkError(
            f"landmarks must have shape ({len(ids)}, {wanted}, {d}), got {type(returned).__name__}{hint}"
        ) from None
    if len(shapes) != len(ids):
        raise LandmarkError(
            f"got landmarks for {len(shapes)} shapes, but {task} has {len(ids)}: expected shape "
            f"({len(ids)}, {wanted}, {d}). Were shapes dropped, or the axes put in another order?"
        )
    for i, shape in enumerate(shapes):
        name = f"shape {i} ({ids[i]})"
        try:
            shapes[i] = shape = _checks.points(shape, name, dimension=d)
        except InputError as error:
            raise LandmarkError(
                f"{error}. The method must return {wanted} finite rows of {', '.join('xyz'[:d])} for every "
                f"{challenge.kind.noun}"
            ) from None
        if len(shape) != wanted:
            hint = (
                "Is the first landmark repeated at the end?"
                if len(shape) == wanted + 1
                else f"For another count, set up {task} with that n_landmarks (--landmarks)."
            )
            raise LandmarkError(f"{name} has {len(shape)} landmarks, but {task} asks for {wanted}. {hint}")
    return np.array(shapes)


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
