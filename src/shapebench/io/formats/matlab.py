"""MATLAB files: versions 5 to 7 through SciPy, and 7.3 through h5py.

SciPy trusts the sizes and type codes in a file: a damaged one can make it allocate without bound or crash
the process. So each variable's framing is checked first, and only those that pass are handed on.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from ..._extras import require
from .arrays import Array, read_variables
from .base import Found, Options, Unreadable, library_reading
from .limits import MAX_BYTES, MAX_SHAPES, within

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
# The size of an element, by its type code.
_DATA_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8, 16: 1, 17: 2, 18: 4}
_CELL, _CHAR, _NUMERIC, _OPAQUE = 1, 4, range(6, 16), 17  # classes
_COMPLEX = 0x800
_UNSUPPORTED = (
    "is not a numeric, character or cell array; take the arrays out of a struct or table, and convert "
    "strings with cellstr"
)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type code and contents of each tagged element."""
    at = 0
    while at < len(data):
        code, size = struct.unpack_from(order + "II", data, at)
        if code >> 16:  # up to four bytes share their tag's eight
            code, size, start, end = code & 0xFFFF, code >> 16, at + 4, at + 8
        else:
            start, end = at + 8, at + 8 + size + (0 if code == _COMPRESSED else -size % 8)
        if start + size > min(end, len(data)):
            raise ValueError("an element runs past its end; is the file cut short?")
        yield code, data[start : start + size]
        at = end


def _check_matrix(data: memoryview, order: str, in_cell: bool = False) -> tuple[str, bool]:
    """A variable's name, and whether it is of a kind that is read. Raises if its framing is inconsistent."""
    if not data:
        return "", True
    elements = _elements(data, order)
    (_, flags), (_, dims) = next(elements), next(elements)
    if struct.unpack_from(order + "II", data) != (6, 8):
        raise ValueError("an array has no flags")
    (bits,) = struct.unpack_from(order + "I", flags)
    kind = bits & 0xFF
    name = bytes(dims if kind == _OPAQUE else next(elements)[1]).decode("latin-1")
    if kind not in (_CHAR, *_NUMERIC) and (kind != _CELL or in_cell):
        return name, False
    shape = struct.unpack(f"{order}{len(dims) // 4}I", dims)
    if not 2 <= len(shape) <= 32:
        raise ValueError("an array has no size")
    within(math.prod(max(n, 1) for n in shape), MAX_SHAPES if kind == _CELL else MAX_BYTES // 8, "entries")
    count, n_parts, supported = math.prod(shape), 0, True
    for code, part in elements:
        n_parts += 1
        if kind == _CELL and code == _MATRIX and n_parts <= count:
            supported &= _check_matrix(part, order, in_cell=True)[1]
        elif kind == _CELL or code not in _DATA_BYTES or len(part) < count * _DATA_BYTES[code]:
            raise ValueError("an array's contents do not match its size")
    if n_parts != (count if kind == _CELL else 2 if bits & _COMPLEX and kind != _CHAR else 1):
        raise ValueError("an array's contents do not match its size")
    return name, supported


def _load_v5(data: bytes, order: str) -> dict[str, Array | Unreadable]:
    from scipy.io import loadmat

    variables: dict[str, Array | Unreadable] = {}
    unpacked = 0
    for code, body in _elements(memoryview(data)[_HEADER_BYTES:], order):
        if code == _COMPRESSED:
            stream = zlib.decompressobj()
            code, size = struct.unpack(order + "II", stream.decompress(body, 8))
            within(unpacked := unpacked + size, MAX_BYTES, "unpacked bytes")
            body = memoryview(stream.decompress(stream.unconsumed_tail, size + 8))[:size]
            if not stream.eof:
                raise ValueError("a compressed variable does not end where it should")
        if code != _MATRIX:
            raise ValueError("it holds something other than variables")
        name, supported = _check_matrix(body, order)
        if name and supported:
            alone = b"".join([data[:_HEADER_BYTES], struct.pack(order + "II", _MATRIX, len(body)), body])
            variables[name] = loadmat(io.BytesIO(alone))[name]
            if not isinstance(variables[name], np.ndarray):
                raise ValueError(f"variable {name} cannot be decoded")
        elif name:
            variables[name] = Unreadable(_UNSUPPORTED)
    return variables


class _Hdf5:
    """The variables of a version 7.3 file, which stores each array with its axes reversed."""

    def __init__(self, h5py: Any, file: Any) -> None:
        self.h5py, self.file, self.n_bytes = h5py, file, 0

    def variable(self, name: str) -> Array | Unreadable:
        if not isinstance(self.file.get(name, getlink=True), self.h5py.HardLink):
            return Unreadable("is a link, and links are not followed")
        return self._array(self.file[name], in_cell=False)

    def _array(self, node: Any, *, in_cell: bool) -> Array | Unreadable:
        if not isinstance(node, self.h5py.Dataset) or "MATLAB_object_decode" in node.attrs:
            return Unreadable(_UNSUPPORTED)
        if node.external or node.is_virtual:
            return Unreadable("is stored in another file, which is not opened")
        is_cell = self.h5py.check_ref_dtype(node.dtype) is self.h5py.Reference
        if not (
            node.dtype.kind in "iufc" or node.dtype.names == ("real", "imag") or (is_cell and not in_cell)
        ):
            return Unreadable(_UNSUPPORTED)
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        self.n_bytes += max(math.prod(node.shape), math.prod(node.chunks or ())) * max(node.dtype.itemsize, 8)
        within(self.n_bytes, MAX_BYTES, "declared bytes")
        if is_cell:
            within(node.size, MAX_SHAPES, "cells")
        array: Array = np.asarray(node[()]).T
        if is_cell:
            cells = np.empty(array.shape, object)
            for index, reference in np.ndenumerate(array):
                cells[index] = cell = self._array(self.file[reference], in_cell=True)
                if isinstance(cell, Unreadable):
                    return cell
            return cells
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in np.atleast_2d(array)])
        return (
            array.astype([("real", "f8"), ("imag", "f8")]).view(np.complex128) if array.dtype.names else array
        )


def read_mat(file: BinaryIO, options: Options) -> Found:
    header = file.read(520)
    file.seek(0)
    with library_reading("a MATLAB file"):
        if b"\x89HDF\r\n\x1a\n" in (header[:8], header[512:]):
            if b"MATLAB" not in header[:_HEADER_BYTES]:
                raise Unreadable(
                    "it is HDF5, but not MATLAB's version 7.3; in Octave, write it with save -v7"
                )
            h5py = require("h5py", extra="formats", purpose="Reading a MATLAB version 7.3 file")
            with h5py.File(file, "r") as stored:
                reader = _Hdf5(h5py, stored)
                variables = {name: reader.variable(name) for name in stored if not name.startswith("#")}
        elif order := {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}.get(header[124:_HEADER_BYTES]):
            variables = _load_v5(file.read(), order)
        else:
            raise Unreadable(
                "not a MATLAB file of version 5 to 7.3; in MATLAB or Octave, write it with save -v7"
            )
    return read_variables(variables, options, matlab=True)
