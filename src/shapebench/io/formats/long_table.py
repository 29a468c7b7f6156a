"""Tables with one point in each row."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Indices
from . import headers, numerals
from .base import OMIT, Found, Options, Unreadable, by_number, option, quote, split_shapes
from .cell_table import CellTable
from .cells import Cells
from .limits import MAX_SHAPES, within

_LEAST_RUN = 3  # a column without a telling name holds ids only if each is on this many rows
_GUARD = re.compile(r"^'(?=\s*[=+@#%/-])")  # it keeps an id from being taken for a formula or a comment


class Roles(NamedTuple):
    """Column numbers: of x, y and perhaps z; of the parts of the shape's id; of the point's number."""

    axes: Sequence[int]
    shape: Sequence[int] = ()
    point: int | None = None
    ids: "Ids | None" = None  # from the `shape` columns, if they have been read already


class Ids(NamedTuple):
    """Each row's id, as its place among `names`. Those are in the order of their first rows."""

    names: list[str]
    codes: Indices

    @classmethod
    def merged(cls, names: Iterable[str], codes: Indices) -> "Ids":
        """From names of which some may be equal."""
        places: dict[str, int] = {}
        new = np.array([places.setdefault(name, len(places)) for name in names])
        return cls(list(places), codes if len(places) == len(new) else new[codes])

    @classmethod
    def read(cls, cells: Cells) -> "Ids":
        codes, firsts = cells.distinct
        return cls.merged(read_ids(cells[firsts]), codes)

    def of_row(self, row: int) -> str:
        return self.names[int(self.codes[row])]


def choose_columns(options: Options) -> str:
    axes = options.axes
    return f"set {option('columns')} to the names or numbers of the columns, as '{axes}' or 'shape,{axes}'"


def read_ids(cells: Iterable[str]) -> list[str]:
    """Ids as written, unless all are whole numbers that went through floating point, such as 1.00e+00."""
    ids = [cell.strip().replace("\xa0", " ") for cell in cells]
    ids = [_GUARD.sub("", name) if name.startswith("'") else name for name in ids]
    if all(re.fullmatch(r"[0-9]{1,15}\.(0+|[0-9]+[eE]\+?[01]?[0-9])", name) for name in ids):
        numbers = list(map(float, ids))
        if all(n.is_integer() for n in numbers) and len({*numbers}) == len({*ids}):
            return [str(int(number)) for number in numbers]
    return ids


def _runs(cells: Cells) -> Indices:
    """The lengths of the runs of equal cells."""
    codes = cells.distinct.codes
    return np.diff(np.flatnonzero(codes[1:] != codes[:-1]), prepend=-1, append=len(codes) - 1)


def _in_runs(cells: Cells) -> bool:
    return cells[:_LEAST_RUN].is_constant() and bool(_runs(cells).min() >= _LEAST_RUN)


def is_label(cells: Cells) -> bool:
    """Whether a column is whole numbers or text, as opposed to measurements."""

    def are_labels(some: Cells) -> bool:
        return all(name.isdigit() or not numerals.is_numeric(name) for name in read_ids(some))

    return are_labels(cells[:4]) and are_labels(cells[cells.distinct.firsts])


def _whole_numbers(names: Iterable[str]) -> Indices:
    """-1 stands for anything else."""
    return np.array([-1 if number is None else number for number in map(numerals.whole, names)])


def counts_up(cells: Cells) -> bool:
    """Whether a column runs 0, 1, 2... or 1, 2, 3..., perhaps several times."""
    if read_ids(cells[:2]) not in (["0", "1"], ["1", "2"]):
        return False
    names, codes = Ids.read(cells)
    numbers = _whole_numbers(names)[codes]
    return bool(numbers.min() >= 0 and ((numbers[1:] == numbers[0]) | (np.diff(numbers) == 1)).all())


def _varies_within(ids: Ids, cells: Cells) -> bool:
    """Whether a column differs between rows that have the same id."""
    last = np.empty(len(ids.names), np.int64)
    last[ids.codes] = cells.distinct.codes
    return bool((last[ids.codes] != cells.distinct.codes).any())


def roles_by_name(table: CellTable, axes: list[int], options: Options) -> Roles:
    """The roles of the columns beside a header's x and y."""
    header, columns = table.header, table.columns
    point = next((c for c in headers.named(header, headers.POINT_NAMES) if c not in axes), None)
    # A column that differs on every row labels points, even under a name such as "id".
    others = [
        c for c, cells in enumerate(columns) if c not in (*axes, point) and cells.n_distinct < len(cells)
    ]
    named = [
        c for c in headers.named(header, headers.SHAPE_NAMES) if c in others and not columns[c].is_blank()
    ]
    labels = [c for c in others if c in named or is_label(columns[c])]
    groups = [c for c in labels if columns[c].n_distinct > 1 and _in_runs(columns[c])]
    likely = named + [c for c in groups if c < axes[0]]
    likely = [c for c in likely if point is not None or not counts_up(columns[c])]
    shape = (headers.named(header, ["shape"]) + likely)[:1]
    ids = _row_ids(table, shape)
    for column in groups if shape else labels:
        if [column] != shape and _varies_within(ids, columns[column]):
            both = f", or if it does, as '{shape[0] + 1}+{column + 1},{options.axes}'" if shape else ""
            raise Unreadable(f"{table.name(column)} may mark more shapes; {choose_columns(options)}{both}")
    for column in headers.named(header, ["index", "idx"]) if point is None else []:
        codes, firsts = columns[column].distinct
        numbers = _whole_numbers(columns[column][firsts]).clip(0)[codes]
        if ((np.diff(ids.codes) == 0) & (np.diff(numbers) < 0)).any():
            to_sort = f"as 'shape,point,{options.axes}' to sort them"
            remedy = f"{choose_columns(options)} to keep their order, or {to_sort}"
            raise Unreadable(f"the rows are not in the order of {table.name(column)}; {remedy}")
    return Roles(axes, shape, point, ids)


def roles_by_content(table: CellTable, columns: list[int], options: Options) -> Roles | None:
    """The roles of columns without telling names, or None if they are not one point to a row."""
    first, rest = table.columns[columns[0]], columns[1:]
    labelled = options.dimension + 1  # the width of a table of one label and the coordinates
    if len(columns) < labelled or options.layout == "points,xy":
        return Roles(columns) if len(columns) in (2, 3) and options.layout != "long" else None
    text = not any(map(numerals.is_numeric, first[:2]))
    if len(columns) > labelled + 1 or (text and first.n_distinct == len(first)):
        return Roles(rest) if len(columns) == labelled else None  # the first column names the points
    numbered = _in_runs(first) and is_label(first) and len(_runs(first)) == first.n_distinct
    may_be_flat = options.dimension == 2 and table.columns[columns[2]].is_constant()  # x, y and a constant z
    if options.layout == "long" or text or (numbered and not may_be_flat):
        point = rest.pop(0) if len(rest) == labelled and counts_up(table.columns[rest[0]]) else None
        return Roles(rest, columns[:1], point) if len(rest) <= 3 else None
    return Roles(columns) if len(columns) == 3 else None


def _filled_down(table: CellTable, column: int) -> Ids:
    """An id may stand on its first row alone, as merged cells leave it."""
    ids = Ids.read(table.columns[column])
    if "" not in ids.names:
        return ids
    given = ids.codes != ids.names.index("")
    if not given[0] or given.sum() >= len(ids.names):
        raise Unreadable(f"the shape's id, in {table.name(column)}, is missing", table.lines[given.argmin()])
    return Ids(list(filter(None, ids.names)), given.cumsum() - 1)


def _row_ids(table: CellTable, columns: Sequence[int]) -> Ids:
    """Each row's shape, named by these columns together."""
    parts = [_filled_down(table, column) for column in columns]
    if len(parts) < 2:
        return parts[0] if parts else Ids([""], np.zeros(len(table.lines), np.int64))
    begins = np.any([np.diff(part.codes, prepend=-1) != 0 for part in parts], axis=0)
    names = ("/".join(part.of_row(row) for part in parts) for row in np.flatnonzero(begins).tolist())
    return Ids.merged(names, begins.cumsum() - 1)


def _sorted_rows(table: CellTable, point: int, ids: Ids, options: Options) -> tuple[Indices, Indices]:
    """The rows in order of shape and then of point, and those that follow a skipped point."""
    cells, codes = table.columns[point], ids.codes
    labels = cells[firsts := cells.distinct.firsts]
    if any(map(numerals.is_numeric, labels)):
        numbers = numerals.parse(labels, lambda i: ("the point's number", table.lines[firsts[i]]), Options())
        ranks = np.unique(numbers, return_inverse=True)[1]
    else:
        places = {label: place for place, label in enumerate(by_number(labels))}
        ranks = np.array([places[label] for label in labels])
    ranks = ranks[cells.distinct.codes]
    keys = codes * len(labels) + ranks
    order, counts = np.argsort(keys, kind="stable"), np.bincount(codes)
    for row in order[1:][np.diff(keys[order]) == 0][:1].tolist():
        shape = f" of shape {quote(ids.of_row(row))}" * bool(ids.of_row(row))
        remedy = f"to ignore {table.name(point)}, {choose_columns(options)}"
        raise Unreadable(f"point {quote(cells[row])}{shape} appears twice; {remedy}", table.lines[row])
    # Shapes that share one numbering may differ in length, but a number skipped is a point missing.
    return order, np.flatnonzero((ranks >= counts[codes]) & (ranks.max() < counts.max()))


def _shape_ids(table: CellTable, roles: Roles, options: Options) -> Ids:
    """From the columns that name the shapes, or else from the gaps between the rows."""
    if options.layout != "blocks" and (roles.shape or options.layout):
        return roles.ids or _row_ids(table, roles.shape)
    steps = np.diff(table.lines)
    gaps = steps > steps.min(initial=table.lines[-1])  # a file may be double-spaced throughout
    blocks = np.cumsum(np.append(0, gaps))
    if options.layout == "blocks":
        return Ids([str(block + 1) for block in range(blocks[-1] + 1)], blocks)
    if (np.bincount(blocks) > 1).sum() > 1:
        remedy = f"set {option('layout')} to 'blocks' if so, or to 'points,xy' if not"
        line = table.lines[gaps.argmax()] + 1
        raise Unreadable(f"a blank row or a comment between points may start another shape; {remedy}", line)
    return Ids([""], blocks * 0)


def read_long(table: CellTable, roles: Roles, options: Options) -> Found:
    n_rows, n_axes = len(table.lines), len(roles.axes)
    names, codes = ids = _shape_ids(table, roles, options)

    def locate(cell: int) -> tuple[str, int]:
        row, axis = divmod(cell, n_axes)
        return "xyz"[axis] + f" of shape {quote(ids.of_row(row))}" * bool(ids.of_row(row)), table.lines[row]

    cells = Cells(table.store, np.stack([table.places[axis] for axis in roles.axes], axis=1).ravel())
    values = numerals.parse(cells, locate, options, table.delimiter).reshape(n_rows, n_axes)
    within(len(names), MAX_SHAPES, "shapes")
    counts = np.bincount(codes)
    if counts.min() == 1 and counts.max() >= _LEAST_RUN:
        row = int(np.argmax(codes == counts.argmin()))
        cause = "has a single point; is it a mistyped id or a row of totals?"
        raise Unreadable(f"shape {quote(ids.of_row(row))} {cause}", table.lines[row])
    order = None  # while the rows are in order already
    if roles.point is not None:
        order, skips = _sorted_rows(table, roles.point, ids, options)
        if len(skips) and not options.incomplete:
            remedy = f"{OMIT}; to ignore {table.name(roles.point)}, {choose_columns(options)}"
            raise Unreadable(f"shape {quote(ids.of_row(skips[0]))} lacks a point that others have; {remedy}")
        values[skips] = np.nan
    elif (back := codes[1:] < codes[:-1]).any():
        order, row = np.argsort(codes, kind="stable"), int(back.argmax()) + 1
        turns = (codes == np.arange(n_rows) % len(names)).all()  # as the names of points do too
        named = {*roles.shape} & {*headers.named(table.header, ("shape", "specimen", "contour", "outline"))}
        if not (turns and (named or options.layout or options.columns)):
            remedy = f"if these are ids of shapes and not of points, set {option('layout')} to 'long'"
            remedy = remedy if turns else "give each shape its own id, and keep its rows together"
            raise Unreadable(
                f"shape {quote(ids.of_row(row))} appears again after others; {remedy}", table.lines[row]
            )
    remedy = f". If the columns are not x, y and z, or to leave z out, {choose_columns(options)}"
    lines = table.lines
    if order is not None:
        values, lines = values.take(order, axis=0), lines[order]
    lines = lines[counts.cumsum() - counts]

    def locate_shape(i: int) -> tuple[str, int]:
        return f"shape {quote(names[i])}" if names[i] else "the shape", lines[i]

    return Found(split_shapes(values, counts, options, locate_shape, remedy), names if names[0] else None)
