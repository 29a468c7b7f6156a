"""Writing a set of files into a folder, so that either all of them arrive or none does.

A *receipt* in the folder has the digest of each file. It tells what an earlier call wrote, and nobody has
edited since, from the user's own files. Only the former are ever deleted.
"""

import contextlib
import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from .atomic import check_writable

_VERSION = 1  # of a receipt, which has a list of digests for each name


def check_folder(folder: Path, names: Iterable[str], *, overwrite: bool, ours: Container[str] = ()) -> None:
    """Raise now if files of these names, which may lie in subfolders, could not be written.

    Those that are `ours` may be replaced in any case.
    """
    paths = {folder / name: name for name in names}
    for parent in {folder, *(path.parent for path in paths)}:
        present = next(path for path in (parent, *parent.absolute().parents) if os.path.lexists(path))
        if not present.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "a file has this name, and a folder must", str(present))
        if not os.access(present, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(present))
    for path, name in paths.items():
        if path.parent.is_dir():
            check_writable(path, overwrite=overwrite or name in ours)


@contextlib.contextmanager
def staged(folder: Path, receipt: str, foreseen: Iterable[str] = (), *, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write in. If all goes well, its files then replace those of the last call.

    To replace any other file takes `overwrite`. The `foreseen` names are checked before the work begins.
    """
    check_folder(folder, [receipt], overwrite=True)
    check_folder(folder, foreseen, overwrite=overwrite, ours=_unedited(folder, receipt))
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as name:
            yield (stage := Path(name))
            digests = {path.relative_to(stage).as_posix(): [_digest(path)] for path in _files(stage)}
            check_folder(folder, digests, overwrite=overwrite, ours=(ours := _unedited(folder, receipt)))
            stale = [path for name, path in ours.items() if name not in digests]
            (stage / receipt).write_text(json.dumps({"format_version": _VERSION, "files": digests}))
            try:
                _take_over(stage, folder, stale)
            except KeyboardInterrupt:  # too late: to stop here would leave old files among the new
                _take_over(stage, folder, stale)
                raise
    finally:
        with contextlib.suppress(OSError):  # they are empty only after a failure
            for path in new_folders:
                path.rmdir()


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _unedited(folder: Path, receipt: str) -> dict[str, Path]:
    """The receipt's files that are as they were written. It is not trusted to say where they are."""
    try:
        digests = json.loads((folder / receipt).read_bytes())["files"]
        present = {p.relative_to(folder).as_posix(): p for p in (*folder.glob("*"), *folder.glob("*/*"))}
        return {name: p for name, p in present.items() if name in digests and _digest(p) in digests[name]}
    except (OSError, KeyError, TypeError, ValueError):
        return {}


def _take_over(stage: Path, folder: Path, stale: list[Path]) -> None:
    while stale:  # first, since a new name may differ from a stale one only in its case
        stale[-1].unlink(missing_ok=True)
        stale.pop()
    for path in _files(stage):
        target = folder / path.relative_to(stage)
        target.parent.mkdir(exist_ok=True)
        os.replace(path, target)
