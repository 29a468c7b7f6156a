"""Step C1 for surfaces: from meshes that are in correspondence to a true model."""

from typing import Any, get_args

import numpy as np

from .. import _checks, alignment
from .._blas import single_threaded_blas
from ..errors import InputError
from ..findings import Finding, Fit, Spelling, Suspects, keyword, labels_of, survivors
from ..model import PointDistributionModel
from . import screening
from .mesh import Faces, Mesh, named
from .mesh_sets import solids

_SAME_VERTICES = (
    "A model needs meshes in correspondence, with the same vertices in the same order: register them first"
)


def model_from_surfaces(
    surfaces: Any, *, mirror: bool = False, suspects: Suspects = "refuse"
) -> PointDistributionModel:
    """Build a true model from meshes in any poses (step C1): Procrustes alignment to unit norm, and Eq. 1.

    Args:
        surfaces: at least two meshes in correspondence: vertex k is the same place on each.
        mirror: whether to mirror the meshes that are mirror images of the majority.
        suspects: what to do about meshes that would ruin the model: "refuse", "leave-out" or "keep".

    Raises:
        ScreeningError: for mirror images, stray vertices, or vertices in another order.
    """
    return fit_surfaces(surfaces, mirror, suspects).model


def _triangles(faces: Faces) -> bytes:
    """Whatever their order and their winding."""
    corners = np.sort(faces, axis=1)
    return corners[np.lexsort(corners.T)].tobytes()


@single_threaded_blas()
def fit_surfaces(surfaces: Any, mirror: bool, suspects: Suspects, spell: Spelling = keyword) -> Fit:
    """`model_from_surfaces`, with options named by `spell`."""
    mirror = _checks.flag(mirror, "mirror")
    _checks.choice(suspects, "suspects", get_args(Suspects))
    meshes = {name: Mesh.of(shape, name) for name, shape in named(surfaces, "surfaces")}
    if len(meshes) < 2:
        raise InputError(f"a model needs at least 2 surfaces, got {len(meshes)}")
    (first_name, first), *others = meshes.items()
    for name, mesh in others:
        if len(mesh.vertices) != len(first.vertices):
            counts = (
                f"{first_name} has {len(first.vertices):,} vertices and {name} has {len(mesh.vertices):,}"
            )
            raise InputError(f"{counts}. {_SAME_VERTICES}")
        if not np.array_equal(mesh.faces, first.faces) and _triangles(mesh.faces) != _triangles(first.faces):
            raise InputError(f"{first_name} and {name} have different faces. {_SAME_VERTICES}")
    solids(list(meshes.items()))

    vertices, remarks = np.array([mesh.vertices for mesh in meshes.values()]), []
    if mirror and (flipped := screening.mirrored(vertices)).any():
        vertices[flipped, :, 0] *= -1
        remarks.append(Finding(np.flatnonzero(flipped), "mirrored to match the majority"))
    labels, used, findings = labels_of(surfaces, len(vertices)), np.arange(len(vertices)), []
    remedy = f"To mirror them, pass {spell('mirror', True)}."
    while suspects != "keep" and (found := screening.screen(vertices[used], remedy)):
        findings += [finding.among(used) for finding in found]
        used = survivors(findings, labels, suspects, spell)
    model = PointDistributionModel.fit(
        alignment.align(vertices[used]), faces=first.faces, procrustes_aligned=True
    )
    return Fit(model, len(used), [finding.left_out() for finding in findings] + remarks)
