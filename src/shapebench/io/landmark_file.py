"""Landmarks as files, matched by id to the shapes of a challenge."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._types import Floats
from ..errors import LandmarkError
from ..kind import Kind
from . import _native
from .atomic import PathLike, atomic_write

_BARE_NUMBER = re.compile(r"(\d{1,12})(?:\.0*)?", re.ASCII)
_NUMBER_IN_NAME = re.compile(r"shape(\d{1,12})(?!\d)", re.ASCII | re.IGNORECASE)


def columns(dimension: int) -> str:
    return ",".join(["shape", *"xyz"[:dimension]])


def spaced_rows(points: Floats) -> bytes:
    """A line for each point, with single spaces and the digits that give back each float exactly."""
    return _native.format_rows(points, b"", " ")


def write_long_csv(
    path: PathLike, shapes: Sequence[Floats] | Floats, ids: Sequence[str], *, overwrite: bool
) -> None:
    """Write rows of `shape,x,y`, with the digits that give back each float exactly."""
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(f"{columns(shapes[0].shape[1])}\n".encode())
        for label, points in zip(ids, shapes, strict=True):
            csv.writer(start := io.StringIO(), lineterminator="\n").writerow((label, ""))
            file.write(_native.format_rows(points, start.getvalue()[:-1].encode(), ","))


def read_landmarks(
    path: PathLike, kind: Kind, ids: Sequence[str], n_landmarks: int, **options: Any
) -> list[Floats]:
    """The shapes of a file or folder, in the order of `ids`. The options are those of `read_shapes`.

    Raises:
        LandmarkError: unless there is one shape of `n_landmarks` points for each id, and no other.
    """
    shapes = kind.read(Path(path), **options)
    rows: dict[int, int] = {}
    for row, (label, index) in enumerate(zip(shapes.ids, _indices(shapes.ids, ids), strict=True)):
        if index is None:
            raise LandmarkError(
                f"{path}: the challenge has no shape {label!r}; its ids run from {ids[0]} to {ids[-1]}. "
                f"Name each shape as the challenge does, as in rows of {columns(kind.dimension)}"
            )
        if rows.setdefault(index, row) != row:
            raise LandmarkError(f"{path}: {shapes.ids[rows[index]]!r} and {label!r} are both {ids[index]}")
    if missing := [label for index, label in enumerate(ids) if index not in rows]:
        raise LandmarkError(
            f"{path}: no landmarks for {len(missing)} of the challenge's {len(ids)} shapes: "
            f"{', '.join(missing[:3])}{', ...' * (len(missing) > 3)}"
        )
    for label, points in zip(shapes.ids, shapes, strict=True):
        if len(points) != n_landmarks:
            hint = ". Is the first one repeated at the end?" if len(points) == n_landmarks + 1 else ""
            raise LandmarkError(
                f"{path}: shape {label!r} has {len(points)} landmarks, but the challenge asks for "
                f"{n_landmarks}{hint}"
            )
    return [shapes[rows[index]] for index in range(len(ids))]


def _indices(labels: Sequence[str], ids: Sequence[str]) -> list[int | None]:
    """Which of `ids` each label means: itself, its number (`7`, `shape7`), or as in `shape007_local`."""
    exact = {label: index for index, label in enumerate(ids)}
    bare = [_BARE_NUMBER.fullmatch(label) for label in labels]
    from_zero = all(bare) and {int(match[1]) for match in bare if match} == set(range(len(ids)))

    def by_number(match: re.Match[str] | None) -> int | None:
        index = int(match[1]) - (not from_zero) if match else -1
        return index if 0 <= index < len(ids) else None

    return [
        exact[label] if label in exact else by_number(match or _NUMBER_IN_NAME.search(label))
        for label, match in zip(labels, bare, strict=True)
    ]
