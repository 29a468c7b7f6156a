"""Rasterised regions. Importing this loads numba.

All the regions of a matching are cut by the same *rows*, such as the scanlines of a grid. A *span* is an
interval of a row that lies inside a region, with 16-bit ends. So that vector instructions can work on many
shapes at once, shapes go in *groups* of LANES. An *item* holds one span of one row for each shape of a group,
as LANES left ends and then LANES right ends.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from .._types import Indices
from .buffers import aligned_empty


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


@dataclass(frozen=True, eq=False)
class Spans:
    """The spans of n shapes.

    Attributes:
        slots: the most spans that a shape has in one row.
        offsets: row r of group g has the items from `offsets[g, r]` to the next offset. Threads fill groups
            at once, so groups lie in no order, with gaps.
        hulls: each item's least left end and greatest right end.
        areas: the sum of each shape's spans, padded with zeros to whole groups.
        claimed: a counter of the items that were asked for, gaps included.
    """

    n: int
    slots: int
    items: NDArray[np.uint16]
    offsets: Indices
    hulls: NDArray[np.uint16]
    areas: NDArray[np.int32]
    claimed: Indices

    @classmethod
    def empty(cls, n: int, rows: int, slots: int, capacity: int) -> Self:
        """Room for `capacity` items in all."""
        return cls(
            n,
            slots,
            items=aligned_empty((capacity + 1) * ITEM),
            offsets=np.zeros((padded(n) // LANES, rows + 1), np.int64),
            hulls=np.empty((capacity + 1) * 2, np.uint16),
            areas=np.zeros(padded(n), np.int32),
            claimed=np.zeros(1, np.int64),
        )

    @property
    def rows(self) -> int:
        return int(self.offsets.shape[1]) - 1

    @property
    def n_items(self) -> int:
        return int(self.claimed[0])

    def __len__(self) -> int:
        return self.n
