"""Surfaces on Matplotlib axes, seen from +z. Meshes here are already placed on the page."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, TriMesh
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.tri import Triangulation
from numpy.typing import NDArray

from .._types import Floats
from ..report import style
from . import geometry, rotations
from .closure import closed
from .mesh import Mesh
from .raster.voxels import Crossings

_LIGHT = geometry.unit(np.array([-0.35, 0.5, 0.8]))
_OBLIQUE = rotations.about(np.array([[0.45, 0.2, 0.0]]))[0]  # so that a box shows more than one side
_DEPTH_CELLS = 160
_IN_AND_OUT = LinearSegmentedColormap.from_list("moves", [style.BLUE, "#f2f2f2", style.ORANGE])


def view(vertices: Floats) -> Floats:
    """Nearly along the thinnest axis, with the longest one across the page."""
    centred = vertices - vertices.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    axes = axes * np.where(((centred @ axes) ** 3).sum(axis=0) < 0, -1, 1)  # whatever signs LAPACK chose
    axes[:, 1] = np.cross(axes[:, 2], axes[:, 0])
    return np.asarray(axes @ _OBLIQUE)


def _normals(mesh: Mesh) -> Floats:
    return geometry.vertex_normals(closed(mesh))[0][: len(mesh.vertices)]


def _shade(axes: Any, mesh: Mesh, colours: Floats, ambient: float = 0.55) -> None:
    """With an RGB colour at each vertex. The faces are painted from the back to the front."""
    normals = geometry.unit(geometry.face_normals(mesh))
    light = ambient + (1 - ambient) * np.abs(normals @ _LIGHT)
    corners, tones = mesh.vertices[mesh.faces], colours[mesh.faces].mean(axis=1) * light[:, None]
    order = corners[..., 2].sum(axis=1).argsort()
    order = order[
        in_sight(mesh, mesh.vertices, spare=3)[mesh.faces[order]].any(axis=1) | _is_large(mesh)[order]
    ]
    if not len(order):
        return
    # Matplotlib paints a TriMesh in one call, where a PolyCollection makes a path of each face. A face has
    # corners of its own here, and so one tone.
    x, y = corners[order, :, :2].reshape(-1, 2).T
    faces = TriMesh(Triangulation(x, y, np.arange(len(x)).reshape(-1, 3)))
    faces.set(facecolor=tones[order].repeat(3, axis=0), rasterized=True, zorder=0.9, in_layout=False)
    axes.add_collection(faces, autolim=False)
    axes.update_datalim([(x.min(), y.min()), (x.max(), y.max())])


def _is_large(mesh: Mesh) -> NDArray[np.bool_]:
    """Such a face may show although its corners are hidden."""
    coordinates = np.ascontiguousarray(mesh.vertices.T)
    sizes = np.ptp(coordinates.take(mesh.faces.T, axis=1), axis=1).max(axis=0)
    return np.asarray(sizes > 0.05 * np.ptp(coordinates, axis=1).max())


def shade(axes: Any, mesh: Mesh, color: str, towards: Mesh | None = None) -> None:
    """In one colour; or in orange where it goes out `towards` another mesh, and in blue where it goes in."""
    colours = np.tile(to_rgb(color), (len(mesh.vertices), 1))
    if towards:
        moves = np.vecdot(towards.vertices - mesh.vertices, _normals(mesh))
        colours = _IN_AND_OUT(0.5 + moves / (2 * np.abs(moves).max() or 1))[:, :3]
    _shade(axes, mesh, colours)


def outline(axes: Any, mesh: Mesh, **pen: Any) -> None:
    """The lines where the surface turns away from the eye, as far as they can be seen."""
    facing = _normals(mesh)[:, 2]
    starts, ends = mesh.faces, np.roll(mesh.faces, -1, axis=1)
    crossed = (facing[starts] > 0) != (facing[ends] > 0)  # two edges of a face, or none
    starts, ends = starts[crossed], ends[crossed]
    shares = (facing[starts] / (facing[starts] - facing[ends]))[:, None]
    segments = ((1 - shares) * mesh.vertices[starts] + shares * mesh.vertices[ends]).reshape(-1, 2, 3)
    seen = segments[in_sight(mesh, segments.mean(axis=1)), :, :2]
    axes.add_collection(LineCollection(list(seen), capstyle="round", rasterized=True, **pen))


def in_sight(mesh: Mesh, points: Floats, spare: int = 1) -> NDArray[np.bool_]:
    """Whether points on a mesh are at its front, on any of the rays within `spare` cells of them."""
    from scipy.ndimage import minimum_filter

    whole, low = closed(mesh), mesh.vertices.min(axis=0)
    scale = _DEPTH_CELLS / (np.ptp(mesh.vertices, axis=0).max() or 1)
    placed = (whole.vertices - low) * scale + 2
    front = Crossings(Mesh(placed, whole.faces), (_DEPTH_CELLS + 5,) * 3, 2).greatest()
    x, y, z = ((points - low) * scale + 2).clip(0, _DEPTH_CELLS + 4).T
    return np.asarray(
        z + 1.5 >= minimum_filter(front, 2 * spare + 1)[x.round().astype(int), y.round().astype(int)]
    )


def paint(axes: Any, mesh: Mesh, colours: Floats) -> None:
    """From the front and from the back, one above the other if it is long and otherwise side by side."""
    front = (mesh.vertices - mesh.vertices.mean(axis=0)) @ view(mesh.vertices)
    width, height, _ = np.ptp(front, axis=0)
    turn, shift = ([1, -1, -1], [0, -1, 0]) if width > 1.5 * height else ([-1, 1, -1], [1, 0, 0])
    back = front * turn + np.array(shift) * (2 * (front @ shift).max() + 0.05 * width)
    for vertices in (front, back):
        _shade(
            axes, Mesh(vertices, mesh.faces), colours[:, :3], ambient=0.8
        )  # deep shade would pass for a value
    axes.autoscale_view()
