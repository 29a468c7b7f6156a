"""How figures look, and how they become files."""

import contextlib
import io
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..benchmark.calling import ORACLE

WIDTH = 10.0  # inches
INK, MUTED, FAINT = "#1c2330", "#667085", "#d5d9e0"
BLUE, ORANGE = "#0072b2", "#d55e00"

# The first six are Okabe and Ito's, which stay apart under colour blindness; markers tell the rest.
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b3a9e", "#8c6d31", "#9aa800")
_MARKERS = "os^DvPX<>h"

_SETTINGS: dict[str, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 10,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, and the reader's fonts supply any script
    "svg.hashsalt": "shapebench",
    "pdf.fonttype": 42,  # publishers refuse Type 3
}

_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextlib.contextmanager
def applied() -> Iterator[None]:
    """Make and render figures inside this, whatever the user's own settings are."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(figure: Figure, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=150, metadata=_UNDATED.get(format), **options)
    return file.getvalue()


def pens(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each method's colour and marker, the same in every figure."""
    looks = zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    return {
        method: dict(zip(("color", "marker"), (MUTED, "*") if method == ORACLE else next(looks), strict=True))
        for method in methods
    }


def panels(count: int, *, height: float = 2.7) -> tuple[Figure, list[Axes]]:
    """A grid of `count` plots, with room below for a legend."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, rows * height + 0.6), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def shared_legend(figure: Figure) -> None:
    lines = {(line.get_label(), str(line.get_color())): line for axes in figure.axes for line in axes.lines}
    shown = [line for line in lines.values() if not str(line.get_label()).startswith("_")]
    widths = sorted((0.6 + len(str(line.get_label())) / 14 for line in shown), reverse=True)  # inches
    columns = sum(total < WIDTH for total in itertools.accumulate(widths))
    figure.legend(handles=shown, loc="outside lower center", ncols=max(columns, 1))
