"""Wavefront OBJ files.

The libraries' readers serve renderers: they split a vertex that has several normals or texture coordinates,
and part a mesh by its materials. That would lose the order of the vertices, which is the correspondence.
"""

from pathlib import Path

import numpy as np

from ...io.formats.base import Options, Unreadable, quote
from ...io.formats.digitisers import Line, content_lines, parse_points
from ...io.text import read_text
from ..mesh import MAX_VERTICES, Mesh
from .polygons import CUT_SHORT, check_size, triangles, unchecked_mesh


def _corners(words: list[str], n_vertices: int, line: int) -> list[int]:
    """A corner is vertex/texture/normal. Vertices count from 1, or back from the latest as −1."""
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) < 3 or not all(0 < abs(number) <= MAX_VERTICES for number in numbers):
        hint = f"; {CUT_SHORT}" * (len(words) < 3)
        raise Unreadable(
            f"expected three or more vertices, from 1, found {quote(' '.join(words))}{hint}", line
        )
    return [number - 1 if number > 0 else n_vertices + number for number in numbers]


def read_obj(path: Path) -> Mesh:
    text = read_text(path, None).replace("\\\n", " ")  # a backslash continues a line
    check_size(text.count("\nv "), text.count("\nf "))
    rows: list[Line] = []
    corners: list[int] = []
    starts = [0]
    for number, line in content_lines(text, "#"):
        keyword, *words = line.partition("#")[0].split()
        if keyword == "v":
            rows.append((number, " ".join(words[:3])))  # a colour may follow
        elif keyword == "f":
            corners += _corners(words, len(rows), number)
            starts.append(len(corners))
    vertices = parse_points(rows, "a vertex", Options(dimension=3, incomplete="omit"), (3,))
    return unchecked_mesh(vertices, triangles(np.array(corners), np.array(starts[:-1], int), np.diff(starts)))
