"""shapebench's own binary files: NumPy archives that name their content and version, and hold no pickle."""

import contextlib
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import ForeignFormatError, FormatError, NewerFormatError
from .atomic import PathLike, atomic_write

MAX_ARCHIVE_BYTES = 2**32

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TypeError, ValueError)


def write_archive(
    path: PathLike,
    content: str,
    version: int,
    arrays: Mapping[str, Any],
    *,
    overwrite: bool,
    compress: bool = False,
) -> None:
    # savez has no allow_pickle before NumPy 2.2, and would store it as one more array.
    if objects := [name for name, value in arrays.items() if np.asarray(value).dtype.hasobject]:
        raise ValueError(f"{objects[0]} cannot be stored without a pickle")
    with atomic_write(path, overwrite=overwrite) as file:
        save = np.savez_compressed if compress else np.savez
        save(file, format=f"shapebench-{content}", format_version=version, **arrays)


def read_npy(file: IO[bytes], n_bytes: int) -> NDArray[Any] | None:
    """The array in a .npy file of `n_bytes`, or None if it is a pickle, which could run code.

    NumPy would allocate whatever the header declares, so that is checked first.
    """
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return None
    if (declared := math.prod(shape) * max(dtype.itemsize, 1)) > n_bytes:
        raise ValueError(f"an array declares {declared:,} bytes in {n_bytes:,}; is the file cut short?")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        if (array := read_npy(file, member.file_size)) is None:
            raise ValueError(f"{member.filename} holds a pickle")
    return array


def read_archive(path: PathLike, content: str, version: int) -> dict[str, NDArray[Any]]:
    """All arrays of a file of this `content`, of format `version` or older."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**30} GiB")
                arrays = {m.filename.removesuffix(".npy"): _read_member(archive, m) for m in members}
            found, found_version = str(arrays["format"]), int(arrays["format_version"])
        except KeyError:
            raise ForeignFormatError(f"{path}: not a shapebench {content} file: it names no format") from None
        except _DAMAGE as error:
            raise ForeignFormatError(
                f"{path}: not a shapebench {content} file, or a damaged one: {error}"
            ) from None
    if found != f"shapebench-{content}":
        raise FormatError(f"{path}: this is a {found.replace('-', ' ')} file, not a {content} file")
    NewerFormatError.check(found_version, version, f"{path}: {content}")
    return arrays


@contextlib.contextmanager
def blaming(path: PathLike, what: str) -> Iterator[None]:
    """Report a fault in a file's contents as the file's."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"{path}: the {what} file lacks {error.args[0]}") from None
    except (TypeError, ValueError) as error:
        raise FormatError(f"{path}: a damaged {what} file: {error}") from None
