"""Jaccard distances, 1 − intersection / union, between shapes as users give them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _checks, _threads, kinds
from ._types import Floats, Progress
from .errors import InputError
from .overlap import matching
from .overlap.regions import Regions


def _regions(a: Any, b: Any, threads: int, device: str, *, checked: bool = True) -> tuple[Regions, Regions]:
    a, b = (list(shapes) if isinstance(shapes, Iterator) else shapes for shapes in (a, b))
    kind = kinds.of_shapes(b if isinstance(a, list | tuple) and not a else a)
    kind.check_device(device)
    first, second = kind.as_regions(a, "a", threads), kind.as_regions(b, "b", threads)
    if checked:
        first.require_finite("a")
        second.require_finite("b")
    return first.on(device, threads), second.on(device, threads)


def jaccard_distance_matrix(
    a: Any, b: Any, *, tolerance: float | None = None, threads: int | None = None, device: str = "cpu"
) -> Floats:
    """The (len(a), len(b)) Jaccard distances between two sets of shapes.

    Polygons may run either way, cross themselves and differ in their numbers of vertices. They are filled by
    the non-zero rule. One that has no area is at distance 1 from everything, itself included.

    Meshes are filled by the same rule, and may differ in their faces. An open one is capped, and one that
    has no volume is refused.

    Args:
        a, b: polygons, as (n, v, 2) arrays or sequences of (v_i, 2) arrays; or sequences of meshes.
        tolerance: the most that any entry may differ from its exact value, up to 0.1. For polygons it is
            proved: 2e-3 by default, and at least 1e-6. For meshes it is six estimated standard errors: 5e-3
            by default, and at least 1e-4.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
        device: "cuda" measures meshes on an NVIDIA GPU, to the same accuracy.
    """
    threads = _threads.resolve(threads)
    first, second = _regions(a, b, threads, device)
    least, usual = first.tolerances
    tolerance = _checks.number(usual if tolerance is None else tolerance, "tolerance", least=least, most=0.1)
    _checks.require_memory(8 * len(first) * len(second), f"a {len(first):,} × {len(second):,} matrix")
    out = np.empty((len(first), len(second)))
    if out.size:
        first.fill_matrix(out, second, tolerance, threads)
    return out


def paired_distances(a: Any, b: Any, *, threads: int | None = None, device: str = "cpu") -> Floats:
    """The Jaccard distance between `a[i]` and `b[i]`: exact for polygons, and within 1e-3 for meshes."""
    threads = _threads.resolve(threads)
    first, second = _regions(a, b, threads, device)
    if len(first) != len(second):
        raise InputError(f"a and b must hold equally many shapes, got {len(first)} and {len(second)}")
    return first.paired(second, threads)


def matching_distance(
    a: Any, b: Any, *, threads: int | None = None, device: str = "cpu", progress: Progress | None = None
) -> matching.Matching:
    """Match two equally large sets of shapes; the distance is within 1e-4 of the exact optimum.

    Shapes are as for `jaccard_distance_matrix`; for meshes the accuracy is 2e-4. Past 8,192 shapes, no N × N
    matrix is kept.

    This is no score for a generator of shapes: one that has collapsed to its mean can get a lower distance
    than a perfect one. Use `compare_samples` for that.
    """
    threads = _threads.resolve(threads)
    first, second = _regions(a, b, threads, device, checked=False)  # the rasteriser checks them as it goes
    if len(first) != len(second) or not len(first):
        raise InputError(
            f"a and b must hold equally many shapes, and at least one; got {len(first)} and {len(second)}"
        )
    needed = matching.memory_needed(len(first), first.raster_bytes)
    _checks.require_memory(needed, f"matching {len(first):,} shapes")
    return matching.match(first, second, threads, progress, nearest=True)
