"""What a study keeps of a method's landmarks, for the report's pictures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..._types import Floats
from ..challenge import Key
from ..turned import find_poses

SHOWN_SHAPES = 6


@dataclass(frozen=True, eq=False)
class WorstShapes:
    """The shapes with the largest correspondence errors, worst first, in the truth's frame."""

    ids: np.typing.NDArray[np.str_]
    errors: Floats
    contours: Floats
    true_landmarks: Floats
    landmarks: Floats


@dataclass(frozen=True, eq=False)
class Sample:
    """What a method returned, posed as the model was fitted to it.

    Attributes:
        landmarks: (n, m, 2).
        contours: the first few of the contours that they lie on.
        worst: None in a study of protocol 1.
    """

    landmarks: Floats
    contours: Floats
    worst: WorstShapes | None = None

    @classmethod
    def of(cls, landmarks: Floats, key: Key, shape_errors: Floats) -> Self:
        poses, rows = find_poses(landmarks, key), np.argsort(-shape_errors, kind="stable")[:SHOWN_SHAPES]
        worst = WorstShapes(
            np.array(key.challenge.ids)[rows],
            shape_errors[rows],
            *(key.transforms.undo(part)[rows] for part in (key.challenge.contours, key.landmarks, landmarks)),
        )
        return cls(poses.apply(landmarks), poses.apply(key.challenge.contours)[:SHOWN_SHAPES].copy(), worst)

    def to_arrays(self) -> dict[str, Any]:
        worst = {f"worst_{name}": array for name, array in vars(self.worst).items()} if self.worst else {}
        return {"landmarks": self.landmarks, "contours": self.contours} | worst

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        worst = {name.removeprefix("worst_"): a for name, a in arrays.items() if name.startswith("worst_")}
        return cls(arrays["landmarks"], arrays["contours"], WorstShapes(**worst) if worst else None)
