"""Reading a user's text file, in whichever of the usual encodings it was saved."""

from pathlib import Path

import chardet
import numpy as np

from .. import _checks
from ..errors import InputError
from .formats.base import Unreadable, option
from .formats.limits import MAX_BYTES, MAX_POINTS, within

# Left to choose among all encodings, a detector takes a short file with one accent for Thai or Arabic.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ENCODINGS = (*_UNICODE, "cp1252")
_PIECE = 2**16  # characters, which stay in the cache


def read_text(path: Path, encoding: str | None) -> str:
    remedy = f"set {option('encoding')}, or if it is not text, set {option('format')}"
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):  # ImageJ gives the name .xls to text
        remedy = "save the workbook as .xlsx or .csv"
    if encoding is None:
        encoding = chardet.detect(path.read_bytes(), include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)[
            "encoding"
        ]
    try:
        text = path.read_text(encoding=encoding or "utf-8")
    except UnicodeError as error:
        line = error.object[: error.start].count(b"\n") + 1 if isinstance(error, UnicodeDecodeError) else None
        raise Unreadable(f"not {encoding or 'UTF-8'} text; {remedy}", line) from None
    except LookupError:
        raise InputError(f"{option('encoding')}: {encoding!r} is not a text encoding") from None
    if "\0" in text:
        raise Unreadable(f"it holds null characters; {remedy}", text.count("\n", 0, text.index("\0")) + 1)
    n_lines, n_commas = _counts(text, "\n,")
    within(n_lines, 2 * MAX_POINTS, "lines")
    objects = max(250 * n_lines, 60 * n_commas)  # the bytes that cells take once they are parsed
    _checks.require_memory(5 * len(text) + objects, f"reading {path}")
    return text.replace("\ufeff", "")


def _counts(text: str, marks: str) -> list[int]:
    """Of each of some ASCII `marks`. This is several times quicker than `str.count`."""
    pieces = (text[start : start + _PIECE].encode(errors="replace") for start in range(0, len(text), _PIECE))
    found = [[np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(m)) for m in marks] for piece in pieces]
    return list(map(int, np.reshape(found, (-1, len(marks))).sum(axis=0)))
