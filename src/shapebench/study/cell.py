"""One method's result on one challenge: a study's unit of work, and of storage."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._types import Floats
from ..benchmark.result import Score
from .kept import KeptLandmarks

_CHECKSUMS = 8

# Landmarks that move by less than this share of their shapes' size, rms, have only been rounded otherwise.
_ROUND_OFF = 1e-6


def checksums(landmarks: Floats, true_landmarks: Floats) -> tuple[float, ...]:
    """A few random projections. Unlike a hash, each moves about as far as the landmarks do, rms."""
    sizes = np.ptp(true_landmarks, axis=1).max(axis=1)
    offsets = (landmarks - true_landmarks[:, :1]) / sizes[:, None, None]
    scaled = np.arcsinh(offsets).ravel()  # finite, however wild the landmarks are
    rng = np.random.default_rng(0)
    return tuple(
        float(rng.standard_normal(len(scaled)) @ scaled) / math.sqrt(len(scaled)) for _ in range(_CHECKSUMS)
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    """How a method did on one challenge: a `score`, or the `reason` why it has none.

    Attributes:
        seconds: the method's own wall time, if it returned, when it was allowed `threads` cores.
        time_limit: the limit that it ran under.
        output: the end of what it printed.
        traceback: of its exception, if it raised one.
        checksums: of the landmarks, if it returned any.
        sample: its landmarks, kept for a study's first repeat.
    """

    score: Score | None = None
    reason: str | None = None
    seconds: float | None = None
    threads: int = 1
    time_limit: float | None = None
    output: str = ""
    traceback: str = ""
    checksums: tuple[float, ...] = dataclasses.field(default=(), repr=False)
    sample: KeptLandmarks | None = dataclasses.field(default=None, repr=False)

    def repeats(self, other: "Cell") -> bool:
        """Whether the method returned the same landmarks in both, to round-off."""
        return len(self.checksums) == len(other.checksums) > 0 and math.dist(
            self.checksums, other.checksums
        ) <= _ROUND_OFF * math.sqrt(_CHECKSUMS)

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
        return record | {"score": self.score and self.score.to_dict(), "checksums": list(self.checksums)}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], sample: KeptLandmarks | None) -> Self:
        values = {**record, "score": record["score"] and Score.from_dict(record["score"]), "sample": sample}
        values["checksums"] = tuple(record.get("checksums", ()))
        return cls(**values)
