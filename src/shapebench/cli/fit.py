"""`shapebench model fit`: from a user's outlines or meshes to a true model."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import typer

from .._text import printable
from .._types import Floats
from ..curves.fitting import DEFAULT_LANDMARKS, fit_outlines
from ..curves.kind import Curve
from ..curves.screening import order
from ..errors import InputError
from ..findings import Fit, Suspects
from ..io.atomic import check_writable
from ..io.model_file import save_model
from ..model import PointDistributionModel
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
    file: Path = argument(
        "FILE", "Outlines, meshes in correspondence or a Statismo .h5: a file or a folder."
    ),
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
    mirror: bool = flag("--mirror", "Mirror the shapes that are mirror images of the majority."),
    suspects: Any = choice(
        "--suspects", get_args(Suspects), "For shapes that would ruin the model.", "refuse"
    ),
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Build a true model from outlines or from surfaces."""
    from ..surfaces.readers.read import holds_surfaces

    if holds_surfaces(file, reading.get("pattern")):
        if is_open or closed or landmarks or no_resample or find_start or keep_start:
            raise typer.BadParameter(
                f"{file} holds surfaces; --open, --closed, --landmarks, --no-resample and the starts are "
                "for outlines"
            )
        check_writable(out, overwrite=overwrite)
        _finish(*_fit_surfaces(file, mirror, suspects, reading), "surfaces", out, overwrite, as_json)
        return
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
    with _naming(file):
        fitted = fit_outlines(
            shapes,
            closed=closed,
            n_landmarks=None if no_resample else landmarks or DEFAULT_LANDMARKS,
            find_start=find_start if find_start or keep_start else None,
            mirror=mirror,
            suspects=suspects,
            spell=_flag,
        )
    _note_remarks(fitted, shapes.ids)
    if doubt := _landmarks_or_outlines(list(shapes), resampled=not no_resample):
        output.note(doubt)
    _finish(fitted.model, fitted.n_shapes, "outlines", out, overwrite, as_json)


def _fit_surfaces(
    file: Path, mirror: bool, suspects: Suspects, reading: dict[str, Any]
) -> tuple[PointDistributionModel, int | None]:
    """The model, and how many surfaces it came from, if that is known."""
    from ..surfaces.fitting import fit_surfaces
    from ..surfaces.readers.read import read_surfaces
    from ..surfaces.readers.statismo import read_statismo

    if file.suffix.lower() == ".h5" and not file.is_dir():
        return read_statismo(file), None
    surfaces = read_surfaces(file, **options.for_surfaces(reading))
    with _naming(file):
        fitted = fit_surfaces(surfaces, mirror, suspects, _flag)
    _note_remarks(fitted, surfaces.ids)
    return fitted.model, fitted.n_shapes


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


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
    output.say(
        f"{printable(str(out))}: {model.kind.describe(model.n_landmarks)}{source}; "
        f"modes for 95% of the variance: {model.n_modes(0.95)}"
    )
