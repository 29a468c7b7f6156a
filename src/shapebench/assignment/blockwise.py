"""Matching on 16-bit costs: on a whole matrix here, and a block of rows at a time in `pricing`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, NewType, Protocol

import numpy as np
from numpy.typing import NDArray

from .._threads import checkpoint
from .._types import Block, Costs, Floats, Indices
from . import _native

GAP = 1.0  # the mean is proved within this many units of the optimum

Measure = NewType("Measure", object)  # see csrc/common/measure.hpp
Values = NDArray[np.int32]  # prices, and costs plus prices
Condition = tuple[Values, Values]  # limits for some rows, and prices for all columns: cost + price < limit


class Entries(NamedTuple):
    """Some rows' `costs`: as a matrix, in all columns or in these; or row after row, from their `starts`."""

    costs: Costs
    columns: Indices | Values | None = None
    starts: Indices | None = None


Sifter = Callable[[Indices, list[Condition]], list[Entries]]


@dataclass(frozen=True, eq=False)
class Sieve:
    """Finds the few entries that matter without making the rest. It is quickest on runs of its orders.

    `sifter(columns)` takes a few rows and some conditions. For each of those, it gives bounds in those
    columns, among them one for every true cost that meets the condition.
    """

    row_order: Indices
    column_order: Indices
    sifter: Callable[[Indices], Sifter]


class CostSource(Protocol):
    """An n × n matrix. If it has a `measure`, its even costs are only lower bounds."""

    n: int

    @property
    def measure(self) -> Measure | None: ...

    def sieve(self, threads: int) -> Sieve | None: ...

    def batch(self, columns: int) -> int:
        """How many rows are best made at once."""

    def rows_in(self, columns: Indices | None, threads: int) -> Callable[[Indices], Costs]:
        """A function that gives any few rows, in these columns or in all. Threads may call it at once."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A matching, in the costs' units.

    At the columns' `prices`, each row's column has the least cost plus price, to within the solver's gap.
    `margins` says, for some of the rows, how much dearer their third choice is at the final prices.
    `minima` has the least cost in each row, and in each column, if those were asked for.
    """

    columns: Indices
    costs: Indices
    prices: Values
    margins: Floats
    minima: tuple[Costs, Costs] | None = None

    @property
    def levels(self) -> Indices:
        """The cost plus price of each row's column."""
        return self.costs + self.prices[self.columns]


def solve_roughly(costs: Costs, threads: int = 1) -> Solution:
    costs = np.ascontiguousarray(costs)
    return Solution(*_native.match(costs, costs.min(axis=0), 8 * GAP, threads, checkpoint))


def solve_dense(whole: Block, threads: int) -> Solution:
    found = _native.match(whole.costs, whole.column_minima, GAP, threads, checkpoint)
    return Solution(*found, (whole.row_minima, whole.column_minima))
