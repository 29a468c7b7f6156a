"""Rasterised regions.

All the regions of a matching are cut by the same *rows*, such as the scanlines of a grid. A *span* is an
interval of a row that lies inside a region, with 16-bit ends. So that vector instructions can work on many
shapes at once, shapes go in *groups* of LANES. An *item* holds one span of one row for each shape of a group,
as LANES left ends and then LANES right ends.
"""

import functools
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .._types import Block, Floats, Indices


class AnySpans(Protocol):
    """What `Spans` share with those that are kept on a GPU."""

    @property
    def areas(self) -> NDArray[np.int32]: ...

    def __len__(self) -> int: ...

    def distances(self, other: Self, threads: int) -> Block:
        """From each shape to all of `other`'s, in multiples of 1 / UNIT."""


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

    @functools.cached_property
    def depths(self) -> Floats:
        """The mean number of items in each row, over a few groups."""
        return np.asarray(
            np.diff(self.offsets[len(self.offsets) // 8 :: len(self.offsets) // 4 + 1]).mean(axis=0)
        )

    def work(self, other: Self) -> float:
        """About how many pairs of spans a pair of shapes has."""
        return max(float(self.depths @ other.depths), 1.0)

    def distances(self, other: Self, threads: int) -> Block:
        from . import raster

        return raster.all_distances(self, other, threads)

    def __len__(self) -> int:
        return self.n
