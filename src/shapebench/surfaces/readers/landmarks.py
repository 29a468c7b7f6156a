"""Reading 3D landmarks from a file or a folder."""

import json
from pathlib import Path
from typing import Any

from ...io import folders, point_files
from ...io.atomic import PathLike
from ...io.formats import slicer
from ...io.formats.base import Found, Options, Unreadable, distinct, library_reading, listing, option
from ...io.point_files import Format, PointReader
from ...io.shapes import Shapes
from .read import SUFFIXES


def _read_markups(text: str, options: Options) -> Found:
    """The point lists of a .mrk.json file. Rulers, angles and boxes beside them are passed over."""
    with library_reading("a JSON file of Slicer markups"):
        markups = list(filter(slicer.is_point_list, json.loads(text)["markups"]))
        names = [str(markup.get("name", "")) for markup in markups]
        chosen = [i for i, name in enumerate(names) if options.label in (None, name)]
        if markups and not chosen:
            raise Unreadable(f"no markup has the {option('label')} {options.label!r}, only {listing(names)}")
        ids = distinct(names[i] or str(i + 1) for i in chosen) if len(chosen) > 1 else None
        return Found([slicer.control_points(markups[i], options) for i in chosen], ids)


_READER = PointReader(
    dimension=3,
    formats={**point_files.FORMATS, "json": Format(_read_markups, ".json", ("label", "encoding"))},
    is_companion=lambda file: file.stem == "challenge" or point_files.is_companion(file),
    refused=dict.fromkeys(SUFFIXES, "it is a surface, and not landmarks; save those as .particles or CSV"),
)


def read_landmarks_3d(path: PathLike, **options: Any) -> Shapes:
    """The (points, 3) landmarks in a file, or in a folder of files. The options are those of `read_shapes`.

    It reads ShapeWorks particles, tables, TPS and other digitisers' files, arrays, and Slicer's markups.
    Coordinates come back as stored, except that markups in RAS are turned into LPS. Of a ShapeWorks folder,
    the local particles are read, unless there are none or `pattern` picks others.
    """
    return _READER.read(path, **folders.one_frame_of_particles(Path(path), options))
