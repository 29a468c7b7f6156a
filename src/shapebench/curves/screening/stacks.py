"""Measuring the curves of a set, which may be few, or differ in their numbers of points."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._types import Complexes, Floats
from ...alignment import as_complex

QUICK_SHAPES = 15  # enough to show what holds for a whole set

_BLOCK_POINTS = 2**15  # few enough to stay in the processor's cache


def measure_each(curves: Sequence[Floats], measure: Callable[[Complexes], NDArray[Any]]) -> NDArray[Any]:
    """A result for each curve. `measure` takes (k, v) points x + iy, and returns k results."""
    counts = np.array([len(curve) for curve in curves])
    order = np.argsort(counts, kind="stable")
    results = []
    for group in np.split(order, np.flatnonzero(np.diff(counts[order])) + 1):
        for block in np.array_split(group, min(len(group), counts[group].sum() // _BLOCK_POINTS + 1)):
            results.append(measure(as_complex(np.array([curves[i] for i in block]))))
    return np.concatenate(results)[np.argsort(order)]
