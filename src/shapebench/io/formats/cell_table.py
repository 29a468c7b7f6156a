"""From delimited text or a sheet to a rectangle of cells, less titles, comments and blank rows."""

import itertools
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..._types import Indices
from .. import _native
from . import headers
from .base import Options, Unreadable, listing, option, quote
from .cells import ABSENT, EMPTY, Cells, Places, Row, Rows
from .limits import MAX_POINTS, within
from .numerals import is_numeric, whole

_HEAD_ROWS = 200  # the header and the first numbers must lie within this many rows
_DELIMITERS = ("\t", ";", "|", " ", ",")  # the comma is last, since it may be a decimal mark
_COMMENTS = ("#", "%", "//")
_UNITS = ("", "-", "m", "cm", "mm", "um", "µm", "px", "pixel", "pixels")


@dataclass(frozen=True)
class CellTable:
    header: list[str]  # empty if there is none
    store: _native.CellStore
    places: Places  # (columns, rows)
    lines: NDArray[np.int32]
    delimiter: str | None

    @cached_property
    def columns(self) -> list[Cells]:
        return [Cells(self.store, places) for places in self.places]

    def name(self, column: int) -> str:
        return f"column {quote(self.header[column]) if self.header and self.header[column] else column + 1}"

    def past_row_names(self) -> list[int]:
        """The filled columns, less a first one with no heading that names the rows, as R and pandas write."""
        unnamed = self.header[:1] in ([""], ["Unnamed: 0"]) and len(self.columns) > 2
        skipped = unnamed and self.columns[0].n_distinct == len(self.lines)
        return [c for c in range(skipped, len(self.columns)) if not self.columns[c].is_blank()] or [0]

    def find(self, names: list[str]) -> list[int]:
        """The columns that a user means: by heading, by number from 1, or by a range such as 2-9."""
        columns: list[int] = []
        names = [name.strip() for name in names]
        for name in names:
            header = (
                self.header if {*names} <= {*self.header} or not name.isdigit() else []
            )  # headings 0, 1, 2
            alike = [c for c, heading in enumerate(header) if heading.lower() == name.lower()]
            found = [c for c in alike if self.header[c] == name] or alike
            first, last = whole(name.split("-")[0]) or 0, whole(name.split("-")[-1]) or 0
            if len(found) != 1 and not 1 <= first <= last <= len(self.columns):
                known = f"{listing(self.header)}, or " * bool(self.header) + f"1 to {len(self.columns)}"
                raise Unreadable(f"{option('columns')}: {name!r} is not one of {known}")
            columns += found if len(found) == 1 else range(first - 1, last)
        return columns


def count_numeric(row: Sequence[str]) -> int:
    return sum(map(is_numeric, row))


def holds_numbers(row: Sequence[str]) -> bool:
    """Whether a row has at least two."""
    numbers = filter(is_numeric, row)
    return next(numbers, None) is not None and next(numbers, None) is not None


def _delimiter(text: str) -> str:
    """The one that yields numbers on most lines; then a header with x and y; then the fewest other cells."""
    lines = (match[1] for match in re.finditer(r"(.{1,2000}).*", text))
    head = "\n".join(itertools.islice(filter(str.strip, lines), _HEAD_ROWS))
    if len(candidates := [d for d in _DELIMITERS if d == " " or d in head]) == 1:
        return " "
    splits = {d: Rows.split(head, d, multiline=False) for d in candidates}
    data = {d: list(filter(holds_numbers, rows.heads(40))) for d, rows in splits.items()}
    best = [d for d in candidates if len(data[d]) == max(map(len, data.values()))]

    def merit(delimiter: str) -> tuple[bool, int]:
        rows = splits[delimiter].heads(len(head))
        named = any(headers.names_coordinates(row) for row in rows if not holds_numbers(row[:40]))
        return named, -sum(bool(c.strip()) and not is_numeric(c) for row in data[delimiter] for c in row)

    return max(best, key=merit) if best[1:] else best[0]


def from_text(text: str, options: Options) -> CellTable:
    delimiter = _delimiter(text)
    rows = Rows.split(text, delimiter)
    # A stray quote swallows the rows below it, and nothing else would show their loss.
    for row in rows.spanning:
        if any(
            holds_numbers(inner.split(delimiter))
            for cell in rows.trimmed(row)
            for inner in cell.split("\n")[1:]
        ):
            raise Unreadable("a quotation mark is not closed on its line", rows.lines[row])
    return _tabulated(rows, options, delimiter, ended=text.endswith("\n"))


def from_rows(rows: Iterable[Row], options: Options) -> CellTable:
    return _tabulated(Rows.of(rows), options, None, ended=True)


def _is_comment(row: list[str]) -> bool:
    """A row that starts as a comment does, unless that is an id (#1) or a spreadsheet's error (#DIV/0!)."""
    first = row[0].strip()
    if not first.startswith(_COMMENTS) or re.fullmatch(r"#(\d+|N/A|[A-Z/0]+[!?])", first):
        return False
    return first.split()[0] in _COMMENTS or not holds_numbers(row)


def _is_numbered_header(rows: list[Row], options: Options) -> bool:
    """Whether the first row of numbers names the columns, as pandas does with 0, 1, 2..."""
    (line, row), below = rows[0], [row for _, row in rows[1:]]
    if options.header or not below:
        return options.header == "yes"
    labelled = row[0] != below[0][0] and bool(headers.named(row[:1], headers.SHAPE_NAMES))
    names = row[1:] if row[0] == "" != below[0][0] else row
    if labelled or names != [str(i) for i in range(len(names))]:
        return labelled
    by_name = "0" in (options.columns or "").split(",")
    if row[0] == "" or by_name or (len(row) > 2 and all("." in r[-1] or not is_numeric(r[0]) for r in below)):
        return True
    remedy = f"set {option('header')} to 'yes' if so, or to 'no' if they are coordinates"
    raise Unreadable(f"{quote(' '.join(row))} may be the column names that pandas writes; {remedy}", line)


def _is_series(header: list[str], width: int) -> bool:
    """Whether a row numbers the columns, as Coord1, Coord2... do."""
    return len(header) == width and any(len(columns) > 3 for columns in headers.families(header))


def _find_start(head: list[Row], options: Options, delimiter: str | None) -> tuple[list[str], int]:
    """The header, if there is one, and the index of the first row of data."""
    is_data = [holds_numbers(row) and not _is_comment(row) for _, row in head]
    widths = [len(row) for _, row in itertools.compress(head, is_data)]
    if not widths:
        for line, row in head[1:2] or head:
            raise Unreadable(f"expected at least an x and a y, found {quote(' '.join(row))}", line)
        raise Unreadable("it is empty")
    width = statistics.mode(widths)
    full = [i for i, (_, row) in enumerate(head) if is_data[i] and len(row) == width]
    start = full[0]
    if full[1:2] == [start + 2] and not is_numeric(head[start][1][0]):
        start += 2 * headers.names_coordinates(head[start + 1][1])  # a title with numbers, then the header
    numeric = [0 if _is_comment(row) else count_numeric(row) for _, row in head[: start + 1]]

    def names(row: list[str]) -> list[str]:
        row = row[1:] if row[0] in _COMMENTS and len(row) > width else row
        return [cell.strip() for cell in (row[0].lstrip("#% "), *row[1:])]

    # A title can mention x and y too, so the header is the last row that names them.
    for at in reversed(range(start)):
        header = names(head[at][1])
        fits = delimiter != " " or width - 1 <= len(header) <= max(widths)
        if fits and numeric[at] < 2 and (headers.names_coordinates(header) or _is_series(header, width)):
            units = at + 1 < start and all(c.strip(" ()[]").lower() in _UNITS for c in head[at + 1][1])
            return header, at + 1 + units
    # With no such header, text above the numbers is a title, unless it is more like a damaged row of them.
    decimals = all(is_numeric(cell) and re.search("[.,]", cell) for cell in head[start][1])
    for at, (_, row) in enumerate(head[:start]):
        close = numeric[at] >= max(1, numeric[start] - 1) and len(row) <= width
        alike = is_numeric(row[0]) or row[0] == head[start][1][0] or all(map(is_numeric, row[1:]))
        title = decimals and row[0].isalpha() and not is_numeric(row[0]) and row[-1].isdigit()  # Specimen 12
        count = len(row) == 1 and at == start - 1 and whole(row[0]) is not None  # of the points
        if (close or (numeric[at] > 1 and alike)) and not title and not count:
            return [], at
    if _is_numbered_header(head[start:], options):
        return head[start][1], start + 1
    above = names(head[start - 1][1]) if start else []
    if len(above) < 2 or any(len(cell.split()) > 3 for cell in above):  # a title
        return [], start
    fits = len(above) == width or (len(above) > width and delimiter != " ")
    telling = abs(len(above) - width) < 2 and not headers.are_plain(above, may_be_title=True)
    return (above if telling or (fits and not _is_comment(head[start - 1][1])) else []), start


def _less_comments(rows: Rows, body: Indices) -> Indices:
    initials = rows.store.initials(rows.starts[body])
    doubtful = np.flatnonzero(np.logical_or.reduce([initials == ord(mark[0]) for mark in _COMMENTS]))
    comments = [i for i in doubtful.tolist() if _is_comment(rows.trimmed(body[i]))]
    return np.delete(body, comments) if comments else body


def _tabulated(rows: Rows, options: Options, delimiter: str | None, ended: bool) -> CellTable:
    filled = np.flatnonzero(rows.widths > 0)
    head = [(rows.lines.item(row), rows.trimmed(row)) for row in filled[:_HEAD_ROWS].tolist()]
    header, start = _find_start(head, options, delimiter)
    above = head[start - 1][1] if start and not header else []
    declared = whole(above[0]) if len(above) == 1 else None
    data = [row for _, row in head[start:] if not _is_comment(row)]
    if not data:
        raise Unreadable("it holds no points")
    if header and all(len(row) == len(header) + 1 for row in data):
        numbers = [whole(row[0]) or 0 for row in data]
        if sorted({*numbers}) == numbers or len({r[0] for r in data if not is_numeric(r[0])}) == len(data):
            header = ["", *header]  # R's write.table gives its row names no heading
    body = _less_comments(rows, filled[start:])
    starts, lines, widths = rows.starts[body], rows.lines[body], rows.widths[body]
    width = len(header) or statistics.mode(map(len, data))
    # Rows may differ in length, unless the odd one is an unfinished last line: that file was cut short.
    ragged = options.layout == "rows-xyxy" and not header and (ended or len({*map(len, data[:-1])}) != 1)
    if ragged:
        width = int(widths.max())
    for row in np.flatnonzero(widths > width)[:1]:
        hint = "; decimal commas need quotes or another delimiter" * (delimiter == ",")
        hint += f"; if each row is a shape, set {option('layout')} to 'rows-xyxy'" * (not header)
        raise Unreadable(f"this row has {widths[row]} cells, and the table has {width}{hint}", lines[row])
    if declared not in (None, len(lines)):
        raise Unreadable(f"{declared:,} points are announced, but {len(lines):,} follow", head[start - 1][0])

    if is_short := widths.min() < width:
        within(width * len(body), 4 * MAX_POINTS, "cells")
    places = starts + np.arange(width, dtype=np.int32)[:, None]
    if is_short:
        places[places >= rows.starts[body + 1]] = ABSENT if delimiter and not ragged else EMPTY
    used = [c for c in range(width) if (header and header[c]) or not Cells(rows.store, places[c]).is_blank()]
    places = places[used] if len(used) < width else places
    return CellTable([header[c] for c in used if header], rows.store, places, lines, delimiter)
