"""`shapebench model fit`: from a user's outlines or meshes to a true model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from .._text import printable
from .._types import Floats
from ..curves.fitting import fit_outlines
from ..curves.kind import Curve
from ..curves.screening import order
from ..findings import Fit
from ..io.atomic import check_writable
from ..io.model_file import save_model
from ..model import PointDistributionModel
from ..specimens.correspond import put_in_correspondence
from ..specimens.placing import chosen
from . import options, output, own_shapes
from .model import summary
from .options import argument, flag, option
from .own_shapes import as_typed

_METHOD = (
    f"{own_shapes.METHOD}, to place the landmarks. By default they go at equal arc length on outlines, and "
    "template registers surfaces that are not in correspondence."
)
_LANDMARKS = "Landmarks to place; by default 64 on outlines and 512 on surfaces."


def _landmarks_or_outlines(shapes: list[Floats], *, resampled: bool, by_method: bool) -> str:
    """A remark if the points look like landmarks and were taken for outlines, or follow no outline at all."""
    if resampled and order.like_landmarks(shapes):
        others = "the method's landmarks" if by_method else "evenly spaced ones"
        return (
            f"each shape's {len(shapes[0])} unevenly spaced points were replaced by {others}. "
            "If they are landmarks, fit again with --no-resample to keep their correspondence."
        )
    if not order.follow_outlines(shapes):
        return "the points follow no outline. A score joins them in their order, so this model is no truth."
    return ""


def fit(
    *,
    file: Path = argument(
        "FILE", "Outlines, masks, meshes, label maps or a Statismo .h5: a file or a folder."
    ),
    out: Path = option("-o --out", "MODEL", "The model file to write.", ...),
    is_open: bool = own_shapes.OPEN,
    closed: bool = own_shapes.CLOSED,
    method: str | None = option("--method -m", "NAME", _METHOD),
    landmarks: int | None = option("--landmarks", "K", _LANDMARKS, min=3),
    no_resample: bool = flag("--no-resample", "The points are landmarks already: keep them."),
    find_start: bool = flag("--find-start", "The closed outlines share no start point: search for one."),
    keep_start: bool = flag("--keep-start", "Their first points correspond, even if it does not look so."),
    mirror: bool = own_shapes.MIRROR,
    suspects: Any = own_shapes.SUSPECTS,
    threads: int | None = options.THREADS,
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Build a true model from outlines or from surfaces."""
    kind = own_shapes.kind_in(file, reading, is_open=is_open, closed=closed)
    is_curve = isinstance(kind, Curve)
    is_model = not is_curve and file.suffix.lower() == ".h5" and not file.is_dir()
    for wrong, message in (
        (
            not is_curve and (no_resample or find_start or keep_start),
            f"{file} holds surfaces; --no-resample and the starts are for outlines",
        ),
        (is_model and (method or landmarks), f"{file} is a model already, so drop --method and --landmarks"),
        (landmarks and landmarks > kind.max_landmarks, f"--landmarks must be at most {kind.max_landmarks}"),
        (no_resample and landmarks is not None, "--no-resample keeps the file's points, so drop --landmarks"),
        (no_resample and find_start, "--no-resample keeps the file's points, so drop --find-start"),
        (no_resample and method, "--no-resample keeps the file's points, so drop --method"),
        (keep_start and method, "a --method finds its own start, so drop --keep-start"),
        (find_start and keep_start, "give --find-start or --keep-start, not both"),
        (is_open and (find_start or keep_start), "--find-start and --keep-start are for --closed outlines"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    function = None if method is None else chosen(kind, own_shapes.one_method(method), landmarks)[0]
    check_writable(out, overwrite=overwrite)
    if is_model:
        from ..surfaces.readers.statismo import read_statismo

        _finish(read_statismo(file), None, "surfaces", out, overwrite, as_json)
        return

    shapes = own_shapes.read(file, kind, reading)
    with own_shapes.working_on(file) as progress:
        running: dict[str, Any] = {"threads": threads, "progress": progress}
        if not is_curve:
            from ..surfaces.fitting import fit_surfaces

            fitted = fit_surfaces(
                shapes, mirror, suspects, as_typed, method=function, n_landmarks=landmarks, **running
            )
        elif function:
            fitted = put_in_correspondence(
                kind, shapes, function, landmarks, mirror, suspects, as_typed, **running
            ).as_fit()
        else:
            count = None if no_resample else landmarks or Curve.usual_landmarks
            search = find_start if find_start or keep_start else None
            fitted = fit_outlines(shapes, closed, count, search, mirror, suspects, as_typed)
    _note_remarks(fitted, shapes.ids)
    if is_curve and (
        doubt := _landmarks_or_outlines(list(shapes), resampled=not no_resample, by_method=bool(method))
    ):
        output.note(doubt)
    _finish(fitted.model, fitted.n_shapes, "outlines" if is_curve else "surfaces", out, overwrite, as_json)


def _note_remarks(fitted: Fit, ids: Sequence[str]) -> None:
    for remark in fitted.remarks:
        output.note(remark.describe(ids))


def _finish(
    model: PointDistributionModel, n_shapes: int | None, nouns: str, out: Path, overwrite: bool, as_json: bool
) -> None:
    save_model(model, out, overwrite=overwrite)
    if as_json:
        output.print_json({"file": str(out), f"n_{nouns}": n_shapes, **summary(model)})
        return
    source = f", from {n_shapes} {nouns}" if n_shapes else ""
    source += f", by {printable(model.made_by)}" if model.made_by else ""
    output.say(
        f"{printable(str(out))}: {model.kind.describe(model.n_landmarks)}{source}; "
        f"modes for 95% of the variance: {model.n_modes(0.95)}"
    )
