"""Trying a method on one challenge, usually in a process of its own that is given no part of the key."""

import dataclasses
import random
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._progress import in_two_stages
from .._types import Floats, Progress
from .._version import __version__
from ..benchmark.calling import as_array, call_method, method_seed
from ..benchmark.challenge import Challenge, Key, draw_key
from ..benchmark.rounds import Floor
from ..benchmark.scoring import score_landmarks
from ..benchmark.settings import Settings
from ..errors import InputError, ShapebenchError
from ..methods import Command, Method
from ..model import PointDistributionModel
from .cell import Cell, checksums
from .kept import KeptLandmarks
from .packing import PackedMethod
from .process import Process, ProcessLost

_COMMAND_GRACE = 60.0  # seconds, for writing and reading its files


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """All that a worker needs to run a method on a challenge. It reads and writes no shared file.

    Attributes:
        method: packed if it is to run isolated, and a string for the oracle.
        environment: variables to set in an isolated method's process.
    """

    method: PackedMethod | Method | str
    truth: PointDistributionModel
    settings: Settings
    threads: int
    environment: Mapping[str, str]
    time_limit: float | None
    shapebench_version: str


def try_method(trial: Trial, *, progress: Progress | None = None) -> Cell:
    """Steps C2 and C3 alone: a cell with checksums and no score, or with the reason why it has neither."""
    return _run(trial, progress)[2]


def compute_cell(trial: Trial, floor: Floor, *, keep: bool, progress: Progress | None = None) -> Cell:
    """Steps C2 to C5. A fault of the method gives a failed cell, and never an exception."""
    placing, scoring = in_two_stages(progress)
    key, landmarks, cell = _run(trial, placing)
    if landmarks is None:
        return cell
    try:
        score, scored, kind = score_landmarks(landmarks, key, trial.settings, trial.threads, floor, scoring)
    except InputError as error:
        return dataclasses.replace(cell, reason=str(error))
    assert score.shape_errors is not None
    return dataclasses.replace(
        cell,
        score=score,
        sample=KeptLandmarks.of(scored, key, score.shape_errors, kind) if keep else None,
    )


def _run(trial: Trial, progress: Progress | None) -> tuple[Key, Floats | None, Cell]:
    if trial.shapebench_version != __version__:
        raise InputError(f"a worker has shapebench {__version__}, but the study {trial.shapebench_version}")
    key = draw_key(trial.truth, trial.settings, trial.threads)
    landmarks: Floats | None
    if isinstance(trial.method, str):
        landmarks, cell = key.landmarks, Cell(seconds=0.0)
    elif isinstance(trial.method, PackedMethod):
        landmarks, cell = _attempt_isolated(trial.method, key.challenge, trial, progress)
    else:
        landmarks, cell = _attempt_here(trial.method, key.challenge, trial, progress)
    sums = () if landmarks is None or landmarks is key.landmarks else checksums(landmarks, key.landmarks)
    return (
        key,
        landmarks,
        dataclasses.replace(cell, threads=trial.threads, time_limit=trial.time_limit, checksums=sums),
    )


def _attempt_here(
    method: Method, challenge: Challenge, trial: Trial, progress: Progress | None
) -> tuple[Floats | None, Cell]:
    """What `progress` raises passes through the method, but is no fault of the method's."""
    raised: list[Exception] = []

    def report(share: float) -> None:
        try:
            if progress:
                progress(share)
        except Exception as error:
            raised.append(error)
            raise

    outcome = _attempt(method, challenge, method_seed(trial.settings.seed), trial.threads, progress=report)
    if raised:
        raise raised[0]
    return outcome


def _attempt_isolated(
    packed: PackedMethod, challenge: Challenge, trial: Trial, progress: Progress | None
) -> tuple[Floats | None, Cell]:
    """A study that has been given up raises from `progress`, and that ends the method's process."""
    # A command keeps its own time, so that it can report its program's last output.
    backstop = trial.time_limit and trial.time_limit + _COMMAND_GRACE * packed.is_command
    arguments = packed, challenge, method_seed(trial.settings.seed), trial.threads, trial.time_limit
    with Process(trial.environment) as process:
        try:
            landmarks, cell = process.call(
                _attempt,
                *arguments,
                progress=progress,
                meanwhile=lambda: progress and progress(0),
                time_limit=backstop,
            )
        except ProcessLost as loss:
            landmarks, cell = None, Cell(reason=str(loss))
    return landmarks, dataclasses.replace(cell, output=process.output)


def _attempt(
    method: PackedMethod | Method,
    challenge: Challenge,
    seed: int,
    threads: int,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> tuple[Floats | None, Cell]:
    """The method's landmarks and time, or no landmarks and the reason."""
    # In a process of its own, Ctrl-C does not reach the method, so even a KeyboardInterrupt is its own doing.
    faults = BaseException if isinstance(method, PackedMethod) else (Exception, SystemExit)
    try:
        if isinstance(method, PackedMethod):
            # A method that draws from the global generators then repeats itself, so its cells can be reused.
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            method = method.open()
        if isinstance(method, Command) and time_limit:
            method = dataclasses.replace(method, timeout=min(time_limit, method.timeout or time_limit))
        start = time.perf_counter()
        returned = call_method(method, challenge, seed, threads, progress)
        seconds = time.perf_counter() - start
        return as_array(returned, challenge), Cell(seconds=seconds)
    except faults as error:
        return None, Cell(reason=_explain(error), traceback=traceback.format_exc())


def _explain(error: BaseException) -> str:
    if isinstance(error, ShapebenchError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = traceback.format_exception_only(error)[-1].strip()
    return f"raised {summary} ({frame.filename}, line {frame.lineno})"
