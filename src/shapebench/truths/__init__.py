"""The built-in true models. All are synthetic, and frozen as files in this folder."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from ..errors import FormatError, InputError
from ..io.atomic import PathLike
from ..io.model_file import read_model
from ..model import PointDistributionModel

ModelLike: TypeAlias = PointDistributionModel | PathLike

_FOLDER = Path(__file__).parent

_DESCRIPTIONS = {
    "bump": "a box with a half-disc that slides along its top",
    "callosum": "the corpus callosum in the midsagittal plane",
    "femur": "the upper femur from the front, cut across the shaft",
    "hand": "a hand with five articulated digits, cut at the wrist",
    "kidney": "a kidney from the front, cut at the hilum",
    "starfish": "five nearly equal arms, with a small knob as the one sure sign of the start",
    "vertebra": "a vertebra from above, with sharp processes",
}

SUITES = {
    "paper": ("kidney", "callosum", "femur"),
    "standard": ("kidney", "callosum", "femur", "bump", "hand", "vertebra", "starfish"),
}


def names() -> list[str]:
    """The names of the built-in truths."""
    return sorted(_DESCRIPTIONS)


def description(name: str) -> str:
    """One line on what the built-in truth `name` shows."""
    if name not in names():
        raise InputError(f"{name!r} is not a built-in truth; those are {', '.join(names())}")
    return _DESCRIPTIONS[name]


def load_model(source: ModelLike) -> PointDistributionModel:
    """A built-in truth by name, or a model file. A model is returned as it is."""
    if isinstance(source, PointDistributionModel):
        return source
    if not isinstance(source, str | os.PathLike):
        hint = "; fit a model to shapes with model_from_outlines" if isinstance(source, Iterable) else ""
        raise InputError(f"expected a model, a built-in name or a path, got {type(source).__name__}{hint}")
    if source in names():
        return read_model(_FOLDER / f"{source}.npz")
    if not os.path.exists(source):
        raise InputError(f"{source}: no such model file; the built-in truths are {', '.join(names())}")
    try:
        if os.path.isdir(source):
            raise FormatError(f"{source}: not a shapebench model file, but a folder")
        return read_model(source)
    except FormatError as error:
        if "not a shapebench model file" not in str(error):  # a model with a fault, or a key
            raise
        raise FormatError(
            f"{error}. If it holds outlines, first make a model of them with `shapebench model fit`, "
            "or in Python with model_from_outlines"
        ) from None
