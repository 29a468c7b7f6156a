"""What the names in a table's header mean."""

import re
from collections.abc import Sequence

from .base import by_number, natural_key

# In order of precedence. Each may also carry one of the words in _FILLERS, as in "specimen_id".
SHAPE_NAMES = (
    *("shape", "specimen", "contour", "outline", "curve", "id", "name", "sample", "subject", "individual"),
    *("case", "object", "file", "filename", "image", "label"),
)
POINT_NAMES = ("point", "landmark", "vertex", "node", "order", "pt", "lm")
_FILLERS = ("id", "name", "index", "idx", "number", "num", "no", "nr")
# Words of a heading over something other than plain x and then y.
_TELLING = {*"x y z r i row rows col cols axis dim lat latitude theta angle radius size area".split()}  # noqa: SIM905


def words(name: str) -> list[str]:
    """A name's words and numbers in lower case, less any unit in brackets."""
    name = re.sub(r"[(\[][^\d()\[\]]*+[)\]]", " ", name[:200])
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named(header: Sequence[str], meanings: Sequence[str]) -> list[int]:
    """The columns that bear one of these names, best first."""
    names = ["".join(words(name)) for name in header]
    spellings = ({m, *(m + f for f in _FILLERS), *(f + m for f in _FILLERS)} for m in meanings)
    return [column for known in spellings for column, name in enumerate(names) if name in known]


def coordinates(header: Sequence[str]) -> dict[str, dict[str, list[int]]]:
    """The columns of each axis of each point: "lm3_x" is listed under ["lm 3"]["x"], "X" under [""]["x"].

    Numbered points come in the order of their numbers, and others in the order of the header.
    """
    points: dict[str, dict[str, list[int]]] = {}
    for column, name in enumerate(header):
        parts = words(name)
        for end in (-1, 0):
            if parts and parts[end] in ("x", "y", "z"):
                axis = parts.pop(end)
                points.setdefault(" ".join(parts), {}).setdefault(axis, []).append(column)
                break
    return {label: points[label] for label in by_number(points)}


def names_coordinates(row: Sequence[str]) -> bool:
    return any("x" in axes and "y" in axes for axes in coordinates(row).values())


def are_plain(names: Sequence[str], *, may_be_title: bool) -> bool:
    """Whether headings leave x first and y second: px and py, defaults such as V1, or a title's words."""
    paired = len(names) > 1 and names[0].lower().replace("x", "y", 1) == names[1].lower() != names[0].lower()
    if paired or all(re.fullmatch(r"((v|x|var|col|column|unnamed:) ?)?\d+|", n, re.I) for n in names):
        return True
    return may_be_title and not any(_TELLING.intersection(words(name)) for name in names)


def families(header: Sequence[str], dimension: int = 2) -> list[list[int]]:
    """Sets of columns that could be the coordinates: x1, y1...; tip_x, tip_y...; Coord1, Coord2..."""
    found: dict[tuple[bool, str], list[int]] = {}
    for column, parts in enumerate(map(words, header)):
        stem = "x" if {*"xyz"[:dimension]} & {*parts} else "".join(filter(str.isalpha, parts))
        if (numbered := any(map(str.isdigit, parts))) or stem == "x":
            found.setdefault((numbered, stem), []).append(column)
    kinds = [sorted(c, key=lambda i: natural_key(header[i] * (s != "x"))) for (_, s), c in found.items()]
    return [columns for columns in kinds if len(columns) > 1]
