"""What the benchmark asks of a kind of shape. docs/tour.md follows a score through these questions.

Landmarks are always (n, m, dimension) arrays. *Shapes* are what a method is given, in a form of the kind's
choosing: a sequence that has `copy()` and takes an array of indices, and whose members `numpy.asarray` turns
into points. The methods that are not abstract suit shapes that are one (n, v, dimension) array.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from . import _checks
from ._random import Stream
from ._types import Floats
from .alignment import Similarities
from .errors import FormatError, InputError
from .overlap.regions import Regions

if TYPE_CHECKING:
    from .benchmark.challenge import Challenge, Key
    from .benchmark.settings import Settings
    from .findings import Finding
    from .io.shapes import Shapes
    from .model import PointDistributionModel


class Correspondence(NamedTuple):
    """How a method's landmarks correspond. `Score` explains the errors."""

    shape_errors: Floats
    landmark_errors: Floats
    out_of_order: int | None = None


@dataclass(frozen=True)
class Kind(ABC):
    """A subclass's fields, such as `closed`, say how landmarks make a shape. They are its *keywords*: users
    pass them to a model, read them from it, and files store them."""

    noun: ClassVar[str]  # for one of the shapes that a method is given
    dimension: ClassVar[int]
    told: ClassVar[tuple[str, ...]] = ()  # the keywords that a method is told; any others need a default
    max_landmarks: ClassVar[int]
    defaults: ClassVar[Mapping[str, Any]]  # of `n_shapes`, `inputs`, `rounds` and `resolution`
    input_modes: ClassVar[tuple[str, ...]]
    resolutions: ClassVar[tuple[int, int]]  # the least and the greatest
    disguise: ClassVar[str]  # `random_transforms`, in words
    error_unit: ClassVar[str]  # what a correspondence error is a share of
    files: ClassVar[Mapping[str, str]]  # a challenge's, by format; the first is always written
    truths: ClassVar[Mapping[str, str]] = {}  # descriptions of NAME.npz and NAME.py, in the kind's `truths`
    suites: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    methods: ClassVar[Mapping[str, str]] = {}  # each as "module:function"; the first is the baseline
    adapters: ClassVar[Mapping[str, str]] = {}  # likewise, for methods that need other packages

    @abstractmethod
    def __str__(self) -> str:
        """A word or two for tables and errors. A model's hash covers it."""

    @property
    def keywords(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}

    def disclosed(self) -> Self:
        """With only what a method is told. Two models can be compared if they agree in this."""
        return type(self)(**{name: getattr(self, name) for name in self.told})

    def conventions(self) -> dict[str, Any]:
        """What a score's protocol records of how landmarks became regions."""
        return self.disclosed().keywords

    def count_distinct(self, mean: Floats, deviations: Floats) -> int:
        """How many of a model's landmarks are left when any that repeat another are dropped from the end."""
        return len(mean)

    # Step C2: what a method is given.

    @abstractmethod
    def present(
        self,
        truth: "PointDistributionModel",
        landmarks: Floats,
        settings: "Settings",
        streams: Callable[[Stream], np.random.Generator],
    ) -> tuple[Any, Floats]:
        """Shapes that do not give away where these samples' landmarks are, and the true landmarks on them."""

    @abstractmethod
    def random_transforms(self, n: int, diameter: float, rng: np.random.Generator) -> Similarities:
        """The secret transforms."""

    def moved(self, shapes: Any, transforms: Similarities) -> Any:
        """A read-only copy of the shapes, each under its transform."""
        moved = transforms.apply(shapes)
        moved.flags.writeable = False
        return moved

    # Step C4: what it returns.

    def reproject(self, landmarks: Floats, challenge: "Challenge") -> tuple[Floats, float]:
        """The landmarks put back on their shapes, and their mean miss as a share of a shape's size."""
        raise InputError(f"landmarks cannot be reprojected onto a {self.noun}")

    @abstractmethod
    def locate(self, landmarks: Floats, key: "Key", threads: int) -> Correspondence:
        """Find the landmarks on their shapes, beside the true ones, or raise `LandmarkError`."""

    @abstractmethod
    def usual_rotation(self, rotations: Floats, within: float) -> Floats:
        """The centre of the largest cluster of (n, d, d) rotations that lie `within` an angle of it."""

    def joining(self, landmarks: Floats, key: "Key") -> Self:
        """The kind of a method's landmarks, given in the truth's frame: how they are to make a shape."""
        return self

    # Step C5: comparing two models.

    @abstractmethod
    def regions(self, landmarks: Floats, resolution: int) -> Regions:
        """What the landmarks enclose."""

    @abstractmethod
    def boundary(self, mean: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        """(p, d) points all over the mean's boundary, and how (r, m, d) moves of the landmarks move them."""

    @abstractmethod
    def local_axes(self, boundary: Floats) -> tuple[Floats, Floats]:
        """At each of those points: (p, k, d) unit vectors, the outward normal and then any tangents that
        correspond between shapes; and the length or area that the point stands for."""

    def overlays(self, model: "PointDistributionModel", truth: "PointDistributionModel") -> Similarities:
        """The few best ways to lay the mean shape of `model` on that of `truth`."""
        raise InputError(f"models of a {self.noun} cannot be aligned; pass align=False (--no-align)")

    # Shapes and landmarks that come with no model.

    @classmethod
    def recognises(cls, shapes: Any) -> bool:
        """Whether a user's shapes or landmarks are of this kind. It must not use up an iterator."""
        return isinstance(shapes, Sequence | np.ndarray) and np.shape(shapes[:1])[2:] == (cls.dimension,)

    @classmethod
    @abstractmethod
    def as_regions(cls, shapes: Any, name: str) -> Regions:
        """A user's shapes, which errors call `name`."""

    @classmethod
    def generated(cls, shapes: Iterable[tuple[str, Any]]) -> list[Any]:
        """Named shapes in any form that generators give, made ready for `as_regions`."""
        return [shape for _, shape in shapes]

    @classmethod
    def screen(cls, landmarks: Floats, *, aligned: bool) -> "list[Finding]":
        """Any reasons to refuse landmarks whose quality is to be measured."""
        return []

    # Files and figures.

    @classmethod
    @abstractmethod
    def read(cls, path: Path, **options: Any) -> "Shapes":
        """The landmarks in a user's file or folder."""

    @classmethod
    def read_challenge(cls, path: Path) -> tuple[Any, tuple[str, ...]]:
        """The shapes in the first of a challenge's `files`, and their ids."""
        shapes = cls.read(path)
        if len({len(shape) for shape in shapes}) > 1:
            raise FormatError(f"{path}: expected {cls.noun}s of one length, got {shapes!r}; is it cut short?")
        return np.array(shapes), shapes.ids

    @abstractmethod
    def write(
        self, path: Path, shapes: Any, ids: Sequence[str], n_landmarks: int, *, overwrite: bool
    ) -> None:
        """Write one of a challenge's `files`."""

    @classmethod
    def to_arrays(cls, shapes: Any) -> dict[str, Any]:
        """Shapes as keys and studies store them."""
        return {f"{cls.noun}s": shapes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Any:
        name = f"{cls.noun}s"
        return _checks.frozen(_checks.landmarks(arrays[name], name, dimension=cls.dimension))

    @abstractmethod
    def draw(
        self, axes: Any, shape: Any, place: Callable[[Floats], Floats], *, filled: bool, **pen: Any
    ) -> None:
        """Draw a model's landmarks or a given shape. `place` takes points to the Matplotlib `axes`."""

    @abstractmethod
    def paint(self, axes: Any, mean: Floats, values: Floats, colours: Any) -> None:
        """Draw `mean` in the colours that a `ScalarMappable` gives to a value at each landmark."""


class OfKind:
    """Lets the keywords of `self.kind` be read as attributes, as in `model.closed`."""

    def __getattr__(self, name: str) -> Any:
        if (kind := vars(self).get("kind")) and name in kind.keywords:
            return kind.keywords[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
