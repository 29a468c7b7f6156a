"""Costs of any range, solved a few bits at a time from the top (after Gabow's scaling).

Each step solves the bits seen so far exactly, and takes whole-numbered duals off them. That leaves small
remainders on the pairs that can still be in an optimal matching; the others are forbidden for good. So the
next bits fit in a double beside the remainders, however large the costs were.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._threads import checkpoint
from .._types import Floats, Indices
from . import _native


class _Remainders:
    def __init__(self, costs: Floats, threads: int) -> None:
        self.costs, self.threads = costs, threads
        # Remainders reach 3n, prices about n times that, and the solver must resolve 1 / n of a unit.
        self.bits = max(1, min(20, 46 - 3 * len(costs).bit_length()))

    def append(self, digits: NDArray[Any], bits: int) -> Indices:
        """Take in the next `bits` bits of every cost, and solve."""
        costs, (n, m) = self.costs, self.costs.shape
        costs *= 2.0**bits
        costs += digits
        solution = _native.solve(costs, 0.0, self.threads, checkpoint)
        if solution is None:  # rows with few pairs left can bid prices higher still, so take fewer bits
            if bits == 1:
                raise OverflowError("the costs span too wide a range for a matrix of this size")
            costs -= digits
            costs /= 2.0**bits
            low = bits // 2
            self.append(np.trunc(digits / 2**low), bits - low)
            return self.append(np.fmod(digits, 2**low), low)
        columns, prices = solution[0], np.floor(solution[1])
        costs += prices
        costs -= costs.min(axis=1, keepdims=True)
        # The bits still to come change the difference between two totals by less than 2n.
        hopeless = costs[np.arange(n), columns].sum() + 2 * n
        costs[costs > hopeless] = np.inf
        if n < m:  # a column's price is what it costs to leave it unmatched
            costs -= np.minimum(prices, hopeless + 1)
        return columns


def solve_integers(costs: NDArray[np.integer[Any]], threads: int) -> Indices:
    """The exact optimum, for signed or unsigned 64-bit costs."""
    rises = (costs - costs.min(axis=1, keepdims=True)).view(np.uint64)  # wraps to the right value
    remainders = _Remainders(np.zeros(costs.shape), threads)
    bits = remainders.bits
    for shift in range(int(rises.max()).bit_length() // bits * bits, -1, -bits):
        columns = remainders.append((rises >> shift) & (2**bits - 1), bits)
    return columns


def solve_floats(costs: Floats, relative: float, threads: int) -> Indices:
    """A matching within `relative` of the optimum. The matrix must be feasible."""
    n = len(costs)
    remainders = _Remainders(np.where(costs < np.inf, 0.0, np.inf), threads)
    rest = np.where(costs < np.inf, costs, 0.0)
    exponent = math.frexp(np.abs(rest).max())[1]
    while True:
        exponent -= remainders.bits
        with np.errstate(under="ignore"):
            digits = np.trunc(np.ldexp(rest, -exponent))
            rest -= np.ldexp(digits, exponent)
        columns = remainders.append(digits, remainders.bits)
        rest[remainders.costs == np.inf] = 0.0
        if 2 * n * float(np.abs(rest).max()) <= relative * np.abs(costs[np.arange(n), columns]).max():
            return columns
