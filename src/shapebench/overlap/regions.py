"""All that a matching needs to know of shapes. Each kind of shape provides these two classes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Singles
from ..errors import InputError
from .spans import AnySpans


class RasterPlan(Protocol):
    """A grid of `rows` rows to rasterise on, which can be made up to `most_refinement` times finer."""

    @property
    def rows(self) -> int: ...

    @property
    def heights(self) -> Indices:
        """The rows as they lie, in (lines, columns): by what each one's ends are multiplied."""

    @property
    def most_refinement(self) -> float: ...

    @property
    def is_rough(self) -> bool:
        """Whether its pilots were so ragged or tangled that it is dear, and its noise is a guess."""

    def serves(self, pilots: list[Any], planned: list[Any], /) -> bool:
        """Whether it suits sets like `pilots` about as well as the pilots that it was `planned` for."""

    def widened(self, sets: list[Any], /) -> "RasterPlan | None":
        """The same over all but the outliers of `sets`, if that can be had."""

    def finer(self, factor: float, /) -> "RasterPlan | None":
        """The same with so many times the rows, if that can be had. The factor may be below 1."""


class Regions(ABC):
    """A set of regions, such as the insides of polygons."""

    accuracy: ClassVar[float] = 1e-4  # of the mean over a matching
    tolerances: ClassVar[tuple[float, float]] = 1e-6, 2e-3  # of a matrix's entries: the least, and the usual
    convergence: ClassVar[float] = 1.6  # a raster's noise falls as this power of its number of rows
    row_seconds: ClassVar[float] = 2.5e-9  # roughly, to rasterise one row of a region
    raster_bytes: ClassVar[int] = 6000  # about what a matching takes for each pair, beside the matrix

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, indices: Indices | slice) -> Self: ...

    @abstractmethod
    def boxes(self) -> Floats:
        """(n, 2d): each region's least coordinates, then its greatest. NaN if one is not finite."""

    @abstractmethod
    def paired(self, other: Self, threads: int) -> Floats:
        """The reference distance from each region to the one at its place in `other`. Rasters are audited
        against these."""

    def entries(self, other: Self, threads: int, noise: float) -> Floats:
        """The same, for a matrix: each may have an rms error of `noise`, which depends on its pair alone."""
        return self.paired(other, threads)

    def estimates(self, other: Self, threads: int, noise: float) -> Floats:
        """The same, to be averaged: each may have an rms error of `noise`, if those are independent."""
        return self.paired(other, threads)

    def block_estimates(self, other: Self, plan: Any, threads: int, noise: float) -> Floats:
        """Those of all pairs, to judge the raster of `plan` by. Whole rows and columns may share errors."""
        rows, columns = np.divmod(np.arange(len(self) * len(other)), len(other))
        return self.take(rows).estimates(other.take(columns), threads, noise).reshape(len(self), -1)

    def noise_for_mean(self, n: int) -> float:
        """The `noise` at which n estimates give their mean well within the `accuracy`."""
        return min(0.08 * math.sqrt(n), 4) * self.accuracy

    @classmethod
    @abstractmethod
    def plan(cls, pilots: list[Self], noise: float) -> RasterPlan | None:
        """A raster on which the distances between sets like `pilots` have an rms error of about `noise`.

        Without one, a matching takes every pair's reference distance.
        """

    @classmethod
    @abstractmethod
    def rasterise(cls, sets: list[Self], plan: Any, threads: int) -> Sequence[tuple[AnySpans, Singles]]:
        """Each set's spans, and each region's *risk*: about the most cells that the raster can get wrong in
        an overlap with it. The risk is infinite for a region that does not fit."""

    def on(self, device: str, threads: int) -> "Regions":
        """The same regions, to be measured on one of their kind's `devices`."""
        return self

    def may_fit(self, plan: Any) -> bool:
        """False if a region lies off the raster, and looking for one costs little beside rasterising."""
        return True

    def clipped(self, plan: Any) -> "tuple[Regions, Indices]":
        """The parts that lie on a raster, if regions can be cut; and which of them were."""
        return self, np.empty(0, np.int64)

    def fill_matrix(self, out: Floats, other: Self, tolerance: float, threads: int) -> None:
        """Set `out` to the distances to all of `other`, each within `tolerance`."""
        self.fill_exactly(out, np.broadcast_to(True, out.shape), other, threads)

    def extents(self, other: Self) -> tuple[Floats, Floats]:
        """Both sets' `boxes`, perhaps along further axes. Where two are apart, the distance is 1."""
        return self.boxes(), other.boxes()

    def near(self, wanted: NDArray[np.bool_], other: Self) -> NDArray[np.bool_]:
        """Those of the `wanted` pairs whose `extents` meet."""
        return _meeting(wanted, *self.extents(other))

    def pair_seconds(self) -> float:
        """Roughly what one of its `entries` takes. It decides how a pair is measured, and never how well."""
        return 5e-6

    def simplified(self) -> Self:
        """The same regions, in a form that is quicker to measure, if they have one."""
        return self

    def locality_order(self) -> Indices:
        """An order in which like regions are neighbours, which makes the overlap kernel quicker."""
        return np.arange(len(self))

    def fill_exactly(
        self, out: Floats, wanted: NDArray[np.bool_], other: Self, threads: int, noise: float = 0.0
    ) -> None:
        """Set `out[i, j]` wherever `wanted[i, j]`: to the reference distance, or as `entries` gives it."""
        if not wanted.any():
            return
        extents, other_extents = self.extents(other)
        for start in range(0, len(self), step := max(1, 2**20 // len(other))):
            part = slice(start, start + step)
            near = _meeting(wanted[part], extents[part], other_extents)
            out[part][wanted[part]] = 1.0
            rows, columns = np.nonzero(near)
            a, b = self.take(rows + start), other.take(columns)
            out[part][near] = a.entries(b, threads, noise) if noise else a.paired(b, threads)

    def pilots(self, count: int = 6) -> Self:
        """Up to `count` regions from all over the set."""
        count = min(count, len(self))
        return self.take((2 * np.arange(count) + 1) * len(self) // (2 * count))

    def require_finite(self, name: str) -> None:
        if len(bad := np.flatnonzero(np.isnan(self.boxes()[:, 0]))):
            raise InputError(f"{name}[{bad[0]}] has a non-finite value (NaN or inf)")


def _meeting(wanted: NDArray[np.bool_], extents: Floats, other_extents: Floats) -> NDArray[np.bool_]:
    (low, high), (other_low, other_high) = (np.split(boxes.T.copy(), 2) for boxes in (extents, other_extents))
    near = wanted.copy()
    for axis in range(len(low)):
        near &= (low[axis, :, None] < other_high[axis]) & (other_low[axis] < high[axis, :, None])
    return near
