"""Meshes that are on the GPU, as its kernels take them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ... import cuda
from ..._threads import parallel_map
from ..._types import Floats, Indices
from ..mesh import Mesh

_DRAWN_AT_ONCE = 8  # by one item of `draw`
_VERTICES_EACH = 32  # for one item of `place`
_UPLOAD_BYTES = 2**23
_UPLOAD_THREADS = 4  # more only wait for the GIL

_kernels = cuda.Kernels(__file__)


@dataclass(frozen=True, eq=False)
class CudaBatch:
    """As `Batch`, but the addresses in its `table` are on the GPU. They are in the arrays that are `held`."""

    table: Indices
    held: list[cuda.DeviceArray]

    @classmethod
    def of(cls, meshes: list[Mesh], threads: int) -> Self:
        """Faces that meshes share are uploaded once."""
        faces = {id(mesh.faces): mesh.faces for mesh in meshes}
        places = {key: place for place, key in enumerate(faces)}
        vertex_table, held = _uploaded([mesh.vertices for mesh in meshes], np.float64, threads)
        face_table, more = _uploaded(list(faces.values()), np.int32, threads)
        return cls(np.hstack([vertex_table, face_table[[places[id(m.faces)] for m in meshes]]]), held + more)

    def __len__(self) -> int:
        return len(self.table)

    def take(self, indices: Indices | slice) -> Self:
        return type(self)(self.table[indices], self.held)

    def interleaved(self, other: Self) -> Self:
        return type(self)(np.hstack([self.table, other.table]).reshape(-1, 4), self.held + other.held)

    def boxes(self, frames: Floats) -> Floats:
        return self._place(frames, None)

    def placed(self, frames: Floats) -> tuple[cuda.DeviceArray, Floats]:
        """Each mesh's vertices in its frame, padded to one number, and their `boxes`."""
        vertices = cuda.empty((len(self), int(self.table[:, 1].max()), 3), np.float64)
        return vertices, self._place(frames, vertices)

    def _place(self, frames: Floats, out: cuda.DeviceArray | None) -> Floats:
        frames, most = frames.reshape(-1, 5, 3), int(self.table[:, 1].max())
        lanes, least = max(most // _VERTICES_EACH, 1), cuda.upload(np.full((len(self), 2, 3), np.inf))
        given = self.table, frames, len(self) // len(frames), lanes, most
        _kernels.launch("place", len(self) * lanes, *given, 0 if out is None else out, least)
        return np.asarray(cuda.download(least) * [[1], [-1]])

    def moments(self, runs: int) -> tuple[Floats, Floats]:
        found = cuda.empty((runs, 4, 3), np.float64)
        _kernels.launch("moments", runs, self.table, len(self) // runs, found)
        both = cuda.download(found)
        return both[:, 0], both[:, 1:]


def _uploaded(arrays: list[np.ndarray], dtype: type, threads: int) -> tuple[Indices, list[cuda.DeviceArray]]:
    """The address and the length of each of some (n, 3) arrays, and what holds them."""
    lengths, size = np.array(list(map(len, arrays)), np.int64), 3 * np.dtype(dtype).itemsize
    starts = size * (lengths.cumsum() - lengths)
    _, firsts, parts = np.unique(starts // _UPLOAD_BYTES, return_index=True, return_inverse=True)
    held = parallel_map(
        lambda part: cuda.upload_joined(arrays[part], dtype),
        list(map(slice, firsts, [*firsts[1:], None])),
        min(threads, _UPLOAD_THREADS),
    )
    moves = np.array(list(map(cuda.address, held)), np.int64) - starts[firsts]
    return np.column_stack([starts + moves[parts], lengths]), held


class CudaModel:
    """What `DrawnMeshes` makes its meshes from, on the GPU."""

    def __init__(self, mean: Floats, moves: np.ndarray, scale: float, faces: np.ndarray) -> None:
        self._mean, self._moves, self._scale = cuda.upload(mean), cuda.upload(moves), float(scale)
        self._faces = cuda.upload(faces.astype(np.int32))

    def drawn(self, scores: Floats) -> CudaBatch:
        n, size = len(scores), self._mean.size
        sets = math.ceil(n / _DRAWN_AT_ONCE)
        padded = np.zeros((scores.shape[1], sets * _DRAWN_AT_ONCE), np.float32)
        padded[:, :n] = scores.T
        out = cuda.empty((padded.shape[1], size), np.float64)
        _kernels.launch(
            "draw", sets * size, self._mean, self._moves, self._scale, size, padded, len(padded), out
        )
        table = np.tile([cuda.address(out), size // 3, cuda.address(self._faces), len(self._faces)], (n, 1))
        table[:, 0] += 8 * size * np.arange(n)
        return CudaBatch(table, [out, self._faces])
