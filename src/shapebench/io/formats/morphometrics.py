"""The text formats of MorphoJ, Morphologika and StereoMorph."""

import re
from dataclasses import replace

import numpy as np

from . import tables
from .base import Found, Options, Unreadable, distinct, option, quote
from .digitisers import Line, check_count, content_lines, parse_count, parse_points, pick
from .limits import MAX_SHAPES


def read_morphoj(text: str, options: Options) -> Found:
    """A table of ProcCoord1, ProcCoord2... or the like, which are numbered alike in 2D and 3D."""
    found = tables.read_text(text, replace(options, layout=options.layout or "rows-xyxy"))
    # Procrustes coordinates are centred, unless they are taken in groups of the wrong size.
    other = 3 if options.dimension == 2 else 2
    doubtful = (len(s) % other == 0 and abs(s.mean(axis=0)).max() > 1e-4 * np.ptp(s) for s in found.points)
    with np.errstate(all="ignore"):
        if options.layout is None and any(doubtful):
            remedy = f"if they are {options.dimension}D, set {option('layout')} to 'rows-xyxy'"
            raise Unreadable(f"the points may be {other}D; {remedy}")
    return found


def read_morphologika(text: str, options: Options) -> Found:
    """Sections under headings such as [individuals], [landmarks], [names] and [rawpoints]."""
    sections: dict[str, list[Line]] = {}
    rows: list[Line] = []
    for number, line in content_lines(text, "'"):
        if line.startswith("["):
            rows = sections.setdefault(line.strip("[] ").lower(), [])
        else:
            rows.append((number, line))
    for name in ("individuals", "landmarks", "rawpoints"):
        if not sections.get(name):
            raise Unreadable(f"this Morphologika file has nothing under [{name}]")
    (start, individuals), (other, landmarks) = sections["individuals"][0], sections["landmarks"][0]
    n_shapes, size = (
        parse_count(individuals, "individuals", start, MAX_SHAPES),
        parse_count(landmarks, "points", other),
    )
    check_count(len(sections["rawpoints"]), n_shapes * size, "points", start)
    ids = distinct(name for _, name in sections.get("names", [])) or [str(i + 1) for i in range(n_shapes)]
    check_count(len(ids), n_shapes, "names", start)
    shapes = [sections["rawpoints"][i * size : (i + 1) * size] for i in range(n_shapes)]
    return Found(
        [parse_points(s, f"shape {quote(i)}", options) for s, i in zip(shapes, ids, strict=True)], ids
    )


def read_stereomorph(text: str, options: Options) -> Found:
    """Matrices between tags: the landmarks, and the curves under their names. Both are read in pixels."""
    parts: dict[str, list[Line]] = {}
    inside: list[str] = []
    for number, line in content_lines(text):
        tag = re.match(r"<(/?)([^<>]{1,200}?)(?: type=[^<>]*)?>(.?)", line)
        if tag and not tag[3]:
            inside = inside[:-1] if tag[1] else [*inside, tag[2]]
        elif not tag and inside[1:2] in (["landmarks.pixel"], ["curves.pixel"]):
            name = "landmarks" if inside[1] == "landmarks.pixel" else inside[-1]
            cells = line.split("\t") if "\t" in line else line.split()
            parts.setdefault(name, []).append((number, " ".join(cells[name == "landmarks" :])))
    if inside:
        raise Unreadable(f"this StereoMorph file does not close {quote(inside[-1])}; is it cut short?")
    groups = {"curves": [name for name in parts if name != "landmarks"], "all": list(parts)}
    rows = pick(parts, groups, options.part, "this StereoMorph shape, in pixels,", None)
    return Found([parse_points(rows, "the shape", options, (2,))])
