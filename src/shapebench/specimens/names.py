"""Specimens' ids, as files and other programs can take them. Ordinary ids stay as they are."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from .._text import printable
from ..report.text import spreadsheet

_NAME_BYTES = 200  # file systems allow 255, and a number and a suffix follow


def for_files(ids: Sequence[str]) -> list[str]:
    """Starts of file names that are visible, stay in their folder, and differ even if case is ignored."""

    def safe(label: str) -> str:
        name = re.sub(r'[<>:"/\\|?*]|^[.~\s-]', "_", printable(label))
        return name.encode()[:_NAME_BYTES].decode(errors="ignore")

    return _distinct(ids, safe, lambda name: unicodedata.normalize("NFC", name).casefold())


def for_csv(label: str) -> str:
    """With an apostrophe, which our readers drop, if it would pass for a formula or for a comment."""
    return re.sub(r"^(?=(#|%|//)( |$))", "'", spreadsheet(label))


def for_tps(ids: Sequence[str]) -> list[str]:
    """geomorph and Momocs look for keywords anywhere in a line. To Momocs, `ID=PALM` begins a new record."""

    def safe(label: str) -> str:
        name = re.sub(r"(?i)(lm3?|id|scale|image|curves|points|comment)=", r"\1_", printable(label).strip())
        return re.sub("LM|IMAGE", lambda word: word[0].lower(), name)

    return _distinct(ids, safe, str)


def _distinct(ids: Sequence[str], safe: Callable[[str], str], key: Callable[[str], str]) -> list[str]:
    """A name that is taken gets a number. Ids that need no change choose first."""
    names, taken = [safe(label) or "_" for label in ids], set()
    wanted = set(map(key, names))
    for i in sorted(range(len(ids)), key=lambda i: names[i] != ids[i]):
        name, number = names[i], 1
        while key(name) in taken or (number > 1 and key(name) in wanted):
            number += 1
            name = f"{names[i]}-{number}"
        names[i] = name
        taken.add(key(name))
    return names
