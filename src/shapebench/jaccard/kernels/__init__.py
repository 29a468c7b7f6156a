"""The numba kernels: polygons to spans (`spans`), and spans to distances (`overlaps`).

All polygons are cut by the same lines, y = 1, 2, 3 ... Between two lies a *level*. A *row* is either a line
or a strip of a few levels. A *span* is an interval of a row that lies inside a polygon, with 16-bit ends.
Shapes go in *groups* of LANES; an *item* holds one span of one row for each shape of a group, as LANES left
ends and then LANES right ends.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from ..._types import Indices
from ..grid import Grid


def _has_wide_registers() -> bool:
    features = numba.config.CPU_FEATURES
    return "+avx512bw" in (binding.get_host_cpu_features().flatten() if features is None else features)


# A tile of TILE × LANES running sums must fit in half of the vector registers. Results do not depend on it.
LANES, TILE = (64, 8) if _has_wide_registers() else (32, 4)
ITEM = 2 * LANES
EMPTY = 0xFFFF  # the left end of a span that is not there; its right end is 0
GROUP = 64  # sets are padded to a multiple of this, whatever LANES is


def padded(n: int) -> int:
    return -(-n // GROUP) * GROUP


def aligned_empty(size: int) -> NDArray[np.uint16]:
    """An array that starts on a cache line, so that no vector load straddles two."""
    raw = np.empty(size + 32, np.uint16)
    skip = -raw.__array_interface__["data"][0] % 64 // 2
    return raw[skip : skip + size]


@dataclass(frozen=True, eq=False)
class Spans:
    """A set of polygons on a grid.

    Row r of group g has the items from `offsets[g, r]` to the next offset. Groups lie in no order, with gaps.
    `hulls` holds each item's least left end and greatest right end. `areas` is in grid cells, and padded.
    `travel` is each boundary's ∮ |dx|, in steps, and negative for a polygon that did not fit the grid.
    `claimed` counts the items that were asked for, gaps included.
    """

    grid: Grid
    items: NDArray[np.uint16]
    hulls: NDArray[np.uint16]
    offsets: Indices
    areas: NDArray[np.int32]
    travel: NDArray[np.float32]
    claimed: Indices

    @classmethod
    def empty(cls, n: int, grid: Grid, capacity: int) -> Self:
        """Room for n polygons with `capacity` items in all."""
        return cls(
            grid,
            items=aligned_empty((capacity + 1) * ITEM),
            hulls=np.empty((capacity + 1) * 2, np.uint16),
            offsets=np.zeros((padded(n) // LANES, grid.rows + 1), np.int64),
            areas=np.zeros(padded(n), np.int32),
            travel=np.empty(n, np.float32),
            claimed=np.zeros(1, np.int64),
        )

    @property
    def n_items(self) -> int:
        return int(self.claimed[0])

    def __len__(self) -> int:
        return len(self.travel)
