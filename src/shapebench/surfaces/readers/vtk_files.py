"""VTK's own files: legacy .vtk, and the XML of .vtp and .vtu."""

import codecs
import re
from pathlib import Path

from ...io.formats.base import Unreadable, library_reading
from ..mesh import Mesh
from .polygons import check_size
from .vtk_process import VtkProcess


def _declared(pattern: bytes, data: bytes) -> int:
    return sum(map(int, re.findall(pattern + rb"(\d{1,18})", data)))


def parse_legacy(data: bytes, vtk: VtkProcess) -> Mesh:
    data = data.removeprefix(codecs.BOM_UTF8)
    if re.search(rb"\nDATASET\s+(STRUCTURED|RECTILINEAR)", data[:1024], re.I):
        raise Unreadable("it holds an image or a grid, and not a mesh; save a label map as NIfTI or NRRD")
    # From version 5 on, the count is that of the offsets, which is one more.
    n_cells = max(0, _declared(rb"\n(?:POLYGONS|CELLS) +", data) - (b"\nOFFSETS" in data))
    check_size(_declared(rb"\nPOINTS +", data), n_cells)
    with library_reading("a VTK file"):
        return vtk.read(data, ".vtk", n_cells)


def read_legacy(path: Path, vtk: VtkProcess) -> Mesh:
    return parse_legacy(path.read_bytes(), vtk)


def read_xml(path: Path, vtk: VtkProcess) -> Mesh:
    data, suffix = path.read_bytes().removeprefix(codecs.BOM_UTF8), path.suffix.lower()
    check_size(_declared(rb'NumberOfPoints=" *', data), _declared(rb'NumberOf(?:Polys|Cells)=" *', data))
    with library_reading(f"a {suffix} file"):
        return vtk.read(data, suffix)
