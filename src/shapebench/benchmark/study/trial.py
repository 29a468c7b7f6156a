"""Trying a method on one challenge, usually in a process of its own that is given no part of the key."""

import dataclasses
import random
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..._types import Floats, Progress
from ..._version import __version__
from ...errors import InputError, ShapebenchError
from ...methods import Command, Method
from ...model import PointDistributionModel
from ..calling import call_method, method_seed
from ..challenge import Challenge, Inputs, Key, generate
from ..landmarks import as_array
from ..reproject import reproject
from ..rounds import Floor
from ..scoring import score
from .cell import Cell, checksums
from .parcel import Parcel
from .process import Process, ProcessLost
from .sample import Sample

_COMMAND_GRACE = 60.0  # seconds, for writing and reading its files


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """All that a worker needs to run a method on a challenge. It reads and writes no shared file.

    Attributes:
        method: a parcel if it is to run isolated, and a string for the oracle.
        environment: variables to set in an isolated method's process.
    """

    method: Parcel | Method | str
    truth: PointDistributionModel
    n_shapes: int
    n_landmarks: int | None
    inputs: Inputs
    noise: float
    seed: int
    threads: int
    environment: Mapping[str, str]
    time_limit: float | None
    shapebench_version: str


def try_method(trial: Trial, *, progress: Progress | None = None) -> Cell:
    """Steps C2 and C3 alone: a cell with checksums and no score, or with the reason why it has neither."""
    return _run(trial, progress)[2]


def compute_cell(
    trial: Trial, floor: Floor, *, reprojecting: bool, keep_sample: bool, progress: Progress | None = None
) -> Cell:
    """Steps C2 to C5. A fault of the method gives a failed cell, and never an exception."""
    key, landmarks, cell = _run(trial, progress)
    if landmarks is None:
        return cell
    try:
        result = score(
            landmarks,
            key,
            reproject=reprojecting,
            n_samples=floor.protocol.n_samples,
            rounds=floor.protocol.rounds,
            threads=trial.threads,
            floor=floor,
            progress=progress,
        )
    except InputError as error:
        return dataclasses.replace(cell, reason=str(error))
    if not keep_sample:
        return dataclasses.replace(cell, score=result)
    assert result.shape_errors is not None
    # What was scored, which is what the method returned unless that had to be put back on the contours.
    scored = reproject(landmarks, key.challenge) if result.reprojected else landmarks
    return dataclasses.replace(cell, score=result, sample=Sample.of(scored, key, result.shape_errors))


def _run(trial: Trial, progress: Progress | None) -> tuple[Key, Floats | None, Cell]:
    if trial.shapebench_version != __version__:
        raise InputError(f"a worker has shapebench {__version__}, but the study {trial.shapebench_version}")
    challenge, key = generate(
        trial.truth,
        n_shapes=trial.n_shapes,
        n_landmarks=trial.n_landmarks,
        inputs=trial.inputs,
        noise=trial.noise,
        rng=trial.seed,
    )
    landmarks: Floats | None
    if isinstance(trial.method, str):
        landmarks, cell = key.landmarks, Cell(seconds=0.0)
    elif isinstance(trial.method, Parcel):
        # A study that has been given up raises from `progress`, and that ends the method's process.
        landmarks, cell = _attempt_isolated(trial.method, challenge, trial, lambda: progress and progress(0))
    else:
        landmarks, cell = _attempt(trial.method, challenge, method_seed(trial.seed), trial.threads)
    return key, landmarks, dataclasses.replace(cell, threads=trial.threads, time_limit=trial.time_limit)


def _attempt_isolated(
    parcel: Parcel, challenge: Challenge, trial: Trial, meanwhile: Callable[[], object]
) -> tuple[Floats | None, Cell]:
    # A command keeps its own time, so that it can report its program's last output.
    backstop = trial.time_limit and trial.time_limit + _COMMAND_GRACE * parcel.is_command
    arguments = parcel, challenge, method_seed(trial.seed), trial.threads, trial.time_limit
    with Process(trial.environment) as process:
        try:
            landmarks, cell = process.call(_attempt, *arguments, meanwhile=meanwhile, time_limit=backstop)
        except ProcessLost as loss:
            landmarks, cell = None, Cell(reason=str(loss))
    return landmarks, dataclasses.replace(cell, output=process.output)


def _attempt(
    method: Parcel | Method, challenge: Challenge, seed: int, threads: int, time_limit: float | None = None
) -> tuple[Floats | None, Cell]:
    """The method's landmarks and time, or no landmarks and the reason."""
    # In a process of its own, Ctrl-C does not reach the method, so even a KeyboardInterrupt is its own doing.
    faults = BaseException if isinstance(method, Parcel) else (Exception, SystemExit)
    try:
        if isinstance(method, Parcel):
            # A method that draws from the global generators then repeats itself, so its cells can be reused.
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            method = method.open()
        if isinstance(method, Command) and time_limit:
            method = dataclasses.replace(method, timeout=min(time_limit, method.timeout or time_limit))
        start = time.perf_counter()
        returned = call_method(method, challenge, seed, threads)
        seconds = time.perf_counter() - start
        landmarks = as_array(returned, challenge)
        return landmarks, Cell(seconds=seconds, checksums=checksums(landmarks, challenge.contours))
    except faults as error:
        return None, Cell(reason=_explain(error), traceback=traceback.format_exc())


def _explain(error: BaseException) -> str:
    if isinstance(error, ShapebenchError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = traceback.format_exception_only(error)[-1].strip()
    return f"raised {summary} ({frame.filename}, line {frame.lineno})"
