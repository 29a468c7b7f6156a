"""Reading shapes from a file or a folder."""

import logging
import re
import stat
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import _checks
from ...errors import FormatError, InputError
from ...io import folders
from ...io.atomic import PathLike
from ...io.formats import digitisers, excel, images, matlab, morphometrics, numpy_files, r_data, tables
from ...io.formats.base import NO_POINTS, OMIT, Found, Options, Unreadable, option, quote, reading
from ...io.formats.layouts import LAYOUTS
from ...io.formats.limits import MAX_BYTES, MAX_POINTS, within
from ...io.shapes import Shapes
from ...io.text import read_text
from . import imagej, json_files, masks, slicer


class _Format(NamedTuple):
    read: Callable[[Any, Options], Found]  # given text if "encoding" is among the options, else a binary file
    suffixes: str
    options: tuple[str, ...]


_TEXT = ("decimal", "encoding")
_TABLE = ("layout", "columns", "header")
_FORMATS = {
    "csv": _Format(tables.read_text, ".csv .tsv .tab .txt .dat .xy .lpts", (*_TABLE, *_TEXT)),
    "xlsx": _Format(excel.read_xlsx, ".xlsx .xlsm", (*_TABLE, "sheet", "decimal")),
    "tps": _Format(digitisers.read_tps, ".tps", ("part", "scale", "negative", *_TEXT)),
    "nts": _Format(digitisers.read_nts, ".nts", _TEXT),
    "pts": _Format(digitisers.read_pts, ".pts", _TEXT),
    "asf": _Format(digitisers.read_asf, ".asf", ("part", "size", *_TEXT)),
    "morphoj": _Format(morphometrics.read_morphoj, "", (*_TABLE, *_TEXT)),
    "morphologika": _Format(morphometrics.read_morphologika, "", _TEXT),
    "stereomorph": _Format(morphometrics.read_stereomorph, "", ("part", *_TEXT)),
    "particles": _Format(tables.read_particles, ".particles", ("columns", "header", *_TEXT)),
    "fcsv": _Format(slicer.read_fcsv, ".fcsv", _TEXT),
    "json": _Format(json_files.read_json, ".json .geojson", ("part", "label", "encoding")),
    "roi": _Format(imagej.read_rois, ".roi .zip", ("part",)),
    "npy": _Format(numpy_files.read_npy, ".npy", ("layout",)),
    "npz": _Format(numpy_files.read_npz, ".npz", ("layout", "variable")),
    "mat": _Format(matlab.read_mat, ".mat", ("layout", "variable", "part")),
    "rdata": _Format(r_data.read_r, ".rda .rdata .rds", ("layout", "columns", "variable")),
    "mask": _Format(masks.read_mask, images.SUFFIXES, ("part", "foreground")),
}
FORMATS = tuple(_FORMATS)
_CHOICES = {
    "format": FORMATS,
    "layout": LAYOUTS,
    "decimal": ("point", "comma"),
    "header": ("yes", "no"),
    "incomplete": ("omit",),
}
BY_SUFFIX = {suffix: name for name, entry in _FORMATS.items() for suffix in entry.suffixes.split()}
# Digitisers' files are often named .txt, and bare points are often named .pts.
_SIGNATURES = {
    "json": r'\A\s*(\[\s*)?\{\s*"',
    "tps": r"^[ \t]*LM3?[ \t]*=",
    "pts": r"^[ \t]*(n_points[ \t]*:|\{[ \t]*$)",
    "asf": r"^#.*AAM Shape File",
    "fcsv": r"^#.*Markups fiducial file",
    "morphoj": r"\b(Raw|Proc|Symm|Asymm)Coord1\b",
    "morphologika": r"^[ \t]*\[individuals\]",
    "stereomorph": r"^[ \t]*<shapes type=",
}
# Text that is not read, and that might otherwise pass for a table.
_FOREIGN = {
    r"\A:\t.*\n\t": "a PAST data file; copy its row names and numbers to a spreadsheet, and read that with "
    f"{option('layout')} 'rows-xyxy'",
    r"\A\s*\S+([ \t]+[\d.eE+-]+){4}(\s+[0-7]){8,}+\s*(-1[ \t]*$|\Z)": "a SHAPE chain-code file; "
    "read the black and white images that it was traced from",
    r"\A\s*<(\?xml|svg)": "XML or SVG; export the outlines as GeoJSON, COCO, masks or a CSV of shape,x,y",
}
# Files with these suffixes often lie beside shape files without being any.
_COMPANIONS = (".json", ".zip", ".rda", ".rdata", ".rds")
_log = logging.getLogger("shapebench")


def _recognise(head: str) -> str:
    """The format of text whose suffix does not tell."""
    for mark, what in _FOREIGN.items():
        if re.search(mark, head, re.M):
            raise Unreadable(
                f"it is {what}. If it is a plain table after all, set {option('format')} to 'csv'"
            )
    return next((name for name, mark in _SIGNATURES.items() if re.search(mark, head, re.I | re.M)), "csv")


def _parse(path: Path, format: str | None, options: Options) -> Found:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("not a regular file")
    if not status.st_size:
        raise Unreadable("it is empty")
    within(status.st_size, MAX_BYTES, "bytes")
    name = format or BY_SUFFIX.get(path.suffix.lower(), "csv")
    text = read_text(path, options.encoding) if "encoding" in _FORMATS[name].options else None
    if text is not None and format is None and name in ("csv", "pts"):
        name = _recognise(text[:4096])
    for key, value in asdict(options).items():
        if value not in (None, False) and key not in (*_FORMATS[name].options, "incomplete", "path"):
            raise Unreadable(f"{option(key)} does not apply to the {name} format")
    if text is not None:
        return _FORMATS[name].read(text, options)
    with open(path, "rb") as file:
        return _FORMATS[name].read(file, options)


def _read_file(path: Path, format: str | None, options: Options) -> Found:
    with reading(path):
        found = _parse(path, format, replace(options, path=path))
        within(sum(map(len, found.points)), MAX_POINTS, "points")
        if not any(map(len, found.points)) and not options.incomplete:
            raise Unreadable("it holds no points" + f"; {OMIT}" * (path != options.path))  # if in a folder
    return found if found.points else Found([NO_POINTS])


def _is_companion(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _COMPANIONS and not (suffix == ".json" and json_files.is_annotation_file(file))


def list_folder(folder: Path, format: str | None, pattern: str | None) -> list[Path]:
    return folders.list_folder(folder, format, pattern, BY_SUFFIX, _is_companion)


def _complete(found: Found, path: Path) -> Shapes:
    """The shapes less the incomplete ones, which are named."""
    ids = found.ids or [str(number + 1) for number in range(len(found.points))]
    whole = [len(points) > 0 and np.isfinite(points).all() for points in found.points]
    omitted = [name for name, keep in zip(ids, whole, strict=True) if not keep]
    if not any(whole):
        raise InputError("it holds no complete shape")
    if omitted:
        _log.warning(
            "%s: left out %d of %d shapes as incomplete: %s",
            path,
            len(omitted),
            len(ids),
            ", ".join(map(quote, omitted)),
        )
    return Shapes(compress(found.points, whole), compress(ids, whole), omitted)


def read_shapes(
    path: PathLike,
    *,
    format: str | None = None,
    layout: str | None = None,
    columns: str | None = None,
    header: str | None = None,
    variable: str | None = None,
    sheet: str | None = None,
    part: str | None = None,
    label: str | None = None,
    scale: bool = False,
    negative: bool = False,
    size: str | None = None,
    foreground: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    incomplete: str | None = None,
    pattern: str | None = None,
) -> Shapes:
    """The 2D shapes in a file, or in a folder of files, with their coordinates as stored.

    A file that can be read in more than one way raises `FormatError`, which names the option that settles
    it. Shapes keep the ids that the file gives them; otherwise a lone shape takes the file's stem, and
    several are numbered from "1". In a folder, each file's stem is its shape's id.

    format: one of `FORMATS`; by default it follows from the suffix.
    layout: how a table or array is arranged: "long", "blocks", "rows-xyxy", "rows-xxyy", "columns-xyxy",
        "columns-xxyy", "column-pairs", or the order of its axes, such as "points,xy,shapes".
    columns: a table's columns, by name or by number from 1: "x,y", "shape,x,y" or "shape,point,x,y". With a
        shape in each row or column, those that hold coordinates, such as "2-9".
    header: "yes" if a table's first row of numbers names its columns, as pandas' 0,1 does; "no" if not.
    variable: the variable of a .mat, .npz or R file, or a pattern such as "*" if each variable is one shape.
    sheet: the name of a workbook's sheet.
    part: of a TPS or StereoMorph record, "landmarks", "curves", one curve or "all"; of an .asf file, a path's
        number or "all"; of a mask or an annotation, the "largest" region or "each"; of a MATLAB cell matrix,
        a column's number.
    label: read only the annotations of this class.
    scale: multiply each TPS record by its SCALE.
    negative: in a TPS file, -1 -1 is a true point, and not tpsDig's mark for a missing one.
    size: the width and height of an .asf file's image, such as "640x480", if that is not beside it.
    foreground: a mask's shape is its "light" pixels, its "dark" ones, or those of a value such as "2".
    decimal: the decimal mark, "point" or "comma".
    encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
    incomplete: "omit" leaves out the shapes that lack a point or an outline. They are logged as a warning,
        and listed in the result's `omitted`.
    pattern: which files of a folder to read, such as "*.pts".
    """
    given = dict(locals())
    for name, value in given.items():
        if name in ("scale", "negative"):
            _checks.flag(value, name)
        elif name != "path" and not isinstance(value, str | None):
            raise InputError(f"{name} must be a string, got {value!r}")
    format = given["format"] = "csv" if format == "tsv" else format
    for name, choices in _CHOICES.items():
        if given[name] is not None:
            _checks.choice(given[name], option(name), choices)
    path = given["path"] = Path(path)
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    with reading(path):
        if path.is_dir():
            points, ids = folders.read_files(
                list_folder(path, format, pattern), lambda file: _read_file(file, format, options)
            )
        else:
            points, ids = _read_file(path, format, options)
            if pattern is not None:
                raise Unreadable(f"{option('pattern')} applies to a folder, and this is a file")
    try:
        ids = [folders.stem(path)] if ids is None and len(points) == 1 else ids
        return _complete(Found(points, ids), path) if incomplete else Shapes(points, ids)
    except InputError as error:
        raise FormatError(f"{path}: {error}") from None
