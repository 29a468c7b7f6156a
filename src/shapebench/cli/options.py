"""How commands declare their options, and the options that several of them share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, get_args

import typer

from .. import cuda, kinds
from .._text import either
from ..benchmark.settings import Settings
from ..study.ranking import Measure


def argument(metavar: str, summary: str, default: Any = ...) -> Any:
    return typer.Argument(default, metavar=metavar, help=summary, show_default=False)


def option(names: str, metavar: str, summary: str, default: Any = None, **details: Any) -> Any:
    """A default of `...` makes it required."""
    return typer.Option(default, *names.split(), metavar=metavar, help=summary, **details)


def flag(name: str, summary: str, default: bool | None = False) -> Any:
    return typer.Option(default, name, help=summary, show_default=False)


def choice(name: str, choices: Iterable[str], summary: str, default: str | None = None) -> Any:
    """One of some words, which the kinds of shape may add to."""
    words = list(dict.fromkeys(choices))

    def parse(word: str) -> str:
        if word not in words:
            raise typer.BadParameter(f"{word!r} is not {either(words)}")
        return word

    return option(name, "|".join(words), summary, default, parser=parse)


def usual(setting: str) -> str:
    """Its default, in words."""
    each = (f"{str(kind.defaults[setting]).removesuffix('.0')} for {kind.noun}s" for kind in kinds.every())
    return f"by default {', '.join(each)}"


MODEL = argument("MODEL", "A built-in truth or a model file.")
RANK_BY = choice("--rank-by", get_args(Measure), "The measure to rank by; by default the distance.")
SEED = option("--seed", "N", "The same seed gives the same numbers.", min=0)
THREADS = option("--threads", "N", "Cores to use; by default all.", min=1)
DEVICE = choice("--device", cuda.DEVICES, "cuda: measure surfaces on an NVIDIA GPU.", Settings.device)
JSON = flag("--json", "Print JSON in place of a table.")
OVERWRITE = flag("--overwrite", "Replace files that exist.")
REPROJECT = flag("--reproject", "Put aligned or slightly stray landmarks on their shapes.")
NOISE = "Boundary noise, as a share of the shape's rms radius."

_SAMPLES = "Shapes drawn from each model for a matching."
_ROUNDS = f"Rounds of the paper's delta_b and floors; {usual('rounds')}. 0 skips them."
_LANDMARKS = "Landmarks wanted on each shape; by default as many as a curve's truth has, or 512."
_ROTATION = f"The largest secret rotation; {usual('max_rotation')}."
_INPUTS = f"What a method is given; {usual('inputs')}. The paper's control-points are the answer itself."
_INPUT_MODES = [mode for kind in kinds.every() for mode in kind.input_modes]

# The options of `read_shapes`: what each one's value is, and its help.
_READING = {
    "format": ("NAME", "The file's format, if its suffix does not tell."),
    "layout": ("NAME", "Of a table or array, such as long, rows-xyxy or points,xy,shapes."),
    "columns": ("NAMES", "A table's columns, by name or number, such as shape,x,y or 2-9."),
    "header": ("yes|no", "Whether a table's first row of numbers names its columns."),
    "variable": ("NAME", "The variable of a .mat, .npz or R file."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "part": ("PART", "Of a record or mask with several: landmarks, curves, largest, each..."),
    "label": ("NAME", "Read only this class of annotations, or these labels of a volume."),
    "scale": (None, "Multiply each TPS record by its SCALE."),
    "negative": (None, "In a TPS file, -1 -1 is a true point, not a missing one."),
    "size": ("WxH", "Of an .asf file's image, such as 640x480."),
    "foreground": ("PIXELS", "A mask's shape: light, dark or a value."),
    "decimal": ("MARK", "The decimal mark: point or comma."),
    "encoding": ("NAME", "Of text that is not UTF-8, UTF-16 or Windows-1252."),
    "incomplete": ("omit", "Leave out the shapes that lack a point or an outline, and name them."),
    "pattern": ("GLOB", "Which files of a folder to read, such as '*.pts'."),
}

# Options that go together, with their types, under the keywords that they become in Python.
_GROUPS: dict[str, dict[str, tuple[type, Any]]] = {
    "sampling": {
        "n_samples": (int, option("--samples", "N", _SAMPLES, Settings.n_samples, min=1)),
        "rounds": (int, option("--rounds", "R", _ROUNDS, min=0)),
        "rng": (int, SEED),
        "threads": (int, THREADS),
        "device": (str, DEVICE),
    },
    "challenge": {
        "n_landmarks": (int, option("--landmarks", "M", _LANDMARKS, min=3)),
        "inputs": (str, choice("--inputs", _INPUT_MODES, _INPUTS)),
        "max_rotation": (float, option("--max-rotation", "DEGREES", _ROTATION, min=0, max=180)),
    },
    "reading": {
        name: (str, option(f"--{name}", metavar, summary))
        if metavar
        else (bool, flag(f"--{name}", summary, None))
        for name, (metavar, summary) in _READING.items()
    },
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Offer a group's options in place of the parameter of its name, which receives those that were given."""
    own, parameters = inspect.signature(command).parameters, []
    for name, p in own.items():
        members = [p.replace(name=k, annotation=t, default=d) for k, (t, d) in _GROUPS.get(name, {}).items()]
        parameters += members or [p]

    @functools.wraps(command)
    def offered(**values: Any) -> None:
        for name in own.keys() & _GROUPS:
            values[name] = {k: value for k in _GROUPS[name] if (value := values.pop(k)) is not None}
        command(**values)

    offered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    offered.__annotations__ = {p.name: p.annotation for p in parameters}
    return offered


def for_surfaces(reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options that were given, if `read_surfaces` has them all."""
    if others := sorted(reading.keys() - {"label", "pattern"}):
        raise typer.BadParameter(f"--{others[0]} does not apply to surfaces")
    return reading
