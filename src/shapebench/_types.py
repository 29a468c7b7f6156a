"""Type names shared by the package."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Complexes: TypeAlias = NDArray[np.complex128]
Indices: TypeAlias = NDArray[np.int64]

# Jaccard distances as whole multiples of 1 / UNIT.
Costs: TypeAlias = NDArray[np.uint16]
UNIT = 65535

# An (n, v, d) array, or n arrays of shape (v_i, d).
ShapesLike: TypeAlias = ArrayLike | Iterable[ArrayLike]

# Whatever numpy.random.default_rng takes.
RngLike: TypeAlias = (
    "int | Sequence[int] | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator | None"
)

# Called with the share of the work that is done, from 0 to 1, possibly from a worker thread.
Progress: TypeAlias = Callable[[float], None]


class Block(NamedTuple):
    """Some rows of a matrix of costs, with the least cost in each of them and in each column."""

    costs: Costs
    row_minima: Costs
    column_minima: Costs

    @classmethod
    def of(cls, costs: Costs) -> "Block":
        return cls(costs, costs.min(axis=1), costs.min(axis=0))
