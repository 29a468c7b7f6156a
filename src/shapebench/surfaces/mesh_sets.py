"""Sets of closed meshes: the regions of surfaces."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import _checks
from .._blas import single_threaded_blas
from .._threads import parallel_map
from .._types import UNIT, Floats, Indices, Singles
from ..errors import InputError
from ..overlap.rasterised import Rasterised
from ..overlap.regions import Regions
from ..overlap.risk import HIGHEST
from ..overlap.spans import AnySpans
from . import _native, geometry
from .closure import Closure
from .mesh import Faces, Mesh, is_mesh, named
from .raster import grid

if TYPE_CHECKING:
    from .raster.batches import Batch
    from .raster.pairs import Gauge
    from .raster.plan import RayPlan

PAIRED_NOISE = 1e-3 / 6  # a sixth of the 1e-3 that `paired` promises

_PLAN_HEADROOM = 1.3  # a grid that proves too coarse costs a whole matching
_FINER_BLOCK = 3  # times the rays of the grid that is judged
_AT_ONCE = 64  # meshes in a batch
_FINE_PAIRS = 16  # in a task, since each takes far longer than an estimate
_MOST_DRAWN = 2**20  # coordinates in a batch of a model's samples
_TRIALS = 7  # pairs, that choose the grid for all the estimates
_SIZES = 1e-60, 1e60  # whose fourth powers are still numbers
_PLAINLY_SOLID = 1e-4  # a volume, as a share of the reach cubed
_FLAT = 1e-6  # a volume below this share of area^1.5 is the round-off of single precision


class MeshSet(Regions):
    """Every distance between meshes is measured with rays, the reference ones too. Numba loads for that."""

    accuracy, tolerances, convergence, raster_bytes = 2e-4, (1e-4, 5e-3), 0.8, 40_000
    row_seconds = 5e-8

    @abstractmethod
    def __iter__(self) -> Iterator[Mesh]: ...

    @property
    def at_once(self) -> int:
        """How many meshes make a batch."""
        return _AT_ONCE

    def parts(self, most: int | None = None) -> list[slice]:
        """The set cut into batches, of at `most` so many meshes."""
        step = min(self.at_once, most or self.at_once)
        return [slice(start, start + step) for start in range(0, len(self), step)]

    def on(self, device: str, threads: int) -> "MeshSet":
        if device == "cpu":
            return self
        from .cuda.mesh_sets import CudaMeshes

        return CudaMeshes.of(self, threads)

    def batches(self) -> "Iterator[Batch]":
        from .raster.batches import Batch

        return (Batch(self.take(part)) for part in self.parts())

    def boxes(self) -> Floats:
        return self.boxes_in(grid.frame_of(np.zeros(3), np.eye(3))).reshape(-1, 6)

    def boxes_in(self, frame: Floats) -> Floats:
        """(n, 2, 3): each mesh's least and greatest coordinates in a frame."""
        return np.concatenate([np.empty((0, 2, 3)), *(batch.boxes(frame) for batch in self.batches())])

    def pair_seconds(self) -> float:
        return 1e-4

    def may_fit(self, plan: "RayPlan") -> bool:
        """A few samples of a bad model reach far beyond the pilots."""
        return not plan.is_rough or bool(plan.holds(self.boxes_in(plan.frame)).all())

    def clipped(self, plan: "RayPlan") -> "tuple[MeshSet, Indices]":
        from .clipping import ClippedMeshes

        cut = np.flatnonzero(~plan.holds(self.boxes_in(plan.frame)))
        return ClippedMeshes(self, plan.frame, plan.box), cut

    def require_finite(self, name: str) -> None:
        """A user's meshes are checked as they come, and a model's are finite."""

    def paired(self, other: Self, threads: int) -> Floats:
        return self._measured(other, threads, PAIRED_NOISE, independent=False)

    def entries(self, other: Self, threads: int, noise: float) -> Floats:
        return self._measured(other, threads, noise / grid.USUAL_SHARE, independent=False)

    def estimates(self, other: Self, threads: int, noise: float) -> Floats:
        return self._measured(other, threads, noise / grid.USUAL_SHARE, independent=True)

    def block_estimates(self, other: Self, plan: "RayPlan | None", threads: int, noise: float) -> Floats:
        """From one finer grid. Grids for each pair would add errors that no row or column shares."""
        if plan and plan.most_refinement >= _FINER_BLOCK and (finer := plan.finer(_FINER_BLOCK)):
            a, b = Rasterised.each([self, other], finer, noise, threads)
            if not a.doubtful(b, HIGHEST / _FINER_BLOCK).any():
                return a.costs(b, threads) / UNIT
        return super().block_estimates(other, plan, threads, noise)

    @single_threaded_blas()
    def _measured(self, other: Self, threads: int, noise: float, *, independent: bool) -> Floats:
        def gauge(pairs: Indices | slice) -> "Gauge":
            return self.take(pairs)._gauge(other.take(pairs), noise)

        parts, threads = self._tasks(other, threads, noise)
        if not parts:
            return np.empty(0)
        if not independent:
            return np.concatenate(parallel_map(lambda part: gauge(part).distances(), parts, threads))
        trials = min(_TRIALS, len(self), parts[0].stop)
        side = gauge((2 * np.arange(trials) + 1) * len(self) // (2 * trials)).usual_side()
        return np.concatenate(
            parallel_map(lambda part: gauge(part).estimates(side, part.start), parts, threads)
        )

    def _gauge(self, other: Self, noise: float) -> "Gauge":
        from .raster.batches import Batch
        from .raster.pairs import Gauge

        return Gauge(Batch(itertools.chain(*zip(self, other, strict=True))), noise)

    def _tasks(self, other: Self, threads: int, noise: float) -> tuple[list[slice], int]:
        """The pairs, cut into batches, and how many threads share those."""
        return self.parts(min(other.at_once, _FINE_PAIRS if noise <= PAIRED_NOISE else _AT_ONCE)), threads

    @classmethod
    def plan(cls, pilots: list[Self], noise: float) -> "RayPlan":
        from .raster.plan import RayPlan

        with single_threaded_blas():
            return RayPlan.for_overlaps([*pilots], noise / grid.USUAL_SHARE / _PLAN_HEADROOM)

    @classmethod
    def rasterise(cls, sets: list[Self], plan: "RayPlan", threads: int) -> Sequence[tuple[AnySpans, Singles]]:
        from .raster.rasteriser import rasterise

        with single_threaded_blas():
            return rasterise([*sets], plan.grid, threads)

    @single_threaded_blas()
    def fill_matrix(self, out: Floats, other: Self, tolerance: float, threads: int) -> None:
        from .raster import matrix

        matrix.fill(out, self, other, tolerance, threads)


@dataclass(frozen=True, eq=False)
class ListedMeshes(MeshSet):
    """Meshes that are in memory. Their faces may differ. `volumes` are known if they have been checked."""

    meshes: list[Mesh]
    volumes: Floats | None = None

    @classmethod
    def of(cls, shapes: Any, name: str, threads: int) -> Self:
        """A user's meshes, checked and closed."""
        given = named(shapes, name)
        parts = [given[start : start + 256] for start in range(0, len(given), 256)]
        found = parallel_map(_solids_and_volumes, parts, threads)
        volumes = np.array([volume for _, some in found for volume in some])
        return cls([mesh for some, _ in found for mesh in some], volumes)

    def __len__(self) -> int:
        return len(self.meshes)

    def __iter__(self) -> Iterator[Mesh]:
        return iter(self.meshes)

    def take(self, indices: Indices | slice) -> Self:
        chosen = self.meshes[indices] if isinstance(indices, slice) else [self.meshes[i] for i in indices]
        return type(self)(chosen, None if self.volumes is None else self.volumes[indices])

    def locality_order(self) -> Indices:
        """By size, since a group of shapes takes the room of its largest."""
        return super().locality_order() if self.volumes is None else self.volumes.argsort(kind="stable")


@dataclass(frozen=True, eq=False)
class DrawnMeshes(MeshSet):
    """A model's samples, `mean + scores @ moves`. Their vertices are made when they are needed.

    The product is in single precision. `moves` is (r, 3v) and in units of `scale`, so that it always fits.
    """

    mean: Floats
    moves: Singles
    scale: float
    faces: Faces
    scores: Floats

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def at_once(self) -> int:
        return min(_AT_ONCE, _MOST_DRAWN // self.mean.size + 1)

    def __iter__(self) -> Iterator[Mesh]:
        for part in self.parts():
            offsets = self.scores[part].astype(np.float32) @ self.moves
            for vertices in _native.displaced(self.mean, offsets, self.scale):
                yield Mesh(vertices, self.faces)

    def take(self, indices: Indices | slice) -> Self:
        return replace(self, scores=self.scores[indices])

    def locality_order(self) -> Indices:
        """By a few coordinates from all over the mesh. They take turns at x, y and z."""
        k = np.arange(_native.FEATURES)
        chosen = 3 * ((2 * k + 1) * len(self.mean) // (2 * len(k))) + k % 3
        with single_threaded_blas():
            return _native.locality_order(self.scores @ self.moves[:, chosen])


def _is_plainly_solid(volume: float, reach: float) -> bool:
    """That also shows that its corners are finite."""
    return _SIZES[0] < reach < _SIZES[1] and _PLAINLY_SOLID * reach**3 < abs(volume) < math.inf


def solid(mesh: Mesh, name: str) -> Mesh:
    """A closed `mesh`, if it encloses any volume."""
    ((volume, reach),) = _native.Meshes([mesh]).volumes_and_reaches()
    if _is_plainly_solid(volume, reach):
        return mesh
    _checks.points(mesh.vertices, name, dimension=3)
    if (size := np.ptp(mesh.vertices[mesh.faces], axis=(0, 1)).max()) and not _SIZES[0] < size < _SIZES[1]:
        raise InputError(f"{name} is too {'small' if size < 1 else 'large'} to measure; rescale it")
    # Parts that are wound in opposite ways may cancel in that volume, so rays have the last word.
    from .raster.voxels import enclosed

    if not (area := geometry.area(mesh)) or not max(abs(volume), enclosed(mesh)) > _FLAT * area**1.5:
        raise InputError(f"{name} has no volume: it is flat, even with its holes capped")
    return mesh


def solids(shapes: list[tuple[str, Any]]) -> list[Mesh]:
    """A user's named meshes, checked and closed. Faces that neighbours share are dealt with once."""
    return _solids_and_volumes(shapes)[0]


def _solids_and_volumes(shapes: list[tuple[str, Any]]) -> tuple[list[Mesh], list[float]]:
    found: list[Mesh] = []
    given, closure, size = None, None, (0, 3)
    for name, shape in shapes:
        if closure and not closure.welded and is_mesh(shape) and _same(shape.faces, given):
            vertices = _checks.real_array(shape.vertices, name)
            if vertices.shape == size:
                if closure.n_caps or len(closure.idle):  # otherwise its volume shows whether they are finite
                    _checks.points(vertices, name, dimension=3)
                found.append(closure.mesh(vertices))
                continue
        mesh = Mesh.of(shape, name)
        given, closure, size = shape.faces, Closure.of(mesh), mesh.vertices.shape
        found.append(closure.mesh(mesh.vertices))
    measures = _native.Meshes(found).volumes_and_reaches()
    for (name, _), mesh, (volume, reach) in zip(shapes, found, measures, strict=True):
        if not _is_plainly_solid(volume, reach):
            solid(mesh, name)
    return found, [abs(volume) for volume, _ in measures]


def _same(faces: Any, others: Any) -> bool:
    return faces is others or (isinstance(faces, np.ndarray) and np.array_equal(faces, others))
