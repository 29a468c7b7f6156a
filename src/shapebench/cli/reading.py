"""The options of `read_shapes`, for every command that reads shapes."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

# name: (what the value is, help)
_OPTIONS = {
    "format": ("NAME", "The file's format, if its suffix does not tell."),
    "layout": ("NAME", "Of a table or array, such as long, rows-xyxy or points,xy,shapes."),
    "columns": ("NAMES", "A table's columns, by name or number, such as shape,x,y or 2-9."),
    "header": ("yes|no", "Whether a table's first row of numbers names its columns."),
    "variable": ("NAME", "The variable of a .mat, .npz or R file."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "part": ("PART", "Of a record or mask with several: landmarks, curves, largest, each..."),
    "label": ("NAME", "Read only the annotations of this class."),
    "scale": (None, "Multiply each TPS record by its SCALE."),
    "negative": (None, "In a TPS file, -1 -1 is a true point, not a missing one."),
    "size": ("WxH", "Of an .asf file's image, such as 640x480."),
    "foreground": ("PIXELS", "A mask's shape: light, dark or a value."),
    "decimal": ("MARK", "The decimal mark: point or comma."),
    "encoding": ("NAME", "Of text that is not UTF-8, UTF-16 or Windows-1252."),
    "incomplete": ("omit", "Leave out the shapes that lack a point or an outline, and name them."),
    "pattern": ("GLOB", "Which files of a folder to read, such as '*.pts'."),
}


def _parameter(name: str, metavar: str | None, summary: str) -> inspect.Parameter:
    option = typer.Option(f"--{name}", metavar=metavar, help=summary)
    annotation = Annotated[str | None, option] if metavar else Annotated[bool, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None if metavar else False, annotation=annotation
    )


def reads_shapes(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options in place of the command's `**reading`, which receives those that were given."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters = [*own, *(_parameter(name, *details) for name, details in _OPTIONS.items())]

    @functools.wraps(command)
    def offered(**values: Any) -> None:
        command(**{k: v for k, v in values.items() if k not in _OPTIONS or v not in (None, False)})

    offered.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    offered.__annotations__ = {p.name: p.annotation for p in parameters}
    return offered
