"""A 3.6 × 3 box with a hemisphere of radius 0.6 on top, whose centre is normal about the middle.

The floor slopes along both x and y, so no turn or mirror maps the box onto itself. The vertices are linear
in the centre, so the model is exact: two modes, with no population and no alignment.
"""

import numpy as np

from ..._types import Floats, Indices
from ...model import PointDistributionModel
from ..kind import Surface
from ..mesh import Mesh

_HALF_SIDES = np.array([1.8, 1.5])
_DEPTH, _SLOPES = 0.7, np.array([0.12, 0.06])  # of the floor, below the top at z = 0
_RADIUS = 0.6
_DEVIATIONS = np.array([0.24, 0.18])

# The top is made of rings round its middle, and the inner ones form the bump. The walls are made of layers.
_RINGS, _BUMP_RINGS, _LAYERS = 12, 6, 4


def _lattice() -> tuple[Indices, Indices]:
    """The whole-numbered points on a block whose top is centred on the origin, and their triangles."""
    low, high = np.array([-_RINGS, -_RINGS, -_LAYERS]), np.array([_RINGS, _RINGS, 0])
    triangles = []
    for axis in range(3):
        across = [(axis + 1) % 3, (axis + 2) % 3]
        corners = np.mgrid[*(slice(low[k], high[k]) for k in across)].reshape(2, -1).T
        squares = corners[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
        # Diagonals point away from the middle, so that no triangle has all three corners on one ring.
        turned = (corners[:, 0] < 0) != (corners[:, 1] < 0)
        squares[turned] = np.roll(squares[turned], 1, axis=1)
        for level, halves in (high[axis], [(0, 1, 2), (0, 2, 3)]), (low[axis], [(2, 1, 0), (3, 2, 0)]):
            side = np.full((len(squares), 2, 3, 3), level)
            side[..., across] = squares[:, halves]
            triangles.append(side.reshape(-1, 3))
    nodes, faces = np.unique(np.concatenate(triangles), axis=0, return_inverse=True)
    return nodes, faces.reshape(-1, 3)


def surface(centre: Floats) -> Mesh:
    """With the bump at this x and y. The flat part of the top stretches between its foot and the rim."""
    nodes, faces = _lattice()
    plan = nodes[:, :2] / _RINGS * _HALF_SIDES
    vertices = np.column_stack([plan, nodes[:, 2] / _LAYERS * (_DEPTH + plan @ _SLOPES)])

    top = nodes[:, 2] == 0
    rings = np.abs(nodes[top, :2]).max(axis=1, keepdims=True)
    outwards = nodes[top] / np.maximum(rings, 1)
    headings = np.tan(np.pi / 4 * outwards)  # at equal angles round a ring
    headings /= np.maximum(np.linalg.norm(headings, axis=1, keepdims=True), 1)
    polar = np.pi / 2 * np.minimum(rings / _BUMP_RINGS, 1)
    bump = np.append(centre, 0) + _RADIUS * (np.sin(polar) * headings + np.cos(polar) * [0, 0, 1])
    to_rim = np.maximum(rings - _BUMP_RINGS, 0) / (_RINGS - _BUMP_RINGS)
    vertices[top] = (1 - to_rim) * bump + to_rim * outwards * np.append(_HALF_SIDES, 0)
    return Mesh(vertices, faces.astype(np.int32))


def model() -> PointDistributionModel:
    mean = surface(np.zeros(2))
    slides = np.array([surface(centre).vertices - mean.vertices for centre in np.diag(_DEVIATIONS)])
    variances = np.square(slides).sum(axis=(1, 2))
    modes = slides / np.sqrt(variances)[:, None, None]
    moments = {"mean": mean.vertices, "modes": modes, "variances": variances}
    return PointDistributionModel.from_moments(moments, Surface(mean.faces))
