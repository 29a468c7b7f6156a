"""Reading shapes from a file or a folder."""

import fnmatch
import re
import stat
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from .. import _checks
from ..errors import FormatError, InputError
from .atomic import PathLike
from .formats import digitisers, excel, masks, matlab, numpy_files, tables
from .formats.base import (
    MAX_BYTES,
    MAX_POINTS,
    MAX_SHAPES,
    Found,
    Options,
    Unreadable,
    listing,
    natural_key,
    option,
    within,
)
from .formats.layouts import LAYOUTS
from .shapes import Shapes


class _Format(NamedTuple):
    read: Callable[[Any, Options], Found]  # given text if "encoding" is among the options, else a binary file
    suffixes: str
    options: tuple[str, ...]


_TEXT = ("decimal", "encoding")
_FORMATS = {
    "csv": _Format(tables.read_text, ".csv .tsv .tab .txt .dat .xy .lpts", ("layout", "columns", *_TEXT)),
    "xlsx": _Format(excel.read_xlsx, ".xlsx .xlsm", ("layout", "columns", "sheet", "decimal")),
    "tps": _Format(digitisers.read_tps, ".tps", ("part", "scale", *_TEXT)),
    "nts": _Format(digitisers.read_nts, ".nts", _TEXT),
    "pts": _Format(digitisers.read_pts, ".pts", _TEXT),
    "asf": _Format(digitisers.read_asf, ".asf", ("part", *_TEXT)),
    "particles": _Format(tables.read_particles, ".particles", ("columns", *_TEXT)),
    "npy": _Format(numpy_files.read_npy, ".npy", ("layout",)),
    "npz": _Format(numpy_files.read_npz, ".npz", ("layout", "variable")),
    "mat": _Format(matlab.read_mat, ".mat", ("layout", "variable", "part")),
    "mask": _Format(
        masks.read_mask, ".png .tif .tiff .bmp .gif .jpg .jpeg .pgm .pbm", ("part", "foreground")
    ),
}
FORMATS = tuple(_FORMATS)
BY_SUFFIX = {suffix: name for name, entry in _FORMATS.items() for suffix in entry.suffixes.split()}
# Digitisers' files are often named .txt, and bare points are often named .pts.
_SIGNATURES = {
    "tps": r"^[ \t]*LM3?[ \t]*=",
    "pts": r"^[ \t]*(n_points[ \t]*:|\{[ \t]*$)",
    "asf": r"^#.*AAM Shape File",
}


def _text(path: Path, encoding: str | None) -> str:
    remedy = (
        f"set {option('encoding')}, for example to 'cp1252' or 'utf-16', or if it is not text, "
        f"set {option('format')}"
    )
    try:
        text = path.read_text(encoding=encoding or "utf-8")
    except UnicodeError as error:
        line = error.object[: error.start].count(b"\n") + 1 if isinstance(error, UnicodeDecodeError) else None
        raise Unreadable(f"not {encoding or 'UTF-8'} text; {remedy}", line) from None
    except LookupError:
        raise InputError(f"{option('encoding')}: {encoding!r} is not a text encoding") from None
    if "\0" in text:
        raise Unreadable(f"it holds null characters; {remedy}", text.count("\n", 0, text.index("\0")) + 1)
    within(n_lines := text.count("\n"), 2 * MAX_POINTS, "lines")
    _checks.require_memory(5 * len(text) + 250 * n_lines, f"reading {path}")  # each cell becomes an object
    return text.replace("\ufeff", "")


def _parse(path: Path, format: str | None, options: Options) -> Found:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("not a regular file")
    if not status.st_size:
        raise Unreadable("it is empty")
    within(status.st_size, MAX_BYTES, "bytes")
    name = format or BY_SUFFIX.get(path.suffix.lower(), "csv")
    text = _text(path, options.encoding) if "encoding" in _FORMATS[name].options else None
    if text is not None and format is None and name in ("csv", "pts"):
        head = text[:4096]
        name = next((n for n, mark in _SIGNATURES.items() if re.search(mark, head, re.I | re.M)), "csv")
    for key, value in asdict(options).items():
        if value not in (None, False) and key not in _FORMATS[name].options:
            raise Unreadable(f"{option(key)} does not apply to the {name} format")
    if text is not None:
        return _FORMATS[name].read(text, options)
    with open(path, "rb") as file:
        return _FORMATS[name].read(file, options)


def _read_file(path: Path, format: str | None, options: Options) -> Found:
    try:
        found = _parse(path, format, options)
        within(sum(map(len, found.points)), MAX_POINTS, "points")
        if not any(map(len, found.points)):
            raise Unreadable("it holds no points")
    except Unreadable as error:
        raise FormatError(f"{path}{f', line {error.line}' if error.line else ''}: {error}") from None
    return found


def list_folder(folder: Path, format: str | None, pattern: str | None) -> list[Path]:
    """The shape files directly in a folder, in natural order."""
    files = [file for file in folder.iterdir() if not file.name.startswith((".", "~$")) and not file.is_dir()]
    if pattern is not None:
        files = [file for file in files if fnmatch.fnmatchcase(file.name, pattern)]
    else:
        files = [file for file in files if file.stem.lower() not in ("readme", "license", "licence")]
        kinds = {file: BY_SUFFIX.get(file.suffix.lower()) for file in files}
        files = [f for f in files if kinds[f] == format] if format and format in kinds.values() else files
        files = [file for file in files if kinds[file]] or files
        if len({kinds[file] for file in files}) > 1:
            patterns = listing(sorted({f"*{file.suffix}" for file in files}))
            raise Unreadable(
                f"it holds files of several formats; set {option('pattern')} to one of {patterns}"
            )
    if not files:
        raise Unreadable("it holds no files" + (f" that match {pattern!r}" if pattern else ""))
    within(len(files), MAX_SHAPES, "files")
    return sorted(files, key=lambda file: (natural_key(file.stem), file.suffix))


def _read_folder(folder: Path, format: str | None, pattern: str | None, options: Options) -> Found:
    points: list[Any] = []
    ids: list[str] = []
    stems: dict[str, Path] = {}
    n_points = 0
    for file in list_folder(folder, format, pattern):
        if (twin := stems.setdefault(file.stem, file)) != file:
            raise Unreadable(f"{twin.name!r} and {file.name!r} would share an id; set {option('pattern')}")
        shapes, names = _read_file(file, format, options)
        within(n_points := n_points + sum(map(len, shapes)), MAX_POINTS, "points")
        points += shapes
        inner = names or range(1, len(shapes) + 1)
        ids += [file.stem] if len(shapes) == 1 else [f"{file.stem}/{name}" for name in inner]
    within(len(points), MAX_SHAPES, "shapes")
    return Found(points, ids)


def _check_choice(value: str | None, name: str, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option(name)} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def read_shapes(
    path: PathLike,
    *,
    format: str | None = None,
    layout: str | None = None,
    columns: str | None = None,
    variable: str | None = None,
    sheet: str | None = None,
    part: str | None = None,
    scale: bool = False,
    foreground: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    pattern: str | None = None,
) -> Shapes:
    """The 2D shapes in a file, or in a folder of files, with their coordinates as stored.

    A file that can be read in more than one way raises `FormatError`, which names the option that settles
    it. Shapes keep the ids that the file gives them; otherwise a lone shape takes the file's stem, and
    several are numbered from "1". In a folder, each file's stem is its shape's id.

    format: one of `FORMATS`; by default it follows from the suffix.
    layout: how a table or array is arranged: "long", "blocks", "rows-xyxy", "rows-xxyy", "columns-xyxy",
        "columns-xxyy", "column-pairs", or the order of its axes, such as "points,xy,shapes".
    columns: a table's columns, by name or by number from 1: "x,y", "shape,x,y" or "shape,point,x,y".
    variable: the variable of a .mat or .npz file, or a pattern such as "*" if each variable is one shape.
    sheet: the name of a workbook's sheet.
    part: of a TPS record, "landmarks", "curves", a curve's number or "all"; of an .asf file, a path's
        number or "all"; of a mask, "largest"; of a MATLAB cell matrix, a column's number.
    scale: multiply each TPS record by its SCALE.
    foreground: a mask's shape is its "light" pixels, its "dark" ones, or those of a value such as "2".
    decimal: the decimal mark, "point" or "comma".
    encoding: of a text file; UTF-8 by default.
    pattern: which files of a folder to read, such as "*.pts".
    """
    options = Options(
        layout=layout,
        columns=columns,
        variable=variable,
        sheet=sheet,
        part=part,
        scale=_checks.flag(scale, "scale"),
        foreground=foreground,
        decimal=decimal,
        encoding=encoding,
    )
    for name, value in (asdict(options) | {"format": format, "pattern": pattern}).items():
        if name != "scale" and not isinstance(value, str | None):
            raise InputError(f"{name} must be a string, got {value!r}")
    format = "csv" if format == "tsv" else format
    _check_choice(format, "format", FORMATS)
    _check_choice(layout, "layout", LAYOUTS)
    _check_choice(decimal, "decimal", ("point", "comma"))
    if columns is not None and layout not in (None, "long", "blocks", "points,xy"):
        raise InputError(f"{option('columns')} reads a point from each row, which {layout!r} does not")

    path = Path(path)
    try:
        if path.is_dir():
            points, ids = _read_folder(path, format, pattern, options)
        else:
            points, ids = _read_file(path, format, options)
            if pattern is not None:
                raise Unreadable(f"{option('pattern')} applies to a folder, and this is a file")
    except Unreadable as error:
        raise FormatError(f"{path}: {error}") from None
    try:
        return Shapes(points, [path.stem] if ids is None and len(points) == 1 else ids)
    except InputError as error:
        raise FormatError(f"{path}: {error}") from None
