"""R's .rda, .RData and .rds files, through rdata."""

import bz2
import gzip
import lzma
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from ..._extras import require
from . import cell_table, tables
from .arrays import Array, choose, read_variables
from .base import Found, Options, Unreadable, distinct, library_reading, option
from .cells import Row
from .limits import MAX_POINTS, read_unpacked, within

_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}


def _unpacked(file: BinaryIO) -> bytes:
    """rdata would unpack without a limit."""
    compression = _COMPRESSIONS.get(file.read(2))
    file.seek(0)
    data = read_unpacked(compression.open(file)) if compression else file.read()
    if not data.startswith((b"RD", b"X\n", b"A\n", b"A\r", b"B\n")):
        raise ValueError("its header is not recognised")
    return data


def _load(data: bytes) -> Any:
    rdata = require("rdata", extra="formats", purpose="Reading R data")
    constructors = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    n_entries = 0

    def expand(kind: bytes, state: Any) -> Any:
        """R stores a sequence such as 1:1e9 as its length, start and step."""
        nonlocal n_entries
        within(n_entries := n_entries + abs(int(state.value[0])), 2 * MAX_POINTS, "entries")
        return rdata.parser.DEFAULT_ALTREP_MAP[kind](state)

    for kind in (b"compact_intseq", b"compact_realseq"):
        constructors[kind] = lambda state, kind=kind: expand(kind, state)
    return rdata.conversion.convert(rdata.parser.parse_data(data, altrep_constructor_dict=constructors))


def _is_outline_list(value: Any) -> bool:
    """Whether it is a list of matrices of x and y, as Momocs keeps outlines."""
    items = list(value.values()) if isinstance(value, dict) else value
    return isinstance(items, list) and {getattr(item, "shape", ())[1:] for item in items} in ({(2,)}, {(3,)})


def _variables(value: Any, name: str, *, is_workspace: bool = False) -> Iterator[tuple[str, Any]]:
    """Each array, data frame and list of outlines, under the name that R would use, as in mice$outlines."""
    if hasattr(value, "shape") or (_is_outline_list(value) and not is_workspace):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _variables(inner, f"{name}${key}" if name else str(key))


def _numbers(value: Any) -> Array:
    """As the readers of NumPy's and MATLAB's variables take it, with NaN for NA."""
    if isinstance(value, dict | list):
        cells = np.empty(len(value), object)
        for index, item in enumerate(value.values() if isinstance(value, dict) else value):
            cells[index] = _numbers(item)
        return cells
    if hasattr(value, "columns"):
        return np.asarray(value.select_dtypes("number").to_numpy(float, na_value=np.nan))
    array = np.asanyarray(value)
    if array.dtype.kind not in "iufc":
        return np.empty(0)
    return np.asarray(np.ma.filled(array.astype(np.result_type(array, float)), np.nan))


def _rows(frame: Any) -> Iterator[Row]:
    """A data frame as text. Its row names, unless they are mere numbers, come last as the column id."""
    if not all(str(name).isdigit() for name in frame.index) and "id" not in frame.columns:
        frame = frame.assign(id=frame.index)
    yield 1, list(map(str, frame.columns))
    cells = frame.astype(object).where(frame.notna(), "NA")
    for line, row in enumerate(cells.itertuples(index=False, name=None), 2):
        yield line, list(map(str, row))


def read_r(file: BinaryIO, options: Options) -> Found:
    with library_reading("an R data file"):
        data = _unpacked(file)
        values = dict(_variables(_load(data), "", is_workspace=data.startswith(b"RD")))
        variables = {name: _numbers(value) for name, value in values.items()}
    names = choose(variables, options.variable)
    if len(names) > 1:
        return read_variables(variables, options, matlab=False)
    value, array = values[names[0]], variables[names[0]]
    if hasattr(value, "columns"):
        return tables.read_table(cell_table.from_rows(_rows(value), options), options)
    if options.columns is not None:
        raise Unreadable(f"{option('columns')} applies to a data frame, and this variable is not one")
    layout = options.layout
    if array.ndim == 3 and array.shape[1] in (2, 3) and layout is None:
        layout = "points,xy,shapes"  # as geomorph, shapes and Morpho hold landmarks
    ids = list(value) if isinstance(value, dict) else None
    if array.ndim == 3 and layout and layout.endswith(",shapes") and hasattr(value, "coords"):
        ids = value.coords[value.dims[2]].values.tolist() if value.dims[2] in value.coords else None
    chosen = {names[0]: array} | ({"ids": np.array(distinct(map(str, ids)))} if ids else {})
    return read_variables(chosen, replace(options, layout=layout, variable=names[0]), matlab=False)
