"""The cells of a table, kept as bytes. A string is made only of a cell that is looked at."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from ..._types import Indices
from .. import _native

Places: TypeAlias = NDArray[np.int32]  # of cells in a store
Row: TypeAlias = tuple[int, list[str]]  # a line's number, and its cells

# Every store begins with these two cells. ABSENT fills up a row that ends early: blank, yet not empty.
EMPTY, ABSENT, _FIRST = 0, 1, 2


class Distinct(NamedTuple):
    """Different texts are numbered as they first appear. `firsts` says where that is."""

    codes: Indices
    firsts: Indices


class Cells(Sequence[str]):
    """Some of a store's cells, such as a column."""

    def __init__(self, store: _native.CellStore, places: Places) -> None:
        self.store, self.places = store, places

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        store = _native.CellStore(texts)
        return cls(store, np.arange(_FIRST, len(store), dtype=np.int32))

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Indices) -> "Cells": ...
    def __getitem__(self, index: int | slice | Indices) -> "str | Cells":
        if isinstance(index, slice | np.ndarray):
            return Cells(self.store, self.places[index])
        return self.store.text(self.places.item(index))

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 1024):  # so that a search that ends early makes few strings
            yield from self.store.texts(self.places[start : start + 1024])

    @functools.cached_property
    def distinct(self) -> Distinct:
        return Distinct(*self.store.codes(self.places))

    @property
    def n_distinct(self) -> int:
        return len(self.distinct.firsts)

    def is_constant(self) -> bool:
        return self[0] == self[-1] and self.n_distinct == 1

    def is_blank(self) -> bool:
        return not self[0].strip() and bool(self.store.blank(self.places).all())

    def holding(self, character: str) -> NDArray[np.bool_]:
        return self.store.holding(self.places, character)


@dataclass(frozen=True)
class Rows:
    """Row i has the cells from `starts[i]` to `starts[i + 1]`, and begins on the line `lines[i]`."""

    store: _native.CellStore
    starts: Places
    lines: NDArray[np.int32]
    spanning: Sequence[int] = ()  # the rows that take several lines

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        lines, starts = [], [_FIRST]

        def cells() -> Iterator[str]:
            for line, row in rows:
                lines.append(line)
                starts.append(starts[-1] + len(row))
                yield from row

        return cls(_native.CellStore(cells()), np.array(starts, np.int32), np.array(lines, np.int32))

    @classmethod
    def split(cls, text: str, delimiter: str, *, multiline: bool = True) -> Self:
        """Each line is a row, except that with `multiline` a quoted cell may run over several."""
        text = text.replace("\t", " ") if delimiter == " " else text
        return cls(*_native.split(text.encode(errors="surrogatepass"), delimiter, multiline))

    @functools.cached_property
    def widths(self) -> NDArray[np.int32]:
        """The number of cells in each row, less the blank ones at its end."""
        return self.store.widths(self.starts)

    def trimmed(self, row: int) -> list[str]:
        start = self.starts.item(row)
        return self.store.texts(np.arange(start, start + self.widths.item(row), dtype=np.int32))

    def heads(self, width: int) -> list[list[str]]:
        """The first cells of every row."""
        texts = self.store.texts(np.arange(len(self.store), dtype=np.int32))
        starts = self.starts.tolist()
        return [texts[start : min(end, start + width)] for start, end in itertools.pairwise(starts)]
