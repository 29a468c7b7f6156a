"""NumPy's .npy and .npz files, without pickle."""

import io
import zipfile
from typing import IO, BinaryIO

from .. import archive
from .arrays import Array, Variables, read_variables
from .base import Found, Options, Unreadable, library_reading
from .limits import MAX_SHAPES, check_unpacked_size, within


def _read_array(file: IO[bytes], n_bytes: int) -> Array | Unreadable:
    if (array := archive.read_npy(file, n_bytes)) is not None:
        return array
    return Unreadable(
        "holds pickled objects, which could run code and are never loaded; save numbers and ids as "
        "plain arrays, and shapes of unequal length as one array each or as a long CSV"
    )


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


def load_npz(file: BinaryIO) -> Variables:
    variables = {}
    with library_reading("an .npz file"), zipfile.ZipFile(file) as zipped:
        check_unpacked_size(zipped)
        within(len(zipped.infolist()), MAX_SHAPES, "arrays")
        for member in zipped.infolist():
            with zipped.open(member) as stream:
                variables[member.filename.removesuffix(".npy")] = _read_array(stream, member.file_size)
    return variables


def read_npz(file: BinaryIO, options: Options) -> Found:
    return read_variables(load_npz(file), options, matlab=False)
