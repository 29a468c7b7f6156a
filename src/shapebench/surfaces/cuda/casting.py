"""Casting rays through meshes on the GPU. The rules, and the rounding, are those of `raster.casting`.

Each ray of each mesh has some *slots* for its falling ends, and as many for its rising ones. Once they are
filled, they are sorted, and overwritten by the spans that lie inside the mesh.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import cuda
from ..._types import Floats, Indices
from ...overlap.cuda import ITEM_BYTES, LANES, CudaSpans
from ..raster.grid import Grid, Grids, all_shifts
from .batches import CudaBatch

_FIRST_SLOTS = 6  # more than most meshes need
_PART_BYTES = 2**29
_LINES_EACH = 64  # the most that one item of `cast` takes of a face

_kernels = cuda.Kernels(__file__)


class _Cast(NamedTuple):
    """The rays through a `part` of a batch.

    Attributes:
        rays: the arguments by which the kernels know them.
        sums: the length that is inside each mesh, along each line of its grid.
        ends: how often each mesh was met. One that is not `on_grid` never was.
    """

    part: slice
    rays: tuple[cuda.DeviceArray, cuda.DeviceArray, cuda.DeviceArray, int, int]
    sums: Indices
    ends: Indices
    on_grid: np.ndarray


@functools.cache
def _shifts() -> cuda.DeviceArray:
    return cuda.upload(all_shifts())


def _cast(batch: CudaBatch, grids: Grids, together: int) -> Iterator[_Cast]:
    """Part by part, each with a multiple of `together` meshes."""
    rows, lines = int(grids.layouts[:, :2].prod(axis=1).max()), int(grids.layouts[:, 1].max())
    first, slots, vertex_bytes = 0, _FIRST_SLOTS, 24 * int(batch.table[:, 1].max())
    while first < len(batch):
        size = math.ceil(_PART_BYTES / (rows * (8 + 4 * slots) + vertex_bytes) / together) * together
        part = slice(first, min(first + size, len(batch)))
        meshes, layouts = batch.take(part), grids.layouts[part]
        placed, boxes = meshes.placed(grids.frames[part])
        on_grid = np.asarray(((boxes[:, 0] > 0) & (boxes[:, 1] < layouts[:, :3])).all(axis=1))
        table, n = meshes.table * on_grid[:, None], len(meshes)
        # Large faces are shared among several items, which take their lines in turn.
        faces = int(meshes.table[:, 3].max())
        lanes = max(lines // _LINES_EACH, math.isqrt(rows // int(meshes.table[:, 3].min())), 1)
        counts, depths = cuda.zeros((n, rows, 2), np.int32), cuda.empty((n, slots, rows, 2), np.uint16)
        rays, wanted = (cuda.upload(layouts), counts, depths, rows, slots), cuda.zeros(1, np.int32)
        given = table, faces, lanes, placed, placed.shape[1], _shifts()
        _kernels.launch("cast", n * faces * lanes, *rays, *given, wanted)
        if needed := int(cuda.download(wanted)[0]):
            slots = needed + needed // 4
        else:
            tallies = cuda.zeros((n, lines, 2), np.uint32)
            _kernels.launch("wind", n * rows, *rays, lines, tallies)
            found, first = cuda.download(tallies), part.stop
            yield _Cast(part, rays, found[..., 0], found[..., 1].sum(axis=1), on_grid)
        del placed, counts, depths, rays, given


def line_sums(batch: CudaBatch, grids: Grids) -> tuple[Floats, Floats]:
    """As `Gauge._line_sums`."""
    lines = int(grids.layouts[:, 1].max())
    sums, ends = np.zeros((len(batch), 2, lines)), np.empty(len(batch))
    for found in _cast(batch, grids, together=2):
        assert found.on_grid.all()
        shared = cuda.zeros((len(found.ends) // 2, lines), np.uint32)
        _kernels.launch("share", len(shared) * found.rays[3], *found.rays, lines, shared)
        sums[found.part, 0], ends[found.part] = found.sums, found.ends
        sums[found.part][1::2, 1] = cuda.download(shared)
    return sums, ends


def spans(batches: Iterator[CudaBatch], grid: Grid) -> tuple[CudaSpans, Floats, np.ndarray]:
    """Of batches of whole groups; with each mesh's sums along the lines, and whether it is on the grid."""
    couples, items, starts, sums, on_grid = math.ceil(grid.rows / 2), [], [], [], []
    for batch in batches:
        for found in _cast(batch, grid.repeated(len(batch)), together=LANES):
            n, groups = len(found.ends), math.ceil(len(found.ends) / LANES)
            deepest = cuda.empty((groups, couples), np.int32)
            _kernels.launch("count_items", groups * couples, *found.rays, n, deepest)
            ends = np.concatenate([[0], cuda.download(deepest).cumsum(dtype=np.int64)])
            items.append(cuda.empty(max(int(ends[-1]), 1) * ITEM_BYTES, np.uint8))
            addresses = cuda.address(items[-1]) + ITEM_BYTES * ends
            _kernels.launch("pack", groups * couples * LANES, *found.rays, n, addresses)
            starts.append(np.lib.stride_tricks.sliding_window_view(addresses, couples + 1)[::couples])
            sums.append(found.sums)
            on_grid.append(found.on_grid)
    lengths = np.concatenate(sums, dtype=float)
    made = CudaSpans(items, cuda.upload(np.concatenate(starts)), lengths.sum(axis=1).astype(np.int32))
    return made, lengths, np.concatenate(on_grid)
