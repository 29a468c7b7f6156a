"""Meshes as the kernels take them: many in one call, so that little is done while the GIL is held."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numba import types

from ..._types import Floats
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import F64, I32, Value, Vector, moved, operation, pointer
from .. import _native
from ..mesh import Mesh


class AnyBatch(Protocol):
    """What a `Batch` shares with one that is on a GPU."""

    def __len__(self) -> int: ...

    def boxes(self, frames: Floats) -> Floats: ...

    def moments(self, runs: int) -> tuple[Floats, Floats]: ...


class Batch:
    """Checked meshes. A row of `table` has the address of one's vertices and their number, and then those of
    its faces. The addresses last as long as the batch."""

    def __init__(self, meshes: Iterable[Mesh]) -> None:
        self._held = _native.Meshes(meshes)
        self.table = self._held.table()

    def __len__(self) -> int:
        return len(self.table)

    def boxes(self, frames: Floats) -> Floats:
        """(n, 2, 3): each mesh's least and greatest coordinates. Each frame serves an equal run of them."""
        found, frames = np.empty((len(self), 2, 4)), frames.reshape(-1, 5, 3)
        _boxes(self.table, frames.repeat(len(self) // len(frames), axis=0), np.empty(4), found)
        return found[..., :3]

    def moments(self, runs: int) -> tuple[Floats, Floats]:
        """The centre and the scatter matrix of some of the vertices, for each of so many equal runs."""
        found = self._held.moments(runs)
        return found[:, 0], found[:, 1:]


def _pointer_to(kind: Any, element: Any) -> Any:
    def convert(address: Value) -> Value:
        return address.new(address.builder.inttoptr(address.llvm, element.as_pointer()))

    return operation(types.CPointer(kind))(convert)


_vertices_at, faces_at = _pointer_to(types.float64, F64), _pointer_to(types.int32, I32)

_point = Vector(F64, 4)  # its last lane is spare


@operation(types.UniTuple(_point, 7))
def _read_frame(frame: Value) -> list[Value]:
    """With each coordinate of its origin in every lane."""
    origin = [frame.at(k).load(F64).splat(4) for k in range(3)]
    return origin + [frame.at(3 * row).load(F64, 3).shuffle(range(4)) for row in range(1, 5)]


@operation(types.UniTuple(_point, 3))
def _no_reach(frame: list[Value]) -> list[Value]:
    return [frame[0].like(x) for x in (np.inf, -np.inf, 0.0)]


@operation(types.UniTuple(_point, 3))
def _place(vertex: Value, frame: list[Value], reach: list[Value], out: Value) -> list[Value]:
    """`reach` is the least and the greatest coordinates so far, and their sum, which shows any NaN."""
    x, y, z = ((vertex.at(k).load(F64).splat(4) - frame[k]) * frame[3 + k] for k in range(3))
    placed = x + y + z + frame[6]
    out.store(placed)
    return [reach[0].lower(placed), reach[1].upper(placed), reach[2] + placed]


@operation(types.void)
def _put_box(reach: list[Value], box: Value) -> None:
    for k in (0, 1):
        box.at(4 * k).store(reach[k] + reach[2] * 0.0)


@part
def place_vertices(row: Any, frame_: Any, placed: Any, stride: int, box: Any) -> None:
    """Put the vertices of the mesh in a `row` of a table in a frame, as four doubles each, `stride` apart.

    Also set their (2, 4) `box`, which is NaN unless all are finite.
    """
    vertices, frame, k = _vertices_at(row[0]), _read_frame(frame_), 0
    reach, count = _no_reach(frame), row[1]
    while k < count:
        reach = _place(moved(vertices, 3 * k), frame, reach, moved(placed, stride * k))
        k += 1
    _put_box(reach, box)


@kernel
def _boxes(table_: Any, frames_: Any, spare_: Any, out_: Any) -> None:
    table, frames, out, i = pointer(table_), pointer(frames_), pointer(out_), 0
    while i < len(table_):
        place_vertices(moved(table, 4 * i), moved(frames, 15 * i), pointer(spare_), 0, moved(out, 8 * i))
        i += 1
