"""The command line. Results go to standard output; progress and errors go to standard error."""

import contextlib
import importlib
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from .. import _threads
from .._version import __version__
from ..errors import ShapebenchError
from .options import with_groups
from .output import note, noting_the_log

_INTERRUPTED = 128 + signal.SIGINT

# Each command's module, which has a function of the command's name.
_COMMANDS = {
    "run": "run",
    "generate": "file_route",
    "score": "file_route",
    "compare": "compare",
    "compare-samples": "compare_samples",
    "quality": "quality",
    "correspond": "correspond",
    "report": "report",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"shapebench {__version__}")
        raise typer.Exit


def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Score shape-correspondence methods against a known statistical shape model."""


def _group(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def build(first_word: str = "") -> typer.Typer:
    """The tree of commands. If the first word names one, the others are not imported."""
    app, everything = _group(), first_word not in (*_COMMANDS, "model")
    app.callback()(_start)
    for name, module in _COMMANDS.items():
        if everything or name == first_word:
            command = getattr(importlib.import_module(f".{module}", __name__), name.replace("-", "_"))
            app.command()(with_groups(command))
    if everything or first_word == "model":
        from . import fit, model

        models = _group("Fit, list and draw true models.")
        models.command()(with_groups(fit.fit))
        models.command("list")(model.list_models)
        models.command()(model.show)
        app.add_typer(models, name="model")
    return app


def _explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        if isinstance(error, FileExistsError) and "overwrite" in str(error.strerror):
            return f"{error.filename}: already exists; pass --overwrite to replace it"
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"not enough memory: {error}" if str(error) else "not enough memory"
    return str(error)


@contextlib.contextmanager
def _unwind_on_signals() -> Iterator[None]:
    """Make `kill` and a closed terminal unwind as Ctrl-C does, so that no program or partial file is left."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _look_in_current_folder(arguments: Sequence[str]) -> None:
    """Let `--method module:function` import as a script here would. No other option runs local code."""
    takes_methods = list(arguments[:1]) in (["run"], ["correspond"]) or list(arguments[:2]) == [
        "model",
        "fit",
    ]
    if takes_methods and any(re.search(r"\w:[^\W\d]", argument) for argument in arguments):
        sys.path.insert(0, os.getcwd())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 0, 1 for a failure, 2 for bad usage, 130 if interrupted."""
    is_the_program = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    status = 0
    try:
        app = build(*arguments[:1])  # before the current folder can hide a library
        _look_in_current_folder(arguments)
        with _unwind_on_signals(), noting_the_log():
            typer.main.get_command(app).main(arguments, prog_name="shapebench")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            note(f"error: {stop.code}")
            return 1
        status = stop.code or 0
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except (ShapebenchError, OSError, MemoryError) as error:
        note(f"error: {_explain(error)}")
        return 1
    if status == _INTERRUPTED:
        note("interrupted")
        if is_the_program and _threads.would_delay_exit():
            sys.stdout.flush()
            os._exit(status)
    return status
