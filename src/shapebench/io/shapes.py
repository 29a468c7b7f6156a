"""What a shape file holds."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _checks
from .._types import Floats
from ..errors import InputError


def _frozen(arrays: list[Any], ids: Sequence[str], dimension: int) -> tuple[Floats, ...]:
    """Read-only copies. They are checked all together, and one by one only to convert one or name a fault."""
    if not all(
        type(a) is np.ndarray and a.dtype == float and a.shape[1:] == (dimension,) and len(a) for a in arrays
    ):
        arrays = _checked(arrays, ids, dimension)
    bounds = [0, *itertools.accumulate(map(len, arrays))]
    points = np.empty((bounds[-1], dimension))
    if arrays and not np.isfinite(np.concatenate(arrays, out=points)).all():
        _checked(arrays, ids, dimension)
    points.flags.writeable = False
    return tuple(points[start:end] for start, end in itertools.pairwise(bounds))


def _checked(arrays: list[Any], ids: Sequence[str], dimension: int) -> list[Floats]:
    return [
        _checks.points(a, f"shape {name!r}", dimension=dimension) for a, name in zip(arrays, ids, strict=True)
    ]


class Shapes(Sequence[Floats]):
    """An immutable sequence of finite (v_i, d) float64 arrays, each with a unique text id.

    Without `ids`, the shapes are numbered from "1". If all have the same number of points,
    `numpy.asarray(shapes)` is their (n, v, d) stack. `omitted` names the incomplete shapes that a file
    held besides.
    """

    def __init__(
        self,
        points: Iterable[ArrayLike],
        ids: Iterable[str] | None = None,
        omitted: Iterable[str] = (),
        dimension: int = 2,
    ) -> None:
        self._omitted, self._dimension = tuple(omitted), dimension
        arrays = list(points)
        self._ids = tuple(map(str, range(1, len(arrays) + 1) if ids is None else ids))
        if len(self._ids) != len(arrays):
            raise InputError(f"there are {len(self._ids)} ids for {len(arrays)} shapes")
        if repeated := [name for name, times in Counter(self._ids).items() if times > 1]:
            raise InputError(f"more than one shape has the id {repeated[0]!r}")
        self._points = _frozen(arrays, self._ids, dimension)

    @property
    def ids(self) -> tuple[str, ...]:
        return self._ids

    @property
    def omitted(self) -> tuple[str, ...]:
        return self._omitted

    def __len__(self) -> int:
        return len(self._points)

    @overload
    def __getitem__(self, index: int) -> Floats: ...
    @overload
    def __getitem__(self, index: slice) -> "Shapes": ...
    def __getitem__(self, index: int | slice) -> "Floats | Shapes":
        if isinstance(index, slice):
            return Shapes(self._points[index], self._ids[index], dimension=self._dimension)
        return self._points[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("shapes cannot be stacked without a copy")
        for name, points in zip(self._ids, self._points, strict=True):
            if len(points) != len(self._points[0]):
                raise InputError(
                    f"the shapes do not form one array: shape {self._ids[0]!r} has {len(self._points[0])} "
                    f"points and shape {name!r} has {len(points)}"
                )
        return np.array(self._points or np.empty((0, 0, self._dimension)), dtype=dtype)

    def __reduce__(self) -> tuple[type["Shapes"], tuple[Any, ...]]:
        return Shapes, (self._points, self._ids, self._omitted, self._dimension)

    def __repr__(self) -> str:
        counts = sorted({len(points) for points in self._points}) or [0]
        size = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        return f"<Shapes: {len(self)} of {size} points>"


def numbered_ids(n: int) -> tuple[str, ...]:
    """Ids that sort the same way as text and as numbers."""
    return tuple(f"shape{i + 1:0{len(str(n))}d}" for i in range(n))
