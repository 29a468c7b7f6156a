"""Tables with one point in each row."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Indices
from . import headers, numerals
from .base import OMIT, Found, Options, Unreadable, by_number, in_dimension, option, quote
from .cell_table import CellTable
from .limits import MAX_SHAPES, within

_LEAST_RUN = 3  # a column without a telling name holds ids only if each is on this many rows
_GUARD = re.compile(r"^'(?=\s*[=+@#%/-])")  # it keeps an id from being taken for a formula or a comment


class Roles(NamedTuple):
    """Column numbers: of x, y and perhaps z; of the parts of the shape's id; of the point's number."""

    axes: Sequence[int]
    shape: Sequence[int] = ()
    point: int | None = None


def choose_columns(options: Options) -> str:
    axes = options.axes
    return f"set {option('columns')} to the names or numbers of the columns, as '{axes}' or 'shape,{axes}'"


def read_ids(cells: Sequence[str]) -> list[str]:
    """Ids as written, unless all are whole numbers that went through floating point, such as 1.00e+00."""
    ids = {cell: _GUARD.sub("", cell.strip().replace("\xa0", " ")) for cell in dict.fromkeys(cells)}
    if all(re.fullmatch(r"[0-9]{1,15}\.(0+|[0-9]+[eE]\+?[01]?[0-9])", name) for name in ids.values()):
        numbers = {cell: float(name) for cell, name in ids.items()}
        if all(n.is_integer() for n in numbers.values()) and len({*numbers.values()}) == len({*ids.values()}):
            ids = {cell: str(int(number)) for cell, number in numbers.items()}
    return [ids[cell] for cell in cells]


def _codes(cells: Sequence[str], names: Sequence[str]) -> Indices:
    """Each cell's place among the names."""
    places = {name: place for place, name in enumerate(names)}
    return np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def _in_runs(cells: Sequence[str]) -> bool:
    return all(sum(1 for _ in run) >= _LEAST_RUN for _, run in itertools.groupby(cells))


def is_label(cells: Sequence[str]) -> bool:
    """Whether a column is whole numbers or text, as opposed to measurements."""
    return all(name.isdigit() or not numerals.is_numeric(name) for name in read_ids(list({*cells})))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether a column runs 0, 1, 2... or 1, 2, 3..., perhaps several times."""
    if read_ids(cells[:2]) not in (["0", "1"], ["1", "2"]):
        return False
    numbers = [numerals.whole(cell) for cell in read_ids(cells)]
    return all(b in (numbers[0], (a or 0) + 1) for a, b in itertools.pairwise(numbers))


def roles_by_name(table: CellTable, axes: list[int], options: Options) -> Roles:
    """The roles of the columns beside a header's x and y."""
    header, columns = table.header, table.columns
    point = next((c for c in headers.named(header, headers.POINT_NAMES) if c not in axes), None)
    # A column that differs on every row labels points, even under a name such as "id".
    others = [c for c, cells in enumerate(columns) if c not in (*axes, point) and len({*cells}) < len(cells)]
    named = [c for c in headers.named(header, headers.SHAPE_NAMES) if c in others and any(columns[c])]
    labels = [c for c in others if c in named or is_label(columns[c])]
    groups = [c for c in labels if len({*columns[c]}) > 1 and _in_runs(columns[c])]
    likely = named + [c for c in groups if c < axes[0]]
    likely = [c for c in likely if point is not None or not counts_up(columns[c])]
    shape = (headers.named(header, ["shape"]) + likely)[:1]
    ids = _row_ids(table, shape[0]) if shape else [""] * len(table.lines)
    for column in groups if shape else labels:
        if [column] != shape and len({*zip(ids, columns[column], strict=True)}) > len({*ids}):
            both = f", or if it does, as '{shape[0] + 1}+{column + 1},{options.axes}'" if shape else ""
            raise Unreadable(f"{table.name(column)} may mark more shapes; {choose_columns(options)}{both}")
    for column in headers.named(header, ["index", "idx"]) if point is None else []:
        rows = itertools.pairwise(zip(ids, map(numerals.whole, columns[column]), strict=True))
        if any(a == b and (i or 0) > (j or 0) for (a, i), (b, j) in rows):
            to_sort = f"as 'shape,point,{options.axes}' to sort them"
            remedy = f"{choose_columns(options)} to keep their order, or {to_sort}"
            raise Unreadable(f"the rows are not in the order of {table.name(column)}; {remedy}")
    return Roles(axes, shape, point)


def roles_by_content(table: CellTable, columns: list[int], options: Options) -> Roles | None:
    """The roles of columns without telling names, or None if they are not one point to a row."""
    first, rest = table.columns[columns[0]], columns[1:]
    labelled = options.dimension + 1  # the width of a table of one label and the coordinates
    if len(columns) < labelled or options.layout == "points,xy":
        return Roles(columns) if len(columns) in (2, 3) and options.layout != "long" else None
    text = not any(map(numerals.is_numeric, first[:2]))
    if len(columns) > labelled + 1 or (text and len({*first}) == len(first)):
        return Roles(rest) if len(columns) == labelled else None  # the first column names the points
    numbered = _in_runs(first) and is_label(first) and len([*itertools.groupby(first)]) == len({*first})
    may_be_flat = options.dimension == 2 and len({*table.columns[columns[2]]}) == 1  # x, y and a constant z
    if options.layout == "long" or text or (numbered and not may_be_flat):
        point = rest.pop(0) if len(rest) == labelled and counts_up(table.columns[rest[0]]) else None
        return Roles(rest, columns[:1], point) if len(rest) <= 3 else None
    return Roles(columns) if len(columns) == 3 else None


def _row_ids(table: CellTable, column: int) -> list[str]:
    """Each row's shape. An id may stand on its first row alone, as merged cells leave it."""
    ids = read_ids(table.columns[column])
    given = list(filter(None, ids))
    if "" in ids and (not ids[0] or len(given) > len({*given})):
        raise Unreadable(f"the shape's id, in {table.name(column)}, is missing", table.lines[ids.index("")])
    return [given[i] for i in np.cumsum(list(map(bool, ids))) - 1] if "" in ids else ids


def _sorted_rows(
    table: CellTable, point: int, ids: list[str], codes: Indices, options: Options
) -> tuple[Indices, Indices]:
    """The rows in order of shape and then of point, and those that follow a skipped point."""
    cells = table.columns[point]
    ranks = _codes(cells, by_number(dict.fromkeys(cells)))
    if any(map(numerals.is_numeric, {*cells})):
        numbers = numerals.parse(cells, lambda i: ("the point's number", table.lines[i]), Options())
        ranks = np.unique(numbers, return_inverse=True)[1]
    order, counts = np.lexsort((ranks, codes)), np.bincount(codes)
    for row in order[1:][(np.diff(codes[order]) == 0) & (np.diff(ranks[order]) == 0)][:1]:
        cause = f"point {quote(cells[row])}{f' of shape {quote(ids[row])}' * bool(ids[row])} appears twice"
        raise Unreadable(
            f"{cause}; to ignore {table.name(point)}, {choose_columns(options)}", table.lines[row]
        )
    # Shapes that share one numbering may differ in length, but a number skipped is a point missing.
    return order, np.flatnonzero((ranks >= counts[codes]) & (ranks.max() < counts.max()))


def read_long(table: CellTable, roles: Roles, options: Options) -> Found:
    n_rows, n_axes = len(table.lines), len(roles.axes)
    steps = np.diff(table.lines)
    gaps = steps > steps.min(initial=table.lines[-1])  # a file may be double-spaced throughout
    ids, blocks = [""] * n_rows, np.cumsum(np.append(1, gaps))
    if options.layout == "blocks":
        ids = list(map(str, blocks))
    elif roles.shape:
        ids = list(map("/".join, zip(*(_row_ids(table, column) for column in roles.shape), strict=True)))
    elif options.layout is None and (np.bincount(blocks) > 1).sum() > 1:
        remedy = f"set {option('layout')} to 'blocks' if so, or to 'points,xy' if not"
        line = table.lines[gaps.argmax()] + 1
        raise Unreadable(f"a blank row or a comment between points may start another shape; {remedy}", line)

    def locate(cell: int) -> tuple[str, int]:
        row, axis = divmod(cell, n_axes)
        return "xyz"[axis] + (f" of shape {quote(ids[row])}" if ids[row] else ""), table.lines[row]

    cells = [""] * (n_rows * n_axes)
    for axis, column in enumerate(roles.axes):
        cells[axis::n_axes] = table.columns[column]
    values = numerals.parse(cells, locate, options, table.delimiter).reshape(n_rows, n_axes)
    within(len(names := list(dict.fromkeys(ids))), MAX_SHAPES, "shapes")
    counts = np.bincount(codes := _codes(ids, names))
    if counts.min() == 1 and counts.max() >= _LEAST_RUN:
        row = int(np.argmax(codes == counts.argmin()))
        cause = "has a single point; is it a mistyped id or a row of totals?"
        raise Unreadable(f"shape {quote(ids[row])} {cause}", table.lines[row])
    order = np.argsort(codes, kind="stable")
    if roles.point is not None:
        order, skips = _sorted_rows(table, roles.point, ids, codes, options)
        if len(skips) and not options.incomplete:
            remedy = f"{OMIT}; to ignore {table.name(roles.point)}, {choose_columns(options)}"
            raise Unreadable(f"shape {quote(ids[skips[0]])} lacks a point that others have; {remedy}")
        values[skips] = np.nan
    elif row := int(np.argmax(np.diff(codes, prepend=0) < 0)):
        turns = (codes == np.arange(n_rows) % len(names)).all()  # as the names of points do too
        named = {*roles.shape} & {*headers.named(table.header, ("shape", "specimen", "contour", "outline"))}
        if not (turns and (named or options.layout or options.columns)):
            remedy = f"if these are ids of shapes and not of points, set {option('layout')} to 'long'"
            remedy = remedy if turns else "give each shape its own id, and keep its rows together"
            raise Unreadable(
                f"shape {quote(ids[row])} appears again after others; {remedy}", table.lines[row]
            )
    remedy = f". If the columns are not x, y and z, or to leave z out, {choose_columns(options)}"
    shapes = [
        in_dimension(
            values[rows],
            f"shape {quote(name)}" if name else "the shape",
            options,
            table.lines[rows[0]],
            remedy,
        )
        for name, rows in zip(names, np.split(order, np.cumsum(counts)[:-1]), strict=True)
    ]
    return Found(shapes, names if names[0] else None)
