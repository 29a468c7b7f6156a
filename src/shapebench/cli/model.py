"""`shapebench model`: fitting, listing and drawing true models."""

import textwrap
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from .. import truths
from .._text import printable
from .._types import Floats
from ..errors import InputError
from ..fitting import DEFAULT_LANDMARKS, fit_outlines
from ..io.atomic import check_writable
from ..io.model_file import save_model
from ..model import MAX_LANDMARKS, PointDistributionModel
from ..screening import order
from ..screening.findings import Suspects
from . import options, output
from .reading import reads_shapes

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


def _summary(model: PointDistributionModel) -> dict[str, Any]:
    return {
        "closed": model.closed,
        "n_landmarks": model.n_landmarks,
        "modes_for_95_percent": model.n_modes(0.95),
        "hash": model.hash,
    }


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


@reads_shapes
def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Outlines: a file, or a folder of files.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="MODEL", help="The model file to write.")],
    is_open: Annotated[
        bool, typer.Option("--open", help="The outlines have two ends, which correspond.")
    ] = False,
    closed: Annotated[
        bool, typer.Option("--closed", help="Each outline's last point joins its first.")
    ] = False,
    landmarks: Annotated[
        int | None,
        typer.Option(
            min=3,
            max=MAX_LANDMARKS,
            metavar="K",
            help="Landmarks to place at equal arc length; by default 64.",
        ),
    ] = None,
    no_resample: Annotated[
        bool, typer.Option("--no-resample", help="The points are landmarks already: keep them.")
    ] = False,
    find_start: Annotated[
        bool, typer.Option("--find-start", help="The closed outlines share no start point: search for one.")
    ] = False,
    keep_start: Annotated[
        bool, typer.Option("--keep-start", help="Their first points correspond, even if it does not look so.")
    ] = False,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Mirror the outlines that are mirror images of the majority.")
    ] = False,
    suspects: Annotated[
        str,
        typer.Option(
            metavar="ACTION", help="For outlines that would ruin the model: refuse, leave-out or keep."
        ),
    ] = "refuse",
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Build a true model from outlines."""
    from ..io.read import read_shapes

    for wrong, message in (
        (is_open == closed, "say whether the outlines are --open or --closed"),
        (no_resample and landmarks is not None, "--no-resample keeps the file's points, so drop --landmarks"),
        (no_resample and find_start, "--no-resample keeps the file's points, so drop --find-start"),
        (find_start and keep_start, "give --find-start or --keep-start, not both"),
        (is_open and (find_start or keep_start), "--find-start and --keep-start are for --closed outlines"),
        (suspects not in get_args(Suspects), "--suspects must be refuse, leave-out or keep"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    check_writable(out, overwrite=overwrite)
    shapes = read_shapes(file, **reading)
    try:
        fitted = fit_outlines(
            shapes,
            closed=closed,
            n_landmarks=None if no_resample else landmarks or DEFAULT_LANDMARKS,
            find_start=find_start if find_start or keep_start else None,
            mirror=mirror,
            suspects=cast(Suspects, suspects),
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
        output.print_json({"file": str(out), "n_outlines": fitted.n_outlines, **_summary(model)})
        return
    output.say(
        f"{printable(str(out))}: {model.n_landmarks} landmarks, {'closed' if closed else 'open'}, "
        f"from {fitted.n_outlines} outlines; modes for 95% of the variance: {model.n_modes(0.95)}"
    )


def list_models(as_json: options.Json = False) -> None:
    """List the built-in truths. All are synthetic."""
    records = [
        {"name": name, "description": truths.description(name), **_summary(truths.load_model(name))}
        for name in truths.names()
    ]
    if as_json:
        output.print_json(records)
        return
    rows = []
    for r in records:
        first, *rest = textwrap.wrap(r["description"], 39)
        kind = "closed" if r["closed"] else "open"
        rows.append([r["name"], kind, str(r["n_landmarks"]), str(r["modes_for_95_percent"]), first])
        rows += [["", "", "", "", line] for line in rest]
    output.print_table(["name", "kind", "landmarks", "95% modes", "shows (synthetic)"], rows, text_columns=5)


def show(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A built-in truth or a model file.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "-o", "--out", metavar="FILE", help="A .png, .svg or .pdf; by default MODEL's name as .png."
        ),
    ] = None,
    modes: Annotated[int, typer.Option(min=0, max=48, metavar="N", help="Modes to draw.")] = 5,
    samples: Annotated[int, typer.Option(min=0, max=48, metavar="N", help="Samples to draw.")] = 12,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw a model's mean, its modes and some samples."""
    from ..report.model_figure import save_model_figure

    loaded = truths.load_model(model)
    out = out or Path(f"{Path(model).stem}.png")
    title = printable(Path(model).name)
    save_model_figure(
        loaded, out, overwrite=overwrite, n_modes=modes, n_samples=samples, title=title, rng=seed
    )
    output.say(printable(str(out)))
