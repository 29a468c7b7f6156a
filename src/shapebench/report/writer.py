"""Writing a report's files."""

from collections.abc import Iterable
from pathlib import Path

from .. import _extras
from .._text import either, printable
from .._types import Floats, Progress
from ..errors import InputError
from ..io import output_folder
from ..io.atomic import PathLike, atomic_write, check_writable
from ..model import PointDistributionModel
from ..study import store
from ..study.ranking import Measure
from ..study.results import Study
from ..study.store import load_study

FIGURE_FORMATS = ("svg", "pdf", "png")

TITLE = "Shape correspondence study"
PAGE = "index.html"

# Lists the digests of the files that reports have written here, to tell them from the user's own.
_RECEIPT = ".report.json"


def write_report(
    study: Study | PathLike,
    out: PathLike | None = None,
    *,
    title: str = TITLE,
    formats: Iterable[str] = ("svg",),
    rank_by: Measure | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write a self-contained page, CSV and LaTeX tables, and figures. Returns the page's path.

    An earlier report is replaced, but a file that no report wrote, or that was edited since, is an error
    unless `overwrite` is set.

    Args:
        study: a study, or its folder.
        out: the report's folder; by default `report` inside the study's.
        title: the page's.
        formats: of the figures' own files, among "svg", "pdf" and "png".
        rank_by: the measure that rankings and tables lead with, as for `rank`.
    """
    formats = [formats] if isinstance(formats, str) else list(formats)
    if unknown := [format for format in formats if format not in FIGURE_FORMATS]:
        raise InputError(f"a figure's format must be one of {', '.join(FIGURE_FORMATS)}, got {unknown[0]!r}")
    if not isinstance(study, Study):
        out = Path(study, "report") if out is None else out
        study = load_study(study)
    elif out is None:
        raise InputError("out is needed, unless the study is given as its folder")
    if not any(cell.score for cell in study.cells.values()):
        raise InputError("the study has no score yet; run it first")
    by = study.plan.measure(rank_by)
    for module in ("matplotlib", "jinja2"):
        _extras.require(module, extra="plot", purpose="a report")
    from . import page, tables

    folder = Path(out)
    files = {name: text.encode() for name, text in tables.all_tables(study, by).items()}
    with output_folder.staged(folder, _RECEIPT, [PAGE, *files], overwrite=overwrite) as stage:
        html, figures = page.build(
            study, by, title=title, formats=formats, threads=threads, progress=progress
        )
        files |= {f"figures/{name}": content for name, content in figures.items()} | {PAGE: html.encode()}
        (stage / "figures").mkdir()
        for name, content in files.items():
            (stage / name).write_bytes(content)
    return folder / PAGE


def save_figure_2(study: Study, folder: PathLike) -> None:
    """Draw Δb by round into a study's own folder."""
    _extras.require("matplotlib", extra="plot", purpose="drawing a figure")
    from . import charts, style

    with style.applied():
        figure = charts.figure_2(study)
        for name in store.FIGURES:
            with atomic_write(Path(folder, name), overwrite=True) as file:
                file.write(style.render(figure, Path(name).suffix[1:]))


def save_model_figure(
    model: PointDistributionModel, path: Path, *, n_modes: int, samples: Floats, title: str, overwrite: bool
) -> list[Path]:
    """Draw a model's mean, its modes and `samples`, in the format that the suffix of `path` names.

    Any file that its kind has for a viewer goes beside it. Returns the paths.
    """
    if (format := path.suffix.lower().removeprefix(".")) not in FIGURE_FORMATS:
        raise InputError(f"{path}: a figure's name must end in {either(f'.{f}' for f in FIGURE_FORMATS)}")
    files = {path: b""} | {path.with_suffix(end): c for end, c in model.kind.exported(model, {}).items()}
    for name in files:
        check_writable(name, overwrite=overwrite)
    _extras.require("matplotlib", extra="plot", purpose="drawing a model")
    from . import galleries, style

    with style.applied():
        figure = galleries.model(model, n_modes, samples)
        maker = f", made by {printable(model.made_by)}" if model.made_by else ""
        figure.suptitle(f"{title}: {model.kind.describe(model.n_landmarks)}{maker}", y=1, va="bottom")
        files[path] = style.render(figure, format, bbox_inches="tight")
    for name, content in files.items():
        with atomic_write(name, overwrite=overwrite) as file:
            file.write(content)
    return list(files)
