"""Having a method place landmarks on a user's shapes. It is called, and checked, as in a challenge."""

import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _checks, _random, _threads, methods
from .._types import Floats, Progress, RngLike
from ..benchmark.calling import ORACLE, as_array, call_method, method_seed
from ..benchmark.challenge import Challenge
from ..errors import InputError, LandmarkError, MethodError, ShapebenchError
from ..kind import Kind
from ..methods.protocol import reports_progress
from ..methods.registry import check_suits
from ..study.arguments import MethodLike

# Misses are shares of a shape's diameter. The first limit is for any method's landmarks. The others, on their
# rms and on any one, are for those that may be moved to their shape.
_ON_SHAPE = 0.005
_NEAR_RMS, _NEAR = 0.02, 0.06


class Placed(NamedTuple):
    """(n, m, d) landmarks, each on its shape, and the name of the method that placed them."""

    landmarks: Floats
    method: str


def chosen(kind: Kind, method: MethodLike | None, n_landmarks: int | None) -> tuple[methods.Method, str, int]:
    """The method as a function, its name, and the number of landmarks. None stands for the kind's default."""
    method = kind.best_method if method is None else method
    if isinstance(method, str) and method == ORACLE:
        raise InputError("oracle is no method: it needs a truth, and your own shapes have none")
    function = methods.get(method) if isinstance(method, str) else method
    if not callable(function):
        raise InputError(f"method must be a function or a method's name, got {type(method).__name__}")
    check_suits(name := methods.name_of(function), function, kind)
    if isinstance(function, methods.Command):
        function.executable()  # or an error
    n_landmarks = kind.usual_landmarks if n_landmarks is None else n_landmarks
    return function, name, _checks.count(n_landmarks, "n_landmarks", least=3, most=kind.max_landmarks)


def place(
    kind: Kind,
    shapes: Any,
    ids: Sequence[str],
    method: MethodLike | None = None,
    n_landmarks: int | None = None,
    *,
    reproject: bool = False,
    rng: RngLike = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Placed:
    """Run a method on screened `shapes`. With `reproject`, it is enough that its landmarks are near them.

    Raises:
        LandmarkError: if the landmarks are too many or too few, not finite, or not on their shapes.
    """
    function, name, n_landmarks = chosen(kind, method, n_landmarks)
    threads, seed = _threads.resolve(threads), method_seed(_random.seed_from(rng))
    challenge = Challenge(kind.offered(shapes, n_landmarks), kind.disclosed(), n_landmarks, tuple(ids))
    landmarks = as_array(_called(function, name, challenge, seed, threads, progress), challenge, "the task")
    landmarks = landmarks.clip(-1e100, 1e100)  # whose squares are finite
    feet = kind.project(shapes, landmarks, threads)
    misses = _misses(shapes, landmarks, feet)
    if misses.max() > _ON_SHAPE and challenge.shapes is not shapes:  # the method saw only what it was offered
        seen = kind.project(challenge.shapes, landmarks, threads)
        misses = np.minimum(misses, _misses(shapes, landmarks, seen))
    _refuse_strays(misses, challenge, name, reproject)
    if (collapsed := ~np.ptp(feet, axis=1).any(axis=1)).any():
        raise LandmarkError(f"the landmarks of {name} all coincide on {ids[collapsed.argmax()]!r}")
    return Placed(feet, name)


def _called(
    method: methods.Method,
    name: str,
    challenge: Challenge,
    seed: int,
    threads: int,
    progress: Progress | None,
) -> Any:
    try:
        return call_method(method, challenge, seed, threads, progress)
    except (Exception, SystemExit) as error:
        if isinstance(error, ShapebenchError | MemoryError) or reports_progress(method):
            raise  # as it is, since `progress` may raise to stop the work
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise MethodError(
            f"{name} failed: {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
        ) from error


def _misses(shapes: Any, landmarks: Floats, feet: Floats) -> Floats:
    radii = [np.linalg.norm(p - p.mean(axis=0), axis=1).max() for p in map(np.asarray, shapes)]
    return np.asarray(np.linalg.norm(landmarks - feet, axis=2) / (2 * np.array(radii)[:, None]))


def _refuse_strays(misses: Floats, challenge: Challenge, method: str, reproject: bool) -> None:
    worst = misses.max(axis=1)
    far = (worst > _NEAR) | (np.square(misses).mean(axis=1) > _NEAR_RMS**2)
    if not (off := far if reproject else worst > _ON_SHAPE).any():
        return
    i, noun = np.argmax(far if far.any() else off), challenge.kind.noun
    cause = (
        "They were probably left in an aligned frame, or are in another order. A method must return them in "
        f"the coordinates and the order of the {noun}s that it is given."
        if far.any()
        else "They are close, so they were probably predicted, smoothed or rounded: project them back, or "
        "have that done with reproject=True (--reproject)."
    )
    raise LandmarkError(
        f"the landmarks of {method} are not on {off.sum():,} of the {len(off):,} {noun}s: one misses "
        f"{challenge.ids[i]!r} by {min(worst[i], 1e6):.1%} of its size. {cause}"
    )
