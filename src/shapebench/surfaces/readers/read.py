"""Reading surfaces from a file or a folder."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from ... import _checks
from ..._text import either
from ...errors import InputError
from ...io import folders
from ...io.atomic import PathLike
from ...io.formats.base import Unreadable, option, quote, reading
from ...io.formats.limits import check_file
from ..mesh import Mesh, Surfaces, Volume
from . import array_files, images, label_maps, mesh_files, obj, statismo, vtk_files
from .vtk_process import VtkProcess

_MESHES: dict[str, Callable[[Path, VtkProcess], Mesh]] = {
    ".ply": mesh_files.read_ply,
    ".stl": lambda path, _: mesh_files.read_stl(path),
    ".obj": lambda path, _: obj.read_obj(path),
    ".off": lambda path, _: mesh_files.read_off(path),
    ".vtk": vtk_files.read_legacy,
    ".vtp": vtk_files.read_xml,
    ".vtu": vtk_files.read_xml,
    ".h5": lambda path, _: statismo.read_mean(path),
}
_IMAGES = {
    ".nii": images.read_nifti,
    ".nii.gz": images.read_nifti,
    ".nrrd": images.read_nrrd,
    ".nhdr": images.read_nrrd,
}
SUFFIXES = (*_MESHES, *_IMAGES)  # and .npz, which may hold anything
_FORMATS = {suffix: suffix for suffix in (*SUFFIXES, ".npz")} | {".nii.gz": ".nii", ".nhdr": ".nrrd"}


def _suffix(path: Path, known: Iterable[str]) -> str:
    """That of a file that can be opened."""
    check_file(path)
    if (suffix := folders.suffix(path)) not in known:
        raise Unreadable(f"its name must end in {either(known)}")
    return suffix


def _is_companion(file: Path) -> bool:
    """A challenge's own file, or a model, often lies beside the meshes."""
    return folders.suffix(file) in (".npz", ".h5")


def _read_file(path: Path, labels: Sequence[str], vtk: VtkProcess) -> tuple[list[Mesh], list[str] | None]:
    with reading(path, values=True):
        suffix, ids = _suffix(path, _FORMATS), None
        if suffix in _IMAGES:
            meshes = [label_maps.surface_of(_IMAGES[suffix](path), labels)]
        elif labels:
            raise Unreadable(f"{option('label')} applies to a label map, and this is not one")
        elif suffix == ".npz":
            meshes, ids = array_files.read_npz(path)
        else:
            meshes = [_MESHES[suffix](path, vtk)]
        if not len(meshes[0].faces):
            raise Unreadable(
                f"it holds {len(meshes[0].vertices):,} points and no faces, so it is not a surface"
            )
        names = ids or ([folders.stem(path)] if len(meshes) == 1 else range(1, len(meshes) + 1))
        named = zip(meshes, map(str, names), strict=True)
        return [Mesh.of(mesh, f"shape {quote(name)}") for mesh, name in named], list(map(str, names))


def _labels(label: object) -> list[str]:
    labels = [] if label is None else list(label) if isinstance(label, Iterable) else [label]
    if not all(isinstance(each, str | numbers.Integral) for each in labels):
        raise InputError(f"label must be a whole number, a segment's name, or a list of them; got {label!r}")
    return [label] if isinstance(label, str) else list(map(str, labels))


def read_surfaces(
    path: PathLike, *, label: int | str | Iterable[int | str] | None = None, pattern: str | None = None
) -> Surfaces[Mesh]:
    """The triangle meshes in a file, or in a folder of files, each with its file's stem as its id.

    PLY, STL, OBJ, OFF, VTK, VTP and VTU files keep their coordinates and the order of their vertices. A NIfTI
    or NRRD label map becomes the closed surface round its voxels, in LPS millimetres. An .npz file holds
    `vertices` (n, v, 3), `faces` and perhaps `ids`. A Statismo model gives its mean.

    label: which voxels of a label map are inside: a value, a range such as "2-9", a Slicer segment's name,
        or several, in a list or parted by commas. By default, all that are not 0.
    pattern: which files of a folder to read, such as "*.ply".

    Raises:
        FormatError: which names the file and the cause.
    """
    path, labels = Path(path), _labels(label)
    if not isinstance(pattern, str | None):
        raise InputError(f"pattern must be a string, got {pattern!r}")
    with reading(path, values=True), VtkProcess() as vtk:
        if not path.is_dir():
            check_file(path)
            folders.refuse_pattern(pattern)
            return Surfaces(*_read_file(path, labels, vtk))
        files = folders.list_folder(path, None, pattern, _FORMATS, _is_companion)
        if not any(folders.suffix(file) in _FORMATS for file in files):
            raise Unreadable(f"it holds no file whose name ends in {either(_FORMATS)}")
        meshes, ids = folders.read_files(
            files, lambda file: _read_file(file, labels, vtk), lambda mesh: len(mesh.vertices)
        )
        return Surfaces(meshes, ids)


def holds_surfaces(path: PathLike, pattern: str | None = None) -> bool:
    """Whether a file or a folder is one for `read_surfaces`, judged by names. No library is imported."""
    path = Path(path)
    files = folders.visible_files(path, pattern) if path.is_dir() else [path]
    if path.is_dir() and not pattern:  # any program may have left an .h5 file beside outlines
        files = [file for file in files if folders.suffix(file) != ".h5"] or files
    return any(folders.suffix(file) in SUFFIXES for file in files) or any(
        folders.suffix(file) == ".npz" and file.is_file() and array_files.holds_meshes(file) for file in files
    )


def read_mesh_file(path: PathLike) -> Mesh:
    """The inverse of `writers.encode_mesh`. A file of points alone gives a mesh with no faces."""
    with reading(path := Path(path), values=True), VtkProcess() as vtk:
        mesh, name = _MESHES[_suffix(path, _MESHES)](path, vtk), f"shape {quote(folders.stem(path))}"
        if len(mesh.faces):
            return Mesh.of(mesh, name)
        return Mesh(_checks.points(mesh.vertices, name, dimension=3), np.empty((0, 3), np.int32))


def read_volume_file(path: PathLike) -> Volume:
    """The inverse of `writers.encode_volume`."""
    with reading(path := Path(path)):
        return label_maps.volume_of(_IMAGES[_suffix(path, _IMAGES)](path))
