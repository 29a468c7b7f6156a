"""From meshes to spans: `casting` and `windings` list each mesh's ends, and `staging` pairs them."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _checks
from ..._types import Floats, Singles
from ...overlap import raster
from ...overlap.kernels import LANES, staging
from ...overlap.kernels.compilation import kernel
from ...overlap.kernels.vectors import aligned, moved, pointer
from ...overlap.spans import Spans
from .casting import Hits, cast
from .grid import Grid, variances
from .windings import Windings

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

STANDARD_ERRORS = 2.0  # of a mesh's volume, in its risk

_MOST_SLOTS = 250  # spans of one mesh along one ray
_STAGE_CELLS = 2**22  # rows × slots; they cost memory only as far as they are used


class _Scratch(threading.local):
    """Each thread keeps its own from task to task, since fresh memory can cost as much as filling it."""

    def __init__(self, rows: int, slots: int) -> None:
        self.windings, self.stage, self.ready = Windings(rows), staging.empty_stage(rows, slots), 0


def rasterise(sets: "list[MeshSet]", grid: Grid, threads: int) -> list[tuple[Spans, Singles]]:
    """Each set's spans, and each mesh's risk."""
    count = sum(map(len, sets))
    _checks.require_memory(4 * count * grid.rows, f"casting {grid.rows:,} rays through {count:,} meshes")
    slots = min(_STAGE_CELLS // grid.rows, _MOST_SLOTS)
    risks = [np.empty(len(meshes), np.float32) for meshes in sets]

    own = _Scratch(grid.rows, slots)

    def fill(k: int, part: slice, out: Spans) -> None:
        meshes, shape = sets[k].take(part), part.start
        results = out.items, out.hulls, out.offsets, out.areas, out.claimed
        sums, fits = np.empty((len(meshes), grid.size[1])), np.empty(len(meshes), np.uint8)
        for hits in _boundaries(meshes, grid, own.windings, sums):
            fits[hits.part] = hits.on_grid
            shapes = shape + hits.part.start, shape + len(meshes)
            given = hits.ends, hits.starts, *shapes, fits[hits.part]
            own.ready = _stage(*given, slots, own.ready, *own.stage, *results)
        risks[k][part] = np.where(fits, STANDARD_ERRORS * _errors(sums, grid), np.inf)

    return list(zip(raster.filled(list(map(len, sets)), grid.rows, slots, fill, threads), risks, strict=True))


def volumes_and_errors(meshes: "MeshSet", grid: Grid) -> tuple[Floats, Floats]:
    """In cells. A mesh that leaves the grid has no volume."""
    sums = np.empty((len(meshes), grid.size[1]))
    list(_boundaries(meshes, grid, Windings(grid.rows), sums))
    return sums.sum(axis=1), _errors(sums, grid)


def _boundaries(meshes: "MeshSet", grid: Grid, windings: Windings, sums: Floats) -> Iterator[Hits]:
    """The `Windings.boundaries` of one part of the set after another, which fill in `sums` as they come."""
    first = 0
    for batch in meshes.batches():
        for hits in cast(batch, grid.repeated(len(batch))):
            part = slice(first, first := first + len(hits.on_grid))
            yield windings.boundaries(hits._replace(part=part), sums[part])


def _errors(sums: Floats, grid: Grid) -> Floats:
    """A speck that no ray meets shows no error, so each mesh is given a little."""
    return np.asarray(np.sqrt(variances(sums) + (grid.steps / sum(grid.size)) ** 2))


@kernel
def _stage(
    ends_: Any, starts_: Any, first: int, stop: int, fits_: Any, slots: int, ready: int, depths_: Any,
    stage_: Any, items_: Any, hulls_: Any, offsets_: Any, areas_: Any, claimed_: Any,
) -> int:  # fmt: skip
    """Stage the shapes from the `first`, and close each group that is complete, or that ends at `stop`.

    Returns the new `ready`, and clears the `fits` of shapes that need too many slots.
    """
    rows, depths, stage, starts = offsets_.shape[1] - 1, pointer(depths_), aligned(stage_), pointer(starts_)
    k = 0
    while k < len(fits_):
        shape, ends, n = first + k, moved(pointer(ends_), starts[k]), starts[k + 1] - starts[k]
        ready, fits = staging.stage_shape(ends, n, shape % LANES, rows, slots, depths, stage, ready)
        pointer(fits_)[k] &= fits
        if shape + 1 == stop or (shape + 1) % LANES == 0:
            group = shape // LANES
            staging.close_group(
                rows, depths, stage, pointer(items_), pointer(hulls_),
                moved(pointer(offsets_), group * (rows + 1)), moved(pointer(areas_), group * LANES),
                pointer(claimed_), len(hulls_) // 2 - 1,
            )  # fmt: skip
        k += 1
    return ready
