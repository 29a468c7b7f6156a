"""Numbers as people and spreadsheets write them."""

import contextlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from ..._types import Floats
from .base import OMIT, Options, Unreadable, option, quote
from .cells import Cells

Locate = Callable[[int], tuple[str, int]]  # from a cell's index to its description and its line

_MISSING = re.compile(r"[-+]?(na|#?n/a|nan|inf|infinity|null|none|\?)", re.I)
_NUMBER = re.compile(r"[-+−]?(?:[0-9]++(?:[.,'’\xa0\u202f][0-9]++)*+\.?|[.,][0-9]++)(?:[eEdD][-+]?[0-9]++)?")
_OTHER = {".": ",", ",": "."}
# With this decimal mark, a number whose thousands are set apart.
_GROUPED = {
    mark: re.compile(rf"[-+−]?[1-9][0-9]{{0,2}}(?:[{other} '’\xa0\u202f][0-9]{{3}})++(?:[{mark}][0-9]*+)?")
    for mark, other in _OTHER.items()
}
_PLAIN = str.maketrans({"−": "-", "d": "e", "D": "e", ",": "."})


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number, or a word that stands for a missing one."""
    cell = cell.strip()
    return bool(_NUMBER.fullmatch(cell) or _GROUPED[","].fullmatch(cell) or _MISSING.fullmatch(cell))


def whole(cell: str) -> int | None:
    """The count that a cell holds, if it is one."""
    return int(cell) if re.fullmatch(r"[0-9]{1,18}", cell.strip()) else None


def _value(cell: str, mark: str) -> float:
    """NaN, unless the cell is a number with this decimal mark."""
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-+−0-9{mark}]", "", cell)
    if _OTHER[mark] not in cell and "_" not in cell:
        with contextlib.suppress(ValueError):
            return float(cell.translate(_PLAIN))
    return np.nan


def _decimal_mark(cells: Cells, delimiter: str | None) -> str | int:
    """The decimal mark, or the index of a cell that can be read in two ways."""
    commas = cells.holding(",")
    if not commas.any() and delimiter != ";":
        return "."
    points = cells.holding(".")
    marked = np.flatnonzero(commas | points)
    for cell in cells[marked]:
        for mark, other in _OTHER.items():
            if mark in cell and not (_GROUPED[other].fullmatch(cell.strip()) and other not in cell):
                return mark if cell.rfind(mark) > cell.rfind(other) else other
    # Every mark left could also set thousands apart, as in 1,234. Fixed decimals put one in every cell.
    if not len(marked) or (
        len(marked) == len(cells) and delimiter != "," and not (commas.any() and points.any())
    ):
        return "," if commas.any() else "."
    return int(marked[0])


def parse(cells: Sequence[str], locate: Locate, options: Options, delimiter: str | None = None) -> Floats:
    """Numbers with one decimal mark: finite, unless shapes may be incomplete."""
    cells = cells if isinstance(cells, Cells) else Cells.of(cells)
    mark = {"point": ".", "comma": ","}.get(options.decimal or "") or _decimal_mark(cells, delimiter)
    if isinstance(mark, int):
        what, line = locate(mark)
        cause = f"{what} is {quote(cells[mark])}, where the mark may set off decimals or thousands"
        raise Unreadable(f"{cause}; set {option('decimal')} to 'point' or 'comma'", line)
    values = cells.store.numbers(cells.places, mark)
    if np.isfinite(values).all():
        return values
    unusual = np.flatnonzero(~np.isfinite(values))  # not as programs write them
    values[unusual] = [_value(cell.strip(), mark) for cell in cells[unusual]]
    for bad in np.flatnonzero(~np.isfinite(values)).tolist():
        cell = cells[bad].strip()
        if cell and not _MISSING.fullmatch(cell):
            mixed = _OTHER[mark] in cell and np.isfinite(_value(cell, _OTHER[mark]))
            cause = f"but the decimal mark is taken to be {mark!r}; use one mark throughout"
            cause = f"{quote(cell)}, {cause if mixed else 'which is not a number'}"
        elif options.incomplete:
            continue
        else:
            cause = f"{quote(cell)}, which is not a finite number; {OMIT}" if cell else f"missing; {OMIT}"
        what, line = locate(bad)
        raise Unreadable(f"{what} is {cause}", line)
    return values
