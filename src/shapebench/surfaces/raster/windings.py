"""The non-zero rule along rays: from the ends where they meet closed meshes, to what is inside.

All the ends are taken in order of depth, and each ray keeps its winding number. That needs no sorting within
a ray, and so has no branch that is hard to predict.
"""

from typing import Any

import numpy as np

from ..._types import Floats, Indices
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import pointer
from .grid import Grid

NO_ENDS: Indices = np.empty(0, np.int64)


def _scratch(n: int, grid: Grid) -> tuple[Any, ...]:
    return np.zeros(grid.steps + 2, np.int32), np.empty(n, np.int64), np.zeros(2 * grid.rows, np.int16)


def boundary(ends: Indices, grid: Grid) -> tuple[Indices, Floats]:
    """Those of a mesh's ends where a ray enters its region or leaves it, and the length inside by line.

    They are in order of depth, and leaving counts as rising. A crumpled mesh has far fewer of them.
    """
    (starts, in_order, windings), sums = _scratch(len(ends), grid), np.zeros(grid.size[1])
    return in_order[: _boundary(ends, NO_ENDS, grid.size[0], starts, in_order, windings, sums)], sums


def overlap(a: Indices, b: Indices, grid: Grid) -> Floats:
    """By line, the length that is inside just one of two meshes; and that which is inside either."""
    sums = np.zeros((2, grid.size[1]))
    _overlap(a, b, grid.size[0], *_scratch(len(a) + len(b), grid), sums)
    return sums


@part
def _sort(a_: Any, b_: Any, starts_: Any, in_order: Any) -> None:
    """A counting sort by depth. Each end gains a lowest bit, which is 1 if it is b's."""
    a, b, starts = pointer(a_), pointer(b_), pointer(starts_)
    for k in range(len(a_)):
        starts[(a[k] & 0xFFFF) + 1] += 1
    for k in range(len(b_)):
        starts[(b[k] & 0xFFFF) + 1] += 1
    total = 0
    for depth in range(len(starts_)):
        starts[depth] = total = total + starts[depth]
    for k in range(len(a_)):
        depth = a[k] & 0xFFFF
        in_order[starts[depth]], starts[depth] = a[k] << 1, starts[depth] + 1
    for k in range(len(b_)):
        depth = b[k] & 0xFFFF
        in_order[starts[depth]], starts[depth] = b[k] << 1 | 1, starts[depth] + 1


@part
def _pass(end: Any, windings: Any, columns: int) -> tuple[Any, Any, Any, Any]:
    """Go through a sorted end. Returns its ray's line, its depth, the place of its winding number, and
    whether the ray leaves its mesh there (1), enters it (−1) or does neither."""
    ray = end >> 18
    own = ray << 1 | end & 1
    before = windings[own]
    windings[own] = after = before + (end >> 16 & 2) - 1
    line = np.int64((ray + 0.5) * (1 / columns))
    return line, end >> 1 & 0xFFFF, own, np.int64(before != 0) - np.int64(after != 0)


@kernel
def _boundary(
    a_: Any, b_: Any, columns: int, starts_: Any, in_order_: Any, windings_: Any, sums_: Any
) -> int:
    in_order, windings, sums, n = pointer(in_order_), pointer(windings_), pointer(sums_), 0
    _sort(a_, b_, starts_, in_order)
    for k in range(len(in_order_)):
        line, depth, own, leaves = _pass(in_order[k], windings, columns)
        sums[line] += leaves * depth
        in_order[n] = (own | (leaves > 0)) << 16 | depth
        n += leaves & 1
    return n


@kernel
def _overlap(
    a_: Any, b_: Any, columns: int, starts_: Any, in_order_: Any, windings_: Any, sums_: Any
) -> None:
    in_order, windings, sums, lines = pointer(in_order_), pointer(windings_), pointer(sums_), sums_.shape[1]
    _sort(a_, b_, starts_, in_order)
    for k in range(len(in_order_)):
        line, depth, own, leaves = _pass(in_order[k], windings, columns)
        in_other = np.int64(windings[own ^ 1] != 0)
        sums[line] += leaves * depth * (1 - 2 * in_other)
        sums[lines + line] += leaves * depth * (1 - in_other)
