"""Telling a scan that is cut short from a whole one of an unusual shape, whatever their sizes.

Once its size is taken out, half of a long, smooth structure is no further from the mean than a stubby whole
one is. But it is nearer to a piece of a typical scan than to all of it.
"""

import numpy as np
from numpy.typing import NDArray

from .._threads import parallel_map
from .._types import Singles
from . import geometry, oriented, pose_search
from .closure import closed
from .mesh import Mesh
from .topology import kept_faces

_KEPT = 0.5, 0.75  # of the typical scan's length, from either end
_SAMPLES = 2048
_CLEARLY = 1.15  # times nearer to a piece. The shortest of a large sound set are a little nearer to one


def _sampled(mesh: Mesh) -> Singles:
    """A cut may have been capped or left open, so all are capped."""
    return oriented.sampled(closed(mesh), _SAMPLES)[0]


def _pieces(mesh: Mesh) -> list[Mesh]:
    """Cut across the longest axis."""
    centres = mesh.vertices[mesh.faces].mean(axis=1)
    areas = np.linalg.norm(geometry.face_normals(mesh), axis=1)
    along = centres @ np.linalg.eigh(np.cov(centres.T, aweights=areas, bias=True))[1][:, -1]
    ends = along - along.min(), along.max() - along
    return [kept_faces(mesh, end <= share * end.max()) for share in _KEPT for end in ends]


def cut_short(meshes: list[Mesh], typical: Mesh, threads: int) -> NDArray[np.bool_]:
    """Whether each of `meshes`, in either hand, fits a piece of `typical` clearly better than the whole."""
    if not meshes:
        return np.zeros(0, bool)
    references = parallel_map(_sampled, [typical, *_pieces(typical)], threads)
    hands = [(points, points * oriented.REFLECTION) for points in parallel_map(_sampled, meshes, threads)]
    pairs = [(reference, hand) for both in hands for reference in references for hand in both]
    misses = parallel_map(lambda pair: pose_search.search(*pair).miss, pairs, threads)
    least = np.reshape(misses, (len(meshes), -1, 2)).min(axis=2)
    return np.asarray(least[:, 0] > _CLEARLY * least[:, 1:].min(axis=1))
