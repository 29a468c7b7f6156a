"""`shapebench report`: a study as a page, tables and figures."""

from pathlib import Path
from typing import Any

from .._text import plural, printable
from ..report.writer import FIGURE_FORMATS, TITLE, write_report
from ..study.store import load_study
from . import options
from .options import argument, choice, option
from .output import note, progress_bar, say


def report(
    folder: Path = argument("DIR", "The folder of shapebench run --out."),
    out: Path | None = option("--out -o", "DIR", "Where to write; by default DIR/report."),
    title: str = option("--title", "TEXT", "The page's title.", TITLE),
    format: list[str] | None = choice(
        "--format", FIGURE_FORMATS, "Of the figures' files; by default svg. May be repeated."
    ),
    rank_by: Any = options.RANK_BY,
    overwrite: bool = options.OVERWRITE,
    threads: int | None = options.THREADS,
) -> None:
    """Write a study's report: one HTML page, CSV and LaTeX tables, and figures."""
    study = load_study(folder)
    with progress_bar("drawing") as progress:
        page = write_report(
            study,
            out or folder / "report",
            title=title,
            formats=format or ["svg"],
            rank_by=rank_by,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        )
    if study.pending:
        note(f"the study is unfinished, with {plural(len(study.pending), 'cell')} still to compute")
    say(printable(str(page)))
