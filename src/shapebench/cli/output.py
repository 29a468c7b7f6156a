"""What commands print. It is plain text throughout, so nothing in a user's names is read as markup."""

import contextlib
import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._text import printable, table
from .._types import Progress
from ..benchmark.display import describe, score_lines
from ..benchmark.result import Score


def _write(text: str, *, file: Any) -> None:
    encoding = file.encoding or "utf-8"
    lines = "\n".join(printable(line) for line in text.expandtabs().split("\n"))
    print(lines.encode(encoding, "backslashreplace").decode(encoding), file=file, flush=True)


def say(text: str = "") -> None:
    """Print a result, on standard output."""
    _write(text, file=sys.stdout)


def note(text: str) -> None:
    """Print a remark or an error, on standard error."""
    _write(text, file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextlib.contextmanager
def noting_the_log() -> Iterator[None]:
    """Print the package's warnings as remarks, whatever a method's module does to the root logger."""
    log, notes = logging.getLogger("shapebench"), _Notes()
    log.setLevel(logging.WARNING)
    log.addHandler(notes)
    log.propagate = False
    try:
        yield
    finally:
        log.propagate = True
        log.removeHandler(notes)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A callback that moves a bar on standard error, from any thread. Only a terminal shows it."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(label), total=1)
        yield lambda share: bar.update(task, completed=share)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1) -> None:
    say("\n".join(table(header, rows, text_columns=text_columns)))


def print_score(name: str, score: Score, *, heading: str, as_json: bool, notes: Sequence[str] = ()) -> None:
    """Print one score with its settings, as JSON or as a table."""
    if as_json:
        print_json(score.to_dict())
        return
    say("\n".join([*score_lines([(name, score)], heading=heading), *notes, "", describe(score.protocol)]))
