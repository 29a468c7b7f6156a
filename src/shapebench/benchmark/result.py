"""A score, and the protocol that it was measured under."""

import dataclasses
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _checks
from .._types import Floats
from .._version import __version__
from ..errors import FormatError, NewerFormatError
from ..model import PointDistributionModel
from .settings import Settings

PROTOCOL_VERSION = 2
FORMAT_VERSION = 3

ACCURACY = 1e-4  # of a mean over a matching

_ARRAYS = ("shape_errors", "landmark_errors")
_SINCE_FORMAT_2 = ("distance", "distance_se", "spread", "turned", "aligned", "reprojection_miss", *_ARRAYS)
_OPTIONAL = ("truth_made_by", "made_truth")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The settings behind a score. Those of the challenge are None when two models were compared directly.

    `conventions` say how the kind of shape made regions of landmarks. They can be read as attributes, as in
    `protocol.closed`.
    """

    version: int = PROTOCOL_VERSION
    truth_hash: str
    n_samples: int
    rounds: int
    seed: int
    resolution: int
    conventions: frozenset[tuple[str, Any]] = frozenset()
    n_shapes: int | None = None
    n_landmarks: int | None = None
    inputs: str | None = None
    max_rotation: float | None = None
    noise: float | None = None
    transforms: str | None = None
    challenge_seed: int | None = None
    split: str | None = None

    @classmethod
    def of(cls, truth: PointDistributionModel, settings: Settings) -> Self:
        sampling = {name: getattr(settings, name) for name in ("n_samples", "rounds", "seed", "resolution")}
        return cls(truth_hash=truth.hash, conventions=frozenset(truth.kind.conventions().items()), **sampling)

    def to_dict(self) -> dict[str, Any]:
        """With the conventions among the other settings."""
        record = vars(self) | dict(sorted(self.conventions))
        del record["conventions"]
        return record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        rest = dict(record)
        own = {f.name: rest.pop(f.name) for f in dataclasses.fields(cls) if f.name in rest}
        return cls(**own, conventions=frozenset(rest.items()))

    def __getattr__(self, name: str) -> Any:
        if name in (conventions := dict(vars(self).get("conventions", ()))):
            return conventions[name]
        raise AttributeError(f"'Protocol' object has no attribute {name!r}")


def _mean(values: tuple[float, ...]) -> float:
    return statistics.fmean(values) if values else math.nan


def standard_error(values: Sequence[float]) -> float:
    """Of the mean of independent values. NaN for fewer than two."""
    return statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def exceeds_spread(distance: float | None, spread: float | None) -> bool:
    return distance is not None and spread is not None and distance > spread + ACCURACY


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Score:
    """How far a model is from the truth. Lower is better; rank by `distance`.

    Standard errors (`*_se`) cover the sampling of the two models. They leave out the noise of the challenge's
    own draw, which only repeats can show. An attribute that was not measured is None: the distance in a score
    of protocol 1, for example, and all that needs a key in a score from `compare`. With `rounds=0`, the means
    over rounds (`delta_b`, the floors and `excess`) are NaN.

    Attributes:
        distance: Eq. 4 on coupled samples of the two models. It is 0 for equal models.
        spread: the distance that the true mean shape alone would get, as a yardstick.
        delta_b_rounds, floor_rounds, model_floor_rounds: each round's Eq. 4 on independent samples, for truth
            against model, truth against truth and model against model.
        mean_shape_distance: Eq. 3 between the two mean shapes.
        nearest_truth: the mean distance from a sample of the model to the nearest sample of the truth.
        nearest_model: the same from the truth's samples to the model's.
        model_hash: of the model that was scored, before any alignment.
        aligned: whether the model was shifted, turned and scaled onto the truth first.
        correspondence_error: the mean miss, when true landmarks are carried from one shape to another by the
            method's correspondence. On a contour, it is a share of the length; on a surface, of the mean
            shape's rms radius.
        shape_errors: (n,) the same for each shape, in the challenge's order.
        landmark_errors: (k,) the same at each true landmark or vertex.
        turned: the ids of the shapes that were re-posed before the fit, because their landmarks put them
            more than 30° from the others' pose. The usual cause is a wrong start.
        out_of_order: how many shapes have landmarks out of order.
        reprojected: whether the landmarks were moved onto their shapes.
        reprojection_miss: if so, their mean distance from the shapes, as a share of each shape's size, once
            any aligned frame was undone. That is how far they were moved to the nearest points.
        truth_made_by: the method that placed the truth's landmarks, if one did. The truth flatters it.
        made_truth: whether the method that was scored is known to be that one, with whatever options.
        shapebench_version: the one that made this score.
    """

    distance: float | None = None
    distance_se: float | None = None
    spread: float | None = None
    delta_b_rounds: tuple[float, ...]
    floor_rounds: tuple[float, ...]
    model_floor_rounds: tuple[float, ...]
    mean_shape_distance: float
    nearest_truth: float | None
    nearest_model: float | None
    model_hash: str
    protocol: Protocol
    aligned: bool = False
    correspondence_error: float | None = None
    turned: tuple[str, ...] | None = None
    out_of_order: int | None = None
    reprojected: bool = False
    reprojection_miss: float | None = None
    shape_errors: Floats | None = None
    landmark_errors: Floats | None = None
    truth_made_by: str | None = None
    made_truth: bool = False
    shapebench_version: str = __version__

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, _checks.frozen(np.asarray(values, float)))

    @property
    def worse_than_mean(self) -> bool:
        """Whether the true mean shape, with no variation at all, is closer to the truth than the model is."""
        return exceeds_spread(self.distance, self.spread)

    def measured(self, name: str) -> float | None:
        """The number called `name`, or None if this score lacks it. For `turned`, how many there are."""
        value = getattr(self, name)
        if isinstance(value, tuple):
            return len(value)
        return None if value is None or math.isnan(value) else value

    @property
    def delta_b(self) -> float:
        """The paper's Δb between the truth and the model."""
        return _mean(self.delta_b_rounds)

    @property
    def floor(self) -> float:
        """Δb between independent samples of the truth."""
        return _mean(self.floor_rounds)

    @property
    def model_floor(self) -> float:
        """Δb between independent samples of the model."""
        return _mean(self.model_floor_rounds)

    @property
    def excess(self) -> float:
        """Δb less the lower floor. Noise can make it slightly negative."""
        return self.delta_b - min(self.floor, self.model_floor)

    @property
    def delta_b_se(self) -> float:
        return standard_error(self.delta_b_rounds)

    @property
    def floor_se(self) -> float:
        return standard_error(self.floor_rounds)

    @property
    def model_floor_se(self) -> float:
        return standard_error(self.model_floor_rounds)

    @property
    def excess_se(self) -> float:
        lower = self.floor_rounds if self.floor <= self.model_floor else self.model_floor_rounds
        return standard_error(tuple(d - f for d, f in zip(self.delta_b_rounds, lower, strict=True)))

    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON values: what is unknown is None."""
        record: dict[str, Any] = {"format_version": FORMAT_VERSION}
        for name in ("distance", "delta_b", "floor", "model_floor", "excess"):
            record |= {name: self.measured(name), f"{name}_se": self.measured(f"{name}_se")}
        record["worse_than_mean"] = self.worse_than_mean
        record |= {name: list(v) if isinstance(v, tuple) else v for name, v in self._values().items()}
        return record | {"protocol": self.protocol.to_dict()}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`, for this format version or an earlier one."""
        try:
            NewerFormatError.check(record["format_version"], FORMAT_VERSION, "score")
            absent: tuple[str, ...] = _SINCE_FORMAT_2 if record["format_version"] < 2 else ()
            absent = (*absent, *(name for name in _OPTIONAL if name not in record))
            values = {f.name: record[f.name] for f in dataclasses.fields(cls) if f.name not in absent}
            values = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
            values["protocol"] = Protocol.from_dict(values["protocol"])
            return cls(**values)
        except (KeyError, TypeError) as error:
            raise FormatError(f"not a shapebench score: missing or malformed {error}") from None

    def _values(self) -> dict[str, Any]:
        """The attributes, with tuples in place of arrays so that they can be compared."""
        return {k: tuple(v.tolist()) if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    def _compared(self) -> tuple[Any, ...]:
        """The same landmarks get the same score, whoever is known to have placed them."""
        return tuple(value for name, value in self._values().items() if name != "made_truth")

    def __eq__(self, other: object) -> bool:
        return self._compared() == other._compared() if isinstance(other, Score) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._compared())

    def __repr__(self) -> str:
        names = ("distance", "distance_se", "spread", "correspondence_error", "excess", "delta_b", "floor")
        parts = [f"{name}={value:.4f}" for name in names if (value := self.measured(name)) is not None]
        parts += [f"turned={len(self.turned)}"] if self.turned else []
        parts += [
            f"{name}=True" for name in ("worse_than_mean", "aligned", "made_truth") if getattr(self, name)
        ]
        return f"Score({', '.join(parts)})"
