"""PLY, STL and OFF files, through trimesh's parsers.

Those return what they find in a text file that ends early, so the counts that it declares are checked here.
"""

import codecs
import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..._extras import require
from ...io.formats.base import Unreadable, library_reading
from ...io.formats.digitisers import check_count, content_lines
from ...io.text import read_text
from ..mesh import Mesh
from .polygons import CUT_SHORT, check_size, triangles, unchecked_mesh
from .vtk_process import VtkProcess

_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50


def _parser(format: str) -> Any:
    module = require(
        f"trimesh.exchange.{format}", extra="surfaces", purpose=f"Reading {format.upper()} files"
    )
    return getattr(module, f"load_{format}")


def _check_faces(mesh: Mesh, declared: int) -> None:
    """Each face gives at least one triangle."""
    check_count(min(len(mesh.faces), declared), declared, "faces", None)


def _check_last_face(row: str) -> None:
    """A row of text is the number of a face's corners, those corners, and perhaps a colour."""
    count, *rest = row.split()
    check_count(min(len(rest), int(count)), int(count), "corners of the last face", None)


def _parse_ply(data: bytes) -> Mesh:
    found = _parser("ply")(io.BytesIO(data), fix_texture=False, skip_materials=True)
    corners = np.asarray(found.get("faces", np.empty((0, 3))), np.int64)  # polygons, if all are of one size
    starts = np.arange(len(corners)) * corners.shape[1]
    faces = triangles(corners.ravel(), starts, np.full_like(starts, corners.shape[1]))
    return unchecked_mesh(found.get("vertices", ()), faces)


def _parse_ragged_ply(data: bytes, vtk: VtkProcess) -> Mesh:
    """A binary file whose rows differ in length, as Blender's triangles and quads do. trimesh reads none.

    VTK does, but does not notice the end of the file. Past it, these bytes give it negative indices.
    """
    try:
        mesh = vtk.read(data + b"\xff" * 2**12, ".ply")
        if len(mesh.faces) and 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices):
            return mesh
    except ValueError:
        pass
    raise ValueError(f"its contents are not those that its header announces; {CUT_SHORT}")


def read_ply(path: Path, vtk: VtkProcess) -> Mesh:
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    if not end or data[:3].lower() != b"ply":
        raise Unreadable("it has no header from 'ply' to 'end_header', so it is not a PLY file")
    # Comments may be in any encoding, and trimesh takes only UTF-8.
    lines = re.findall(rb"(?<=[\r\n])[ \t]*((?:format|element|property)[ \t][^\r\n]*)", data[: end.start()])
    header, body = b"\n".join([b"ply", *lines, b"end_header\n"]), data[end.end() :]
    counts = {name: int(n) for name, n in re.findall(rb"element\s+(\S+)\s+(\d{1,18})", header)}
    check_size(counts.get(b"vertex", 0), n_faces := counts.get(b"face", 0))
    with library_reading("a PLY file"):
        if re.search(rb"format\s+ascii", header):
            rows = list(filter(bytes.strip, body.splitlines()))
            check_count(min(len(rows), sum(counts.values())), sum(counts.values()), "rows", None)
            rows = rows[: sum(counts.values())]
            if n_faces and re.search(
                rb"element\s+face.*\nproperty\s+list.*\n(property.*\n)*end_header", header
            ):
                _check_last_face(rows[-1].decode())
            mesh = _parse_ply(header + b"\n".join(rows))
        else:
            try:
                mesh = _parse_ply(header + body)
            except ValueError:
                mesh = _parse_ragged_ply(header + body, vtk)
    _check_faces(mesh, n_faces)
    return mesh


def read_off(path: Path) -> Mesh:
    text = "\n".join(line.partition("#")[0] for _, line in content_lines(read_text(path, None), "#"))
    if not (header := re.match(r"(?:ST)?C?N?OFF\s*(\d{1,18})\s+(\d{1,18})", text)):
        raise Unreadable("it does not begin with OFF and the numbers of vertices and faces")
    n_vertices, n_faces = map(int, header.groups())
    check_size(n_vertices, n_faces)
    check_count(text.count("\n", header.end()), n_vertices + n_faces, "vertices and faces", None)
    with library_reading("an OFF file"):
        if n_faces:
            _check_last_face(text.rpartition("\n")[2])
        found = _parser("off")(io.StringIO(text))
        mesh = unchecked_mesh(found["vertices"], found["faces"])
    _check_faces(mesh, n_faces)
    return mesh


def _welded(corners: Any) -> Mesh:
    """STL repeats a vertex in each of its triangles. Here vertices are numbered as they first appear."""
    by_place = np.lexsort(corners.T)  # which keeps equal corners in their order
    x, y, z = corners.T.take(by_place, axis=1)
    is_new = np.ones(len(corners), bool)
    is_new[1:] = (x[1:] != x[:-1]) | (y[1:] != y[:-1]) | (z[1:] != z[:-1])
    first, numbers = by_place[is_new], np.empty(len(corners), np.int64)
    order = np.argsort(first)
    numbers[by_place] = np.argsort(order)[is_new.cumsum() - 1]
    return unchecked_mesh(corners[first[order]], numbers)


def read_stl(path: Path) -> Mesh:
    data = path.read_bytes()
    # A binary file may begin with "solid" too, so it is known by its length.
    n_faces = int.from_bytes(data[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    if len(data) == _STL_HEADER_BYTES + _STL_FACE_BYTES * n_faces:
        data = bytes(_STL_HEADER_BYTES - 4) + data[_STL_HEADER_BYTES - 4 :]  # less the title, in any encoding
    else:
        data = data.lower()
        n_faces = data.count(b"endfacet")
        if not n_faces or data.rfind(b"endsolid") < data.rfind(b"facet normal"):
            raise Unreadable(
                f"it is neither binary STL of the length that it announces, nor text that closes with "
                f"'endsolid'; {CUT_SHORT}"
            )
        # Only the vertices are handed on: trimesh prints a warning about a normal such as -1.#IND.
        rows = re.findall(rb"[\r\n][ \t]*(vertex[ \t][ -~\t]*)", data)
        check_count(len(rows), 3 * n_faces, "corners", None)
        data = b"\n".join([b"solid", *rows, b"endsolid"])
    check_size(n_faces=n_faces)
    with library_reading("an STL file"):
        found = _parser("stl")(io.BytesIO(data))
        mesh = _welded(found.get("vertices", np.empty((0, 3))))
    _check_faces(mesh, n_faces)
    return mesh
