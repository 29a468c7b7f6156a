"""Tables with a whole shape in each row, in each column, or in each pair of columns."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from . import headers, layouts, numerals
from .base import Found, Options, Unreadable, option, quote, split_shapes
from .cell_table import CellTable
from .cells import Cells, Places
from .limits import MAX_SHAPES, within
from .long_table import counts_up, is_label, read_ids

# From a matrix of the table's rows and columns to (shapes, points, axes).
Arrangement: TypeAlias = Callable[[Places], Places]


def _read_cells(table: CellTable, arranged: Arrangement, ids: list[str] | None, options: Options) -> Found:
    places = arranged(table.places.T)
    within(len(places), MAX_SHAPES, "shapes")
    n_shapes, n_points, n_axes = places.shape
    counts = np.full(n_shapes, n_points)
    # A shape with fewer points than the others leaves its last cells empty.
    last_given = table.store.initials(places[:, -1]).any(axis=1)
    if not last_given.all() and not (options.incomplete and table.header):
        given = table.store.initials(places).any(axis=2)
        counts = np.maximum((given * np.arange(1, n_points + 1)).max(axis=1), 1)
        places = places[np.arange(n_points) < counts[:, None]]
    cells = Cells(table.store, places.ravel())

    def name(shape: int) -> str:
        return f"shape {quote(ids[shape] if ids else str(shape + 1))}"

    def locate(cell: int) -> tuple[str, int]:
        shape, point = np.argwhere(np.arange(n_points) < counts[:, None])[cell // n_axes]
        numbered = np.arange(table.places.size, dtype=np.int32).reshape(table.places.shape)
        column, row = divmod(int(arranged(numbered.T)[shape, point, cell % n_axes]), len(table.lines))
        return f"{table.name(column)} of {name(shape)}", table.lines[row]

    values = numerals.parse(cells, locate, options, table.delimiter).reshape(-1, n_axes)
    return Found(split_shapes(values, counts, options, lambda shape: (name(shape), None)), ids)


def _row_ids(table: CellTable, others: list[int]) -> list[str] | None:
    """The shapes' ids, from one of the columns that are not coordinates."""
    named = [c for c in headers.named(table.header, headers.SHAPE_NAMES) if c in others]
    labels = [c for c in others[:2] if is_label(table.columns[c])]
    # Text tells more than a column of row numbers does.
    for column in named or sorted(labels, key=lambda c: numerals.is_numeric(table.columns[c][0])):
        ids = read_ids(table.columns[column])
        if ids[-1].lower() in ("total", "totals", "sum", "average"):
            raise Unreadable(f"the row {quote(ids[-1])} is not a shape; remove it", table.lines[-1])
        if "" not in ids and len({*ids}) == len(ids):
            return ids
    seen = {"": -1}  # the row on which each id first stands
    for row, name in enumerate(read_ids(table.columns[named[0]]) if named else []):
        if seen.setdefault(name, row) != row:
            raise Unreadable(
                f"the id {quote(name) + ' appears twice' if name else 'is missing'}", table.lines[row]
            )
    return None


def read_wide(table: CellTable, points: list[list[int]], options: Options) -> Found:
    """One shape in each row. `points` lists the columns of each point."""
    others = sorted({*range(len(table.columns))}.difference(*points))
    return _read_cells(table, lambda matrix: matrix.take(points, axis=1), _row_ids(table, others), options)


def _coordinate_columns(table: CellTable, layout: str, dimension: int) -> list[int]:
    """The columns that are left once ids, classifiers and measurements are set aside."""
    by_rows = layout.startswith("rows")
    kinds = headers.families(table.header, dimension) if by_rows else []
    columns = kinds[0] if kinds else table.past_row_names()
    labels = headers.named(table.header, headers.SHAPE_NAMES if by_rows else headers.POINT_NAMES)
    while columns[2:] and (
        columns[0] in labels or not any(map(numerals.is_numeric, table.columns[columns[0]]))
    ):
        del columns[0]
    first, *rest = (table.columns[c] for c in columns)
    paired = by_rows or layout == "column-pairs"
    unlike_the_rest = paired and not first.is_constant() and is_label(first) and not any(map(is_label, rest))
    odd, id_like = paired and len(columns) % dimension, counts_up(first) or unlike_the_rest
    if odd == 1 and id_like:
        return columns[1:]
    plain = headers.are_plain(table.header[columns[0] :], may_be_title=table.delimiter == " ")
    if odd or len(kinds) > 1 or (by_rows and not kinds and not plain) or id_like:
        remedy = f"set {option('columns')} to the numbers of those with coordinates, as '2-9'"
        raise Unreadable(f"some of its {len(table.columns)} columns may hold ids or measurements; {remedy}")
    return columns


def read_matrix(table: CellTable, options: Options) -> Found:
    """A table whose layout is known."""
    layout, dimension = options.layout or "", options.dimension
    columns = (
        table.find(options.columns.split(","))
        if options.columns
        else _coordinate_columns(table, layout, dimension)
    )
    if layout.startswith("rows"):
        points = layouts.arrange(np.array([columns]), layout, dimension)[0].tolist()
        if table.header and any({"x", "y"} & {*headers.words(table.header[x])} == {"y"} for x, *_ in points):
            raise Unreadable(f"{option('layout')} {layout!r} takes a y column for an x; leave it out")
        return read_wide(table, points, options)

    def arranged(matrix: Places) -> Places:
        return layouts.arrange(matrix[:, columns], layout, dimension)

    names = [table.header[c] for c in columns if table.header and layout.startswith("columns")]
    return _read_cells(table, arranged, names if len({*names}) == len(columns) else None, options)
