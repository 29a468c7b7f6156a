"""Marching cubes: a closed, manifold mesh round the nodes of a grid that are inside a region.

A vertex lies on each edge of the grid that has one end inside. It takes no field to interpolate, as the
libraries' versions do, so the caller can put each vertex exactly where a surface crosses its edge.

Corner c of a cube is at its bits (c & 1, c >> 1 & 1, c >> 2). An edge is its axis and its lower corner.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices
from .mesh import Mesh

_Edge = tuple[int, int]
_MOST_TRIANGLES = 5


def _sides() -> list[list[int]]:
    """The corners of each of a cube's sides, counter-clockwise from outside."""
    sides = []
    for axis in range(3):
        u, v = 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
        sides += [[0, v, u | v, u], [corner | 1 << axis for corner in (0, u, u | v, v)]]
    return sides


def _edge(a: int, b: int) -> _Edge:
    return (a ^ b).bit_length() - 1, a & b


def _triangles(case: int) -> list[tuple[_Edge, ...]]:
    """For a cube whose inside corners are the bits of `case`.

    On each side, a segment cuts off each run of inside corners. The next cube sees the same segments, so the
    mesh has no cracks. The segments join into loops, and a fan fills each.
    """
    following, on_sides = {}, []
    for side in _sides():
        steps = list(zip(side, side[1:] + side[:1], strict=True))
        crossed = [(_edge(a, b), case >> b & 1) for a, b in steps if (case >> a ^ case >> b) & 1]
        for (edge, enters), (next_edge, _) in zip(crossed, crossed[1:] + crossed[:1], strict=True):
            if enters:
                following[edge] = next_edge
        on_sides.append({_edge(a, b) for a, b in steps})
    triangles: list[tuple[_Edge, ...]] = []
    while following:
        loop = [min(following)]
        while (edge := following.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        # A diagonal that lay in a side could coincide with one of the next cube's.
        while any({loop[0], far} <= side for far in loop[2:-1] for side in on_sides):
            loop.append(loop.pop(0))
        triangles += [(loop[0], *pair) for pair in itertools.pairwise(loop[1:])]
    return triangles


@functools.cache
def _table() -> Indices:
    """By case, triangle and vertex: the axis and the corner of its edge, or −1."""
    table = np.full((256, _MOST_TRIANGLES, 3, 2), -1)
    for case in range(1, 255):
        triangles = _triangles(case)
        table[case, : len(triangles)] = triangles
    return table


def boundary_of(inside: NDArray[np.bool_], along: Callable[[int, Indices], Floats] | None = None) -> Mesh:
    """The mesh round the true entries of a 3D array, in its indices and facing outwards. It may be empty.

    `along(axis, nodes)` says how far, from 0 to 1, the vertices lie along the edges that start at those
    (k, 3) nodes. By default they are half-way.
    """
    padded = np.ascontiguousarray(np.pad(inside, 1), np.uint8)
    strides, flat = np.array(padded.strides), padded.ravel()
    # The padding is outside, so an edge or a cube that wraps round the end of the array is not crossed.
    cases = flat
    for axis, stride in enumerate(strides):
        cases = cases[:-stride] + cases[stride:] * np.uint8(1 << (1 << axis))
    cubes = np.flatnonzero((cases != 0) & (cases != 255))
    edges = _table()[cases[cubes]]
    cube, triangle = np.nonzero(edges[:, :, 0, 0] >= 0)
    axes, corners = np.moveaxis(edges[cube, triangle], -1, 0)
    offsets = (np.arange(8)[:, None] >> np.arange(3) & 1) @ strides
    keys, faces = np.unique(3 * (cubes[cube, None] + offsets[corners]) + axes, return_inverse=True)
    nodes = np.column_stack(np.unravel_index(keys // 3, padded.shape)) - 1
    vertices = nodes.astype(float)
    for axis in range(3):
        own = keys % 3 == axis
        vertices[own, axis] += along(axis, nodes[own]) if along else 0.5
    return Mesh(vertices, faces.reshape(-1, 3).astype(np.int32))
