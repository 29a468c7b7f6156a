from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._types import Costs, Floats, Indices

_Checkpoint: TypeAlias = Callable[[], None]
_Prices: TypeAlias = NDArray[np.int32]
_Solution: TypeAlias = tuple[Indices, Indices, _Prices, Floats]  # columns, their costs, prices, margins

checked: bool  # built with assertions

def solve(
    cost: Floats, relative: float, threads: int, checkpoint: _Checkpoint, /
) -> tuple[Indices, Floats] | None: ...
def match(
    cost: Costs, column_minima: Costs, gap: float, threads: int, checkpoint: _Checkpoint, /
) -> _Solution: ...
def limit_instruction_set(most: int, /) -> int: ...

class SparseMatch:
    def __init__(self, prices: _Prices, length: int, gap: float, /) -> None: ...
    def refill(self, rows: Indices, cost: Costs, /) -> None: ...
    def run(self, threads: int, checkpoint: _Checkpoint, /) -> Indices: ...
    def headroom(self) -> Indices: ...
    def solution(self) -> _Solution: ...
