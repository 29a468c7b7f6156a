"""Every measure of several sets of landmarks, taken so that the sets can be compared."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks, alignment, kinds
from .._blas import single_threaded_blas
from .._progress import Meter
from .._text import plural, some
from .._types import Floats, Progress
from ..errors import InputError
from ..findings import Spelling, Suspects, survivors
from ..io.shapes import Shapes
from . import classical, objectives
from .classical import Curve

_FRAME = re.compile(r"_(local|world)$")  # ShapeWorks adds it to a shape's name
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Measures:
    """Of one set.

    Attributes:
        ids: of the shapes that were measured.
        curves: compactness, generalisation and specificity, by name.
        lengths: the description lengths and the determinant, by name.
    """

    ids: tuple[str, ...]
    n_landmarks: int
    dimension: int
    curves: dict[str, Curve]
    lengths: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        sizes = {"n_shapes": len(self.ids), "n_landmarks": self.n_landmarks, "dimension": self.dimension}
        curves = {
            name: {k: v.tolist() for k, v in vars(curve).items()} for name, curve in self.curves.items()
        }
        return sizes | curves | self.lengths | {"ids": list(self.ids)}


@single_threaded_blas()
def measure_sets(
    sets: Sequence[tuple[str, Shapes]], *, max_modes: int, align: bool, shared: bool, suspects: Suspects,
    spell: Spelling, seed: int, progress: Progress | None = None,
) -> tuple[list[Measures], list[str]]:  # fmt: skip
    """The measures of each set, and remarks on what was left out or differs. Both name a set as `sets` does.

    With `shared`, sets of the same specimens are cut down to those that all of them have, since every measure
    moves with the shapes and their number.
    """
    screened, remarks = [], []
    for name, shapes in sets:
        with _naming(name):
            kept, said = _screened(shapes, suspects, spell)
        screened.append(kept)
        remarks += [f"{name}: {remark}" for remark in said]
    same = _same_specimens([shapes for _, shapes in sets])
    common = set.intersection(*(set(_specimens(shapes)) for shapes in screened))
    meter, results = Meter(len(sets), progress), []
    for (name, _), shapes in zip(sets, screened, strict=True):
        used = np.array([not (same and shared) or specimen in common for specimen in _specimens(shapes)])
        if lacking := [repr(shapes.ids[i]) for i in np.flatnonzero(~used)]:
            remarks.append(
                f"{name}: left out {plural(len(lacking), 'shape')} that another set lacks: "
                f"{some(lacking, _MOST_NAMED)}. To measure them too, pass {spell('shared', False)}."
            )
        with _naming(name):
            results.append(
                _measures(_taken(shapes, np.flatnonzero(used)), max_modes, align, seed, meter.part())
            )
    return results, remarks + _differences(results)


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise


def _taken(shapes: Shapes, indices: Any) -> Shapes:
    return Shapes(
        (shapes[i] for i in indices), (shapes.ids[i] for i in indices), dimension=shapes[0].shape[1]
    )


def _screened(shapes: Shapes, suspects: Suspects, spell: Spelling) -> tuple[Shapes, list[str]]:
    try:
        stack = np.asarray(shapes)
    except InputError as error:
        raise InputError(
            f"{error}, so they are no landmarks. To place some, run `shapebench correspond` on them"
        ) from None
    kind = kinds.of_shapes(stack)
    stack = _checks.landmarks(stack, "it", least_shapes=2, dimension=kind.dimension)
    findings = [f for f in kind.screen(stack, aligned=True) if suspects != "keep" or not f.can_keep]
    kept = _taken(shapes, survivors(findings, shapes.ids, suspects, spell))
    return kept, [finding.left_out().describe(shapes.ids) for finding in findings]


def _specimens(shapes: Shapes) -> list[str]:
    return [_FRAME.sub("", label) for label in shapes.ids]


def _same_specimens(sets: Sequence[Shapes]) -> bool:
    """Whether most ids are in all the sets. Mere row numbers say so only if there are equally many."""
    names = [set(_specimens(shapes)) for shapes in sets]
    if any(shapes.ids == tuple(map(str, range(1, len(shapes) + 1))) for shapes in sets):
        return all(each == names[0] for each in names)
    return 2 * len(set.intersection(*names)) > min(map(len, names))


def _measures(shapes: Shapes, max_modes: int, align: bool, seed: int, progress: Progress) -> Measures:
    if len(shapes) < 2:
        raise InputError("fewer than 2 of its shapes are in all the sets")
    landmarks = alignment.align(np.asarray(shapes)) if align else _of_unit_size(np.asarray(shapes))
    ready: dict[str, Any] = {"align": False, "suspects": "keep"}
    lengths = {
        "description_length": objectives.description_length(landmarks, **ready).total,
        "thodberg_length": objectives.thodberg_length(landmarks, **ready),
        "determinant": objectives.determinant(landmarks, **ready),
    }
    progress(0.3)
    curves = {
        "compactness": classical.compactness(landmarks, max_modes=max_modes, **ready),
        "generalisation": classical.generalisation(landmarks, max_modes=max_modes, **ready),
        "specificity": classical.specificity(landmarks, max_modes=max_modes, rng=seed, **ready),
    }
    progress(1)
    return Measures(shapes.ids, landmarks.shape[1], landmarks.shape[2], curves, lengths)


def _of_unit_size(landmarks: Floats) -> Floats:
    """One factor for the whole set makes the rms centroid size 1, which is what the constants suit."""
    centred = landmarks - landmarks.mean(axis=1, keepdims=True)
    scaled: Floats = landmarks / np.sqrt(np.square(centred).sum() / len(landmarks))
    if scaled.var(axis=0).sum() > 1:
        raise InputError("its shapes lie further apart than they are large, so they have to be aligned")
    return scaled


def _differences(results: Sequence[Measures]) -> list[str]:
    """What keeps the figures from being compared outright."""
    if len({result.dimension for result in results}) > 1:
        return ["Some sets are 2D and some 3D, so their figures say nothing of which landmarks are better."]
    effects = {
        "shapes: more shapes lower generalisation and specificity, and raise the lengths": {
            len(result.ids) for result in results
        },
        "landmarks: fewer landmarks see less detail, which tends to lower the lengths": {
            result.n_landmarks for result in results
        },
    }
    return [
        f"The sets differ in their number of {effect}." for effect, seen in effects.items() if len(seen) > 1
    ]
