"""Saving and reading point distribution models."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _checks, kinds
from .._types import Floats
from ..model import PointDistributionModel
from .archive import blaming, read_archive, write_archive
from .atomic import PathLike

FORMAT_VERSION = 3

_ROUND_OFF = 1e-12


def save_model(model: PointDistributionModel, path: PathLike, *, overwrite: bool = False) -> None:
    """Write `model` to exactly `path`. An existing file is an error unless `overwrite` is set."""
    write_archive(path, "model", FORMAT_VERSION, model_arrays(model), overwrite=overwrite, compress=True)


def read_model(path: PathLike) -> PointDistributionModel:
    arrays = read_archive(path, "model", FORMAT_VERSION)
    with blaming(path, "model"):
        return model_from_arrays(arrays)


def model_arrays(model: PointDistributionModel) -> dict[str, Any]:
    arrays = model.moments() | kinds.to_arrays(model.kind) | {"procrustes_aligned": model.procrustes_aligned}
    return arrays | ({"made_by": model.made_by} if model.made_by else {})


def model_from_arrays(arrays: Mapping[str, Any]) -> PointDistributionModel:
    """The model in a model file or a key. Version 1 of each does not say whether it was aligned."""
    if "procrustes_aligned" in arrays:
        aligned = arrays["procrustes_aligned"].item()
    else:
        aligned = _is_procrustes_fit(_checks.points(arrays["mean"], "mean"), arrays["covariance"])
    made_by = arrays["made_by"].item() if "made_by" in arrays else None
    return PointDistributionModel.from_moments(
        arrays, kinds.from_arrays(arrays), procrustes_aligned=aligned, made_by=made_by
    )


def _is_procrustes_fit(mean: Floats, covariance: Floats) -> bool:
    """Whether these are the moments of some whole number n of shapes that are all centred and of unit norm.

    For such shapes, |mean|² + (1 − 1/n) trace(covariance) is 1 to round-off. A model fitted to samples of
    theirs is centred too, but misses that by chance alone.
    """
    if covariance.ndim != 2 or np.abs(mean.mean(axis=0)).max() > _ROUND_OFF:
        return False
    variance = float(np.trace(covariance))
    surplus = float(np.sum(mean**2)) + variance - 1
    if abs(surplus) <= _ROUND_OFF:  # shapes that are all alike
        return True
    n = np.rint(variance / surplus)
    return bool(n >= 2 and abs(surplus - variance / n) <= _ROUND_OFF)
