"""The HDF5 files in which Statismo and Scalismo keep a shape model."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._blas import single_threaded_blas
from ..._extras import require
from ...io.atomic import PathLike
from ...io.formats.base import Unreadable, library_reading, quote, reading
from ...io.formats.limits import MAX_BYTES, check_file, within
from ...model import PointDistributionModel, principal_axes
from ..mesh import Mesh
from .vtk_files import parse_legacy
from .vtk_process import VtkProcess


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The group that holds the model. Beside a model of colours, as in the Basel faces, it is "shape"."""
    h5py = require("h5py", extra="surfaces", purpose="Reading a Statismo model")
    with library_reading("a Statismo model"), open(path, "rb") as stream, h5py.File(stream, "r") as file:
        yield file.get("shape", file)


def _array(group: Any, name: str) -> NDArray[Any]:
    if name not in group:
        raise Unreadable(f"it lacks {quote(name)}, so it is not a Statismo or Scalismo model of a surface")
    dataset = group[name]
    if dataset.external or dataset.is_virtual:
        raise Unreadable(f"{quote(name)} is stored in another file, which is not opened")
    within(dataset.nbytes, MAX_BYTES, "declared bytes")
    return np.asarray(dataset[()])


def _mean(group: Any) -> Mesh:
    mean = _array(group, "model/mean").astype(np.float64).ravel()
    if "representer/reference" in group:  # early versions hold the reference mesh as a whole VTK file
        with VtkProcess() as vtk:
            reference = parse_legacy(_array(group, "representer/reference").tobytes(), vtk)
    else:
        reference = Mesh(_array(group, "representer/points").T, _array(group, "representer/cells").T)
    if reference.vertices.shape[1:] != (3,) or reference.faces.shape[1:] != (3,):
        raise Unreadable("it is not a model of a triangle mesh in 3D")
    if mean.size != reference.vertices.size:
        raise Unreadable(f"its mean has {mean.size:,} numbers for {len(reference.vertices):,} points in 3D")
    return Mesh(mean.reshape(-1, 3), reference.faces)


def _factor(group: Any, size: int) -> NDArray[Any]:
    """(r, size) rows whose products with themselves add up to the covariance."""
    basis, variances = (_array(group, f"model/{name}").astype(float) for name in ("pcaBasis", "pcaVariance"))
    if basis.shape != (size, variances.size):
        raise Unreadable(f"its basis of shape {basis.shape} does not go with its mean and its variances")
    if not (np.isfinite(basis).all() and np.isfinite(variances).all() and (variances >= 0).all()):
        raise Unreadable("its basis or its variances hold NaN or inf, or a variance is negative")
    version = [0, 8]  # which did not yet name itself
    if "version" in group.file:
        version = [int(_array(group.file, f"version/{part}Version").item()) for part in ("major", "minor")]
    # Up to version 0.8, the basis was stored already multiplied by the standard deviations.
    return basis.T if version <= [0, 8] else basis.T * np.sqrt(variances).reshape(-1, 1)


def read_mean(path: Path) -> Mesh:
    with _opened(path) as group:
        return _mean(group)


def read_statismo(path: PathLike) -> PointDistributionModel:
    """The model in a Statismo or Scalismo .h5 file, in its own frame and without its noise variance.

    Scalismo's bases are often not orthonormal. The modes returned are, and have the same covariance.
    """
    from ..kind import Surface

    with reading(path := Path(path), values=True):
        check_file(path)
        with _opened(path) as group:
            mean = Mesh.of(_mean(group), "its mean")
            factor = _factor(group, mean.vertices.size)
        with single_threaded_blas():
            sizes, axes = principal_axes(factor)
        moments = {
            "mean": mean.vertices,
            "modes": axes.reshape(-1, *mean.vertices.shape),
            "variances": sizes**2,
        }
        return PointDistributionModel.from_moments(moments, Surface(mean.faces))
