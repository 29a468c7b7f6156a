"""Optimal-step non-rigid ICP (Amberg et al.), by trimesh."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .... import _checks, _threads
from ...._types import Floats, Progress
from ....errors import InputError
from ....methods.quiet import package
from ... import geometry
from ...carrying import template_mesh
from ...closure import Closure
from ...mesh import Mesh
from ...registration import Target
from ...topology import kept_faces
from ..posing import Posed
from .common import on_each_surface

_NAME = "trimesh-nricp"

# The package's own steps: the weights of smoothness, of given landmarks and of normals, and the iterations.
_STEPS = (0.01, 10, 0.5, 10), (0.02, 5, 0.5, 10), (0.03, 2.5, 0.5, 10), (0.01, 0, 0.0, 10)


def nricp(
    surfaces: Any,
    *,
    n_landmarks: int,
    n_vertices: int = 2000,
    stiffness: float = 1.0,
    distance_threshold: float = 0.1,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """Deform a mesh of a typical surface onto each surface, and project evenly spread points of it.

    Args:
        n_vertices: about how many that mesh has.
        stiffness: a factor on the weight of smoothness in each of the package's four steps.
        distance_threshold: beyond which a vertex has no partner, as a share of the mesh's bounding diagonal.
    """
    n_landmarks = _checks.count(n_landmarks, "n_landmarks", least=3)
    n_vertices = _checks.count(n_vertices, "n_vertices", least=50, most=100_000)
    stiffness = _checks.number(stiffness, "stiffness", least=1e-6)
    options = {
        "steps": [(stiffness * smoothness, *rest) for smoothness, *rest in _STEPS],
        "distance_threshold": _checks.number(distance_threshold, "distance_threshold", least=1e-6),
    }
    trimesh, _ = package("trimesh", _NAME), package("rtree", _NAME)

    def prepare(together: Posed) -> Callable[[Target], Floats]:
        meshes = [i for i, shape in enumerate(together.shapes) if isinstance(shape, Mesh)]
        if not meshes:
            raise InputError(
                f"{_NAME} deforms a mesh, so it cannot work on point clouds alone; give it meshes or "
                "volumes, or use pycpd-3d"
            )
        typical = together.target(together.reference if together.reference in meshes else meshes[0])
        template = _facing_out(template_mesh(typical.locator.mesh, n_vertices))
        weights = geometry.spread_evenly(template, n_landmarks)

        def register(target: Target) -> Floats:
            # It rescales its arguments in place, so each call gets its own. Processing would merge vertices.
            def own(mesh: Mesh) -> Any:
                return trimesh.Trimesh(mesh.vertices.copy(), mesh.faces.copy(), process=False)

            mesh = target.locator.mesh
            is_cloud = target.samples is mesh.vertices
            onto = mesh.vertices.copy() if is_cloud else own(_facing_out(mesh))
            moved = trimesh.registration.nricp_amberg(own(template), onto, use_faces=not is_cloud, **options)
            return np.asarray(weights @ moved)

        return register

    return on_each_surface(surfaces, prepare, _threads.resolve(threads), progress)


def _facing_out(mesh: Mesh) -> Mesh:
    """The package pairs no points whose normals are opposed, and cannot use a face that has no area."""
    closure = Closure.of(mesh)
    own, outwards = closure.uncapped(mesh.vertices), geometry.outwards(closure.mesh(mesh.vertices))
    areas = np.linalg.norm(geometry.face_normals(own), axis=1)
    return kept_faces(Mesh(own.vertices, own.faces[:, ::outwards]), areas > 0)
