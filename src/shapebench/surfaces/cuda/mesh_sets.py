"""Sets of meshes that are measured on the GPU."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ... import cuda
from ..._blas import single_threaded_blas
from ..._threads import parallel_map
from ..._types import Floats, Indices, Singles
from ...overlap.cuda import LANES, CudaSpans
from ..mesh import Mesh
from ..mesh_sets import DrawnMeshes, MeshSet
from ..raster.grid import Grids
from ..raster.pairs import Gauge
from ..raster.plan import RayPlan
from ..raster.rasteriser import risks
from . import casting
from .batches import CudaBatch, CudaModel

_AT_ONCE = 1024  # meshes in a batch
_MOST_DRAWN = 2**26  # coordinates in a batch of a model's samples, unless one group has more
_THREADS = 2  # one prepares while the other's kernels run; more only take memory


@dataclass(frozen=True, eq=False)
class CudaMeshes(MeshSet):
    """The meshes of a set on the `host`. The GPU holds either all of them, or the model that draws them.

    Plans are tried on a few meshes, so those are made from the `host`'s, and are the CPU's own.
    """

    host: MeshSet
    source: CudaBatch | CudaModel

    @classmethod
    def of(cls, host: MeshSet, threads: int) -> Self:
        cuda.require_device("cuda")
        if isinstance(host, DrawnMeshes):
            return cls(host, CudaModel(host.mean, host.moves, host.scale, host.faces))
        return cls(host, CudaBatch.of(list(host), threads))

    def __len__(self) -> int:
        return len(self.host)

    def __iter__(self) -> Iterator[Mesh]:
        return iter(self.host)

    def take(self, indices: Indices | slice) -> Self:
        source = self.source.take(indices) if isinstance(self.source, CudaBatch) else self.source
        return replace(self, host=self.host.take(indices), source=source)

    def locality_order(self) -> Indices:
        return self.host.locality_order()

    def _batch(self) -> CudaBatch:
        if isinstance(self.source, CudaBatch):
            return self.source
        assert isinstance(self.host, DrawnMeshes)
        return self.source.drawn(self.host.scores)

    @property
    def at_once(self) -> int:
        """Whole groups."""
        each = self.host.mean.size if isinstance(self.host, DrawnMeshes) else 1
        return min(_AT_ONCE, (_MOST_DRAWN // each // LANES + 1) * LANES)

    def _batches(self) -> Iterator[CudaBatch]:
        return (self.take(part)._batch() for part in self.parts())

    def boxes_in(self, frame: Floats) -> Floats:
        return np.concatenate([np.empty((0, 2, 3)), *(batch.boxes(frame) for batch in self._batches())])

    def clipped(self, plan: RayPlan) -> tuple[MeshSet, Indices]:
        parts, cut = self.host.clipped(plan)
        return parts.on("cuda", 1), cut

    def _gauge(self, other: Self, noise: float) -> Gauge:
        return _CudaGauge(self._batch().interleaved(other._batch()), noise)

    def _tasks(self, other: Self, threads: int, noise: float) -> tuple[list[slice], int]:
        return self.parts(other.at_once), min(threads, _THREADS)

    @classmethod
    def plan(cls, pilots: list[Self], noise: float) -> RayPlan:
        return MeshSet.plan([meshes.host for meshes in pilots], noise)

    @classmethod
    def rasterise(cls, sets: list[Self], plan: RayPlan, threads: int) -> list[tuple[CudaSpans, Singles]]:
        def one(meshes: Self) -> tuple[CudaSpans, Singles]:
            spans, sums, on_grid = casting.spans(meshes._batches(), plan.grid)
            return spans, risks(sums, on_grid, plan.grid)

        with single_threaded_blas():
            return parallel_map(one, sets, min(threads, _THREADS))


class _CudaGauge(Gauge):
    def _line_sums(self, chosen: Indices, grids: Grids) -> tuple[Floats, Floats]:
        assert isinstance(self._batch, CudaBatch)
        return casting.line_sums(self._batch.take(chosen), grids)
