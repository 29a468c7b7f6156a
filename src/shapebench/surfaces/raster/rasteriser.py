"""From meshes to spans: `casting` and `windings` list each mesh's ends, and `staging` pairs them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _checks
from ..._threads import checkpoint
from ..._types import Floats, Indices, Singles
from ...overlap import raster
from ...overlap.kernels import LANES, staging
from ...overlap.kernels.compilation import kernel
from ...overlap.kernels.vectors import aligned, moved, pointer
from ...overlap.spans import Spans
from ..mesh import Mesh
from . import windings
from .casting import Caster
from .grid import Grid, variance

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

STANDARD_ERRORS = 2.0  # of a mesh's volume, in its risk

_MOST_SLOTS = 250  # spans of one mesh along one ray
_STAGE_CELLS = 2**22  # rows × slots; they cost memory only as far as they are used


def rasterise(sets: "list[MeshSet]", grid: Grid, threads: int) -> list[tuple[Spans, Singles]]:
    """Each set's spans, and each mesh's risk."""
    count = sum(map(len, sets))
    _checks.require_memory(4 * count * grid.rows, f"casting {grid.rows:,} rays through {count:,} meshes")
    slots = min(_STAGE_CELLS // grid.rows, _MOST_SLOTS)
    risks = [np.empty(len(meshes), np.float32) for meshes in sets]

    def fill(k: int, part: slice, out: Spans) -> None:
        meshes, caster, ready = sets[k].take(part), Caster(), 0
        stage = staging.empty_stage(grid.rows, slots)
        results = out.items, out.hulls, out.offsets, out.areas, out.claimed
        sums, fits = np.zeros((len(meshes), grid.size[1])), np.empty(len(meshes), bool)
        for i, mesh in enumerate(meshes):
            checkpoint()
            ends, sums[i], on_grid = _inside(caster, mesh, grid)
            ready, staged = _stage(ends, part.start + i, i + 1 == len(meshes), slots, ready, *stage, *results)
            fits[i] = staged and on_grid
        risks[k][part] = np.where(fits, STANDARD_ERRORS * _errors(sums, grid), np.inf)

    return list(zip(raster.filled(list(map(len, sets)), grid.rows, slots, fill, threads), risks, strict=True))


def volumes_and_errors(meshes: "MeshSet", grid: Grid) -> tuple[Floats, Floats]:
    """In cells. A mesh that leaves the grid has no volume."""
    caster = Caster()
    sums = np.array([_inside(caster, mesh, grid)[1] for mesh in meshes])
    return sums.sum(axis=1), _errors(sums, grid)


def _inside(caster: Caster, mesh: Mesh, grid: Grid) -> tuple[Indices, Floats, bool]:
    """A mesh's `windings.boundary`, and whether it lies on the grid. If not, it has no ends."""
    met = caster.cast(mesh, grid)
    return *windings.boundary(windings.NO_ENDS if met is None else met, grid), met is not None


def _errors(sums: Floats, grid: Grid) -> Floats:
    """A speck that no ray meets shows no error, so each mesh is given a little."""
    return np.sqrt([variance(own) + (grid.steps / sum(grid.size)) ** 2 for own in sums])


@kernel
def _stage(
    ends_: Any, shape: int, is_last: bool, slots: int, ready: int, depths_: Any, stage_: Any,
    items_: Any, hulls_: Any, offsets_: Any, areas_: Any, claimed_: Any,
) -> tuple[int, bool]:  # fmt: skip
    """Stage one shape, and close its group if that is complete. Returns what `stage_shape` does."""
    rows, group, depths, stage = offsets_.shape[1] - 1, shape // LANES, pointer(depths_), aligned(stage_)
    result = staging.stage_shape(pointer(ends_), len(ends_), shape % LANES, rows, slots, depths, stage, ready)
    if is_last or (shape + 1) % LANES == 0:
        staging.close_group(
            rows, depths, stage, pointer(items_), pointer(hulls_),
            moved(pointer(offsets_), group * (rows + 1)), moved(pointer(areas_), group * LANES),
            pointer(claimed_), len(hulls_) // 2 - 1,
        )  # fmt: skip
    return result[0], result[1]
