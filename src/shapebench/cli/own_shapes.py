"""What `model fit` and `correspond` share: reading a user's shapes, and running a method on them."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import typer

from .._types import Progress
from ..curves.kind import Curve
from ..errors import InputError
from ..findings import Suspects
from ..kind import Kind
from ..study.arguments import MethodLike
from . import method_specs, options, output
from .options import choice, flag

OPEN = flag("--open", "The outlines have two ends, which correspond.")
CLOSED = flag("--closed", "Each outline's last point joins its first.")
MIRROR = flag("--mirror", "Mirror the shapes that are mirror images of the majority.")
SUSPECTS = choice("--suspects", get_args(Suspects), "For shapes that would ruin the model.", "refuse")
METHOD = "A method's name, module:function, or 'NAME(OPTION=VALUE, ...)'"

_FLAGS: dict[tuple[str, object], str] = {
    ("closed", True): "--closed",
    ("find_start", True): "--find-start",
    ("find_start", False): "--keep-start",
    ("mirror", True): "--mirror",
    ("resample", False): "--no-resample",
}


def as_typed(name: str, value: object) -> str:
    """A keyword of Python's, as it is typed here."""
    return _FLAGS.get((name, value), f"--{name} {value}")


def kind_in(file: Path, reading: dict[str, Any], *, is_open: bool, closed: bool) -> Kind:
    """That of the shapes in a file or a folder, which is not yet read."""
    from ..surfaces.kind import Surface
    from ..surfaces.readers.read import holds_surfaces

    if holds_surfaces(file, reading.get("pattern")):
        if is_open or closed:
            raise typer.BadParameter(f"{file} holds surfaces; --open and --closed are for outlines")
        return Surface()
    if is_open == closed:
        file.stat()  # a mistyped folder of meshes is to be called missing
        raise typer.BadParameter("say whether the outlines are --open or --closed")
    return Curve(closed)


def read(file: Path, kind: Kind, reading: dict[str, Any]) -> Any:
    if isinstance(kind, Curve):
        return kind.read(file, **reading)
    from ..surfaces.readers.read import read_surfaces

    return read_surfaces(file, **options.for_surfaces(reading))


def one_method(spec: str | None, command: str | None = None, format: str | None = None) -> MethodLike | None:
    if spec is not None and command is not None:
        raise typer.BadParameter("give --method or --command, not both")
    if format and command is None:
        raise typer.BadParameter("--command-format is for a --command")
    given = method_specs.parse([spec] * (spec is not None), [command] * (command is not None), format=format)  # type: ignore[list-item]
    return next(iter(given.values()), None)


@contextlib.contextmanager
def working_on(file: Path) -> Iterator[Progress]:
    """Show a bar, name the file in errors, and keep what a method prints out of the results."""
    try:
        with output.progress_bar("placing landmarks") as progress, contextlib.redirect_stdout(sys.stderr):
            yield progress
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
