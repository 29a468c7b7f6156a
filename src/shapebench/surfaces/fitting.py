"""Step C1 for surfaces: from meshes in correspondence, or from raw scans, to a true model."""

from collections import Counter
from typing import Any, get_args

import numpy as np

from .. import _checks, _threads, alignment
from .._blas import single_threaded_blas
from .._types import Floats, Progress
from ..errors import InputError
from ..findings import Finding, Fit, Spelling, Suspects, keyword, labels_of, survivors
from ..model import PointDistributionModel
from ..study.arguments import MethodLike
from . import screening
from .geometry import Locator
from .kind import Surface
from .mesh import Mesh, Surfaces, meshed, named
from .mesh_sets import solids


def model_from_surfaces(
    surfaces: Any,
    *,
    method: MethodLike | None = None,
    n_landmarks: int | None = None,
    mirror: bool = False,
    suspects: Suspects = "refuse",
    threads: int | None = None,
    progress: Progress | None = None,
) -> PointDistributionModel:
    """Build a true model from meshes in any poses (step C1): Procrustes alignment to unit norm, and Eq. 1.

    Meshes that have the same triangles are taken to be in correspondence: vertex k is the same place on each.
    Any others are registered first, and the model's `made_by` names the method.

    Args:
        surfaces: at least two meshes or volumes, as from `read_surfaces`.
        method: what registers them, as in `correspond`. If one is named, any correspondence is ignored.
        n_landmarks: how many it places. They carry one mesh onto every scan.
        mirror: whether to mirror the meshes that are mirror images of the majority.
        suspects: what to do about meshes that would ruin the model: "refuse", "leave-out" or "keep".
        threads, progress: for the registration.

    Raises:
        ScreeningError: for mirror images, stray vertices, vertices in another order, or another structure.
    """
    return fit_surfaces(
        surfaces, mirror, suspects, method=method, n_landmarks=n_landmarks, threads=threads, progress=progress
    ).model


@single_threaded_blas()
def fit_surfaces(
    surfaces: Any,
    mirror: bool,
    suspects: Suspects,
    spell: Spelling = keyword,
    *,
    method: MethodLike | None = None,
    n_landmarks: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Fit:
    """`model_from_surfaces`, with options named by `spell`."""
    mirror, threads = _checks.flag(mirror, "mirror"), _threads.resolve(threads)
    _checks.choice(suspects, "suspects", get_args(Suspects))
    given = named(surfaces, "surfaces")
    if len(given) < 2:
        raise InputError(f"a model needs at least 2 surfaces, got {len(given)}")
    meshes = [(name, Mesh.of(meshed(s), name)) for name, s in given]
    scans = [mesh for _, mesh in meshes]
    if method is None and 2 * len(odd := _odd_ones(scans)) < len(meshes):
        if n_landmarks is not None:
            raise InputError(
                "the meshes are in correspondence, so their vertices are the landmarks. To place others, "
                f"pass {spell('method', Surface.best_method)}"
            )
        return _fit_vertices(meshes, odd, labels_of(surfaces, len(meshes)), mirror, suspects, spell)

    from ..specimens.correspond import put_in_correspondence

    shapes = Surfaces(scans, surfaces.ids) if hasattr(surfaces, "ids") else scans
    found = put_in_correspondence(
        Surface(), shapes, method, n_landmarks, mirror, suspects, spell, threads=threads, progress=progress
    )
    kind = found.model.kind
    assert isinstance(kind, Surface)

    def carried(i: int) -> Floats:
        """The warp follows the landmarks, and the nearest points of the scan give the detail between them."""
        return Locator(found.aligned_shape(i)).nearest(kind.mesh(found.aligned[i]).vertices)

    vertices = np.array(_threads.parallel_map(carried, range(len(found.ids)), threads))
    model = PointDistributionModel.fit(
        alignment.align(vertices), faces=kind.faces, procrustes_aligned=True, made_by=found.model.made_by
    )
    return Fit(model, len(vertices), found.as_fit().remarks)


def _odd_ones(meshes: list[Mesh]) -> list[int]:
    """Those that lack the commonest triangles, in any order and winding."""
    keys: list[tuple[int, int]] = []
    for mesh, previous in zip(meshes, [None, *meshes], strict=False):
        if previous and np.array_equal(mesh.faces, previous.faces):
            keys.append((len(mesh.vertices), keys[-1][1]))
        else:
            corners = np.sort(mesh.faces, axis=1)
            keys.append((len(mesh.vertices), hash(corners[np.lexsort(corners.T)].tobytes())))
    commonest = Counter(keys).most_common(1)[0][0]
    return [i for i, key in enumerate(keys) if key != commonest]


def _fit_vertices(
    meshes: list[tuple[str, Mesh]],
    odd: list[int],
    labels: Any,
    mirror: bool,
    suspects: Suspects,
    spell: Spelling,
) -> Fit:
    """Of meshes that are in correspondence, but for the `odd` ones. Registering all would throw that away."""
    fault = "most meshes are in correspondence, but some have other vertices or faces"
    remedy = f"To register them all afresh, pass {spell('method', Surface.best_method)}."
    findings = [Finding(np.array(odd), fault, remedy, can_keep=False)] if odd else []
    used = survivors(findings, labels, suspects, spell)
    solids([meshes[i] for i in used])

    vertices, remarks = np.array([meshes[i][1].vertices for i in used]), []
    if mirror and (flipped := screening.mirrored(vertices)).any():
        vertices[flipped, :, 0] *= -1
        remarks.append(Finding(used[flipped], screening.MIRRORED))
    while suspects != "keep" and (found := screening.screen(vertices, screening.mirror_remedy(spell))):
        findings += [finding.among(used) for finding in found]
        used, before = survivors(findings, labels, suspects, spell), used
        vertices = vertices[np.isin(before, used)]
    model = PointDistributionModel.fit(
        alignment.align(vertices), faces=meshes[used[0]][1].faces, procrustes_aligned=True
    )
    return Fit(model, len(used), [finding.left_out() for finding in findings] + remarks)
