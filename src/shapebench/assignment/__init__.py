"""The linear assignment problem, by the cost-scaling solver of `csrc/assignment`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks, _threads
from .._types import Indices
from ..errors import InputError
from . import _native, digits

__all__ = ["linear_sum_assignment"]

_RELATIVE_GAP = 5e-10  # half of the promise; the other half covers a rival matching's larger costs


def linear_sum_assignment(
    cost_matrix: ArrayLike, maximize: bool = False, *, threads: int | None = None
) -> tuple[Indices, Indices]:
    """The cheapest one-to-one matching of rows to columns, with SciPy's contract.

    The total is exact for integers. For floats it is within 1e-9 of the optimum, relative to the sum of the
    matched costs' magnitudes, whatever else the matrix holds.

    Args:
        cost_matrix: 2D, of any shape. An infinite cost (-inf when maximising) forbids that pair.
        maximize: find the dearest matching instead.
        threads: for the first passes over a large matrix. The result does not depend on it.

    Returns:
        Rising row indices, and the column matched to each.

    Raises:
        ValueError: for NaN, an infinity of the wrong sign, or an infeasible matrix.
        OverflowError: for Python integers that do not fit in 64 bits.
    """
    cost = _as_matrix(cost_matrix)
    threads = _threads.resolve(threads)
    if cost.size == 0:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    n, m = cost.shape
    transposed = n > m or (n == m and cost.flags.f_contiguous)
    columns = _solve(cost.T if transposed else cost, bool(maximize), threads)
    if not transposed:
        return np.arange(n, dtype=np.int64), columns
    order = np.argsort(columns)
    return columns[order], order


def _as_matrix(value: ArrayLike) -> NDArray[np.generic]:
    if np.ma.is_masked(value):
        raise InputError("cost_matrix has masked entries; fill them with inf to forbid those pairs")
    try:
        cost = np.asarray(value)
    except ValueError as error:
        raise InputError(f"cost_matrix must be a rectangular array of numbers: {error}") from None
    if cost.ndim != 2:
        raise InputError(f"cost_matrix must be 2D, got shape {cost.shape}")
    # NumPy holds Python integers as objects or as floats when no one integer type fits them.
    if cost.dtype.kind == "O" or (cost.dtype.kind == "f" and isinstance(value, list | tuple)):
        objects = np.asarray(value, dtype=object)
        if all(isinstance(entry, int | np.integer) for entry in objects.flat):
            return objects.astype(np.int64)
    return cost if cost.dtype.kind in "biuf" else _checks.real_array(cost, "cost_matrix")


def _solve(cost: NDArray[np.generic], maximize: bool, threads: int) -> Indices:
    """Each row's column, for a matrix that is at least as wide as it is tall."""
    whole = cost.dtype.kind != "f"
    what = f"solving a {cost.shape[0]:,} × {cost.shape[1]:,} matrix"
    if maximize or cost.dtype != np.float64 or not cost.flags.c_contiguous or not cost.flags.aligned:
        _checks.require_memory(8 * cost.size, what)
        values = np.multiply(cost, -1.0 if maximize else 1.0, dtype=np.float64, order="C")
    else:
        values = np.asarray(cost, np.float64)
    if not whole or cost.itemsize < 8 or -(2**53) < values.min() <= values.max() < 2**53:
        gap = 0.0 if whole else _RELATIVE_GAP
        solution = _native.solve(values, gap, threads, _threads.checkpoint)
        if solution is not None:
            return solution[0]

    # Bad input, or costs whose range is beyond double precision.
    if not values.min() > -np.inf:
        row, column = np.argwhere(~(values > -np.inf))[0]
        raise InputError(
            f"cost_matrix contains invalid numeric entries: {cost[row, column]}"
            f" is not a cost when {'maximising' if maximize else 'minimising'}"
        )
    _require_feasible(values < np.inf)
    _checks.require_memory(40 * cost.size, what)
    if whole:
        exact = cost.astype(np.uint64 if cost.dtype.kind == "u" else np.int64)
        return digits.solve_integers(~exact if maximize else exact, threads)
    return digits.solve_floats(values, _RELATIVE_GAP, threads)


def _require_feasible(allowed: NDArray[np.bool_]) -> None:
    if allowed.all():
        return
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    matched = int((maximum_bipartite_matching(csr_array(allowed), perm_type="column") >= 0).sum())
    if matched < len(allowed):
        raise InputError(
            f"cost matrix is infeasible: its finite entries allow {matched} of the {len(allowed)} pairs"
        )
