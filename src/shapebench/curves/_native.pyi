from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Singles
from ..overlap.spans import Spans
from .polygons import PolygonSet

SPLINE_ADDRESS: int

def project(paths: Floats, queries: Floats, /) -> tuple[Floats, Floats]: ...
def splines(control: Floats, weights: Floats, closed: bool, /) -> Floats: ...
def corners(polygons: PolygonSet, most: int, /) -> tuple[Floats, Indices] | None: ...
def clipped(polygons: PolygonSet, grid: ScanGrid, /) -> tuple[Floats, Indices, NDArray[np.bool_]]: ...
def extents(polygons: PolygonSet, view: View, /) -> Floats: ...
def bounding_boxes(polygons: PolygonSet, /) -> Floats: ...
def outline_stats(
    polygons: PolygonSet, choices: list[tuple[View, float]], pitch: float, base: float, /
) -> Floats: ...
def prove(
    out: Floats, costs: NDArray[np.uint16], rows: Indices, places: NDArray[np.int32], row_terms: Singles,
    column_terms: Singles, allowed: float, /,
) -> Indices: ...  # fmt: skip
def inliers(stats: Floats, /) -> tuple[NDArray[np.bool_], Floats, Floats] | None: ...
def locality_order(polygons: PolygonSet, /) -> Indices: ...
def risks(spans: Spans, travel: Singles, unmerged: NDArray[np.int32], grid: ScanGrid, /) -> Singles: ...
def distances_by_crossings(a: PolygonSet, b: PolygonSet, checkpoint: Callable[[], None], /) -> Floats: ...
def distances_by_sweep(a: PolygonSet, b: PolygonSet, checkpoint: Callable[[], None], /) -> Floats: ...
def limit_instruction_set(most: int, /) -> int: ...

class View:
    matrix: Floats
    @staticmethod
    def whitening(pilots: list[PolygonSet], /) -> View | None: ...
    def turned(self, k: int, count: int, /) -> View: ...
    def along_axis(self, axis: int, /) -> View: ...

class ScanGrid:
    MAX_LEVELS: ClassVar[int]
    MAX_WIDTH: ClassVar[int]
    MAX_SLOTS: ClassVar[int]
    MAX_SLOTS_IN_ALL: ClassVar[int]
    TALLEST: ClassVar[int]
    view: View
    pitch: float
    base: float
    step: float
    levels: int
    width: int
    slots: int
    strips: bool
    rows: int
    row_of: NDArray[np.int32]
    frame: Floats
    def __init__(
        self, view: View, low: Floats, high: Floats, pitch: float, step: float, chains: float,
        height_at: Callable[[float], int] | None, /,
    ) -> None: ...  # fmt: skip

class StripPlan:
    grid: ScanGrid
    drafts: bool
    is_rough: bool
    rows: int
    most_refinement: float
    @staticmethod
    def for_pilots(pilots: list[PolygonSet], noise: float, /) -> StripPlan | None: ...
    def serves(self, pilots: list[PolygonSet], planned: list[PolygonSet], /) -> bool: ...
    def widened(self, sets: list[PolygonSet], /) -> StripPlan | None: ...
    @property
    def heights(self) -> Indices: ...
    def finer(self, factor: float, /) -> StripPlan | None: ...
