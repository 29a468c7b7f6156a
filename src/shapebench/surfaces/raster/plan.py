"""Choosing one grid for whole sets of meshes, by trying it on a few of them."""

import functools
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ..._types import Floats, Indices
from . import frames
from .batches import Batch
from .grid import MOST_SIDE, Grid
from .rasteriser import volumes_and_errors

if TYPE_CHECKING:
    from ..mesh_sets import MeshSet

_MOST_ROWS = 2**19
_STEPS_PER_RAY = 16  # of depth, along a ray's spacing; with few, the overlap kernel's 16-bit sums last long
_FIRST_SIDE = 48
_LEAST_SIDE = 24
_TRIALS = 3
_MARGIN = 0.04, 5.0  # round the pilots: a share of their box, and standard deviations of its sides
_MOST_MARGIN = 0.3  # a share of their box; if sizes differ much, more would leave most rays idle
_ROUGH = 20_000  # rays; thousands of sound bones need at most half as many
_OUTLYING = 2.0  # a mesh that reaches this many usual boxes beyond the usual box is left off the grid
_SPRAWLING = _MOST_ROWS // 4  # rays
_DWARFING = 30  # times the volume of another set's box
_TOLERATED = 1.25  # times the planned error


@dataclass(frozen=True, eq=False)
class RayPlan:
    """Rays that are `pitch` apart, over a (2, 3) `box` in a `frame`. They may be for `only` one set."""

    frame: Floats
    box: Floats
    pitch: float
    only: int | None = None

    @classmethod
    def for_pilots(cls, pilots: "list[MeshSet]", noise: float) -> Self:
        pilots = [meshes.take(_inliers(meshes.boxes().reshape(-1, 2, 3))) for meshes in pilots]
        # A flat face that happens to lie in a line's plane takes many more rays, so a few tilts are tried.
        trials = [cls._first(pilots, tilt) for tilt in frames.TILTS]
        plan, error = min(((plan, plan._error(pilots)) for plan in trials), key=lambda trial: trial[1])
        coarsest = plan.pitch * _FIRST_SIDE / _LEAST_SIDE
        for _ in range(_TRIALS):
            plan = replace(plan, pitch=min(plan.pitch / min(error / noise, 16) ** 0.55, coarsest))._allowed()
            if 0.5 < error / noise < 2:
                break
            error = plan._error(pilots)
        return plan

    @classmethod
    def for_overlaps(cls, pilots: "list[MeshSet]", noise: float) -> Self:
        """The same, unless one set sprawls far beyond the other. All their overlaps lie within the smaller
        one, so the rays then cover that alone, and the other is left to be cut."""
        plan = cls.for_pilots(pilots, noise)
        if plan.rows > _SPRAWLING:
            sizes = [np.ptp(meshes.boxes_in(plan.frame), axis=(0, 1)).prod() for meshes in pilots]
            if max(sizes) > _DWARFING * sizes[k := int(np.argmin(sizes))]:
                return replace(cls.for_pilots([pilots[k]], noise), only=k)
        return plan

    @classmethod
    def _first(cls, pilots: "list[MeshSet]", tilt: Floats) -> Self:
        (frame,) = frames.fitted(Batch(mesh for meshes in pilots for mesh in meshes), tilt)
        boxes = [meshes.boxes_in(frame) for meshes in pilots]
        usual = np.diff(np.median(np.concatenate(boxes), axis=0), axis=0)[0]
        hull, spread = _hull(np.concatenate(boxes)), np.max([_spread(b) for b in boxes], axis=0)
        margin = _MARGIN[0] * usual + np.minimum(_MARGIN[1] * spread, _MOST_MARGIN * (hull[1] - hull[0]))
        box = hull + [[-1], [1]] * margin
        return cls(frame, box, math.sqrt(usual[0] * usual[1]) / _FIRST_SIDE)._allowed()

    def _allowed(self) -> Self:
        """No finer than the limits allow."""
        width, height, _ = np.maximum(self.box[1] - self.box[0], 1e-300)
        least = max(math.sqrt(width * height / _MOST_ROWS), max(width, height) / (MOST_SIDE - 2))
        return replace(self, pitch=max(self.pitch, least))

    @functools.cached_property
    def grid(self) -> Grid:
        columns, lines, depth = (math.ceil(side / self.pitch) + 1 for side in self.box[1] - self.box[0])
        steps = min(_STEPS_PER_RAY * depth, 2**15 - 1, (2**31 - 1) // (columns * lines))  # areas have 32 bits
        return Grid.over(self.frame, self.box, (columns, lines), steps, 0)

    @property
    def rows(self) -> int:
        return self.grid.rows

    @property
    def is_rough(self) -> bool:
        return self.rows > _ROUGH

    @property
    def heights(self) -> Indices:
        return np.ones(self.grid.size[::-1], np.int64)

    @property
    def most_refinement(self) -> float:
        return max(_MOST_ROWS / self.rows, 1)

    def _error(self, pilots: "list[MeshSet]") -> float:
        """The median error of the distances from the first set to the last."""
        found = [volumes_and_errors(meshes, self.grid) for meshes in pilots]
        (volumes, errors), (other_volumes, other_errors) = found[0], found[-1]
        shares = np.hypot(errors[:, None], other_errors) / np.maximum(volumes[:, None], other_volumes).clip(1)
        return float(np.median(shares))

    def serves(self, pilots: "list[MeshSet]", planned: "list[MeshSet]") -> bool:
        reach = _hull(np.concatenate([meshes.boxes_in(self.frame) for meshes in pilots]))
        spare = _MARGIN[0] * (reach[1] - reach[0])
        inside = (reach[0] - spare > self.box[0]).all() and (reach[1] + spare < self.box[1]).all()
        return bool(inside and self._error(pilots) <= _TOLERATED * self._error(planned))

    def holds(self, boxes: Floats) -> NDArray[np.bool_]:
        """Which of (n, 2, 3) boxes in its frame lie on the grid."""
        return np.asarray(((self.box[0] <= boxes[:, 0]) & (boxes[:, 1] <= self.box[1])).all(axis=1))

    def widened(self, sets: "list[MeshSet]") -> Self:
        """It is no wider than the meshes need, which may be less than the pilots' margin."""
        kept, chosen = [], sets if self.only is None else [sets[self.only]]
        for boxes in (meshes.boxes_in(self.frame) for meshes in chosen):
            kept += [boxes[self.holds(boxes)], boxes[_inliers(boxes)]]
        return replace(self, box=_hull(np.concatenate(kept)))._allowed()

    def finer(self, factor: float) -> Self | None:
        plan = replace(self, pitch=self.pitch / math.sqrt(factor))._allowed()
        return plan if factor < 1 or plan.rows > self.rows else None


def _inliers(boxes: Floats) -> Indices:
    usual = np.median(boxes, axis=0)
    beyond = np.abs(boxes - usual).max(axis=(1, 2))
    return np.flatnonzero(beyond <= max(_OUTLYING * (usual[1] - usual[0]).max(), 6 * np.median(beyond)))


def _hull(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _spread(boxes: Floats) -> Floats:
    """For each axis, the standard deviation of the two sides."""
    return np.asarray(np.sqrt(boxes.var(axis=0).mean(axis=0)))
