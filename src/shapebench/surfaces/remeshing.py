"""A new triangulation of a surface, which says nothing of the old one.

It is marching cubes on a grid that is turned and shifted at random, with every vertex put where the surface
crosses its edge of the grid. So the vertices' places, order and density depend on the region alone.
"""

import math

import numpy as np

from .._threads import checkpoint
from .._types import Floats
from ..errors import InputError
from . import geometry
from .marching import boundary_of
from .mesh import Mesh, Volume
from .raster.batches import Batch
from .raster.grid import MOST_SIDE
from .raster.pairs import Gauge
from .raster.voxels import Crossings
from .rotations import random_rotations

MOST_DISTANCE = 0.01  # from the true surface
LEAST_CELLS = 2000  # squares of the grid's spacing, in the area; a mesh has about 1.5 vertices for each

_NOISE = 3e-4  # of the measured distance
_PASSED = MOST_DISTANCE - 5 * _NOISE
_AIMED = 0.007
_MOST_NODES = 2**27
_NEAREST = 0.02  # to a node, as a share of an edge, so that no face is without area


def _on_nodes(
    mesh: Mesh, axes: Floats, spacing: float, rng: np.random.Generator
) -> tuple[Mesh, Floats, tuple[int, ...]]:
    """`mesh` in the indices of a grid along the columns of `axes`; where node 0 is; and the grid's shape."""
    turned = mesh.vertices @ axes
    origin = turned.min(axis=0) - spacing * (1 + rng.random(3))
    vertices = (turned - origin) / spacing
    shape = tuple(int(side) + 3 for side in vertices.max(axis=0))
    if math.prod(shape) > _MOST_NODES or max(shape) > MOST_SIDE:
        raise InputError(
            "a shape is too thin or too rough to be resampled: it needs a grid of "
            f"{' × '.join(map(str, shape))}, and the limit is {_MOST_NODES:,} nodes. Use less noise, or "
            "inputs='point-clouds'"
        )
    return Mesh(vertices, mesh.faces), origin, shape


def voxelised(mesh: Mesh, cells: float, rng: np.random.Generator) -> Volume:
    """The voxels whose centres are inside a closed mesh. Its area is that of `cells` of their sides."""
    spacing = math.sqrt(geometry.area(mesh) / cells)
    placed, origin, shape = _on_nodes(mesh, np.eye(3), spacing, rng)
    return Volume(Crossings(placed, shape, 2).inside(), origin, spacing)


def marched(mesh: Mesh, cells: float, rng: np.random.Generator) -> Mesh:
    """A new mesh of a closed one, on a grid of which `cells` squares make its area."""
    spacing, axes = math.sqrt(geometry.area(mesh) / cells), random_rotations(1, 180, rng)[0]
    placed, origin, shape = _on_nodes(mesh, axes, spacing, rng)
    crossings = [Crossings(placed, shape, axis) for axis in range(3)]
    made = boundary_of(
        crossings[2].inside(), lambda axis, nodes: crossings[axis].beyond(nodes).clip(_NEAREST, 1 - _NEAREST)
    )
    return Mesh((origin + spacing * made.vertices) @ axes.T, made.faces)


def remeshed(
    mesh: Mesh, cells: float, rng: np.random.Generator, most_cells: float = math.inf
) -> tuple[Mesh, float]:
    """A mesh within MOST_DISTANCE of a closed one, of at least `cells`; and how many such a shape needs.

    One of `most_cells` is taken however far it is.
    """
    while True:
        checkpoint()
        made = marched(mesh, cells, rng)
        distance = float(Gauge(Batch([mesh, made]), _NOISE).distances()[0]) if len(made.faces) else 1.0
        # The distance falls as the square of the spacing.
        needed = min(cells * min(distance / _AIMED, 4), most_cells)
        if distance <= _PASSED or cells >= most_cells:
            return made, max(needed, LEAST_CELLS)
        cells = needed
