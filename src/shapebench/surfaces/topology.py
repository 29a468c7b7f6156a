"""The parts and the handles of a mesh whose faces share their vertices."""

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from . import geometry
from .closure import sides
from .mesh import Mesh


def parts(mesh: Mesh) -> tuple[Indices, Floats]:
    """The connected part that each face is in, from the largest; and each part's share of the area."""
    a, b = (mesh.faces[:, k : k + 2].ravel().astype(np.int64) for k in (0, 1))
    labels = sides(len(mesh.vertices), a, b, np.zeros(len(a), bool))[0]  # none clash, so each part agrees
    labels = np.unique(labels[mesh.faces[:, 0]], return_inverse=True)[1]
    areas = np.bincount(labels, np.linalg.norm(geometry.face_normals(mesh), axis=1))
    order = np.argsort(-areas, kind="stable")
    return order.argsort()[labels], areas[order] / areas.sum()


def kept_faces(mesh: Mesh, keep: NDArray[np.bool_]) -> Mesh:
    """Those faces, and only the vertices that they use."""
    used = np.zeros(len(mesh.vertices), bool)
    used[faces := mesh.faces[keep]] = True
    return Mesh(mesh.vertices[used], (used.cumsum(dtype=np.int32) - 1)[faces])


def euler_number(mesh: Mesh) -> int:
    """Of a closed mesh: 2 for each part, less 2 for each handle."""
    return int(np.count_nonzero(np.bincount(mesh.faces.ravel()))) - len(mesh.faces) // 2
