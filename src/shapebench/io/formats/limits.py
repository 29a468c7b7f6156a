"""How large a file may be. One that is past a limit is refused before it is read whole."""

import zipfile

from .base import Unreadable

MAX_BYTES = 2**29  # of a file, and of what a compressed file unpacks to
MAX_POINTS = 20_000_000
MAX_SHAPES = 1_000_000
MAX_PIXELS = 2**26


def within(amount: int, limit: int, what: str, line: int | None = None) -> None:
    if amount > limit:
        raise Unreadable(f"{amount:,} {what} are more than the limit of {limit:,}", line)


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    """Refuse a zip bomb. Deflated members are unpacked in steps, and never past their declared size."""
    members = archive.infolist()
    within(sum(member.file_size for member in members), MAX_BYTES, "unpacked bytes")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Unreadable("the archive is compressed by a method other than deflate")
