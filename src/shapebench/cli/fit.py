"""`shapebench model fit`: from a user's outlines to a true model."""

from pathlib import Path
from typing import Any, get_args

import typer

from .._text import printable
from .._types import Floats
from ..curves.fitting import DEFAULT_LANDMARKS, fit_outlines
from ..curves.kind import Curve
from ..curves.screening import order
from ..errors import InputError
from ..findings import Suspects
from ..io.atomic import check_writable
from ..io.model_file import save_model
from . import options, output
from .model import summary
from .options import argument, choice, flag, option

_FLAGS: dict[tuple[str, object], str] = {
    ("closed", True): "--closed",
    ("find_start", True): "--find-start",
    ("find_start", False): "--keep-start",
    ("mirror", True): "--mirror",
    ("resample", False): "--no-resample",
}


def _flag(name: str, value: object) -> str:
    """A keyword of Python's, as it is typed here."""
    return _FLAGS.get((name, value), f"--{name} {value}")


def _landmarks_or_outlines(shapes: list[Floats], *, resampled: bool) -> str:
    """A remark if the points look like landmarks and were taken for outlines, or follow no outline at all."""
    if resampled and order.like_landmarks(shapes):
        return (
            f"each shape's {len(shapes[0])} unevenly spaced points were replaced by evenly spaced ones. "
            "If they are landmarks, fit again with --no-resample to keep their correspondence."
        )
    if not order.follow_outlines(shapes):
        return "the points follow no outline. A score joins them in their order, so this model is no truth."
    return ""


def fit(
    *,
    file: Path = argument("FILE", "Outlines: a file, or a folder of files."),
    out: Path = option("-o --out", "MODEL", "The model file to write.", ...),
    is_open: bool = flag("--open", "The outlines have two ends, which correspond."),
    closed: bool = flag("--closed", "Each outline's last point joins its first."),
    landmarks: int | None = option(
        "--landmarks",
        "K",
        "Landmarks to place at equal arc length; by default 64.",
        min=3,
        max=Curve.max_landmarks,
    ),
    no_resample: bool = flag("--no-resample", "The points are landmarks already: keep them."),
    find_start: bool = flag("--find-start", "The closed outlines share no start point: search for one."),
    keep_start: bool = flag("--keep-start", "Their first points correspond, even if it does not look so."),
    mirror: bool = flag("--mirror", "Mirror the outlines that are mirror images of the majority."),
    suspects: Any = choice(
        "--suspects", get_args(Suspects), "For outlines that would ruin the model.", "refuse"
    ),
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Build a true model from outlines."""
    for wrong, message in (
        (is_open == closed, "say whether the outlines are --open or --closed"),
        (no_resample and landmarks is not None, "--no-resample keeps the file's points, so drop --landmarks"),
        (no_resample and find_start, "--no-resample keeps the file's points, so drop --find-start"),
        (find_start and keep_start, "give --find-start or --keep-start, not both"),
        (is_open and (find_start or keep_start), "--find-start and --keep-start are for --closed outlines"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    check_writable(out, overwrite=overwrite)
    shapes = Curve.read(file, **reading)
    try:
        fitted = fit_outlines(
            shapes,
            closed=closed,
            n_landmarks=None if no_resample else landmarks or DEFAULT_LANDMARKS,
            find_start=find_start if find_start or keep_start else None,
            mirror=mirror,
            suspects=suspects,
            spell=_flag,
        )
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    model = fitted.model
    for remark in fitted.remarks:
        output.note(remark.describe(shapes.ids))
    if doubt := _landmarks_or_outlines(list(shapes), resampled=not no_resample):
        output.note(doubt)
    save_model(model, out, overwrite=overwrite)
    if as_json:
        output.print_json({"file": str(out), "n_outlines": fitted.n_outlines, **summary(model)})
        return
    output.say(
        f"{printable(str(out))}: {model.n_landmarks} landmarks, {model.kind}, "
        f"from {fitted.n_outlines} outlines; modes for 95% of the variance: {model.n_modes(0.95)}"
    )
