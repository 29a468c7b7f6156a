"""From delimited text or a sheet to a rectangle of cells, less titles, comments and blank rows."""

import csv
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from . import headers
from .base import Options, Unreadable, listing, option, quote
from .limits import MAX_POINTS, within
from .numerals import is_numeric, whole

Row: TypeAlias = tuple[int, list[str]]  # a line's number, and its cells

_ABSENT = "\n"  # fills up a row that ends early: blank, yet not the same as an empty cell
_HEAD_ROWS = 200  # the header and the first numbers must lie within this many rows
_DELIMITERS = ("\t", ";", "|", " ", ",")  # the comma is last, since it may be a decimal mark
_COMMENTS = ("#", "%", "//")
_UNITS = ("", "-", "m", "cm", "mm", "um", "µm", "px", "pixel", "pixels")


@dataclass(frozen=True)
class CellTable:
    header: list[str]  # empty if there is none
    columns: list[list[str]]
    lines: list[int]
    delimiter: str | None

    def name(self, column: int) -> str:
        return f"column {quote(self.header[column]) if self.header and self.header[column] else column + 1}"

    def past_row_names(self) -> list[int]:
        """The filled columns, less a first one with no heading that names the rows, as R and pandas write."""
        unnamed = self.header[:1] in ([""], ["Unnamed: 0"]) and len(self.columns) > 2
        skipped = unnamed and len({*self.columns[0]}) == len(self.lines)
        return [c for c in range(skipped, len(self.columns)) if any(map(str.strip, self.columns[c]))] or [0]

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


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def count_numeric(row: Sequence[str]) -> int:
    return sum(map(is_numeric, row))


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Each line is a row, except that a quoted cell may run over several."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            # A stray quote swallows the rows below it, and nothing else would show their loss.
            if reader.line_num > line and any(
                count_numeric(inner.split(delimiter)) > 1 for cell in row for inner in cell.split("\n")[1:]
            ):
                raise Unreadable("a quotation mark is not closed on its line", line)
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"{error}; is a quotation mark left open?", line) from None


def _delimiter(lines: list[str]) -> str:
    """The one that yields numbers on most lines; then a header with x and y; then the fewest other cells."""
    head = [line[:2000] for line in itertools.islice(filter(str.strip, lines), _HEAD_ROWS)]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows = [row for line in head for _, row in _split([line], delimiter)]
        data = [row[:40] for row in rows if count_numeric(row[:40]) > 1]
        named = any(headers.names_coordinates(row) for row in rows if count_numeric(row[:40]) < 2)
        return len(data), named, -sum(bool(c.strip()) and not is_numeric(c) for row in data for c in row)

    return max((d for d in _DELIMITERS if d == " " or any(d in line for line in head)), key=merit)


def from_text(text: str, options: Options) -> CellTable:
    lines = re.findall(r".*\n|.+", text)
    delimiter = _delimiter(lines)
    return from_rows(_split(lines, delimiter), options, delimiter, ended=text.endswith("\n"))


def _is_comment(row: list[str]) -> bool:
    """A row that starts as a comment does, unless that is an id (#1) or a spreadsheet's error (#DIV/0!)."""
    first = row[0].strip()
    if not first.startswith(_COMMENTS) or re.fullmatch(r"#(\d+|N/A|[A-Z/0]+[!?])", first):
        return False
    return first.split()[0] in _COMMENTS or count_numeric(row) < 2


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


def _find_start(head: list[Row], options: Options, delimiter: str | None) -> tuple[list[str], int]:
    """The header, if there is one, and the index of the first row of data."""
    numeric = [0 if _is_comment(row) else count_numeric(row) for _, row in head]
    widths = [len(row) for (_, row), n in zip(head, numeric, strict=True) if n > 1]
    if not widths:
        for line, row in head[1:2] or head:
            raise Unreadable(f"expected at least an x and a y, found {quote(' '.join(row))}", line)
        raise Unreadable("it is empty")
    width = statistics.mode(widths)
    full = [i for i, (_, row) in enumerate(head) if numeric[i] > 1 and len(row) == width]
    start = full[0]
    if full[1:2] == [start + 2] and not is_numeric(head[start][1][0]):
        start += 2 * headers.names_coordinates(head[start + 1][1])  # a title with numbers, then the header

    def names(row: list[str]) -> list[str]:
        row = row[1:] if row[0] in _COMMENTS and len(row) > width else row
        return [cell.strip() for cell in (row[0].lstrip("#% "), *row[1:])]

    # A title can mention x and y too, so the header is the last row that names them.
    for at in reversed(range(start)):
        header = names(head[at][1])
        fits = delimiter != " " or width - 1 <= len(header) <= max(widths)
        series = len(header) == width and any(len(columns) > 3 for columns in headers.families(header))
        if fits and numeric[at] < 2 and (series or headers.names_coordinates(header)):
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


def from_rows(
    rows: Iterator[Row], options: Options, delimiter: str | None = None, ended: bool = True
) -> CellTable:
    filled = (entry for entry in rows if any(entry[1]) and (entry[1][0].strip() or _trimmed(entry[1])))
    first = list(itertools.islice(filled, _HEAD_ROWS))
    head = [(line, _trimmed(row)) for line, row in first]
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
    body: Iterable[Row] = itertools.chain(first[start:], filled)
    width = len(header) or statistics.mode(map(len, data))
    # Rows may differ in length, unless the odd one is an unfinished last line: that file was cut short.
    ragged = options.layout == "rows-xyxy" and not header and (ended or len({*map(len, data[:-1])}) != 1)
    if ragged:
        body = list(body)
        width = max(len(_trimmed(row)) for _, row in body if not _is_comment(row))

    cells: list[str] = []
    lines: list[int] = []
    for line, row in body:
        if row[0].startswith(_COMMENTS) and _is_comment(row):
            continue
        if len(row) != width:
            if (found := len(_trimmed(row))) > width:
                hint = "; decimal commas need quotes or another delimiter" * (delimiter == ",")
                hint += f"; if each row is a shape, set {option('layout')} to 'rows-xyxy'" * (not header)
                raise Unreadable(f"this row has {found} cells, and the table has {width}{hint}", line)
            row = row[:width] + [_ABSENT if delimiter and not ragged else ""] * (width - len(row))
            within(len(cells), 4 * MAX_POINTS, "cells", line)
        cells += row
        lines.append(line)
    if declared not in (None, len(lines)):
        raise Unreadable(f"{declared:,} points are announced, but {len(lines):,} follow", head[start - 1][0])
    used = [c for c in range(width) if (header and header[c]) or any(map(str.strip, cells[c::width]))]
    return CellTable([header[c] for c in used if header], [cells[c::width] for c in used], lines, delimiter)
