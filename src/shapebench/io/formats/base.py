"""What all readers share: their options, their results and the wording of their errors."""

import contextlib
import itertools
import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._text import some
from ..._types import Floats, Indices
from ...errors import FormatError, InputError, ShapebenchError

_WARNINGS = threading.RLock()  # catch_warnings swaps the whole process's filters
_FLAT = 1e-6  # z may vary by this share of a shape's extent, which covers single-precision round-off


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `read_shapes` that reach a reader."""

    dimension: int = 2  # of the points that are wanted
    layout: str | None = None
    columns: str | None = None
    header: str | None = None
    variable: str | None = None
    sheet: str | None = None
    part: str | None = None
    label: str | None = None
    scale: bool = False
    negative: bool = False
    size: str | None = None
    foreground: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    incomplete: str | None = None
    path: Path = Path()  # of the file, for a format that refers to another beside it

    @property
    def axes(self) -> str:
        """The coordinates' columns, as a message lists them."""
        return ",".join("xyz"[: self.dimension])


class Found(NamedTuple):
    """The shapes of one file, and their ids if it gives any.

    With the option `incomplete`, a shape that is to be left out holds a NaN, or no points.
    """

    points: Sequence[Floats]
    ids: Sequence[str] | None = None


class Unreadable(Exception):
    """Why a file cannot be read. `reading` adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextlib.contextmanager
def reading(path: Path, *, values: bool = False) -> Iterator[None]:
    """Name the file in an `Unreadable`, and with `values` also in a failed check of what it holds."""
    try:
        yield
    except Unreadable as error:
        raise FormatError(f"{path}{f', line {error.line}' if error.line else ''}: {error}") from None
    except InputError as error:
        if not values or isinstance(error, FormatError):
            raise
        raise FormatError(f"{path}: {error}") from None


def option(name: str) -> str:
    """An option's name, for users of Python and of the command line alike."""
    return f"{name}= (--{name})"


OMIT = f"to leave out incomplete shapes, set {option('incomplete')} to 'omit'"
ONLY_2D = "this reader is 2D only (read_landmarks_3d reads 3D points)"
NO_POINTS: Floats = np.empty((0, 2))


def quote(text: str) -> str:
    """Text from a file, made short and free of control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Iterable[str]) -> str:
    return some([quote(name) for name in names], 12)


@contextlib.contextmanager
def library_reading(kind: str) -> Iterator[None]:
    """Run another library's parser, which may warn about a damaged file or raise anything at all."""
    try:
        with _WARNINGS, warnings.catch_warnings(action="ignore"):
            yield
    except (Unreadable, ShapebenchError):
        raise
    except Exception as error:
        cause = f"an entry lacks {error}" if isinstance(error, KeyError) else str(error)
        detail = ascii(cause[:200] or type(error).__name__)[1:-1]
        raise Unreadable(f"not {kind}, or a damaged one: {detail}") from None


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts shape2 before shape10."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else p for i, p in enumerate(pieces)], name


def by_number(labels: Iterable[str]) -> list[str]:
    """In the order of their numbers if they differ in nothing else, as LM1, LM2 and LM10; else as given."""
    labels = list(labels)
    return sorted(labels, key=natural_key) if len({re.sub(r"\d+", "", s) for s in labels}) == 1 else labels


def distinct(labels: Iterable[str]) -> list[str]:
    """The labels, with " (2)", " (3)"... after repeats, for formats that do not promise unique ones."""
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        seen[label] += 1
        names.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return names


def flat_axes(points: Floats) -> list[int]:
    """Those of three axes along which the points do not vary. Missing points are passed over."""
    known = points[np.isfinite(points).all(axis=1)] / 2  # halved, so that the extent cannot overflow
    extent = np.ptp(known, axis=0) if len(known) else np.zeros(3)
    return [axis for axis in range(3) if extent[axis] <= _FLAT * extent.max()]


def planar(points: Floats, what: str, line: int | None = None, remedy: str = "") -> Floats:
    """The x and y of (v, 2) points, or of (v, 3) points whose z is constant."""
    if points.shape[1] == 3 and 2 not in flat_axes(points):
        low, high = np.nanmin(points[:, 2]), np.nanmax(points[:, 2])
        raise Unreadable(f"{what} is 3D (z runs from {low:g} to {high:g}), and {ONLY_2D}{remedy}", line)
    return points[:, :2]


def in_dimension(
    points: Floats, what: str, options: Options, line: int | None = None, remedy: str = ""
) -> Floats:
    """(v, 2) or (v, 3) points, with the number of coordinates that is wanted."""
    if options.dimension == 2:
        return planar(points, what, line, remedy)
    if points.shape[1] == 2:
        raise Unreadable(f"{what} has two coordinates for each point, and x, y and z are needed", line)
    return points


def split_shapes(
    points: Floats,
    counts: Indices,
    options: Options,
    locate: Callable[[int], tuple[str, int | None]],
    remedy: str = "",
) -> list[Floats]:
    """Shapes of so many points each, in the wanted dimension. `locate` gives a shape's name and its line."""
    shapes = [points[start:end] for start, end in itertools.pairwise([0, *counts.cumsum().tolist()])]
    if points.shape[1] == options.dimension:
        return shapes
    places = map(locate, range(len(shapes)))
    return [
        in_dimension(s, what, options, line, remedy) for s, (what, line) in zip(shapes, places, strict=True)
    ]
