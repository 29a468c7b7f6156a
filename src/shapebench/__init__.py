"""Score 2D shape-correspondence methods against a known statistical shape model."""

import importlib
from typing import TYPE_CHECKING, Any

from . import methods, truths
from ._version import __version__
from .assignment import linear_sum_assignment
from .benchmark.challenge import Challenge, Key, generate
from .benchmark.comparison import compare, measure_floor
from .benchmark.result import Protocol, Score
from .benchmark.rounds import Floor
from .benchmark.scoring import evaluate, score
from .errors import (
    FormatError,
    InputError,
    LandmarkError,
    MethodError,
    MissingExtraError,
    ScreeningError,
    ShapebenchError,
)
from .fitting import model_from_landmarks, model_from_outlines
from .io.model_file import save_model
from .jaccard import jaccard_distance_matrix, paired_distances
from .matching import Matching, matching_distance
from .model import PointDistributionModel
from .truths import load_model

if TYPE_CHECKING:
    from . import quality
    from .benchmark.files import (
        load_challenge,
        load_key,
        load_landmarks,
        save_challenge,
        save_key,
        save_landmarks,
    )
    from .benchmark.sample_sets import SampleComparison, compare_samples
    from .benchmark.study import Study, load_study, rank, run_study
    from .io.read import read_shapes
    from .io.shapes import Shapes
    from .report import write_report

# Loaded on first use, so that a program that only scores starts quickly.
_LATER = {
    ".benchmark.files": (
        "load_challenge",
        "load_key",
        "load_landmarks",
        "save_challenge",
        "save_key",
        "save_landmarks",
    ),
    ".benchmark.sample_sets": ("SampleComparison", "compare_samples"),
    ".benchmark.study": ("Study", "load_study", "rank", "run_study"),
    ".io.read": ("read_shapes",),
    ".io.shapes": ("Shapes",),
    ".report": ("write_report",),
}


def __getattr__(name: str) -> Any:
    if name == "quality":
        return importlib.import_module(".quality", __name__)
    for module, names in _LATER.items():
        if name in names:
            return getattr(importlib.import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "Challenge",
    "Floor",
    "FormatError",
    "InputError",
    "Key",
    "LandmarkError",
    "Matching",
    "MethodError",
    "MissingExtraError",
    "PointDistributionModel",
    "Protocol",
    "SampleComparison",
    "Score",
    "ScreeningError",
    "ShapebenchError",
    "Shapes",
    "Study",
    "__version__",
    "compare",
    "compare_samples",
    "evaluate",
    "generate",
    "jaccard_distance_matrix",
    "linear_sum_assignment",
    "load_challenge",
    "load_key",
    "load_landmarks",
    "load_model",
    "load_study",
    "matching_distance",
    "measure_floor",
    "methods",
    "model_from_landmarks",
    "model_from_outlines",
    "paired_distances",
    "quality",
    "rank",
    "read_shapes",
    "run_study",
    "save_challenge",
    "save_key",
    "save_landmarks",
    "save_model",
    "score",
    "truths",
    "write_report",
]
