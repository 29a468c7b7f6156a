"""From meshes to spans: `casting` and `windings` list each mesh's ends, and `staging` pairs them."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Indices, Singles
from ...overlap import raster
from ...overlap.kernels import LANES, staging
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import aligned, moved, pointer
from ...overlap.spans import Spans
from .casting import cast
from .grid import Grid, variances
from .windings import Windings

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

STANDARD_ERRORS = 2.0  # of a mesh's volume, in its risk

_SLOTS = 250  # spans of one mesh along one ray
_BAND = 1024  # rays that are staged at once; whole blocks of `windings`, since only those come in order


class _Scratch(threading.local):
    """Each thread keeps its own from task to task, since fresh memory can cost as much as filling it."""

    def __init__(self, rows: int) -> None:
        self.windings, self.ends = Windings(rows), np.empty(0, np.int64)
        self.stage, self.ready = staging.empty_stage(_BAND, _SLOTS), 0

    def trace(self, meshes: "MeshSet", grid: Grid, sums: Floats, fits: NDArray[np.uint8]) -> Indices:
        """List the meshes' `Windings.boundaries` in `ends`, and return where each one's start."""
        starts, first = np.zeros(len(meshes) + 1, np.int64), 0
        for batch in meshes.batches():
            for hits in cast(batch, grid.repeated(len(batch))):
                start, some = starts[first], slice(first, first := first + len(hits.on_grid))
                if len(self.ends) < (most := start + hits.starts[-1]):
                    kept, self.ends = self.ends[:start], np.empty(2 * most, np.int64)
                    self.ends[:start] = kept
                found = self.windings.boundaries(hits, sums[some], self.ends[start:])
                starts[1:][some], fits[some] = start + found.starts[1:], hits.on_grid
        return starts


def rasterise(sets: "list[MeshSet]", grid: Grid, threads: int) -> list[tuple[Spans, Singles]]:
    """Each set's spans, and each mesh's risk."""
    found = [np.empty(len(meshes), np.float32) for meshes in sets]

    own = _Scratch(grid.rows)

    def fill(k: int, part: slice, out: Spans) -> None:
        meshes = sets[k].take(part)
        sums, fits = np.empty((len(meshes), grid.size[1])), np.empty(len(meshes), np.uint8)
        for first in range(0, len(meshes), LANES):
            group = slice(first, first + LANES)
            starts = own.trace(meshes.take(group), grid, sums[group], fits[group])
            own.ready = _stage(
                own.ends, starts, part.start + first, fits[group],
                staging.empty_depths(grid.rows), np.empty_like(starts), own.ready, *own.stage,
                out.items, out.hulls, out.offsets, out.areas, out.claimed,
            )  # fmt: skip
        found[k][part] = risks(sums, fits, grid)

    made = raster.filled(list(map(len, sets)), grid.rows, _SLOTS, fill, threads)
    made = [replace(spans, slots=int(np.diff(spans.offsets).max())) for spans in made]
    return list(zip(made, found, strict=True))


def risks(sums: Floats, fits: NDArray[Any], grid: Grid) -> Singles:
    """From the length that is inside each mesh along each line."""
    return np.where(fits, STANDARD_ERRORS * _errors(sums, grid), np.inf).astype(np.float32)


def volumes_and_errors(meshes: "MeshSet", grid: Grid) -> tuple[Floats, Floats]:
    """In cells. A mesh that leaves the grid has no volume."""
    sums = np.empty((len(meshes), grid.size[1]))
    _Scratch(grid.rows).trace(meshes, grid, sums, np.empty(len(meshes), np.uint8))
    return sums.sum(axis=1), _errors(sums, grid)


def _errors(sums: Floats, grid: Grid) -> Floats:
    """A speck that no ray meets shows no error, so each mesh is given a little."""
    return np.asarray(np.sqrt(variances(sums) + (grid.steps / sum(grid.size)) ** 2))


@part
def _ends_before(row: int, ends: Any, n: int) -> Any:
    """A binary search, for a row that begins a block."""
    low = np.int64(0)
    while n > 1:
        half = n >> 1
        low, n = low + half * (ends[low + half - 1] >> 17 < row), n - half
    return low + (n > 0 and ends[low] >> 17 < row)


@kernel
def _stage(
    ends_: Any, starts_: Any, first: int, fits_: Any, totals_: Any, places_: Any, ready: int, depths_: Any,
    stage_: Any, items_: Any, hulls_: Any, offsets_: Any, areas_: Any, claimed_: Any,
) -> int:  # fmt: skip
    """Stage one group, which begins with the `first` shape. `totals` are depths for all the rays.

    A stage for all the rays would not stay in the cache, and for crumpled meshes would take a gigabyte. So
    the items are counted first, and then filled a band at a time.

    Returns the new `ready`, and clears the `fits` of shapes that need too many slots.
    """
    ends, starts, totals, places = pointer(ends_), pointer(starts_), pointer(totals_), pointer(places_)
    rows, depths, stage, lane = offsets_.shape[1] - 1, pointer(depths_), aligned(stage_), 0
    while lane < len(fits_):
        places[lane] = k = starts[lane]
        while k < starts[lane + 1]:
            totals[ends[k] >> 16] += 1
            k += 1
        staging.keep_deepest(rows, totals)
        lane += 1
    item, room = staging.claim_items(rows, totals, pointer(claimed_), len(hulls_) // 2 - 1)

    offsets, row = moved(pointer(offsets_), first // LANES * (rows + 1)), 0
    while row < rows:
        lane, used = 0, _BAND if row + _BAND < rows else rows - row
        while lane < len(fits_):
            own = moved(ends, places[lane])
            n = _ends_before(row + _BAND, own, starts[lane + 1] - places[lane])
            if n:
                ready, fits = staging.stage_shape(own, n, lane, row, _BAND, _SLOTS, depths, stage, ready)
                pointer(fits_)[lane] &= fits
            places[lane], lane = places[lane] + n, lane + 1
        staging.close_rows(
            _BAND, used, depths, stage, pointer(items_), pointer(hulls_), moved(offsets, row),
            moved(pointer(areas_), first), item, room,
        )  # fmt: skip
        item, row = offsets[row + used], row + used
    return ready
