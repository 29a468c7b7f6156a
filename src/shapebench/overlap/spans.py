"""Rasterised regions.

All the regions of a matching are cut by the same *rows*, such as the scanlines of a grid. A *span* is an
interval of a row that lies inside a region, with 16-bit ends. So that vector instructions can work on many
shapes at once, shapes go in *groups* of LANES. An *item* holds one span of one row for each shape of a group,
as LANES left ends and then LANES right ends.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Indices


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

    @property
    def rows(self) -> int:
        return int(self.offsets.shape[1]) - 1

    @property
    def n_items(self) -> int:
        return int(self.claimed[0])

    def __len__(self) -> int:
        return self.n
