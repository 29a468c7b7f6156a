"""The numba kernels: polygons to spans (`spans`), and spans to distances (`overlaps`).

All polygons are cut by the same lines, y = 1, 2, 3 ... Between two lies a *level*. A *row* is either a line
or a strip of a few levels. A *span* is an interval of a row that lies inside a polygon, with 16-bit ends.
Shapes go in *groups* of LANES; an *item* holds one span of one row for each shape of a group, as LANES left
ends and then LANES right ends.
"""

from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class Spans:
    """A set of polygons on a grid.

    Row r of group g has the items from `offsets[g * rows + r]` to the next offset. `hulls` holds each item's
    least left end and greatest right end. `areas` is in grid cells, and padded. `travel` is each boundary's
    ∮ |dx| times its rows' heights, in cells, and negative for a polygon that did not fit the grid.
    """

    grid: Grid
    items: NDArray[np.uint16]
    hulls: NDArray[np.uint16]
    offsets: Indices
    areas: NDArray[np.int32]
    travel: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.travel)
