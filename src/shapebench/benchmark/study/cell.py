"""One method on one challenge: the unit of work that is handed to an executor, and of storage."""

import dataclasses
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..._types import Floats, Progress
from ..._version import __version__
from ...errors import InputError, ShapebenchError
from ...methods import Command, Method
from ...model import PointDistributionModel
from ..challenge import Inputs, Key, generate
from ..landmarks import as_array
from ..reproject import reproject
from ..result import Score
from ..rounds import Floor
from ..scoring import run_method, score
from .parcel import Parcel
from .process import Process, ProcessLost
from .sample import Sample

_COMMAND_GRACE = 60.0  # seconds, for writing and reading its files

# They hold the libraries and programs that a method uses to its share of the cores.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    """How a method did on one challenge: a `score`, or the `reason` why it has none.

    Attributes:
        seconds: the method's own wall time, if it returned, when it was allowed `threads` cores.
        time_limit: the limit that it ran under.
        output: the end of what it printed.
        traceback: of its exception, if it raised one.
        sample: its landmarks, kept for a study's first repeat.
    """

    score: Score | None = None
    reason: str | None = None
    seconds: float | None = None
    threads: int = 1
    time_limit: float | None = None
    output: str = ""
    traceback: str = ""
    sample: Sample | None = dataclasses.field(default=None, repr=False)

    def under(self, time_limit: float | None) -> "Cell | None":
        """The result with this limit in place of the one that it ran under; None if that cannot be told."""
        if time_limit == self.time_limit:
            return self
        if self.seconds is None:
            return None
        if time_limit is None or self.seconds <= time_limit:
            return self
        reason = f"ran out of time: it took {self.seconds:.3g} s, and the limit is now {time_limit:g} s"
        return Cell(reason=reason, threads=self.threads, time_limit=time_limit)

    def to_dict(self) -> dict[str, Any]:
        """All but the sample, as JSON values."""
        record = {name: value for name, value in vars(self).items() if name != "sample"}
        return record | {"score": self.score and self.score.to_dict()}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], sample: Sample | None) -> Self:
        values = {**record, "score": record["score"] and Score.from_dict(record["score"]), "sample": sample}
        return cls(**values)


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """All that a worker needs to compute a cell. It reads and writes no shared file."""

    method: Parcel | Method | str
    truth: PointDistributionModel
    floor: Floor
    n_shapes: int
    n_landmarks: int | None
    inputs: Inputs
    noise: float
    reproject: bool
    keep_sample: bool
    threads: int
    time_limit: float | None
    shapebench_version: str


def compute_cell(job: Job, *, progress: Progress | None = None) -> Cell:
    """Steps C2 to C5. A fault of the method gives a failed cell, and never an exception."""
    if job.shapebench_version != __version__:
        raise InputError(f"a worker has shapebench {__version__}, but the study {job.shapebench_version}")
    p = job.floor.protocol
    _, key = generate(
        job.truth,
        n_shapes=job.n_shapes,
        n_landmarks=job.n_landmarks,
        inputs=job.inputs,
        noise=job.noise,
        rng=p.seed,
    )
    if isinstance(job.method, Parcel):
        landmarks, cell = _attempt_isolated(job.method, key, job.threads, job.time_limit)
    else:
        landmarks, cell = _attempt(job.method, key, job.threads)
    cell = dataclasses.replace(cell, threads=job.threads, time_limit=job.time_limit)
    if landmarks is None:
        return cell
    try:
        result = score(
            landmarks,
            key,
            reproject=job.reproject,
            n_samples=p.n_samples,
            rounds=p.rounds,
            threads=job.threads,
            floor=job.floor,
            progress=progress,
        )
    except InputError as error:
        return dataclasses.replace(cell, reason=str(error))
    if not job.keep_sample:
        return dataclasses.replace(cell, score=result)
    assert result.shape_errors is not None
    # What was scored, which is what the method returned unless that had to be put back on the contours.
    scored = reproject(landmarks, key.challenge) if result.reprojected else landmarks
    return dataclasses.replace(cell, score=result, sample=Sample.of(scored, key, result.shape_errors))


def _attempt_isolated(
    parcel: Parcel, key: Key, threads: int, time_limit: float | None
) -> tuple[Floats | None, Cell]:
    # A command keeps its own time, so that it can report its program's last output.
    backstop = time_limit and time_limit + _COMMAND_GRACE * parcel.is_command
    with Process(dict.fromkeys(_THREAD_VARIABLES, str(threads))) as process:
        try:
            landmarks, cell = process.call(_attempt, parcel, key, threads, time_limit, time_limit=backstop)
        except ProcessLost as loss:
            landmarks, cell = None, Cell(reason=str(loss))
    return landmarks, dataclasses.replace(cell, output=process.output)


def _attempt(
    method: Parcel | Method | str, key: Key, threads: int, time_limit: float | None = None
) -> tuple[Floats | None, Cell]:
    """The method's landmarks and time, or no landmarks and the reason."""
    # In a process of its own, Ctrl-C does not reach the method, so even a KeyboardInterrupt is its own doing.
    faults = BaseException if isinstance(method, Parcel) else (Exception, SystemExit)
    try:
        if isinstance(method, Parcel):
            method = method.open()
        if isinstance(method, Command) and time_limit:
            method = dataclasses.replace(method, timeout=min(time_limit, method.timeout or time_limit))
        start = time.perf_counter()
        returned = run_method(method, key, threads=threads)
        cell = Cell(seconds=time.perf_counter() - start)
        return (returned if returned is key.landmarks else as_array(returned, key)), cell
    except faults as error:
        return None, Cell(reason=_explain(error), traceback=traceback.format_exc())


def _explain(error: BaseException) -> str:
    if isinstance(error, ShapebenchError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = traceback.format_exception_only(error)[-1].strip()
    return f"raised {summary} ({frame.filename}, line {frame.lineno})"
