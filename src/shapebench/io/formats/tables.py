"""CSV, TSV and other delimited text, and the tables in sheets: telling long from wide."""

from dataclasses import replace

from . import headers, layouts
from .base import Found, Options, Unreadable, listing, option
from .cell_table import CellTable, from_text
from .long_table import Roles, choose_columns, read_long, roles_by_content, roles_by_name
from .wide_table import read_matrix, read_wide


def read_text(text: str, options: Options) -> Found:
    return read_table(from_text(text, options), options)


def read_particles(text: str, options: Options) -> Found:
    """ShapeWorks particles are x y z rows, whatever their first column looks like."""
    return read_text(text, replace(options, layout="points,xy"))


def read_table(table: CellTable, options: Options) -> Found:
    header = table.header
    if options.layout not in (None, "long", "blocks", "points,xy"):
        return read_matrix(table, options)
    if options.columns is not None:
        return read_long(table, _chosen_roles(table, options.columns, options), options)
    if headers.names_coordinates(header):
        return _read_named(table, options)
    columns = table.past_row_names()
    if roles := roles_by_content(table, columns, options):
        names = [header[c] for c in roles.axes if header]
        if not headers.are_plain(names, may_be_title=table.delimiter == " "):
            wanted = "x and y" if options.dimension == 2 else "x, y and z"
            raise Unreadable(f"the columns are {listing(header)}, not {wanted}; {choose_columns(options)}")
        return read_long(table, roles, options)
    ambiguity = layouts.ambiguous_matrix(len(table.lines), len(columns), options.dimension)
    raise Unreadable(f"{ambiguity}. If each row is a point, {choose_columns(options)}")


def _chosen_roles(table: CellTable, choice: str, options: Options) -> Roles:
    """`specimen+side,x,y` makes a shape of each side of each specimen."""
    first, *rest = choice.split(",")
    chosen = table.find(([first] if first in table.header else first.split("+")) + rest)
    d, axes = options.dimension, options.axes
    if abs(len(rest) - d) > 1 or len({*chosen}) < len(chosen):
        forms = f"'{axes}', 'shape,{axes}' or 'shape,point,{axes}'"
        raise Unreadable(f"{option('columns')} takes {forms}, all different")
    return Roles(chosen[-d:], chosen[: -max(len(rest), d)], chosen[-d - 1] if len(rest) > d else None)


def _read_named(table: CellTable, options: Options) -> Found:
    points = headers.coordinates(table.header)
    if (bare := points.get("")) and [table.header[c] for c in bare.get("x", [])] == ["X", "x"]:
        del bare["x"][0]  # R calls its row names X on reading them back
    numbered = {label for label in points if any(map(str.isdigit, label))}
    paired = {label: axes for label, axes in points.items() if "x" in axes and "y" in axes}
    if "" in paired and not numbered & paired.keys():
        paired = {"": paired[""]}  # x and y, beside the likes of x_error
    repeated = any(len(found) > 1 for axes in paired.values() for found in axes.values())
    if repeated or len(paired) == 2 or len({label in numbered for label in paired}) > 1:
        raise Unreadable(
            f"the header has several x and y columns; {choose_columns(options)}, or set {option('layout')} "
            "to 'rows-xyxy' (a shape in each row) or 'column-pairs' (an x and a y column for each shape)"
        )
    columns = [[axes[axis][0] for axis in "xyz" if axis in axes] for axes in paired.values()]
    if len(columns) == 1:
        return read_long(table, roles_by_name(table, columns[0], options), options)
    if odd := sorted(numbered - paired.keys()):
        raise Unreadable(f"{table.name(min(points[odd[0]].values())[0])} lacks its other coordinate")
    if len({*map(len, columns)}) > 1:
        raise Unreadable("some points have a z column and some do not")
    return read_wide(table, columns, options)
