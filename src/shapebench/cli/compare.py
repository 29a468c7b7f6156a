"""`shapebench compare`: two models, with no method in between."""

from typing import Any

from ..benchmark import comparison
from . import options, output
from .options import argument, flag


def compare(
    *,
    truth: str = argument("TRUTH", "A built-in truth or a model file."),
    model: str = argument("MODEL", "The model to score."),
    align: bool | None = flag(
        "--align/--no-align",
        "Shift, turn and scale MODEL onto TRUTH first. By default, only if each came from outlines.",
        None,
    ),
    sampling: dict[str, Any],
    as_json: bool = options.JSON,
) -> None:
    """Measure how far one model is from another."""
    with output.progress_bar("comparing") as progress:
        result = comparison.compare(truth, model, align=align, progress=progress, **sampling)
    output.print_score(model, result, heading="model", as_json=as_json)
