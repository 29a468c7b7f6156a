"""The text formats of digitising programs: TPS, NTS, .pts and .asf."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import TypeAlias

import numpy as np

from ..._types import Floats
from . import images, numerals
from .base import NO_POINTS, OMIT, ONLY_2D, Found, Options, Unreadable, distinct, in_dimension, option, quote
from .limits import MAX_POINTS, MAX_SHAPES, within

Line: TypeAlias = tuple[int, str]


def content_lines(text: str, *comments: str) -> Iterator[Line]:
    """The lines that are neither blank nor comments, with their numbers."""
    for number, line in enumerate(text.replace("\x1a", "").split("\n"), 1):  # less the end mark of DOS
        if (line := line.strip()) and not line.startswith(comments):
            yield number, line


def parse_count(word: str, what: str, line: int, limit: int = MAX_POINTS) -> int:
    count = numerals.whole(word)
    if count is None:
        raise Unreadable(f"expected the number of {what}, found {quote(word)}", line)
    within(count, limit, what, line)
    return count


def _fields(line: str) -> list[str]:
    fields = line.replace(";", " ").replace(", ", " ").split()
    return line.split(",") if len(fields) == 1 else fields


def parse_points(rows: Sequence[Line], what: str, options: Options, widths: Sequence[int] = (2, 3)) -> Floats:
    """One point from each row."""
    fields = [_fields(row) for _, row in rows]
    width = len(fields[0]) if fields and len(fields[0]) in widths else widths[0]
    for (line, row), found in zip(rows, fields, strict=True):
        if len(found) != width:
            raise Unreadable(f"expected {width} coordinates of {what}, found {quote(row)}", line)
    values = numerals.parse(
        [cell for found in fields for cell in found],
        lambda cell: (f"{'xyz'[cell % width]} of {what}", rows[cell // width][0]),
        options,
    )
    return in_dimension(values.reshape(-1, width), what, options, rows[0][0] if rows else None)


def check_count(found: int, declared: int, what: str, line: int | None) -> None:
    if found != declared:
        hint = "; is the file cut short?" if found < declared else ""
        raise Unreadable(f"{declared:,} {what} are announced, but {found:,} follow{hint}", line)


def pick(
    parts: dict[str, list[Line]], groups: dict[str, list[str]], part: str | None, what: str, line: int | None
) -> list[Line]:
    """The rows of the chosen part of a record, or several joined end to end."""
    choices = {name: [name] for name in parts} | {name: group for name, group in groups.items() if group}
    if not parts:
        raise Unreadable(f"{what} has no points; {OMIT}", line)
    if part is None and len(parts) == 1:
        return next(iter(parts.values()))
    if part not in choices:
        sizes = [f"{name!r} ({sum(len(parts[p]) for p in group)} points)" for name, group in choices.items()]
        problem = "is ambiguous, as it has several parts" if part is None else f"has no part {part!r}"
        raise Unreadable(f"{what} {problem}; set {option('part')} to one of {', '.join(sizes[:20])}", line)
    return [row for name in choices[part] for row in parts[name]]


@dataclass
class _Block:
    """A TPS line KEY=value, and the rows of numbers below it."""

    line: int
    key: str
    value: str
    rows: list[Line] = field(default_factory=list)
    name: str = ""  # of the specimen, which some programs write after the count: LM=21 Pf-001


_NAMED_COUNT = re.compile(r"([0-9]+)\s+([^\d\s.+=-][^=]*)")


def _tps_records(text: str) -> list[list[_Block]]:
    records: list[list[_Block]] = []
    for number, line in content_lines(text, "#"):
        key, equals, value = line.partition("=")
        key = key.strip().upper()
        if equals and key in ("LM", "LM3"):
            records.append([])
        if not records:  # a title, unless the first LM= line is damaged
            if key in ("POINTS", "CURVES", "OUTLINES") or all(map(numerals.is_numeric, _fields(line))):
                raise Unreadable(f"expected LM= before {quote(line)}", number)
        elif equals and key in ("LM", "LM3") and (named := _NAMED_COUNT.fullmatch(value.strip())):
            records[-1].append(_Block(number, key, named[1], name=named[2]))
        elif equals:
            records[-1].append(_Block(number, key, value.strip()))
        else:
            records[-1][-1].rows.append((number, line))
    if not records:
        raise Unreadable("it has no LM= line, so it is not a TPS file")
    return records


def _tps_parts(record: list[_Block], what: str, options: Options) -> dict[str, list[Line]]:
    """A record's landmarks, and its curves and outlines numbered from 1."""
    parts = {}
    curves = [block for block in record if block.key in ("POINTS", "RADII", "CHAIN")]
    for name, block in [("landmarks", record[0]), *((str(i), curve) for i, curve in enumerate(curves, 1))]:
        if block.key not in ("RADII", "CHAIN"):
            declared = parse_count(block.value, "points", block.line)
            check_count(len(block.rows), declared, f"points of {what}", block.line)
            parts[name] = block.rows
        elif options.part in (None, "all", "curves", name):
            raise Unreadable(
                f"{what} has an outline as {block.key}=, which is not read; save it as x, y coordinates, or "
                f"set {option('part')} to 'landmarks'",
                block.line,
            )
    for block in record[1:]:
        if block.rows and block.key not in ("POINTS", "RADII", "CHAIN", "COMMENT", "VARIABLES"):
            raise Unreadable(
                f"unexpected {quote(block.rows[0][1])} after {quote(block.key + '=')}; "
                "only the coordinates under LM= and POINTS= are read",
                block.rows[0][0],
            )
    if announced := [block for block in record if block.key in ("CURVES", "OUTLINES")]:
        declared = sum(parse_count(block.value, "curves", block.line) for block in announced)
        check_count(len(curves), declared, f"curves of {what}", announced[0].line)
    return {name: rows for name, rows in parts.items() if rows}


def _tps_points(rows: list[Line], what: str, widths: Sequence[int], options: Options) -> Floats:
    """tpsDig writes -1 -1 for a missing point. Among other negative coordinates, it is a true one."""
    points = parse_points(rows, what, options, widths)
    coded = (points == -1).all(axis=1)
    # A stray click may fall just outside the image, and only a closed outline repeats a point, as its last.
    signed = -np.nanmin(points[~coded], initial=0) > 0.05 * np.nanmax(points[~coded], initial=0)
    if not coded.any() or (signed and coded[:-1].sum() < 2) or options.negative:
        return points
    if not options.incomplete:
        raise Unreadable(
            f"{what} has the point -1 -1, tpsDig's mark for a missing one; {OMIT}. If it is a true point, "
            f"set {option('negative')}",
            rows[coded.argmax()][0],
        )
    return NO_POINTS


def _tps_scale(record: list[_Block], what: str, options: Options) -> float:
    block = next((block for block in record if block.key == "SCALE" and block.value), None)
    if block is None:
        if options.incomplete:
            return np.nan
        raise Unreadable(f"{what} has no SCALE; leave {option('scale')} off, or {OMIT}", record[0].line)
    scale = numerals.parse([block.value], lambda _: (f"the SCALE of {what}", block.line), options)[0]
    if scale <= 0:
        raise Unreadable(f"the SCALE of {what} is not positive", block.line)
    return float(scale)


def read_tps(text: str, options: Options) -> Found:
    records = _tps_records(text)
    within(len(records), MAX_SHAPES, "shapes")
    tags = [{"ID": record[0].name} | {block.key: block.value for block in record} for record in records]
    labels = [[tag.get(key, "") for tag in tags] for key in ("ID", "IMAGE")]
    ids = next((names for names in labels if all(names) and len({*names}) == len(names)), None)
    if ids is None and any(map(any, labels)):
        ids = distinct(name or image or "unnamed" for name, image in zip(*labels, strict=True))
    shapes = []
    kinds = set()
    for index, record in enumerate(records):
        what = f"shape {quote(ids[index] if ids else str(index + 1))}"
        parts = _tps_parts(record, what, options)
        groups = {"curves": [name for name in parts if name != "landmarks"], "all": list(parts)}
        if options.incomplete and not (groups.get(options.part or "all") or options.part in parts):
            shapes.append(NO_POINTS)
            continue
        rows = pick(parts, groups, options.part, what, record[0].line)
        # Some programs write LM= above three columns too.
        widths = (3,) if record[0].key == "LM3" else (2,) if options.dimension == 2 else (3, 2)
        points = _tps_points(rows, what, widths, options)
        kinds.add("landmarks" in parts)
        if options.part is None and len(kinds) > 1:
            raise Unreadable(
                f"some records hold only landmarks and others only a curve; set {option('part')} to 'all' "
                "to take whichever each has",
                record[0].line,
            )
        with np.errstate(over="ignore"):
            shapes.append(points * _tps_scale(record, what, options) if options.scale else points)
    return Found(shapes, ids)


# The kind of matrix; rows and columns, each with a letter if labelled; the missing-value flag and code; DIM=.
_NTS_HEADER = re.compile(
    r"(\d)\s+(\d+)([LBE]?)\s+(\d+)(L?)\s+(?:0(?:\s+(?!DIM)\S+)?|1\s+(?!DIM)(\S+)|1)(?:\s+DIM\s*=\s*(\d))?",
    re.I,
)

_RUN_TOGETHER = re.compile(r"-?\d*+\.\d*+(?:[ED][-+]?\d++)?(?:-\d*+\.\d*+(?:[ED][-+]?\d++)?)++", re.I)


def _nts_words(line: str) -> Iterator[str]:
    """Fortran's fixed columns leave no space before a minus sign."""
    for word in line.split():
        yield from re.split(r"(?<=[\d.])(?=-)", word) if _RUN_TOGETHER.fullmatch(word) else [word]


def _looks_3d(rows: Floats) -> bool:
    """Whether numbers three apart are much nearer than those two apart, as on one axis of three."""
    if rows.shape[1] % 3 or rows.shape[1] < 12:
        return False
    with np.errstate(all="ignore"):
        second, third = (
            np.nansum(abs(rows[:, step:] - rows[:, :-step])[:, : rows.shape[1] - 3]) for step in (2, 3)
        )
    return bool(third < 0.8 * second)


def read_nts(text: str, options: Options) -> Found:
    """NTSYS: row labels stand in a list before the numbers (L), or at each row's beginning (B) or end (E)."""
    lines = content_lines(text, '"', "'", "#")
    for start, line in lines:  # noqa: B007
        if header := _NTS_HEADER.fullmatch(line):
            break
    else:
        raise Unreadable("it has no parameter line such as '1 20L 36 0 DIM=2', so it is not an NTS file")
    kind, rows, row_labels, columns, column_labels, missing, dim = header.groups()
    n_rows, width = parse_count(rows, "rows", start, MAX_SHAPES), parse_count(columns, "columns", start)
    within(n_rows * width // 2, MAX_POINTS, "points", start)
    single = width in (2, 3)  # one shape, with a point in each row
    n_axes = width if single else int(dim or options.dimension)
    if kind != "1" or not n_rows * width or n_axes not in (2, 3) or width % n_axes:
        hint = f", and {ONLY_2D}" if width % 3 == 0 and options.dimension == 2 else ""
        raise Unreadable(f"{quote(line)} does not announce a rectangular matrix of coordinates{hint}", start)

    words = [(number, word) for number, line in lines for word in _nts_words(line)]
    place = row_labels.upper()
    n_listed = n_rows * (place == "L") + width * bool(column_labels)
    stride = width + (place in ("B", "E"))
    check_count(len(words), n_listed + n_rows * stride, "labels and numbers", start)
    labels, words = words[: n_rows * (place == "L")], words[n_listed:]
    if place in ("B", "E"):
        at = slice(0 if place == "B" else width, None, stride)
        labels = words[at]
        del words[at]
    ids = None if single or not labels else distinct(label for _, label in labels)
    names = [f"shape {quote(name)}" for name in ids or map(str, range(1, 2 if single else n_rows + 1))]
    size = len(words) // len(names)

    def locate(cell: int) -> tuple[str, int]:
        return f"{'xyz'[cell % n_axes]} of {names[cell // size]}", words[cell][0]

    values = numerals.parse(["" if word == missing else word for _, word in words], locate, options)
    if missing and numerals.is_numeric(missing):  # the code may be spelled in several ways
        lenient = replace(options, incomplete="omit")
        coded = values == numerals.parse([missing], lambda _: ("the missing-value code", start), lenient)
        if coded.any() and not options.incomplete:
            what, number = locate(int(coded.argmax()))
            raise Unreadable(f"{what} is {missing}, the file's code for a missing value; {OMIT}", number)
        values[coded] = np.nan
    if n_axes == 2 and not (dim or single) and _looks_3d(values.reshape(n_rows, width)):
        raise Unreadable("the points may be 3D; if they are 2D, add DIM=2 to the end of this line", start)
    shapes = values.reshape(len(names), -1, n_axes)
    return Found(
        [in_dimension(shape, name, options, start) for shape, name in zip(shapes, names, strict=True)], ids
    )


def read_pts(text: str, options: Options) -> Found:
    """`n_points: N`, then the points between braces."""
    lines = list(content_lines(text, "#", "//"))
    marks = [line for _, line in lines]
    if "{" not in marks:
        raise Unreadable("it has no line '{', so it is not a .pts file")
    start = marks.index("{")
    if "}" not in marks[start:]:
        raise Unreadable("the closing '}' is missing; is the file cut short?", lines[-1][0])
    end = marks.index("}", start)
    if "{" in marks[end:] or any(map(numerals.is_numeric, _fields(" ".join(marks[end + 1 : end + 2]))[:1])):
        raise Unreadable("more points follow the closing '}'", lines[end + 1][0])
    points = parse_points(lines[start + 1 : end], "the shape", options)
    for number, line in lines[:start]:
        key, _, value = line.partition(":")
        if key.strip().lower() == "n_points":
            check_count(len(points), parse_count(value.strip(), "points", number), "points", number)
    return Found([points])


def _asf_size(host: str, options: Options) -> tuple[int, int]:
    """The width and height of the image, of which the coordinates are fractions."""
    if options.size is not None:
        size = re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX×, ]\s*([1-9]\d{0,8})\s*", options.size)
        if not size:
            raise Unreadable(f"{option('size')} is a width and a height, as '640x480', not {options.size!r}")
        return int(size[1]), int(size[2])
    suffixes = images.SUFFIXES.split() + images.SUFFIXES.upper().split()
    for name in (PureWindowsPath(host).name, *(options.path.stem + suffix for suffix in suffixes)):
        if os.path.isfile(image := options.path.parent / name):
            return images.image_size(image)
    raise Unreadable(
        f"its coordinates are fractions of an image's width and height; put "
        f"{quote(host) if host else 'the image'} beside it, or set {option('size')}, as '640x480'"
    )


def read_asf(text: str, options: Options) -> Found:
    """The number of points; for each its path, type, x, y and links; then the name of the image."""
    lines = list(content_lines(text, "#"))
    while lines and not numerals.is_numeric(lines[0][1].split()[0]):  # a title
        del lines[0]
    if not lines:
        raise Unreadable("it has no number of points, so it is not an .asf file")
    (start, count), *rest = lines
    declared = parse_count(count, "points", start)
    rows = [(number, line.split()) for number, line in rest]
    host = ""
    if len(rows) > declared and not all(map(numerals.is_numeric, rows[-1][1])):
        host = " ".join(rows.pop()[1])
    check_count(len(rows), declared, "points", start)
    paths: dict[str, list[Line]] = {}
    for number, fields in rows:
        if len(fields) < 7 or not fields[0].isdigit():
            raise Unreadable(
                f"expected a path, type, x, y and three indices: {quote(' '.join(fields))}", number
            )
        paths.setdefault(fields[0], []).append((number, " ".join(fields[2:4])))
    points = parse_points(
        pick(paths, {"all": list(paths)}, options.part, "the shape", start), "the shape", options, (2,)
    )
    with np.errstate(over="ignore"):
        return Found([points * _asf_size(host, options)])
