"""`shapebench report`: a study as a page, tables and figures."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from .._text import plural, printable
from ..report import write_report
from ..report.writer import TITLE
from ..study import load_study
from . import options
from .output import note, progress_bar, say


class FigureFormat(enum.StrEnum):
    SVG = "svg"
    PDF = "pdf"
    PNG = "png"


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of shapebench run --out.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Where to write; by default DIR/report.")
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The page's title.")] = TITLE,
    format: Annotated[
        list[FigureFormat] | None,
        typer.Option(help="Of the figures' files; by default svg. May be repeated."),
    ] = None,
    rank_by: options.RankBy = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
) -> None:
    """Write a study's report: one HTML page, CSV and LaTeX tables, and figures."""
    study = load_study(folder)
    with progress_bar("drawing") as progress:
        page = write_report(
            study,
            out or folder / "report",
            title=title,
            formats=[choice.value for choice in format or [FigureFormat.SVG]],
            rank_by=rank_by,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        )
    if study.pending:
        note(f"the study is unfinished, with {plural(len(study.pending), 'cell')} still to compute")
    say(printable(str(page)))
