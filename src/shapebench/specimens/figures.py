"""The figures of the specimens' page. Call these inside `style.applied`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._types import Floats, Indices
from ..report import galleries, style
from ..report.sheet import Sheet
from ..report.text import figure_label
from .result import Specimens, worst_first

COLUMNS = 5

_NAMED = 3  # the worst specimens, in the plots


def gallery(
    specimens: Specimens, rows: Indices, values: Floats, overlay: tuple[str, Floats] | None = None
) -> Figure:
    """Aligned specimens with their landmarks, each over its name and its share among `values`.

    An `overlay` is a label and other landmarks for these rows. Their shapes are drawn over the specimens.
    """
    model, kind = specimens.model, specimens.model.kind
    shapes = [specimens.aligned_shape(row) for row in rows]
    views: dict[str, tuple[Sequence[Any], Floats]] = {"landmarks": (shapes, specimens.aligned[rows])}
    if kind.opaque:
        view = kind.view(model.mean)
        turn = view * [1, -1, -1] @ view.T
        views["from behind"] = (
            [kind.moved(s, turn, np.zeros(3)) for s in shapes],
            specimens.aligned[rows] @ turn,
        )
    labels = [*views, overlay[0]] if overlay else [*views]
    shown = itertools.chain(*(map(np.asarray, some) for some, _ in views.values()))
    sheet = Sheet(model, labels, COLUMNS, shown, rows_per_group=len(labels))
    for line, (some, landmarks) in enumerate(views.values()):
        galleries.draw_marked(sheet, kind, some, landmarks, line)
    for column, row in enumerate(rows):
        if overlay:
            sheet.draw(kind, shapes[column], len(views), column, filled=True, color=style.FAINT)
            sheet.draw(kind, overlay[1][column], len(views), column, color=style.ORANGE)
        name = figure_label(specimens.ids[row], most=22)
        sheet.caption(f"{name}: {values[row]:.1%}", len(labels) - 1, column)
    return sheet.figure


def overview(specimens: Specimens) -> Figure:
    """The share of the variance in the leading modes, the scores on the first two, and the misfits."""
    figure, (variance, scores, misfits) = style.panels(3, height=2.3)
    variances = specimens.model.variances
    shares = np.cumsum(variances)[: max(10, specimens.model.n_modes(0.99))] / variances.sum()
    variance.plot(np.arange(len(shares) + 1), [0, *shares], "o-", color=style.BLUE)
    variance.set(title="Variance explained", xlabel="modes", ylim=(0, 1.03))

    points = np.pad(specimens.mode_scores[:, :2], ((0, 0), (0, 2)))[:, :2]  # there may be fewer modes
    scores.plot(*points.T, "o", color=style.BLUE, alpha=0.6, markeredgewidth=0, markersize=4.5)
    for rank, row in enumerate(worst_first(specimens.misfits)[:_NAMED], 1):
        scores.plot(*points[row], "o", color=style.ORANGE, markersize=4.5)
        scores.annotate(str(rank), points[row], (3, 3), textcoords="offset points", color=style.ORANGE)
    scores.set(title="Scores, in standard deviations", xlabel="mode 1", ylabel="mode 2")

    falling = np.sort(specimens.misfits)[::-1]
    misfits.plot(np.arange(len(falling)) + 1, falling, "o", color=style.BLUE)
    misfits.plot(np.arange(len(falling[:_NAMED])) + 1, falling[:_NAMED], "o", color=style.ORANGE)
    misfits.set(title="Misfit", xlabel="specimens, worst first", ylim=(0, 1.08 * falling[0] or 1))
    for axes in (variance, misfits):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
