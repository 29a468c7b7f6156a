"""Jaccard distances, 1 − intersection / union, between shapes as users give them."""

from typing import Any

import numpy as np

from . import _checks, _threads, kinds
from ._types import Floats, Progress
from .errors import InputError
from .overlap import matching
from .overlap.regions import Regions


def _regions(a: Any, b: Any, *, checked: bool = True) -> tuple[Regions, Regions]:
    kind = kinds.of_shapes(a)
    first, second = kind.as_regions(a, "a"), kind.as_regions(b, "b")
    if checked:
        first.require_finite("a")
        second.require_finite("b")
    return first, second


def jaccard_distance_matrix(a: Any, b: Any, *, tolerance: float = 2e-3, threads: int | None = None) -> Floats:
    """The (len(a), len(b)) Jaccard distances between two sets of shapes.

    Polygons may run either way, cross themselves and differ in their numbers of vertices. They are filled by
    the non-zero rule. One that has no area is at distance 1 from everything, itself included.

    Args:
        a, b: polygons, as (n, v, 2) arrays or sequences of (v_i, 2) arrays.
        tolerance: the most that any entry may differ from its exact value, from 1e-6 to 0.1.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
    """
    tolerance = _checks.number(tolerance, "tolerance", least=1e-6, most=0.1)
    threads = _threads.resolve(threads)
    first, second = _regions(a, b)
    _checks.require_memory(8 * len(first) * len(second), f"a {len(first):,} × {len(second):,} matrix")
    out = np.empty((len(first), len(second)))
    if out.size:
        first.fill_matrix(out, second, tolerance, threads)
    return out


def paired_distances(a: Any, b: Any, *, threads: int | None = None) -> Floats:
    """The exact Jaccard distance between `a[i]` and `b[i]`, for each i."""
    first, second = _regions(a, b)
    if len(first) != len(second):
        raise InputError(f"a and b must hold equally many shapes, got {len(first)} and {len(second)}")
    return first.paired(second, _threads.resolve(threads))


def matching_distance(
    a: Any, b: Any, *, threads: int | None = None, progress: Progress | None = None
) -> matching.Matching:
    """Match two equally large sets of shapes; the distance is within 1e-4 of the exact optimum.

    Shapes are as for `jaccard_distance_matrix`. Past 8,192 of them, no N × N matrix is kept.

    This is no score for a generator of shapes: one that has collapsed to its mean can get a lower distance
    than a perfect one. Use `compare_samples` for that.
    """
    threads = _threads.resolve(threads)
    first, second = _regions(a, b, checked=False)  # the rasteriser checks them as it goes
    if len(first) != len(second) or not len(first):
        raise InputError(
            f"a and b must hold equally many shapes, and at least one; got {len(first)} and {len(second)}"
        )
    _checks.require_memory(matching.memory_needed(len(first)), f"matching {len(first):,} shapes")
    return matching.match(first, second, threads, progress)
