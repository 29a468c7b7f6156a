"""Wavefront OBJ files.

The libraries' readers serve renderers: they split a vertex that has several normals or texture coordinates,
and part a mesh by its materials. That would lose the order of the vertices, which is the correspondence.
"""

import re
from pathlib import Path

import numpy as np

from ..._types import Floats, Indices
from ...io.formats import numerals
from ...io.formats.base import Options, Unreadable, quote
from ...io.formats.cells import Cells, Rows
from ...io.text import read_text
from ..mesh import MAX_VERTICES, Mesh
from .polygons import CUT_SHORT, check_size, triangles, unchecked_mesh


def _led_by(rows: Rows, keyword: str) -> Indices:
    filled = np.flatnonzero(rows.widths)
    words = Cells(rows.store, rows.starts[filled])
    codes, firsts = words.distinct
    return filled.compress(np.array([word.strip() == keyword for word in words[firsts]], bool)[codes])


def _vertices(rows: Rows, chosen: Indices) -> Floats:
    """A colour may follow the coordinates."""
    for row in chosen[rows.widths[chosen] < 4][:1]:
        found = quote(" ".join(rows.trimmed(row)[1:]))
        raise Unreadable(f"expected 3 coordinates of a vertex, found {found}", rows.lines[row])

    def locate(cell: int) -> tuple[str, int]:
        return f"{'xyz'[cell % 3]} of a vertex", rows.lines[chosen[cell // 3]]

    cells = Cells(rows.store, (rows.starts[chosen, None] + [1, 2, 3]).astype(np.int32).ravel())
    return numerals.parse(cells, locate, Options(dimension=3, incomplete="omit"))


def _faces(rows: Rows, bare: Rows, chosen: Indices, vertex_rows: Indices) -> Indices:
    """Vertices count from 1, or back from the latest as −1. In `bare`, a corner is its vertex alone."""
    sizes = rows.widths[chosen].astype(np.int64) - 1
    starts, owners = sizes.cumsum() - sizes, np.arange(len(chosen)).repeat(sizes)
    places = (bare.starts[chosen] + 1 - starts)[owners] + np.arange(len(owners))
    numbers = bare.store.numbers(places.astype(np.int32), ".")
    is_faulty = sizes < 3
    is_faulty[owners[(numbers != numbers.round()) | (numbers == 0) | (abs(numbers) > MAX_VERTICES)]] = True
    for row in chosen[is_faulty][:1]:
        words = rows.trimmed(row)[1:]
        hint = f"; {CUT_SHORT}" * (len(words) < 3)
        cause = f"expected three or more vertices, from 1, found {quote(' '.join(words))}{hint}"
        raise Unreadable(cause, rows.lines[row])
    corners = numbers.astype(np.int64)
    corners += np.where(corners > 0, -1, np.searchsorted(vertex_rows, chosen)[owners])
    return triangles(corners, starts, sizes)


def read_obj(path: Path) -> Mesh:
    text = read_text(path, None).replace("\\\n", " ")  # a backslash continues a line
    check_size(text.count("\nv "), text.count("\nf "))
    # Less comments and the end mark of DOS. Quotation marks mean nothing here.
    text = re.sub("#.*", "", text).replace("\x1a", "").replace("\xa0", " ").replace('"', "″")
    rows = Rows.split(text, " ")
    bare = Rows.split(re.sub(r"/(?<=\d/)\S*", "", text), " ")  # vertex/texture/normal
    vertex_rows = _led_by(rows, "v")
    faces = _faces(rows, bare, _led_by(rows, "f"), vertex_rows)
    return unchecked_mesh(_vertices(rows, vertex_rows), faces)
