"""NumPy's .npy and .npz files, without pickle."""

import io
import math
import zipfile
from typing import IO, BinaryIO

from numpy.lib import format as npy

from .arrays import Array, read_variables
from .base import (
    MAX_BYTES,
    MAX_SHAPES,
    Found,
    Options,
    Unreadable,
    check_unpacked_size,
    library_reading,
    within,
)


def _read_array(file: IO[bytes], n_bytes: int) -> Array | Unreadable:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return Unreadable(
            "holds pickled objects, which could run code and are never loaded; save numbers and ids as "
            "plain arrays, and shapes of unequal length as one array each or as a long CSV"
        )
    declared = math.prod(shape) * max(dtype.itemsize, 1)
    within(declared, MAX_BYTES, "declared bytes")
    if declared > n_bytes:
        raise Unreadable(f"an array declares {declared:,} bytes in {n_bytes:,}; is the file cut short?")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def load_npy(file: BinaryIO) -> Array:
    n_bytes = file.seek(0, io.SEEK_END)
    file.seek(0)
    with library_reading("an .npy file"):
        array = _read_array(file, n_bytes)
    if isinstance(array, Unreadable):
        raise Unreadable(f"it {array}")
    return array


def read_npy(file: BinaryIO, options: Options) -> Found:
    return read_variables({"": load_npy(file)}, options, matlab=False)


def read_npz(file: BinaryIO, options: Options) -> Found:
    variables = {}
    with library_reading("an .npz file"), zipfile.ZipFile(file) as archive:
        check_unpacked_size(archive)
        within(len(archive.infolist()), MAX_SHAPES, "arrays")
        for member in archive.infolist():
            with archive.open(member) as stream:
                variables[member.filename.removesuffix(".npy")] = _read_array(stream, member.file_size)
    return read_variables(variables, options, matlab=False)
