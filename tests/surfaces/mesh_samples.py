"""One small solid in every mesh format, written without the readers' help."""

import struct

import numpy as np

# A cube with a pyramid for its roof, scaled by numbers that single precision holds exactly.
_CUBE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
VERTICES = np.array([*_CUBE, [0.5, 0.5, 2]]) * [2, 1.5, 3] - [7.25, -1, 0.5]
POLYGONS = [[4, 5, 8], [0, 3, 2, 1], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
POLYGONS += [[5, 6, 8], [6, 7, 8], [7, 4, 8]]
TRIANGLES = [[p[0], p[i], p[i + 1]] for p in POLYGONS for i in range(1, len(p) - 1)]
VOLUME = 12


def volume(mesh):
    return np.linalg.det((mesh.vertices - mesh.vertices[0])[mesh.faces]).sum() / 6


def _rows(rows, before=""):
    return "".join(f"{before}{' '.join(map(str, row))}\n" for row in rows)


def _counted(polygons):
    return [[len(polygon), *polygon] for polygon in polygons]


def _ply_header(format, vertices, polygons):
    return (
        f"ply\nformat {format} 1.0\ncomment scanned in Zürich\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode("cp1252")


def ply_text(polygons, vertices=VERTICES):
    return _ply_header("ascii", vertices, polygons) + _rows([*vertices, *_counted(polygons)]).encode()


def ply_binary(polygons, order="<"):
    header = _ply_header(f"binary_{'little' if order == '<' else 'big'}_endian", VERTICES, polygons)
    faces = b"".join(struct.pack(f"{order}B{len(p)}i", len(p), *p) for p in polygons)
    return header + VERTICES.astype(f"{order}f4").tobytes() + faces


def obj(polygons, vertices=VERTICES):
    return (_rows(vertices, "v ") + _rows([np.add(polygon, 1) for polygon in polygons], "f ")).encode()


def off(polygons, vertices=VERTICES):
    return f"OFF\n{len(vertices)} {len(polygons)} 0\n{_rows([*vertices, *_counted(polygons)])}".encode()


def stl_text(triangles, vertices=VERTICES):
    loops = (_rows(vertices[triangle], "vertex ") for triangle in triangles)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid house\n{facets}endsolid house\n".encode()


def stl_binary(triangles, vertices=VERTICES):
    facets = b"".join(bytes(12) + vertices[t].astype("<f4").tobytes() + bytes(2) for t in triangles)
    return b"solid \xfc".ljust(80) + struct.pack("<I", len(triangles)) + facets


def _vtk_header(version, encoding, dataset):
    return f"# vtk DataFile Version {version}\nhouse\n{encoding}\nDATASET {dataset}\nPOINTS 9 float\n"


def _vtk_cells(keyword, polygons):
    return f"{keyword} {len(polygons)} {sum(map(len, _counted(polygons)))}\n"


def vtk_text(polygons, vertices=VERTICES, keyword="POLYGONS"):
    cells = _vtk_cells(keyword, polygons) + _rows(_counted(polygons))
    return (_vtk_header(4.2, "ASCII", "POLYDATA") + _rows(vertices) + cells).encode()


def vtk_binary(polygons):
    points = _vtk_header(4.2, "BINARY", "POLYDATA").encode() + VERTICES.astype(">f4").tobytes()
    cells = np.concatenate(_counted(polygons)).astype(">i4").tobytes()
    return b"\n".join([points, _vtk_cells("POLYGONS", polygons).encode() + cells, b""])


def vtk_5(polygons):
    offsets = np.cumsum([0, *map(len, polygons)])
    cells = f"POLYGONS {len(offsets)} {offsets[-1]}\nOFFSETS vtktypeint64\n{_rows([offsets])}"
    cells += f"CONNECTIVITY vtktypeint64\n{_rows(polygons)}"
    return (_vtk_header(5.1, "ASCII", "POLYDATA") + _rows(VERTICES) + cells).encode()


def vtk_grid(polygons, types=None):
    types = types or [{3: 5, 4: 9}[len(polygon)] for polygon in polygons]
    cells = f"{_vtk_cells('CELLS', polygons)}{_rows(_counted(polygons))}CELL_TYPES {len(types)}\n"
    return (
        _vtk_header(4.2, "ASCII", "UNSTRUCTURED_GRID") + _rows(VERTICES) + cells + _rows([types])
    ).encode()


def _xml(dataset, count, cells, polygons, vertices, **more):
    arrays = {"connectivity": np.concatenate(polygons), "offsets": np.cumsum([*map(len, polygons)]), **more}
    listed = "".join(
        f'<DataArray type="Int32" Name="{name}" format="ascii">{_rows([values])}</DataArray>'
        for name, values in arrays.items()
    )
    return (
        f'<?xml version="1.0"?>\n<VTKFile type="{dataset}" version="0.1"><{dataset}>\n'
        f'<Piece NumberOfPoints="{len(vertices)}" {count}="{len(polygons)}"><Points>\n'
        f'<DataArray type="Float32" NumberOfComponents="3" format="ascii">\n{_rows(vertices)}</DataArray>\n'
        f"</Points><{cells}>{listed}</{cells}></Piece></{dataset}></VTKFile>\n"
    ).encode()


def vtp(polygons, vertices=VERTICES):
    return _xml("PolyData", "NumberOfPolys", "Polys", polygons, vertices)


def vtu(polygons):
    return _xml("UnstructuredGrid", "NumberOfCells", "Cells", polygons, VERTICES, types=[7] * len(polygons))


# Those that number their vertices, by a file's name.
TEXT = {
    "text.ply": ply_text,
    "a.obj": obj,
    "a.off": off,
    "text.vtk": vtk_text,
    "five.vtk": vtk_5,
    "grid.vtk": vtk_grid,
    "a.vtp": vtp,
    "a.vtu": vtu,
}
BINARY = {"little.ply": ply_binary, "big.ply": lambda p: ply_binary(p, ">"), "binary.vtk": vtk_binary}
INDEXED = TEXT | BINARY
STL = {"text.stl": stl_text, "binary.stl": stl_binary}
