"""What the readers of mesh files share: the limits on their size, and cutting polygons into triangles.

A reader returns a `Mesh` as the file has it, perhaps with no faces. `read.py` checks its values.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._types import Indices
from ...io.formats.base import Unreadable
from ...io.formats.limits import within
from ..mesh import MAX_FACES, MAX_VERTICES, Mesh

CUT_SHORT = "is the file cut short?"


def check_size(n_vertices: int = 0, n_faces: int = 0) -> None:
    """For the counts that a file declares, before it is parsed."""
    if n_faces > MAX_FACES:
        raise Unreadable(f"it has {n_faces:,} faces, and the limit is {MAX_FACES:,}; decimate it")
    within(n_vertices, MAX_VERTICES, "vertices")


def unchecked_mesh(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    indices: NDArray[Any] = np.asarray(faces, np.int64)  # in 32 bits, a wild index could wrap round
    return Mesh(np.asarray(vertices, np.float64).reshape(-1, 3), indices.reshape(-1, 3))


def triangles(corners: Indices, starts: Indices, sizes: Indices, *, strips: bool = False) -> Indices:
    """The triangles of polygons, or of strips, each of which is `corners[start : start + size]`.

    A polygon becomes a fan round its first corner. That does not depend on where the vertices lie, so meshes
    with the same polygons get the same triangles.
    """
    counts = np.maximum(sizes - 2, 0)
    check_size(n_faces=int(counts.sum()))
    first = np.repeat(starts, counts)
    step = np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
    odd = step % 2  # every other triangle of a strip is listed backwards
    offsets = [step + odd, step + 1 - odd, step + 2] if strips else [0 * step, step + 1, step + 2]
    return np.asarray(corners[first[:, None] + np.column_stack(offsets)], np.int64)
