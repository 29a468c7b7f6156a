"""The keywords of the public calls, checked once and passed on as one object."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from .. import _checks
from .._random import seed_from
from ..model import PointDistributionModel
from ..overlap import matching

SPLITS = ("test", "train")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a score, besides the truth and the method. `generate` and `compare` explain them.

    Those with no default here take theirs from the truth's kind.
    """

    seed: int
    n_shapes: int
    n_landmarks: int
    inputs: str
    max_rotation: float
    noise: float = 0.0
    split: str = "test"
    reproject: bool = False
    n_samples: int = 2000
    rounds: int
    resolution: int
    device: str = "cpu"

    @classmethod
    def of(cls, truth: PointDistributionModel, keywords: Mapping[str, Any]) -> Self:
        """From those of a call's `keywords` that are settings, and its `rng`. None stands for the default.

        Settings that cannot run are refused here, before any work is done.
        """
        kind = truth.kind
        given = {f.name: keywords[f.name] for f in fields(cls) if keywords.get(f.name) is not None}
        raw = cls(**{"seed": 0, "n_landmarks": truth.n_landmarks, **kind.defaults, **given})
        coarsest, finest = kind.resolutions
        settings = cls(
            n_shapes=_checks.count(raw.n_shapes, "n_shapes", least=2),
            n_landmarks=_checks.count(raw.n_landmarks, "n_landmarks", least=3, most=kind.max_landmarks),
            inputs=_checks.choice(raw.inputs, "inputs", kind.input_modes),
            max_rotation=abs(_checks.number(raw.max_rotation, "max_rotation", least=0, most=180)),
            noise=abs(_checks.number(raw.noise, "noise", least=0, most=1)),  # -0.0 would name other cells
            split=_checks.choice(raw.split, "split", SPLITS),
            reproject=_checks.flag(raw.reproject, "reproject"),
            n_samples=_checks.count(raw.n_samples, "n_samples"),
            rounds=_checks.count(raw.rounds, "rounds", least=0, most=10**6),
            resolution=_checks.count(raw.resolution, "resolution", least=coarsest, most=finest),
            device=kind.check_device(raw.device),
            seed=seed_from(keywords.get("rng")),
        )
        _checks.require_memory(
            settings.round_memory(truth), f"a comparison of {settings.n_samples:,} samples"
        )
        return settings

    def round_memory(self, model: PointDistributionModel) -> int:
        """Bytes for one round: its samples and a matching."""
        return matching.memory_needed(self.n_samples, model.kind.round_bytes(model))
