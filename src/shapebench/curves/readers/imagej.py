"""ImageJ's regions of interest: a .roi file, or the .zip of them that the ROI Manager saves."""

import zipfile
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np

from ..._extras import require
from ...io.formats.base import Found, Options, Unreadable, library_reading
from ...io.formats.limits import MAX_SHAPES, check_unpacked_size, within
from .annotations import Annotation, to_shapes

_DRAWN = ("POLYGON", "FREEHAND", "TRACED", "POLYLINE", "FREELINE", "POINT")


def _annotation(roi: Any, name: str) -> Annotation:
    if not roi.composite and roi.roitype.name not in _DRAWN:
        return Annotation(name, "", kind=f"of the type {roi.roitype.name.lower()!r}")
    pieces = [np.array(piece, dtype=np.float64) for piece in roi.coordinates(multi=True)]
    if roi.composite:  # roifile closes each ring by repeating its first point
        pieces = [piece[:-1] if (piece[0] == piece[-1]).all() else piece for piece in pieces]
    elif roi.counters is not None:  # the multi-point tool can mark several objects, and several slices
        owners = roi.counter_positions.astype(np.int64) * 256 + roi.counters
        pieces = [pieces[0][owners == owner] for owner in np.unique(owners)]
    return Annotation(name, "", pieces)


def read_rois(file: BinaryIO, options: Options) -> Found:
    roifile = require("roifile", extra="formats", purpose="Reading ImageJ ROIs")
    with library_reading("an ImageJ ROI or ROI set"):
        if (start := file.read(4)) == b"Iout":
            roi = roifile.ImagejRoi.frombytes(start + file.read())
            return to_shapes([_annotation(roi, "")], options)
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(archive)
            within(len(archive.namelist()), MAX_SHAPES, "files")
            annotations = [
                _annotation(roifile.ImagejRoi.frombytes(archive.read(member)), path.stem)
                for member in archive.infolist()
                if (path := PurePosixPath(member.filename)).suffix.lower() == ".roi" and path.name[0] != "."
            ]
        if not annotations:
            raise Unreadable("the archive holds no ImageJ .roi files; unpack it, and give the folder")
        return to_shapes(annotations, options)
