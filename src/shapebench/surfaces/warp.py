"""From m points with no faces to a surface: a thin-plate spline carries one true mesh along with them.

The spline is linear in the points, so a Gaussian over them is a Gaussian over that mesh's vertices. The mesh
gives only its geometry: nothing here uses which vertex is which on another shape.
"""

from collections.abc import Callable

import numpy as np

from .. import _checks
from .._threads import parallel_map
from .._types import Floats, Indices
from ..alignment import Similarities
from .closure import Closure
from .geometry import Locator, rms_radius
from .mesh import Faces, Mesh

_SMOOTHING = 1e-7  # of the rms radius; anchors that coincide then share their weight
_FLAT = 1e-4  # anchors that spread less than this in a direction say nothing of stretch along it
_CHECKED_SHAPES = 24
_REFINEMENTS = 2


def weights(template: Floats, anchors: Floats) -> Floats:
    """(v, m): how the vertices of `template` move with the `anchors`, under the 3D spline's kernel, −r."""
    from scipy.spatial.distance import cdist

    m, centre, radius = len(anchors), anchors.mean(axis=0), rms_radius(template)
    _checks.require_memory(8 * m * (3 * len(template) + 4 * m), f"warping {len(template):,} vertices")
    sources, targets = (anchors - centre) / radius, (template - centre) / radius
    spreads, axes = np.linalg.eigh(sources.T @ sources / m)
    axes = axes[:, spreads > _FLAT**2]

    def terms(points: Floats) -> Floats:
        return np.column_stack([-cdist(points, sources), np.ones(len(points)), points @ axes])

    top = terms(sources)
    top[:, :m] += _SMOOTHING * np.eye(m)
    system = np.block([[top], [top[:, m:].T, np.zeros((1 + axes.shape[1],) * 2)]])
    return np.asarray(terms(targets) @ np.linalg.inv(system)[:, :m])


def by_likeness(posed: Floats) -> Indices:
    """The shapes in order of their landmarks' distance from the mean. The first is the *medoid*."""
    return np.argsort(np.square(posed - posed.mean(axis=0)).sum(axis=(1, 2)), kind="stable")


def fit(
    posed: Floats, medoid: int, template: Floats, surface: Callable[[int], Mesh], threads: int
) -> dict[str, Floats]:
    """The `template`, `anchors` and `offsets` of a `Surface` for (n, m, 3) landmarks, each on its `surface`.

    The template is a mesh of the medoid. It has bumps of its own between the landmarks, which would be in
    every sample. The offsets take them out: they are the mean step from a few shapes' warped templates to
    their surfaces.
    """
    anchors, checked = posed[medoid], range(min(len(posed), _CHECKED_SHAPES))
    warped = template + weights(template, anchors) @ (posed[checked] - anchors)
    surfaces = parallel_map(lambda i: Locator(surface(i)), checked, threads)
    offsets = np.zeros_like(template)
    for _ in range(_REFINEMENTS):
        feet = parallel_map(lambda i, at=warped + offsets: surfaces[i].nearest(at[i]), checked, threads)  # type: ignore[misc]
        offsets = np.mean(feet - warped, axis=0)
    return {"template": template, "anchors": anchors, "offsets": offsets}


def fit_to_key(
    posed: Floats, poses: Similarities, true: Floats, faces: Faces, threads: int
) -> dict[str, Floats]:
    """With the true meshes as the surfaces. `poses` take their vertices to where the landmarks are."""

    def vertices(i: int) -> Floats:
        return np.asarray(true[i] @ poses.matrices[i] + poses.shifts[i])

    template = vertices(medoid := by_likeness(posed)[0])
    closure = Closure.of(Mesh(template, faces))
    return fit(posed, medoid, template, lambda i: closure.mesh(vertices(i)), threads)
