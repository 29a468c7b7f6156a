"""Meshes in correspondence as an .npz file: `vertices`, the `faces` that they share, and perhaps `ids`."""

import zipfile
from pathlib import Path

from ...io.formats import arrays
from ...io.formats.base import Unreadable, listing
from ...io.formats.limits import MAX_POINTS, MAX_SHAPES, within
from ...io.formats.numpy_files import load_npz
from ..mesh import Mesh, checked_faces


def holds_meshes(path: Path) -> bool:
    """From the names of its arrays alone."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"vertices.npy", "faces.npy"} <= {*archive.namelist()}
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def read_npz(path: Path) -> tuple[list[Mesh], list[str] | None]:
    with open(path, "rb") as file:
        variables = load_npz(file)
    if not {"vertices", "faces"} <= variables.keys():
        raise Unreadable(f"meshes need the arrays 'vertices' and 'faces', and it holds {listing(variables)}")
    vertices = arrays.variable(variables, "vertices")
    if vertices.ndim not in (2, 3) or vertices.shape[-1] != 3 or not vertices.size:
        raise Unreadable(
            f"'vertices' must have shape (shapes, points, 3) or (points, 3), got {vertices.shape}"
        )
    stack = vertices.reshape(-1, *vertices.shape[-2:])
    within(len(stack), MAX_SHAPES, "shapes")
    within(stack.size // 3, MAX_POINTS, "points")
    faces = checked_faces(arrays.variable(variables, "faces"), "the array 'faces'", stack.shape[1])
    ids = arrays.read_ids(variables)
    if ids is not None and len(ids) != len(stack):
        raise Unreadable(f"there are {len(ids)} ids for {len(stack)} shapes")
    return [Mesh(shape, faces) for shape in stack], ids
