"""A challenge's surfaces as files: one for each and a ShapeWorks project that lists them, or NumPy arrays."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks
from ..errors import FormatError
from ..io.archive import blaming, write_archive
from ..io.atomic import atomic_write, check_writable
from ..io.shapes import numbered_ids
from .mesh import Mesh, Surfaces, Volume, is_mesh

FORMAT_VERSION = 2  # of a challenge; the first that holds surfaces

_NO_FACES = np.empty((0, 3), np.int32)


def to_arrays(shapes: Any) -> dict[str, Any]:
    """Meshes and volumes are laid end to end, with their sizes. Each mesh's indices count from 0."""
    if is_mesh(shapes[0]):
        arrays = {
            name: [np.asarray(getattr(mesh, name)) for mesh in shapes] for name in ("vertices", "faces")
        }
        counts = {f"n_{name}": list(map(len, parts)) for name, parts in arrays.items()}
        return counts | {f"all_{name}": np.concatenate(parts) for name, parts in arrays.items()}
    if isinstance(shapes[0], Volume):
        return {
            "bits": np.concatenate([np.packbits(volume.mask) for volume in shapes]),
            "sizes": [volume.mask.shape for volume in shapes],
            "origins": [volume.origin for volume in shapes],
            "spacings": [volume.spacing for volume in shapes],
        }
    return {"surfaces": np.asarray(shapes)}


def _split(whole: Any, counts: Any) -> list[Any]:
    if counts.sum() != len(whole) or (counts < 0).any():
        raise ValueError("its arrays disagree in size")
    return np.split(whole, counts.cumsum()[:-1])


def from_arrays(arrays: Mapping[str, Any]) -> Any:
    members: list[Any]
    if "all_vertices" in arrays:
        parts = (_split(arrays[f"all_{name}"], arrays[f"n_{name}"]) for name in ("vertices", "faces"))
        members = [Mesh.of(Mesh(*pair), f"surface {i}") for i, pair in enumerate(zip(*parts, strict=True))]
    elif "bits" in arrays:
        sizes, origins = arrays["sizes"], _checks.points(arrays["origins"], "origins", dimension=3)
        bits = _split(arrays["bits"], (sizes.prod(axis=1) + 7) // 8)
        masks = (
            np.unpackbits(b, count=s.prod()).view(bool).reshape(s) for b, s in zip(bits, sizes, strict=True)
        )
        members = [Volume(*parts) for parts in zip(masks, origins, arrays["spacings"].tolist(), strict=True)]
    else:
        return _checks.frozen(_checks.landmarks(arrays["surfaces"], "surfaces", dimension=3))
    return Surfaces(members, numbered_ids(len(members))).frozen()


def write_surfaces(
    path: Path, shapes: Any, ids: Sequence[str], n_landmarks: int, overwrite: bool
) -> list[Path]:
    """`path` is an archive, or else a project, beside which the surfaces' own files go."""
    if path.suffix == ".npz":
        arrays = to_arrays(shapes) | {"ids": ids, "n_landmarks": n_landmarks}
        write_archive(path, "challenge", FORMAT_VERSION, arrays, overwrite=overwrite)
        return [path]
    from . import writers

    names = [f"{name}.{'nrrd' if isinstance(shapes[0], Volume) else 'ply'}" for name in ids]
    for name in names:
        check_writable(path.with_name(name), overwrite=overwrite)
    earlier: dict[str, Path] = {}
    with contextlib.suppress(OSError, FormatError):
        earlier = _listed(path)
    for name, shape in zip(names, shapes, strict=True):
        if isinstance(shape, Volume):
            content = writers.encode_volume(shape)
        else:
            mesh = Mesh.of(shape, name) if is_mesh(shape) else Mesh(np.asarray(shape), _NO_FACES)
            content = writers.encode_mesh(mesh, ".ply")
        with atomic_write(path.with_name(name), overwrite=overwrite) as file:
            file.write(content)
    # The surfaces differ in size, so ShapeWorks must scale them before it compares them.
    settings = {"number_of_particles": str(n_landmarks), "procrustes": "true", "procrustes_scaling": "true"}
    data = [{"name": label, "shape_1": name} for label, name in zip(ids, names, strict=True)]
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(
            json.dumps(
                {"data": data, "groom": {}, "optimize": settings, "project": {"version": "2"}}, indent=2
            ).encode()
        )
    # A larger challenge that was here would leave surfaces that look like part of this one.
    if tuple(earlier) == numbered_ids(len(earlier)):
        for label, stale in earlier.items():
            if stale.name not in names and stale.stem == label:
                stale.unlink(missing_ok=True)
    return [path, *map(path.with_name, names)]


def _listed(project: Path) -> dict[str, Path]:
    """The files that a project lists, by id, in the ids' order. They lie beside it."""
    with blaming(project, "project"):
        data = json.loads(project.read_bytes())["data"]
        return dict(sorted((str(row["name"]), project.with_name(row["shape_1"])) for row in data))


def read_project(path: Path) -> tuple[Any, tuple[str, ...]]:
    """The surfaces that `write_surfaces` listed in a project, and their ids."""
    from .readers.read import read_mesh_file, read_volume_file

    files = _listed(path)
    members: list[Any] = [
        (read_volume_file if f.suffix == ".nrrd" else read_mesh_file)(f) for f in files.values()
    ]
    if members and is_mesh(members[0]) and not len(members[0].faces):
        with blaming(path, "project"):
            return _checks.landmarks([cloud.vertices for cloud in members], "clouds", dimension=3), tuple(
                files
            )
    return Surfaces(members, files), tuple(files)
