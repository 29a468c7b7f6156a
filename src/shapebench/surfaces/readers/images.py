"""NIfTI and NRRD images, through nibabel and pynrrd, placed in LPS millimetres."""

import bz2
import gzip
import io
import itertools
import logging
import math
import re
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._extras import require
from ..._types import Floats
from ...io.formats.base import Unreadable, library_reading, quote
from ...io.formats.limits import MAX_BYTES, check_file, read_unpacked, within
from ...io.formats.slicer import TO_LPS
from .polygons import CUT_SHORT

_MILLIMETRES = {"meter": 1e3, "m": 1e3, "cm": 10.0, "micron": 1e-3, "microns": 1e-3, "um": 1e-3}
_COMPRESSIONS: dict[str, Any] = {"gzip": gzip, "gz": gzip, "bzip2": bz2, "bz2": bz2}
_SILENT = logging.Logger("nibabel's repairs", logging.CRITICAL + 1)


class Segment(NamedTuple):
    """A named structure of a Slicer segmentation. Those that overlap lie in different layers."""

    name: str
    layer: int
    value: int


class Image(NamedTuple):
    """The centre of voxel `layers[:, i, j, k]` is `origin + (i, j, k) @ steps`."""

    layers: NDArray[Any]
    origin: Floats
    steps: Floats
    segments: tuple[Segment, ...] = ()


def _not_3d(shape: Any) -> Unreadable:
    return Unreadable(f"the image is {' × '.join(map(str, shape))}, and a label map must have three axes")


def read_nifti(path: Path) -> Image:
    nibabel = require("nibabel", extra="surfaces", purpose="Reading NIfTI files")
    with library_reading("a NIfTI file"):
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = read_unpacked(gzip.GzipFile(fileobj=io.BytesIO(data)))
        versions = [v for v in (nibabel.Nifti1Header, nibabel.Nifti2Header) if v.may_contain_header(data)]
        if not versions:
            raise ValueError("its header is not recognised")
        header = versions[0](data[: versions[0].sizeof_hdr], check=False)
        header.set_data_offset(max(header.get_data_offset(), header.single_vox_offset))
        header.check_fix(logger=_SILENT)
        shape = header.get_data_shape()
        if len(shape) < 3 or math.prod(shape[3:]) != 1:
            raise _not_3d(shape)
        within(n_bytes := math.prod(shape) * header.get_data_dtype().itemsize, MAX_BYTES, "bytes of voxels")
        if header.get_data_offset() + n_bytes > len(data):
            raise ValueError(f"it holds fewer voxels than it announces; {CUT_SHORT}")
        voxels = header.data_from_fileobj(io.BytesIO(data)).reshape(1, *shape[:3])
        if header["sform_code"] or header["qform_code"]:
            placement = header.get_best_affine()[:3].T * TO_LPS["RAS"]
        else:  # the file gives only the voxels' size, and ITK then takes its axes to be L, P and S
            placement = np.eye(4, 3) * header.get_zooms()[:3]
        placement = placement * _MILLIMETRES.get(header.get_xyzt_units()[0], 1)
    return Image(voxels, placement[3], placement[:3])


def _detached(path: Path, name: str) -> bytes:
    """The data of a .nhdr header. It is looked for only beside the header."""
    file = path.with_name(PureWindowsPath(name).name)
    if not file.is_file():
        raise Unreadable(f"its voxels are in {quote(name)}, which must be one file that lies beside it")
    check_file(file)
    return file.read_bytes()


def _load_nrrd(path: Path) -> tuple[dict[str, Any], NDArray[Any]]:
    """pynrrd would drop the accents of segments' names, and unpack without a limit."""
    nrrd = require("nrrd", extra="surfaces", purpose="Reading NRRD files")
    with open(path, "rb") as file:
        lines = itertools.takewhile(bytes.strip, file)
        header = nrrd.read_header(line.decode("utf-8-sig", "replace") for line in lines)
        name = header.pop("data file", None) or header.pop("datafile", None)
        within(math.prod(header["sizes"].tolist()), MAX_BYTES, "voxels")
        data = _detached(path, name) if name else file.read()
    if compression := _COMPRESSIONS.get(header["encoding"]):
        data, header["encoding"] = read_unpacked(compression.open(io.BytesIO(data))), "raw"
    return header, nrrd.read_data(header, io.BytesIO(data))


def _segments(header: dict[str, Any]) -> tuple[Segment, ...]:
    """Older versions of Slicer give each segment its own layer, and state neither that nor its value."""
    numbers = [int(match[1]) for key in header if (match := re.fullmatch(r"Segment(\d+)_Name", key))]
    return tuple(
        Segment(
            header[f"Segment{n}_Name"],
            int(header.get(f"Segment{n}_Layer", n)),
            int(header.get(f"Segment{n}_LabelValue", 1)),
        )
        for n in numbers
    )


def read_nrrd(path: Path) -> Image:
    with library_reading("an NRRD file"):
        header, voxels = _load_nrrd(path)
        segments = _segments(header)
        if voxels.ndim != 3 and not (voxels.ndim == 4 and (segments or len(voxels) == 1)):
            raise _not_3d(voxels.shape)
        sizes = np.asarray(header.get("spacings", np.ones(3)))[-3:]
        steps = np.asarray(header.get("space directions", np.diag(sizes))[-3:], float).reshape(3, 3)
        origin = np.asarray(header.get("space origin", np.zeros(3)), float).reshape(3)
        space = header.get("space", "").upper()  # RAS, or right-anterior-superior
        initials = "".join(word[:1] for word in space.split("-")) if "-" in space else space
        units = [_MILLIMETRES.get(unit, 1) for unit in header.get("space units", ["mm"])]
        factors = np.multiply(TO_LPS.get(initials, 1), units)
        layers = voxels if voxels.ndim == 4 else voxels[None]
        if any(not 0 <= segment.layer < len(layers) for segment in segments):
            raise ValueError("a segment lies in a layer that is missing")
        return Image(layers, origin * factors, steps * factors, segments)
