"""shapebench's own binary files: NumPy archives that name their kind and version, and hold no pickle."""

import math
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import FormatError
from .atomic import PathLike, atomic_write

MAX_ARCHIVE_BYTES = 2**32


def write_archive(
    path: PathLike, kind: str, version: int, arrays: Mapping[str, Any], *, overwrite: bool
) -> None:
    # savez has no allow_pickle before NumPy 2.2, and would store it as one more array.
    if objects := [name for name, value in arrays.items() if np.asarray(value).dtype.hasobject]:
        raise ValueError(f"{objects[0]} cannot be stored without a pickle")
    with atomic_write(path, overwrite=overwrite) as file:
        np.savez(file, format=f"shapebench-{kind}", format_version=version, **arrays)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError(f"{member.filename} declares more data than it holds")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def read_archive(path: PathLike, kind: str, version: int, names: tuple[str, ...]) -> dict[str, NDArray[Any]]:
    """All arrays of a file of this `kind`, of format `version` or older, which must include `names`."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**30} GiB")
                arrays = {m.filename.removesuffix(".npy"): _read_member(archive, m) for m in members}
            found, found_version = str(arrays["format"]), int(arrays["format_version"])
        except KeyError:
            raise FormatError(f"{path}: not a shapebench {kind} file: it names no format") from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise FormatError(f"{path}: not a shapebench {kind} file, or a damaged one: {error}") from None
    if found != f"shapebench-{kind}":
        raise FormatError(f"{path}: this is a {found.replace('-', ' ')} file, not a {kind} file")
    if found_version > version:
        raise FormatError(
            f"{path}: {kind} format version {found_version} is newer than this shapebench reads "
            f"({version}); upgrade shapebench"
        )
    if missing := [name for name in names if name not in arrays]:
        raise FormatError(f"{path}: the {kind} file lacks {', '.join(missing)}")
    return arrays
