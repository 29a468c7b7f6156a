"""Spans that are kept on a GPU, and the distances between them.

As in `spans`, shapes go in *groups* of LANES. Here an *item* holds one span of two neighbouring rows, a
*couple*, for each shape of a group. The two rows' ends are the 16-bit halves of a word, so one instruction
works on both. Ends are below 2¹⁵, and a span that is not there has 0 for both.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import cuda
from .._types import UNIT, Block

LANES = 64
ITEM_BYTES = 8 * LANES

_TILES = 128  # into which the kernel cuts a pair of groups
_BUSY = 2048  # pairs of groups that fill a large GPU; fewer are shared out by rows
_MOST_TOTALS = 2**26  # in one launch
_MOST_WORK = 2**38  # likewise, in pairs of items' lanes, so that Ctrl-C is heard

_kernels = cuda.Kernels(__file__)


@dataclass(frozen=True, eq=False)
class CudaSpans:
    """The spans of n shapes.

    Attributes:
        items: arrays that each hold some groups.
        starts: couple c of group g has the items from the address `starts[g, c]` to the next.
        areas: the sum of each shape's spans.
    """

    items: list[cuda.DeviceArray]
    starts: cuda.DeviceArray
    areas: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.areas)

    def distances(self, other: Self, threads: int) -> Block:
        (groups, stride), columns = self.starts.shape, len(other.starts)
        each, others = (
            sum(part.nbytes for part in s.items) / ITEM_BYTES / len(s.starts) for s in (self, other)
        )
        work = max(each * max(others / stride, 1), 1)  # of a pair of shapes, roughly
        step = math.ceil(min(_MOST_TOTALS, _MOST_WORK / work) / LANES**2 / columns)
        costs = np.empty((len(self), len(other)), np.uint16)
        areas = cuda.upload(np.concatenate([self.areas, other.areas]))
        minima = cuda.upload(np.full(len(self) + len(other), UNIT, np.int32))
        for first in range(0, groups, step):
            pairs, rows = min(step, groups - first) * columns, costs[first * LANES :][: step * LANES]
            shares, totals = math.ceil(_BUSY / pairs), cuda.zeros(pairs * LANES**2, np.int32)
            given = self.starts, first, other.starts, columns, stride - 1, shares
            _kernels.launch("add_overlaps", pairs * shares * _TILES, *given, totals)
            found = cuda.empty(rows.shape, np.uint16)
            given = totals, columns * LANES, first * LANES, len(self), len(other), areas
            _kernels.launch("put_distances", rows.size, *given, found, minima)
            cuda.download(found, out=rows)
        return Block(costs, *np.split(cuda.download(minima).astype(np.uint16), [len(self)]))
