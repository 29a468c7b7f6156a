"""How large a file may be. One that is past a limit is refused before it is read whole."""

import io
import stat
import zipfile
from pathlib import Path

from .base import Unreadable

MAX_BYTES = 2**29  # of a file, and of what a compressed file unpacks to
MAX_POINTS = 20_000_000
MAX_SHAPES = 1_000_000
MAX_PIXELS = 2**26


def within(amount: int, limit: int, what: str, line: int | None = None) -> None:
    if amount > limit:
        raise Unreadable(f"{amount:,} {what} are more than the limit of {limit:,}", line)


def check_file(path: Path) -> None:
    """Refuse, before it is opened, a file that is empty, too large, or a pipe that could be waited on."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("not a regular file")
    if not status.st_size:
        raise Unreadable("it is empty")
    within(status.st_size, MAX_BYTES, "bytes")


def read_unpacked(stream: io.BufferedIOBase) -> bytes:
    """All that a stream such as gzip's holds. It is not unpacked past the limit."""
    data = stream.read(MAX_BYTES + 1)
    within(len(data), MAX_BYTES, "unpacked bytes")
    return data


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    """Refuse a zip bomb. Deflated members are unpacked in steps, and never past their declared size."""
    members = archive.infolist()
    within(sum(member.file_size for member in members), MAX_BYTES, "unpacked bytes")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Unreadable("the archive is compressed by a method other than deflate")
