"""A challenge as other programs meet it: a folder with the shapes, and a description of what is wanted."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import kinds
from ..kind import Kind
from .atomic import atomic_write
from .landmark_file import columns

FORMAT_VERSION = 2  # the newest; a challenge is written in the oldest that its kind allows
DESCRIPTION = "challenge.txt"


def formats() -> list[str]:
    """Those that any kind can write its shapes in."""
    return list(dict.fromkeys(format for kind in kinds.every() for format in kind.files))


def write_challenge(
    folder: Path,
    kind: Kind,
    shapes: Any,
    ids: Sequence[str],
    *,
    n_landmarks: int,
    formats: Iterable[str],
    overwrite: bool,
) -> list[Path]:
    """Write the shapes in each of `formats`, and then their description. Returns the files."""
    written = [folder / DESCRIPTION]
    for format in formats:
        written += kind.write(folder / kind.files[format], shapes, ids, n_landmarks, overwrite=overwrite)
    fields = {
        "format_version": kind.challenge_version,
        **kinds.to_arrays(kind),
        "n_landmarks": n_landmarks,
        "n_shapes": len(ids),
    }
    if fields["kind"] == kinds.DEFAULT:
        del fields["kind"]
    lines = [
        f"# Place {n_landmarks} corresponding landmarks on each {kind.noun}, in that {kind.noun}'s own "
        "coordinates.",
        f"# Return them as a CSV file with the columns {columns(kind.dimension)}.",
        *(f"{name} = {json.dumps(plain(value))}" for name, value in fields.items()),
    ]
    with atomic_write(folder / DESCRIPTION, overwrite=overwrite) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())
    return written


def plain(value: Any) -> Any:
    """True and False as 1 and 0, which any language can read."""
    return int(value) if isinstance(value, bool) else value
