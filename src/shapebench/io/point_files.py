"""Reading lists of points from a file or a folder. Each kind of shape adds formats of its own."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import _checks
from ..errors import InputError
from . import folders
from .atomic import PathLike
from .formats import digitisers, excel, matlab, morphometrics, numpy_files, r_data, slicer, tables
from .formats.base import NO_POINTS, OMIT, Found, Options, Unreadable, option, quote, reading
from .formats.layouts import LAYOUTS
from .formats.limits import MAX_POINTS, check_file, within
from .shapes import Shapes
from .text import read_text


class Format(NamedTuple):
    read: Callable[[Any, Options], Found]  # given text if "encoding" is among the options, else a binary file
    suffixes: str
    options: tuple[str, ...]


_TEXT = ("decimal", "encoding")
_TABLE = ("layout", "columns", "header")
FORMATS = {
    "csv": Format(tables.read_text, ".csv .tsv .tab .txt .dat .xy .lpts", (*_TABLE, *_TEXT)),
    "xlsx": Format(excel.read_xlsx, ".xlsx .xlsm", (*_TABLE, "sheet", "decimal")),
    "tps": Format(digitisers.read_tps, ".tps", ("part", "scale", "negative", *_TEXT)),
    "nts": Format(digitisers.read_nts, ".nts", _TEXT),
    "pts": Format(digitisers.read_pts, ".pts", _TEXT),
    "asf": Format(digitisers.read_asf, ".asf", ("part", "size", *_TEXT)),
    "morphoj": Format(morphometrics.read_morphoj, "", (*_TABLE, *_TEXT)),
    "morphologika": Format(morphometrics.read_morphologika, "", _TEXT),
    "stereomorph": Format(morphometrics.read_stereomorph, "", ("part", *_TEXT)),
    "particles": Format(tables.read_particles, ".particles", ("columns", "header", *_TEXT)),
    "fcsv": Format(slicer.read_fcsv, ".fcsv", _TEXT),
    "npy": Format(numpy_files.read_npy, ".npy", ("layout",)),
    "npz": Format(numpy_files.read_npz, ".npz", ("layout", "variable")),
    "mat": Format(matlab.read_mat, ".mat", ("layout", "variable", "part")),
    "rdata": Format(r_data.read_r, ".rda .rdata .rds", ("layout", "columns", "variable")),
}
_OPTIONS = {"format", "pattern", *asdict(Options())} - {"dimension", "path"}
_CHOICES = {
    "layout": LAYOUTS,
    "decimal": ("point", "comma"),
    "header": ("yes", "no"),
    "incomplete": ("omit",),
}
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


def is_companion(file: Path) -> bool:
    """Whether a file is an archive, R's workspace, or JSON that holds notes and nothing that was drawn."""
    if file.suffix.lower() != ".json":
        return file.suffix.lower() in _COMPANIONS
    with open(file, "rb") as opened:
        head = opened.read(4096)
    return not re.search(rb'"(shape_type|imagePath|Feature|controlPoints)"|"shapes":\s*\[', head)


def _complete(found: Found, path: Path, dimension: int) -> Shapes:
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
    return Shapes(compress(found.points, whole), compress(ids, whole), omitted, dimension)


@dataclass(frozen=True)
class PointReader:
    """Reads points of one dimension. `refused` says, by suffix, why a file is not to be taken for a table."""

    dimension: int
    formats: Mapping[str, Format]
    is_companion: Callable[[Path], bool] = is_companion
    refused: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def by_suffix(self) -> dict[str, str]:
        return {suffix: name for name, entry in self.formats.items() for suffix in entry.suffixes.split()}

    def list_folder(self, folder: Path, format: str | None, pattern: str | None) -> list[Path]:
        return folders.list_folder(folder, format, pattern, self.by_suffix, self.is_companion)

    def read(self, path: PathLike, **given: Any) -> Shapes:
        """The options are those of `read_shapes`."""
        for name, value in given.items():
            if name not in _OPTIONS:
                raise TypeError(f"there is no option {name!r}")
            if name in ("scale", "negative"):
                _checks.flag(value, name)
            elif not isinstance(value, str | None):
                raise InputError(f"{name} must be a string, got {value!r}")
        if given.get("format") == "tsv":
            given["format"] = "csv"
        for name, choices in {"format": tuple(self.formats), **_CHOICES}.items():
            if given.get(name) is not None:
                _checks.choice(given[name], option(name), choices)
        path, format, pattern = Path(path), given.pop("format", None), given.pop("pattern", None)
        options = Options(dimension=self.dimension, path=path, **given)
        with reading(path):
            if path.is_dir():
                files = self.list_folder(path, format, pattern)
                points, ids = folders.read_files(files, lambda file: self._read_file(file, format, options))
            else:
                points, ids = self._read_file(path, format, options)
                folders.refuse_pattern(pattern)
        with reading(path, values=True):
            ids = [folders.stem(path)] if ids is None and len(points) == 1 else ids
            if options.incomplete:
                return _complete(Found(points, ids), path, self.dimension)
            return Shapes(points, ids, dimension=self.dimension)

    def _read_file(self, path: Path, format: str | None, options: Options) -> Found:
        with reading(path):
            found = self._parse(path, format, replace(options, path=path))
            within(sum(map(len, found.points)), MAX_POINTS, "points")
            if not any(map(len, found.points)) and not options.incomplete:
                raise Unreadable(
                    "it holds no points" + f"; {OMIT}" * (path != options.path)
                )  # if in a folder
        return found if found.points else Found([NO_POINTS])

    def _parse(self, path: Path, format: str | None, options: Options) -> Found:
        check_file(path)
        suffix = folders.suffix(path)
        if format is None and suffix in self.refused:
            raise Unreadable(self.refused[suffix])
        name = format or self.by_suffix.get(suffix, "csv")
        text = read_text(path, options.encoding) if "encoding" in self.formats[name].options else None
        if text is not None and format is None and name in ("csv", "pts"):
            name = _recognise(text[:4096])
        taken = (*self.formats[name].options, "dimension", "incomplete", "path")
        for key, value in asdict(options).items():
            if value not in (None, False) and key not in taken:
                raise Unreadable(f"{option(key)} does not apply to the {name} format")
        if text is not None:
            return self.formats[name].read(text, options)
        with open(path, "rb") as file:
            return self.formats[name].read(file, options)
