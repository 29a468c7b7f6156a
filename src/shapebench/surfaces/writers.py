"""Meshes and volumes as the bytes of a file. The same shape always gives the same bytes."""

import io
import re
from collections.abc import Mapping
from types import MappingProxyType, ModuleType

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._extras import require
from ..errors import InputError
from .mesh import Mesh, Volume


def _ply(mesh: Mesh) -> bytes:
    trimesh = require("trimesh", extra="surfaces", purpose="Writing PLY files")
    shape = (
        trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        if len(mesh.faces)
        else trimesh.PointCloud(mesh.vertices)
    )
    return bytes(shape.export(file_type="ply", encoding="binary"))


def _vtk(module: str) -> ModuleType:
    return require(f"vtkmodules.{module}", extra="surfaces", purpose="Writing VTP files")


def _vtp(mesh: Mesh, point_data: Mapping[str, ArrayLike]) -> bytes:
    model, convert = _vtk("vtkCommonDataModel"), _vtk("util.numpy_support").numpy_to_vtk
    surface, points, cells = model.vtkPolyData(), _vtk("vtkCommonCore").vtkPoints(), model.vtkCellArray()
    points.SetData(convert(np.asarray(mesh.vertices, np.float64), deep=True))
    surface.SetPoints(points)
    # ParaView draws only cells, so each point of a cloud is made one.
    corners = np.asarray(mesh.faces if len(mesh.faces) else np.arange(len(mesh.vertices))[:, None], np.int32)
    offsets = np.arange(0, corners.size + 1, corners.shape[1], dtype=np.int32)
    cells.SetData(convert(offsets, deep=True), convert(corners.ravel(), deep=True))
    (surface.SetPolys if len(mesh.faces) else surface.SetVerts)(cells)
    for name, given in point_data.items():
        if re.search('[<>&"]', name):  # VTK would put them into the XML as they are
            raise InputError(f'the name {name!r} must not hold <, >, & or "')
        values = _checks.real_array(given, name)
        if values.ndim not in (1, 2) or len(values) != len(mesh.vertices):
            raise InputError(
                f"{name} needs a row for each of {len(mesh.vertices):,} vertices, got {values.shape}"
            )
        array = convert(values, deep=True)
        array.SetName(name)
        surface.GetPointData().AddArray(array)
        if values.ndim == 1 and not surface.GetPointData().GetScalars():  # ParaView opens with its colours
            surface.GetPointData().SetActiveScalars(name)
    writer = _vtk("vtkIOXML").vtkXMLPolyDataWriter()
    writer.SetInputData(surface)
    writer.SetDataModeToBinary()  # as base64, so that the file is XML to any parser
    writer.WriteToOutputStringOn()
    writer.Write()
    return str(writer.GetOutputString()).encode()


def encode_mesh(mesh: Mesh, suffix: str, point_data: Mapping[str, ArrayLike] = MappingProxyType({})) -> bytes:
    """A binary ".ply" file in single precision, or a ".vtp" file in double. With no faces, a point cloud.

    point_data: (v,) or (v, k) values at the vertices, by name. Only ".vtp" takes any.
    """
    if _checks.choice(suffix, "suffix", (".ply", ".vtp")) == ".vtp":
        return _vtp(mesh, point_data)
    if point_data:
        raise InputError("values at the vertices are written only to a .vtp file")
    return _ply(mesh)


def encode_volume(volume: Volume) -> bytes:
    """A compressed .nrrd file of 0 and 1, in LPS."""
    nrrd = require("nrrd", extra="surfaces", purpose="Writing NRRD files")
    header = {
        "space": "left-posterior-superior",
        "space directions": volume.spacing * np.eye(3),
        "space origin": np.asarray(volume.origin, np.float64),
        "kinds": ["domain"] * 3,
        "encoding": "gzip",
    }
    file = io.BytesIO()
    nrrd.write(file, volume.mask.astype(np.uint8), header, compression_level=6)
    text, blank, voxels = file.getvalue().partition(b"\n\n")
    return re.sub(rb"\n#.*", b"", text) + blank + voxels  # one of pynrrd's comments is the time
