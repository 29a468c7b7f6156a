"""Argument checks, applied once where a value enters the package."""

import math
import numbers
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._text import either
from ._types import Floats
from .errors import InputError


def count(value: object, name: str, *, least: int = 1, most: int | None = None) -> int:
    """A whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, got {value!r}")
    whole = int(value)
    if whole < least:
        raise InputError(f"{name} must be at least {least}, got {whole}")
    if most is not None and whole > most:
        raise InputError(f"{name} must be at most {most:,}, got {whole:,}")
    return whole


def number(value: object, name: str, *, least: float, most: float = math.inf) -> float:
    """A finite real number in a closed range."""
    if isinstance(value, numbers.Real) and math.isfinite(value) and least <= float(value) <= most:
        return float(value)
    wanted = f"from {least:g} to {most:g}" if math.isfinite(most) else f"of at least {least:g}"
    raise InputError(f"{name} must be a number {wanted}, got {value!r}")


def flag(value: object, name: str) -> bool:
    """True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def untensored(value: Any) -> Any:
    """A PyTorch tensor as an array, whatever its device and gradient. Anything else as it is."""
    return value.detach().cpu().double().numpy() if hasattr(type(value), "requires_grad") else value


def real_array(value: Any, name: str) -> Floats:
    """A C-ordered float64 array, copied only if need be."""
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries; fill or remove them")
    try:
        array = np.asarray(untensored(value))
        if array.dtype.kind not in "biufO":
            raise TypeError(f"got {array.dtype} values")
        return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def points(value: Any, name: str, *, least: int = 1, dimension: int = 2) -> Floats:
    """A finite (v, dimension) array."""
    array = real_array(value, name)
    if array.ndim != 2 or array.shape[1] != dimension:
        raise InputError(f"{name} must have shape (points, {dimension}), got {array.shape}")
    if len(array) < least:
        raise InputError(f"{name} needs at least {least} points, got {len(array)}")
    if not np.isfinite(array).all():
        row = np.argmin(np.isfinite(array).all(axis=1))
        raise InputError(f"{name} has a non-finite value (NaN or inf) at point {row}")
    return array


def listed(value: Any, name: str, dimension: int = 2) -> list[Any]:
    """The members of a set of shapes, unchecked."""
    if isinstance(value, np.ndarray) and value.dtype != object and value.ndim != 3:
        hint = (
            "; put a single shape in a list"
            if value.ndim == 2
            else "; drop any axis of length 1" * (1 in value.shape)
        )
        raise InputError(f"{name} must have shape (shapes, points, {dimension}), got {value.shape}{hint}")
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        hint = "; read a file with read_shapes" if isinstance(value, str | os.PathLike) else ""
        raise InputError(f"{name} must be a sequence of shapes, got {type(value).__name__}{hint}")
    return list(value)


def point_sets(value: Any, name: str, *, least_points: int = 1, dimension: int = 2) -> list[Floats]:
    """A list of finite (v_i, dimension) arrays."""
    is_stack = type(value) is np.ndarray and value.dtype == np.float64 and value.shape[2:] == (dimension,)
    if is_stack and value.shape[1] >= least_points and np.isfinite(value).all():
        return list(np.ascontiguousarray(value))  # checking the shapes one by one would be slow
    ids = getattr(value, "ids", None)
    return [
        points(
            shape,
            f"shape {ids[i]!r}" if ids is not None else f"{name}[{i}]",
            least=least_points,
            dimension=dimension,
        )
        for i, shape in enumerate(listed(value, name, dimension))
    ]


def landmarks(value: Any, name: str, *, least_shapes: int = 1, dimension: int = 2) -> Floats:
    """A finite (n, m, dimension) copy, with m at least 3."""
    shapes = point_sets(value, name, least_points=3, dimension=dimension)
    if len(shapes) < least_shapes:
        raise InputError(f"{name} must hold at least {least_shapes} shapes, got {len(shapes)}")
    for i, shape in enumerate(shapes):
        if len(shape) != len(shapes[0]):
            raise InputError(
                f"every shape needs the same number of landmarks, but {name}[0] has {len(shapes[0])} "
                f"and {name}[{i}] has {len(shape)}"
            )
    return np.array(shapes)


def choice(value: Any, name: str, choices: Iterable[str]) -> Any:
    """One of some strings."""
    if value not in (choices := tuple(choices)):
        raise InputError(f"{name} must be {either(map(repr, choices))}, got {value!r}")
    return value


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy."""
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return copy


def available_memory() -> int:
    """The bytes that are free on the machine, and within the limit of a container or a batch job."""
    import proclimits
    import psutil

    free, budget = int(psutil.virtual_memory().available), proclimits.get_memory_budget()
    return free if budget is None else min(free, budget.available)


def require_memory(needed: float, what: str) -> None:
    """Refuse work that needs `needed` bytes if this process cannot have them."""
    if needed < 2**28:
        return
    available = available_memory()
    if needed > available:
        raise MemoryError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is available"
        )
