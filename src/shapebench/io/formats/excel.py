"""Excel workbooks."""

import itertools
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..._extras import require
from . import cell_table, tables
from .base import Found, Options, Unreadable, library_reading, listing, option, quote
from .cells import Row
from .limits import MAX_POINTS, check_unpacked_size, within

_MAX_ROWS = 2**20  # Excel's own limit


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return "" if value is None else str(value)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare a wrong size, and rows past it would be lost
    n_cells = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        n_cells += len(row)
        within(line, _MAX_ROWS, "rows")
        within(n_cells, MAX_POINTS, "cells", line)
        yield line, [_text(value) for value in row]


def _choose(sheets: dict[str, Any], name: str | None) -> Any:
    """The named sheet, or the only one with numbers."""
    if name is not None:
        if name not in sheets:
            raise Unreadable(
                f"it has no sheet {quote(name)}; set {option('sheet')} to one of {listing(sheets)}"
            )
        return sheets[name]
    filled = [
        title
        for title, sheet in sheets.items()
        if any(cell_table.holds_numbers(row) for _, row in itertools.islice(_rows(sheet), 1000))
    ]
    if len(filled) > 1:
        raise Unreadable(f"several sheets hold numbers; set {option('sheet')} to one of {listing(filled)}")
    if not filled:
        raise Unreadable("no sheet holds numbers (a formula has none until Excel has saved its result)")
    return sheets[filled[0]]


def read_xlsx(file: BinaryIO, options: Options) -> Found:
    openpyxl = require("openpyxl", extra="formats", purpose="Reading an Excel workbook")
    with library_reading("an .xlsx workbook"):
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(archive)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        try:
            sheet = _choose({sheet.title: sheet for sheet in book.worksheets}, options.sheet)
            cells = cell_table.from_rows(_rows(sheet), options)
        finally:
            book.close()
    return tables.read_table(cells, options)
