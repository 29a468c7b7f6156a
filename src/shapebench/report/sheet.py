"""A grid of shapes, which the galleries draw on."""

import functools
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from .._types import Floats
from ..kind import Kind
from ..model import PointDistributionModel
from . import style
from .text import figure_label

_LABEL_WIDTH = 1.7  # inches
_MOST_HEIGHT = 1.3
_CAPTION_HEIGHT = 0.2


class Sheet:
    """A grid of shapes at one scale, seen as `model` is. It is one plot, in inches, since many are slow."""

    def __init__(
        self, model: PointDistributionModel, labels: Sequence[str], columns: int, shapes: Iterable[Floats],
        rows_per_group: int = 1,
    ) -> None:  # fmt: skip
        self.view = model.kind.view(model.mean)
        points = np.concatenate([shape @ self.view for shape in shapes])
        low, high = points.min(axis=0), points.max(axis=0)
        size = np.maximum(high - low, 1e-6 * (high - low).max() or 1)
        self.width = (style.WIDTH - _LABEL_WIDTH) / columns
        self.scale = min(0.92 * self.width / size[0], _MOST_HEIGHT / size[1])
        self.height = max(self.scale * size[1], 0.3) + _CAPTION_HEIGHT + 0.08
        self.centre = (low + high) / 2
        self.figure = Figure(figsize=(style.WIDTH, len(labels) * self.height))
        self.axes = self.figure.add_axes(
            (0, 0, 1, 1), xlim=(0, style.WIDTH), ylim=(-len(labels) * self.height, 0)
        )
        self.axes.set_axis_off()
        for row, label in enumerate(labels):
            lines = textwrap.wrap(figure_label(label), 20)
            self.axes.text(0.02, -(row + 0.5) * self.height, "\n".join(lines), va="center")
            if row and row % rows_per_group == 0:
                self.axes.axhline(-row * self.height, color=style.FAINT, linewidth=0.5)

    def place(self, points: Floats, row: int, column: int) -> Floats:
        """On the page. Any third coordinate points at the eye."""
        middle = _LABEL_WIDTH + (column + 0.5) * self.width, _CAPTION_HEIGHT / 2 - (row + 0.5) * self.height
        placed: Floats = (points @ self.view - self.centre) * self.scale
        placed[:, :2] += middle
        return placed

    def draw(
        self, kind: Kind, shape: Any, row: int, column: int, *, filled: bool = False, **pen: Any
    ) -> None:
        """A model's landmarks or a given shape: its outline, or the region inside."""
        pen = pen if filled else {"linewidth": 0.9} | pen
        kind.draw(self.axes, shape, lambda points: self.place(points, row, column), filled=filled, **pen)

    def dots(self, kind: Kind, shapes: Floats, landmarks: Floats, row: int) -> None:
        """The landmarks of a row's shapes, coloured by index, with the first one ringed."""
        marked, placed = kind.marked(landmarks[0] @ self.view), []
        for column, (shape, points) in enumerate(zip(shapes, landmarks[: len(shapes), marked], strict=True)):
            place = functools.partial(self.place, row=row, column=column)
            placed.append(np.where(kind.hidden(shape, points, place)[:, None], np.nan, place(points)[:, :2]))
        by_index = np.stack(placed, axis=1)
        # A call for each colour keeps the file small; a scatter plot would write out every dot's outline.
        colours = colormaps["turbo"](np.linspace(0.03, 0.97, len(by_index)))
        size = 2.1 if kind.opaque else 2.8
        for points, colour in zip(by_index, colours, strict=True):
            self.axes.plot(*points.T, "o", color=colour, markersize=size, markeredgewidth=0)
        self.axes.plot(
            *by_index[0].T, "o", color=style.INK, fillstyle="none", markersize=7, markeredgewidth=0.7
        )

    def caption(self, text: str, row: int, column: int) -> None:
        x, y = _LABEL_WIDTH + (column + 0.5) * self.width, 0.06 - (row + 1) * self.height
        self.axes.text(x, y, text, ha="center", size=7.5, color=style.MUTED)
