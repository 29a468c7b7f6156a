"""Reading a user's landmarks without being told whether they are 2D or 3D."""

from pathlib import Path
from typing import Any

import numpy as np

from .. import kinds
from ..errors import FormatError, InputError
from ..io import folders
from ..io.shapes import Shapes
from . import options


def read(path: Path, dimension: int | None, reading: dict[str, Any]) -> Shapes:
    """From a file, a folder of files, meshes in correspondence, or the folder that `correspond` wrote.

    `dimension` settles a file that can be read either way.
    """
    from ..surfaces.readers.read import holds_surfaces, read_surfaces

    path.stat()
    if "pattern" not in reading and all((path / name).is_file() for name in ("aligned.csv", "specimens.csv")):
        path, reading = path / "aligned.csv", {}  # in its landmarks.csv, mirror images are as they came
    if holds_surfaces(path, reading.get("pattern")):
        meshes = read_surfaces(path, **options.for_surfaces(reading))
        return Shapes((mesh.vertices for mesh in meshes), meshes.ids, dimension=3)
    reading = folders.one_frame_of_particles(path, reading)
    found, errors = {}, {}
    for kind in kinds.every():
        try:
            found[kind.dimension] = kind.read(path, **reading)
        except InputError as error:
            errors[kind.dimension] = error
    if not found:
        if dimension or len({str(error).partition(";")[0] for error in errors.values()}) == 1:  # one fault
            raise errors[dimension or 2]
        raise FormatError("\n".join(f"read as {d}D, {error}" for d, error in errors.items()))
    # Rows of shape, x and y also make one shape in 3D; and ShapeWorks gives points of a plane a constant z.
    sets = [shapes for shapes in found.values() if len(shapes) > 1] or [next(iter(found.values()))]
    if len(sets) == 1 or not any(np.ptp(points[:, 2]) for points in found[3]):
        return sets[0]
    if dimension is None:
        raise FormatError(
            f"{path}: it holds either {len(found[2][0])} points in 2D or {len(found[3][0])} in 3D for each "
            "shape; pass --dimension 2 or --dimension 3"
        )
    return found[dimension]
