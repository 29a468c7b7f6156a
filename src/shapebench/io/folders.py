"""Reading a folder that has a file, or a few, for each shape."""

import fnmatch
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .formats.base import Unreadable, listing, natural_key, option
from .formats.limits import MAX_POINTS, MAX_SHAPES, within

_Shape = TypeVar("_Shape")
_DOUBLE_SUFFIXES = (".mrk.json", ".nii.gz", ".seg.nrrd", ".seg.nhdr")

# ShapeWorks writes each shape's particles on its surface, and again in the frame of the aligned set.
_SHAPEWORKS = ("*local.particles", "*world.particles")


def stem(path: Path) -> str:
    """The id of a file's one shape."""
    return Path(path.stem).stem if path.name.lower().endswith(_DOUBLE_SUFFIXES) else path.stem


def suffix(path: Path) -> str:
    """The end of a file's name that tells its format, in lower case."""
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def visible_files(folder: Path, pattern: str | None = None) -> list[Path]:
    """Those directly in a folder, less hidden ones and Office's lock files."""
    files = (file for file in folder.iterdir() if fnmatch.fnmatchcase(file.name, pattern or "*"))
    return [file for file in files if not file.name.startswith((".", "~$")) and not file.is_dir()]


def one_frame_of_particles(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """A reader's `options`, with the pattern that takes each shape once from a folder of ShapeWorks'."""
    if not path.is_dir() or options.get("pattern") or options.get("format") not in (None, "particles"):
        return options
    return options | {"pattern": next((p for p in _SHAPEWORKS if visible_files(path, p)), None)}


def refuse_pattern(pattern: str | None) -> None:
    """For a path that turns out to be a single file."""
    if pattern is not None:
        raise Unreadable(f"{option('pattern')} applies to a folder, and this is a file")


def list_folder(
    folder: Path,
    format: str | None,
    pattern: str | None,
    by_suffix: Mapping[str, str],
    is_companion: Callable[[Path], bool],
) -> list[Path]:
    """The shape files directly in a folder, in natural order.

    `by_suffix` names the known formats. A *companion* has such a suffix, but only lies beside the shapes.
    """
    files = visible_files(folder, pattern)
    if not pattern:
        files = [file for file in files if file.stem.lower() not in ("readme", "license", "licence")]
        formats = {file: by_suffix.get(suffix(file)) for file in files}
        files = [f for f in files if formats[f] == format] if format and format in formats.values() else files
        known = [file for file in files if formats[file]]
        files = [file for file in known if not is_companion(file)] or known or files
        if len({formats[file] for file in files}) > 1:
            patterns = listing(sorted({f"*{file.suffix}" for file in files}))
            raise Unreadable(
                f"it holds files of several formats; set {option('pattern')} to one of {patterns}"
            )
    if not files:
        raise Unreadable("it holds no files" + (f" that match {pattern!r}" if pattern else ""))
    within(len(files), MAX_SHAPES, "files")
    return sorted(files, key=lambda file: (natural_key(stem(file)), file.suffix))


def read_files(
    files: list[Path],
    read: Callable[[Path], tuple[Sequence[_Shape], Sequence[str] | None]],
    count_points: Callable[[Any], int] = len,
) -> tuple[Sequence[_Shape], Sequence[str] | None]:
    """All of their shapes, with ids that begin with the file's name."""
    points: list[_Shape] = []
    ids: list[str] = []
    stems: dict[str, Path] = {}
    n_points = 0
    for file in files:
        if (twin := stems.setdefault(stem(file), file)) != file:
            raise Unreadable(f"{twin.name!r} and {file.name!r} would share an id; set {option('pattern')}")
        shapes, names = read(file)
        within(n_points := n_points + sum(map(count_points, shapes)), MAX_POINTS, "points")
        points += shapes
        inner = names or range(1, len(shapes) + 1)
        ids += [stem(file)] if len(shapes) == 1 else [f"{stem(file)}/{name}" for name in inner]
    within(len(points), MAX_SHAPES, "shapes")
    return points, ids
