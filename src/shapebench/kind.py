"""What the benchmark asks of a kind of shape. docs/tour.md follows a score through these questions.

Landmarks are always (n, m, dimension) arrays. *Shapes* are what a method is given, in a form of the kind's
choosing: a sequence that has `copy()`. The methods that are not abstract suit shapes that are one (n, v,
dimension) array.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, cuda
from ._random import Stream
from ._types import Floats, Indices, Progress
from .alignment import Similarities
from .errors import FormatError, InputError
from .overlap.regions import Regions

if TYPE_CHECKING:
    from .benchmark.challenge import Key
    from .benchmark.settings import Settings
    from .findings import Finding, Screened, Spelling, Suspects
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
    max_landmarks: ClassVar[int]  # that a method may be asked for
    max_points: ClassVar[int]  # of a model
    defaults: ClassVar[Mapping[str, Any]]  # of the `Settings` that have none of their own
    input_modes: ClassVar[tuple[str, ...]]
    resolutions: ClassVar[tuple[int, int]]  # the least and the greatest
    error_unit: ClassVar[str]  # what a correspondence error is a share of
    challenge_version: ClassVar[int] = 1  # the format that its challenges need
    files: ClassVar[Mapping[str, str]]  # a challenge's, by format; the first is always written
    truths: ClassVar[Mapping[str, str]] = {}  # descriptions of NAME.npz and NAME.py, in the kind's `truths`
    suites: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    methods: ClassVar[Mapping[str, str]] = {}  # each as "module:function"; the first is the baseline
    adapters: ClassVar[Mapping[str, str]] = {}  # likewise, for methods that need other packages
    best_method: ClassVar[str]  # for a user's own shapes
    usual_landmarks: ClassVar[int]  # likewise
    devices: ClassVar[tuple[str, ...]] = ("cpu",)  # that can measure its regions
    opaque: ClassVar[bool] = False  # whether a shape is drawn shaded, and hides what is behind it

    @abstractmethod
    def __str__(self) -> str:
        """A word or two for tables and errors. A model's hash covers it."""

    def describe(self, n_landmarks: int) -> str:
        """A model of this kind, in a few words."""
        return f"{n_landmarks} landmarks, {self}"

    @property
    def keywords(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}

    def disclosed(self) -> Self:
        """With only what a method is told. Two models can be compared if they agree in this."""
        return type(self)(**{name: getattr(self, name) for name in self.told})

    def conventions(self) -> dict[str, Any]:
        """What a score's protocol records of how landmarks became regions."""
        return self.disclosed().keywords

    def check(self, mean: Floats) -> None:
        """Raise `InputError` unless a model of this kind can have this mean."""
        _checks.count(len(mean), "the number of landmarks", most=self.max_points)

    @classmethod
    def check_device(cls, device: str, *, here: bool = True) -> str:
        """`device`, if it can measure this kind; and if it is wanted `here`, if this machine has it."""
        if _checks.choice(device, "device", cuda.DEVICES) not in cls.devices:
            raise InputError(f'{cls.noun}s are measured on the CPU alone; leave out device="{device}"')
        if here:
            cuda.require_device(device)
        return device

    def count_distinct(self, mean: Floats, deviations: Floats) -> int:
        """How many of a model's landmarks are left when any that repeat another are dropped from the end."""
        return len(mean)

    def as_truth(self, model: "PointDistributionModel") -> "PointDistributionModel":
        """The same Gaussian over shapes, in the form that `present` needs."""
        return model

    # Step C2: what a method is given.

    @abstractmethod
    def present(
        self,
        truth: "PointDistributionModel",
        landmarks: Floats,
        transforms: Similarities,
        settings: "Settings",
        streams: Callable[[Stream], np.random.Generator],
        threads: int,
    ) -> tuple[Any, Floats]:
        """Read-only shapes that do not give away where these samples' landmarks are, each under its
        transform; and where the landmarks are on them."""

    @abstractmethod
    def random_transforms(
        self, n: int, mean: Floats, max_rotation: float, rng: np.random.Generator
    ) -> Similarities:
        """The secret transforms for shapes like `mean`, which turn by up to `max_rotation` degrees."""

    def oracle(self, truth: "PointDistributionModel", points: Floats, n_landmarks: int) -> Floats:
        """The best answer, from where the truth's own landmarks are on each shape."""
        return points

    # Step C4: what it returns.

    def reproject(self, landmarks: Floats, key: "Key", threads: int) -> tuple[Floats, float]:
        """The landmarks put back on their shapes, and their mean miss as a share of a shape's size."""
        raise InputError(f"landmarks cannot be reprojected onto a {self.noun}")

    @abstractmethod
    def locate(self, landmarks: Floats, key: "Key", threads: int) -> Correspondence:
        """Find the landmarks on their shapes, beside the true ones, or raise `LandmarkError`."""

    @abstractmethod
    def usual_rotation(self, rotations: Floats, within: float) -> Floats:
        """The centre of the largest cluster of (n, d, d) rotations that lie `within` an angle of it."""

    def joining(self, landmarks: Floats, poses: Similarities, key: "Key", threads: int) -> Self:
        """How a method's landmarks make a shape, once `poses` have taken them to the truth's frame."""
        return self

    # Step C5: comparing two models.

    @abstractmethod
    def regions(self, landmarks: Floats, resolution: int) -> Regions:
        """What the landmarks enclose."""

    def drawn_regions(self, model: "PointDistributionModel", scores: Floats, resolution: int) -> Regions:
        """The same for a model's shapes at these scores."""
        return self.regions(model.shapes(scores), resolution)

    def round_bytes(self, model: "PointDistributionModel") -> int:
        """About the memory that a round takes for each of its N samples, beside the matrix."""
        return 3 * model.mean.nbytes + Regions.raster_bytes

    @abstractmethod
    def boundary(self, mean: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        """(p, d) points all over the mean's boundary, and how (r, m, d) moves of the landmarks move them."""

    @abstractmethod
    def local_axes(self, boundary: Floats) -> tuple[Floats, Floats]:
        """At each of those points: (p, k, d) vectors, the outward unit normal and then any tangents that
        correspond between shapes; and the length or area that the point stands for."""

    def nearest(self, points: Floats, others: Floats) -> Indices:
        """For each point, the nearest of `others`. Trying them all suits a few hundred."""
        return np.asarray((points @ others.T - (others**2).sum(axis=1) / 2).argmax(axis=1))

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
    def as_regions(cls, shapes: Any, name: str, threads: int) -> Regions:
        """A user's shapes, which errors call `name`."""

    @classmethod
    def generated(cls, shapes: Iterable[tuple[str, Any]]) -> list[Any]:
        """Named shapes in any form that generators give, made ready for `as_regions`."""
        return [shape for _, shape in shapes]

    @classmethod
    def screen(cls, landmarks: Floats, *, aligned: bool) -> "list[Finding]":
        """Any reasons to refuse landmarks whose quality is to be measured."""
        return []

    # A user's own shapes, which a method is to put in correspondence. A kind need not offer that.

    def screened(
        self, shapes: Any, *, mirror: bool, suspects: "Suspects", spell: "Spelling", threads: int,
        progress: Progress | None = None,
    ) -> "Screened":  # fmt: skip
        """Those that are fit for a method, or else a `ScreeningError`."""
        raise NotImplementedError

    def offered(self, shapes: Any, n_landmarks: int) -> Any:
        """Screened shapes in the form that a challenge has, which is the one that methods are made for."""
        return shapes

    def project(self, shapes: Any, points: Floats, threads: int) -> Floats:
        """For (n, m, d) points, the nearest ones on screened or `offered` shapes."""
        raise NotImplementedError

    def joined(self, aligned: Floats, poses: Similarities, shapes: Any, threads: int) -> Self:
        """As `joining`, for landmarks on screened `shapes` that `poses` have aligned."""
        return self

    def moved(self, shape: Any, matrix: Floats, shift: Floats) -> Any:
        """A screened shape under a similarity transform, as `draw` takes it."""
        return shape @ matrix + shift

    def overhang(self, shape: Any, landmarks: Floats) -> float:
        """How far a `moved` shape strays, at most, from the shape that its landmarks make."""
        raise NotImplementedError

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
    ) -> list[Path]:
        """Write one of a challenge's `files`. Returns its path, and those of any files that it lists."""

    def exchange(self, folder: Path, format: str) -> tuple[Path, Path]:
        """The `{input}` and the `{output}` of a program that is given the challenge in `folder`."""
        return folder / self.files[format], folder.with_name(f"landmarks.{format}")

    @classmethod
    def to_arrays(cls, shapes: Any) -> dict[str, Any]:
        """Shapes as keys and studies store them."""
        return {f"{cls.noun}s": shapes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Any:
        name = f"{cls.noun}s"
        return _checks.frozen(_checks.landmarks(arrays[name], name, dimension=cls.dimension))

    def pictured(self, key: "Key") -> Floats:
        """A challenge's shapes as `draw` takes them, in their own frames."""
        return np.asarray(key.challenge.shapes)

    def view(self, mean: Floats) -> Floats:
        """The rotation under which shapes like `mean` are drawn, seen in x and y."""
        return np.eye(self.dimension)

    @abstractmethod
    def draw(
        self, axes: Any, shape: Any, place: Callable[[Floats], Floats], *, filled: bool, **pen: Any
    ) -> None:
        """Draw a model's landmarks, or a `pictured` or `moved` shape. `place` takes points to the `axes`.

        An `opaque` kind's pen may name other landmarks, `towards`, and then shows the way there as colour.
        """

    def marked(self, landmarks: Floats) -> Indices:
        """Those of one shape's landmarks, as viewed, that are worth a dot, in the order of their colours."""
        return np.arange(len(landmarks))

    def hidden(self, shape: Any, points: Floats, place: Callable[[Floats], Floats]) -> NDArray[np.bool_]:
        """Which of these points on a shape cannot be seen once it is drawn."""
        return np.zeros(len(points), bool)

    @abstractmethod
    def paint(self, axes: Any, mean: Floats, values: Floats, colours: Any) -> None:
        """Draw `mean` in the colours that a `ScalarMappable` gives to a value at each landmark."""

    def exported(self, model: "PointDistributionModel", values: Mapping[str, Floats]) -> dict[str, bytes]:
        """Files for a viewer, by suffix: the mean shape, with its modes and these values at its landmarks."""
        return {}


class OfKind:
    """Lets the keywords of `self.kind` be read as attributes, as in `model.closed`."""

    def __getattr__(self, name: str) -> Any:
        if (kind := vars(self).get("kind")) and name in kind.keywords:
            return kind.keywords[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
