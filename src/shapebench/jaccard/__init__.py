"""Jaccard distances between polygons: 1 − area(intersection) / area(union), under the non-zero rule."""

import numpy as np

from .. import _checks, _threads
from .._types import CurvesLike, Floats
from ..errors import InputError
from . import exact, matrix
from .polygons import Packed, pack, require_finite

__all__ = ["jaccard_distance_matrix", "paired_distances"]


def _finite(value: CurvesLike, name: str) -> Packed:
    polygons = pack(value, name)
    require_finite(polygons, name)
    return polygons


def jaccard_distance_matrix(
    a: CurvesLike, b: CurvesLike, *, tolerance: float = 2e-3, threads: int | None = None
) -> Floats:
    """The (len(a), len(b)) Jaccard distances between two sets of polygons.

    Polygons may run either way, cross themselves and differ in their numbers of vertices. One that has no
    area is at distance 1 from everything, itself included.

    Args:
        a, b: (n, v, 2) arrays, or sequences of (v_i, 2) arrays.
        tolerance: the most that any entry may differ from its exact value, from 1e-6 to 0.1.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
    """
    tolerance = _checks.number(tolerance, "tolerance", least=1e-6, most=0.1)
    threads = _threads.resolve(threads)
    first, second = _finite(a, "a"), _finite(b, "b")
    _checks.require_memory(8 * len(first) * len(second), f"a {len(first):,} × {len(second):,} matrix")
    out = np.empty((len(first), len(second)))
    if out.size:
        matrix.fill(out, first, second, tolerance, threads)
    return out


def paired_distances(a: CurvesLike, b: CurvesLike, *, threads: int | None = None) -> Floats:
    """The exact Jaccard distance between `a[i]` and `b[i]`, for each i."""
    first, second = _finite(a, "a"), _finite(b, "b")
    if len(first) != len(second):
        raise InputError(f"a and b must hold equally many polygons, got {len(first)} and {len(second)}")
    pairs = np.arange(len(first))
    return exact.listed(first, pairs, second, pairs, _threads.resolve(threads))
