"""From landmarks on scans to meshes in correspondence: a mesh of one scan is carried onto all the others."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._types import Floats
from ..alignment import Similarities
from . import geometry, remeshing, warp
from .closure import closed
from .geometry import Locator
from .mesh import Mesh
from .topology import euler_number, kept_faces

_CANDIDATES = 12  # for a template without defects
_VERTICES_A_CELL = 1.5


def _off_caps(made: Mesh, scan: Mesh, cells: float) -> Mesh:
    """A new mesh of a capped scan, without the faces that lie on the caps."""
    near = Locator(scan).distances(made.vertices) < 0.25 * np.sqrt(geometry.area(made) / cells)
    return kept_faces(made, near[made.faces].all(axis=1))


def template_mesh(mesh: Mesh, n_vertices: int) -> Mesh:
    """An even mesh of the same surface, with about so many vertices."""
    cells = n_vertices / _VERTICES_A_CELL
    return _off_caps(remeshing.marched(closed(mesh), cells, np.random.default_rng(0)), mesh, cells)


def sound_template(order: Sequence[int], scans: Sequence[Mesh]) -> tuple[int, Mesh]:
    """The first scan whose new mesh has the parts and handles that most scans have, and that mesh.

    A handle in the template would be in every shape of the model.
    """
    numbers = {i: euler_number(closed(scans[i])) for i in order[: 4 * _CANDIDATES]}
    usual, tried = statistics.mode(numbers.values()), []
    for i in [i for i, number in numbers.items() if number == usual][:_CANDIDATES]:
        # A mesh much finer than the scan's own would only follow the steps of its voxels.
        most = max(2 * remeshing.LEAST_CELLS, len(scans[i].vertices))
        made, cells = remeshing.remeshed(
            closed(scans[i]), remeshing.LEAST_CELLS, np.random.default_rng(0), most
        )
        tried.append((abs(euler_number(made) - usual), i, made, cells))
        if not tried[-1][0]:
            break
    _, i, made, cells = min(tried, key=lambda trial: trial[0])
    return i, _off_caps(made, scans[i], cells)


def _moved(mesh: Mesh, poses: Similarities, i: int) -> Mesh:
    return Mesh(mesh.vertices @ poses.matrices[i] + poses.shifts[i], mesh.faces)


def joining(aligned: Floats, poses: Similarities, scans: Sequence[Mesh], threads: int) -> dict[str, Any]:
    """The keywords of a `Surface` for (n, m, 3) landmarks, which `poses` have taken from their scans."""
    medoid, mesh = sound_template(warp.by_likeness(aligned).tolist(), scans)
    template = _moved(mesh, poses, medoid).vertices
    return {
        "faces": mesh.faces,
        **warp.fit(aligned, medoid, template, lambda i: _moved(scans[i], poses, i), threads),
    }
