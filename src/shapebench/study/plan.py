"""What a study consists of, and the keys that its results are stored under."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from .._random import Stream, stream
from .._version import __version__
from ..benchmark.result import PROTOCOL_VERSION
from ..benchmark.settings import Settings
from ..methods.registry import is_maker
from ..model import PointDistributionModel
from .cell import Cell
from .ranking import Measure, choose_measure


class Condition(NamedTuple):
    """One kind of challenge. Methods are ranked within a condition, never across two."""

    truth: str
    n_shapes: int
    noise: float


class Slot(NamedTuple):
    """A cell's place in a study."""

    condition: Condition
    method: str
    repeat: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """Everything that decides a study's numbers.

    `methods` maps each name to the method's fingerprint, and `options` to its options in words. `own_names`
    has what each is called apart from this study, and `made_by` the method that made each truth, if one did.
    """

    truths: Mapping[str, PointDistributionModel]
    methods: Mapping[str, str]
    n_shapes: tuple[int, ...]
    noise: tuple[float, ...]
    n_landmarks: int | None
    inputs: str
    reproject: bool
    n_samples: int
    rounds: int
    repeats: int
    seed: int
    time_limit: float | None
    max_rotation: float | None = None  # unless it is the default of the truths' kind
    options: Mapping[str, str] = field(default_factory=dict)
    own_names: Mapping[str, str] = field(default_factory=dict)
    made_by: Mapping[str, str] = field(default_factory=dict)
    protocol_version: int = PROTOCOL_VERSION
    shapebench_version: str = __version__

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(*values) for values in itertools.product(self.truths, self.n_shapes, self.noise)]

    def slots(self) -> Iterator[Slot]:
        """Every cell, a whole repeat at a time."""
        for repeat, condition, method in itertools.product(
            range(self.repeats), self.conditions, self.methods
        ):
            yield Slot(condition, method, repeat)

    def label(self, condition: Condition) -> str:
        """The truth's name, and whatever else tells the condition from the study's others."""
        n_shapes = f", n = {condition.n_shapes}" if len(self.n_shapes) > 1 else ""
        noise = f", noise {condition.noise:g}" if self.noise != (0,) else ""
        return condition.truth + n_shapes + noise

    def made_truth(self, method: str, truth: str) -> bool:
        """Whether `method` made `truth`, under whatever label and with whatever options."""
        return is_maker(self.made_by.get(truth), method, self.own_names.get(method))

    def attributed(self, slot: Slot, cell: Cell) -> Cell:
        """`cell`, with the truth's maker in its score. A stored cell cannot know: its key covers no name."""
        if cell.score is None:
            return cell
        truth = slot.condition.truth
        maker, made_truth = self.made_by.get(truth), self.made_truth(slot.method, truth)
        return replace(cell, score=replace(cell.score, truth_made_by=maker, made_truth=made_truth))

    def measure(self, by: Measure | None = None) -> Measure:
        """`by`, if the study's scores hold it; by default the measure that its protocol ranks by."""
        return choose_measure(by, self.protocol_version, self.rounds)

    def repeat_seed(self, repeat: int) -> int:
        """The `rng` with which `evaluate` reproduces this repeat's cells."""
        return int(stream(self.seed, Stream.REPEAT, repeat).integers(2**53)) if repeat else self.seed

    def settings(self, slot: Slot) -> Settings:
        own = slot.condition._asdict() | {"rng": self.repeat_seed(slot.repeat)}
        return Settings.of(self.truths[slot.condition.truth], vars(self) | own)

    def landmarks_on(self, truth: PointDistributionModel) -> int:
        return self.n_landmarks or int(truth.kind.defaults.get("n_landmarks", truth.n_landmarks))

    def floor_key(self, slot: Slot) -> str:
        """Names the truth's side of a repeat, which is the same for every method, n and noise."""
        return _key(
            self.protocol_version,
            self.shapebench_version,
            self.truths[slot.condition.truth].hash,
            self.n_samples,
            self.rounds,
            self.seed,
            slot.repeat,
        )

    def cell_key(self, slot: Slot) -> str:
        """Names a cell by all that its result depends on. Labels are no part of that."""
        return _key(
            self.floor_key(slot),
            slot.condition.n_shapes,
            slot.condition.noise,
            self.landmarks_on(self.truths[slot.condition.truth]),
            self.inputs,
            self.reproject,
            self.methods[slot.method],
            *([] if self.max_rotation is None else [self.max_rotation]),
        )

    def changes_from(self, earlier: "Plan") -> list[str]:
        """What this plan has that the earlier one had not, in phrases."""
        now, before, changes = self.to_dict(), earlier.to_dict(), []
        for kind, ours, theirs in ((k, now.pop(f"{k}s"), before[f"{k}s"]) for k in ("truth", "method")):
            changes += [f"no {kind} {name}" for name in theirs if name not in ours]
            changes += [
                f"a {'changed' if name in theirs else 'new'} {kind} {name}"
                for name, digest in ours.items()
                if digest != theirs.get(name)
            ]
        del now["options"], now["own_names"], now["made_by"]  # they change no number
        return [f"{k} {value} (not {before[k]})" for k, value in now.items() if value != before[k]] + changes

    def to_dict(self) -> dict[str, Any]:
        """JSON values, with each truth's hash in place of the model."""
        record = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return record | {
            "truths": {name: truth.hash for name, truth in self.truths.items()},
            "methods": dict(self.methods),
            "options": dict(self.options),
            "own_names": dict(self.own_names),
            "made_by": dict(self.made_by),
            "n_shapes": list(self.n_shapes),
            "noise": list(self.noise),
        }


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
