"""What a study keeps of a method's landmarks, for the report's pictures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import kinds
from .._blas import single_threaded_blas
from .._types import Floats
from ..benchmark.challenge import Key
from ..benchmark.recovery import find_poses
from ..kind import Kind

SHOWN_SHAPES = 6


@dataclass(frozen=True, eq=False)
class WorstShapes:
    """The shapes with the largest correspondence errors, worst first, in the truth's frame."""

    ids: np.typing.NDArray[np.str_]
    errors: Floats
    true_landmarks: Floats
    landmarks: Floats
    shapes: Floats


@dataclass(frozen=True, eq=False)
class KeptLandmarks:
    """What a method returned, posed as the model was fitted to it.

    Attributes:
        landmarks: (n, m, d).
        shapes: the first few of those that they lie on.
        kind: that of the model that was fitted.
        worst: None in a study of protocol 1.
    """

    landmarks: Floats
    shapes: Floats
    kind: Kind
    worst: WorstShapes | None

    @classmethod
    @single_threaded_blas()
    def of(cls, landmarks: Floats, key: Key, shape_errors: Floats, joined: Kind) -> Self:
        kind, (poses, _) = key.truth.kind, find_poses(landmarks, key)
        rows, posed = np.argsort(-shape_errors, kind="stable")[:SHOWN_SHAPES], poses.apply(landmarks)
        shapes, undo, leading = kind.pictured(key), key.transforms.take(rows).inverse(), slice(len(rows))
        worst = WorstShapes(
            np.array(key.challenge.ids)[rows],
            shape_errors[rows],
            undo.apply(key.landmarks[rows]),
            undo.apply(landmarks[rows]),
            undo.apply(shapes[rows]),
        )
        first = poses.take(leading).apply(shapes[leading])
        return cls(posed, first, joined, worst)

    def to_arrays(self) -> dict[str, Any]:
        worst = {**vars(self.worst)} if self.worst else {}
        worst |= self.kind.to_arrays(worst.pop("shapes")) if worst else {}
        own = {"landmarks": self.landmarks, **self.kind.to_arrays(self.shapes), **kinds.to_arrays(self.kind)}
        return own | {f"worst_{name}": array for name, array in worst.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], conventions: Mapping[str, Any]) -> Self:
        """Version 1 left the kind to the `conventions` of the cell's protocol."""
        kind, worst = kinds.from_arrays({**conventions, **arrays}), None
        if found := {
            name.removeprefix("worst_"): a for name, a in arrays.items() if name.startswith("worst_")
        }:
            parts = (found[name] for name in ("ids", "errors", "true_landmarks", "landmarks"))
            worst = WorstShapes(*parts, shapes=kind.from_arrays(found))  # type: ignore[misc]
        return cls(arrays["landmarks"], kind.from_arrays(arrays), kind, worst)
