"""Tables with a whole shape in each row, in each column, or in each pair of columns."""

import numpy as np

from ..._types import Indices
from . import headers, layouts, numerals
from .base import MAX_SHAPES, Found, Options, Unreadable, option, planar, quote, within
from .grid import Grid
from .long_table import counts_up, is_label, read_ids


def _read_cells(grid: Grid, places: Indices, ids: list[str] | None, options: Options) -> Found:
    """`places` is (shapes, points, axes), and numbers the cells column by column."""
    within(len(places), MAX_SHAPES, "shapes")
    cells = np.array([cell for column in grid.columns for cell in column], dtype=object)[places]
    # A shape with fewer points than the others leaves its last cells empty.
    kept = np.logical_or.accumulate((cells != "").any(axis=2)[:, ::-1], axis=1)[:, ::-1]
    kept[:, : None if options.incomplete and grid.header else 1] = True
    names = [f"shape {quote(name)}" for name in ids or map(str, range(1, len(places) + 1))]

    def locate(cell: int) -> tuple[str, int]:
        shape, point = np.argwhere(kept)[cell // places.shape[2]]
        column, row = divmod(int(places[shape, point, cell % places.shape[2]]), len(grid.lines))
        return f"{grid.name(column)} of {names[shape]}", grid.lines[row]

    values = numerals.parse(cells[kept].ravel().tolist(), locate, options, grid.delimiter)
    shapes = np.split(values.reshape(-1, places.shape[2]), np.cumsum(kept.sum(axis=1))[:-1])
    return Found([planar(shape, name) for shape, name in zip(shapes, names, strict=True)], ids)


def _row_ids(grid: Grid, others: list[int]) -> list[str] | None:
    """The shapes' ids, from one of the columns that are not coordinates."""
    named = [c for c in headers.named(grid.header, headers.SHAPE_NAMES) if c in others]
    labels = [c for c in others[:2] if is_label(grid.columns[c])]
    # Text tells more than a column of row numbers does.
    for column in named or sorted(labels, key=lambda c: numerals.is_numeric(grid.columns[c][0])):
        ids = read_ids(grid.columns[column])
        if ids[-1].lower() in ("total", "totals", "sum", "average"):
            raise Unreadable(f"the row {quote(ids[-1])} is not a shape; remove it", grid.lines[-1])
        if "" not in ids and len({*ids}) == len(ids):
            return ids
    seen = {"": -1}  # the row on which each id first stands
    for row, name in enumerate(read_ids(grid.columns[named[0]]) if named else []):
        if seen.setdefault(name, row) != row:
            raise Unreadable(
                f"the id {quote(name) + ' appears twice' if name else 'is missing'}", grid.lines[row]
            )
    return None


def read_wide(grid: Grid, points: list[list[int]], options: Options) -> Found:
    """One shape in each row. `points` lists the columns of each point."""
    others = sorted({*range(len(grid.columns))}.difference(*points))
    places = np.array(points) * len(grid.lines) + np.arange(len(grid.lines))[:, None, None]
    return _read_cells(grid, places, _row_ids(grid, others), options)


def _coordinate_columns(grid: Grid, layout: str) -> list[int]:
    """The columns that are left once ids, classifiers and measurements are set aside."""
    by_rows = layout.startswith("rows")
    kinds = headers.families(grid.header) if by_rows else []
    columns = kinds[0] if kinds else grid.past_row_names()
    labels = headers.named(grid.header, headers.SHAPE_NAMES if by_rows else headers.POINT_NAMES)
    while columns[2:] and (
        columns[0] in labels or not any(map(numerals.is_numeric, grid.columns[columns[0]]))
    ):
        del columns[0]
    first, *rest = (grid.columns[c] for c in columns)
    paired = by_rows or layout == "column-pairs"
    unlike_the_rest = paired and len({*first}) > 1 and is_label(first) and not any(map(is_label, rest))
    odd, id_like = paired and len(columns) % 2, counts_up(first) or unlike_the_rest
    if odd and id_like:
        return columns[1:]
    plain = headers.are_plain(grid.header[columns[0] :], may_be_title=grid.delimiter == " ")
    if odd or len(kinds) > 1 or (by_rows and not kinds and not plain) or id_like:
        remedy = f"set {option('columns')} to the numbers of those with coordinates, as '2-9'"
        raise Unreadable(f"some of its {len(grid.columns)} columns may hold ids or measurements; {remedy}")
    return columns


def read_matrix(grid: Grid, options: Options) -> Found:
    """A table whose layout is known."""
    layout = options.layout or ""
    columns = grid.find(options.columns.split(",")) if options.columns else _coordinate_columns(grid, layout)
    if layout.startswith("rows"):
        points = layouts.arrange(np.array([columns]), layout)[0].tolist()
        if grid.header and any({"x", "y"} & {*headers.words(grid.header[x])} == {"y"} for x, _ in points):
            raise Unreadable(f"{option('layout')} {layout!r} takes a y column for an x; leave it out")
        return read_wide(grid, points, options)
    places = layouts.arrange(
        np.array(columns) * len(grid.lines) + np.arange(len(grid.lines))[:, None], layout
    )
    names = [grid.header[c] for c in columns if grid.header and layout.startswith("columns")]
    return _read_cells(grid, places, names if len({*names}) == len(places) else None, options)
