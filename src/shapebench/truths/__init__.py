"""The built-in true models. All are synthetic, and frozen as files in their kind's folder."""

import importlib
import os
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from .. import kinds
from ..errors import ForeignFormatError, FormatError, InputError
from ..io.atomic import PathLike
from ..io.model_file import read_model
from ..kind import Kind
from ..model import PointDistributionModel

ModelLike: TypeAlias = PointDistributionModel | PathLike


def __getattr__(name: str) -> dict[str, tuple[str, ...]]:
    """`SUITES`, the named sets of truths. It is made on request, since the kinds import this module."""
    if name != "SUITES":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return {name: suite for kind in kinds.every() for name, suite in kind.suites.items()}


def _kinds() -> dict[str, type[Kind]]:
    return {name: kind for kind in kinds.every() for name in kind.truths}


def names() -> list[str]:
    """The names of the built-in truths."""
    return sorted(_kinds())


def description(name: str) -> str:
    """One line on what the built-in truth `name` shows."""
    if name not in names():
        raise InputError(f"{name!r} is not a built-in truth; those are {', '.join(names())}")
    return _kinds()[name].truths[name]


def package(name: str) -> ModuleType:
    """Where a built-in truth's file and its generator are: in `truths`, beside the module of its kind."""
    return importlib.import_module("..truths", _kinds()[name].__module__)


def load_truth(source: ModelLike) -> PointDistributionModel:
    """`load_model`, for a model that shapes are to be drawn from."""
    model = load_model(source)
    return model.kind.as_truth(model)


def load_model(source: ModelLike) -> PointDistributionModel:
    """A built-in truth by name, or a model file. A model is returned as it is."""
    if isinstance(source, PointDistributionModel):
        return source
    if not isinstance(source, str | os.PathLike):
        hint = "; fit a model to shapes with model_from_outlines or model_from_surfaces"
        hint = hint if isinstance(source, Iterable) else ""
        raise InputError(f"expected a model, a built-in name or a path, got {type(source).__name__}{hint}")
    if source in names():
        return read_model(Path(package(str(source)).__path__[0], f"{source}.npz"))
    if not os.path.exists(source):
        raise InputError(f"{source}: no such model file; the built-in truths are {', '.join(names())}")
    try:
        if os.path.isdir(source):
            raise ForeignFormatError(f"{source}: not a shapebench model file, but a folder")
        return read_model(source)
    except ForeignFormatError as error:
        raise FormatError(
            f"{error}. If it holds outlines or meshes, first make a model of them with `shapebench model "
            "fit`, or in Python with model_from_outlines or model_from_surfaces"
        ) from None
