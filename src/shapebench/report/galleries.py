"""Pictures of shapes, a row or a panel for each method. Call these inside `style.applied`."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._types import Floats
from ..geometry import splines
from ..model import PointDistributionModel
from . import style
from .diagnosis import SHOWN_MODES, Diagnosis, mode_ends
from .sheet import Sheet
from .text import figure_label

_PALE_BLUE, _PALE_ORANGE = "#b9dbf0", "#f6d0b3"
_MAP_COLUMNS = 4
_MAP_POINTS = 256


def landmarks(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """The first contours of the challenge, with each method's landmarks coloured by index."""
    samples = [diagnosis.sample for diagnosis in diagnoses.values()]
    sheet = Sheet(
        list(diagnoses), len(samples[0].contours), [s.contours for s in samples], closed=truth.closed
    )
    for row, sample in enumerate(samples):
        marks = []
        for column, contour in enumerate(sample.contours):
            sheet.curve(contour, row, column, color=style.MUTED, alpha=0.55)
            marks.append(sheet.place(sample.landmarks[column], row, column))
        sheet.dots(np.stack(marks, axis=1))
    return sheet.figure


def worst_shapes(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """Each method's worst input shapes, in two rows: with the true landmarks, and with its own."""
    worst = {name: d.sample.worst for name, d in diagnoses.items() if d.sample.worst}
    labels = [label for name in worst for label in (f"{figure_label(name, most=36)}: true", "found")]
    columns = max(len(shapes.ids) for shapes in worst.values())
    sheet = Sheet(
        labels, columns, [s.contours for s in worst.values()], closed=truth.closed, rows_per_group=2
    )
    for group, (name, shapes) in enumerate(worst.items()):
        for row, points in enumerate((shapes.true_landmarks, shapes.landmarks), 2 * group):
            for column, contour in enumerate(shapes.contours):
                sheet.curve(contour, row, column, color=style.MUTED, alpha=0.55)
            sheet.dots(np.stack([sheet.place(p, row, column) for column, p in enumerate(points)], axis=1))
        for column, (label, error) in enumerate(zip(shapes.ids, shapes.errors, strict=True)):
            turned = ", turned" if label in (diagnoses[name].score.turned or ()) else ""
            sheet.caption(f"{figure_label(label)}: {error:.1%}{turned}", 2 * group + 1, column)
    return sheet.figure


def error_maps(truth: PointDistributionModel, errors: Mapping[str, Floats]) -> Figure:
    """Each method's correspondence error at the true landmarks, as colour along the true mean outline."""
    steps = math.ceil(_MAP_POINTS / truth.n_landmarks)
    curve = splines.catmull_rom(truth.mean, closed=truth.closed, steps=steps)
    curve = np.concatenate([curve, curve[:1]]) if truth.closed else curve
    segments, places = np.stack([curve[:-1], curve[1:]], axis=1), (np.arange(len(curve) - 1) + 0.5) / steps
    width, height = np.ptp(curve, axis=0)
    columns = min(len(errors), _MAP_COLUMNS)
    rows = math.ceil(len(errors) / columns)
    inches = 1.9 * np.clip(height / (width or 1), 0.45, 1.1) + 0.8
    figure = Figure(figsize=(style.WIDTH, rows * inches), layout="constrained")
    for index, (name, values) in enumerate(errors.items(), 1):
        period = truth.n_landmarks if truth.closed else None
        # A scale for each, since one poor method would leave the others all in one colour.
        scale = Normalize(0, max(float(values.max()), 1e-4))
        lines = LineCollection(list(segments), cmap="inferno_r", norm=scale, linewidth=3, capstyle="round")
        lines.set_array(np.interp(places, np.arange(len(values)), values, period=period))
        axes = figure.add_subplot(
            rows, _MAP_COLUMNS, index, aspect="equal", title=figure_label(name, most=28)
        )
        axes.plot(*curve.T, color=style.FAINT, linewidth=4.5, zorder=1)
        axes.add_collection(lines)
        axes.set_axis_off()
        axes.set_adjustable("datalim")
        bar = figure.colorbar(lines, location="bottom", shrink=0.7, aspect=22, format=PercentFormatter(1))
        bar.locator = MaxNLocator(3)
    return figure


def modes(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """The truth's mean and leading modes, and then each recovered model's, drawn over the true ones."""
    true = [mode_ends(truth, j) for j in range(np.count_nonzero(truth.variances[:SHOWN_MODES]))]
    shapes = [truth.mean, *true, *(mode.ends for d in diagnoses.values() for mode in d.modes)]
    sheet = Sheet(["the truth", *diagnoses], 1 + SHOWN_MODES, shapes, closed=truth.closed)

    def draw(ends: Floats, row: int, column: int, *, pale: bool) -> None:
        colours = (_PALE_BLUE, _PALE_ORANGE) if pale else (style.BLUE, style.ORANGE)
        for end, colour in zip(ends, colours, strict=True):
            sheet.curve(end, row, column, color=colour, linewidth=3 if pale else 0.8, zorder=1 if pale else 2)

    for row in range(1 + len(diagnoses)):
        sheet.curve(truth.mean, row, 0, filled=True, color=style.FAINT)
        sheet.caption("mean", row, 0)
    for j, ends in enumerate(true):
        draw(ends, 0, 1 + j, pale=True)
        sheet.caption(f"mode {j + 1}: {truth.variances[j] / truth.variances.sum():.0%}", 0, 1 + j)
    for row, diagnosis in enumerate(diagnoses.values(), 1):
        sheet.curve(diagnosis.model.mean, row, 0, color=style.INK)
        for column, mode in enumerate(diagnosis.modes, 1):
            draw(mode.ends, row, column, pale=False)
            under = "none like it"
            if mode.counterpart is not None:
                draw(mode_ends(truth, mode.counterpart), row, column, pale=True)
                under = f"over true {mode.counterpart + 1}"
            sheet.caption(f"{column}: {mode.share:.0%}, {under}", row, column)
    return sheet.figure


def worst_pairs(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """Samples of the truth, filled, under the samples of each recovered model that they were matched with."""
    pairs = [diagnosis.pairs for diagnosis in diagnoses.values()]
    shapes = [shape for row in pairs for pair in row for shape in (pair.true, pair.recovered)]
    sheet = Sheet(list(diagnoses), len(pairs[0]), shapes, closed=truth.closed)
    for row, worst in enumerate(pairs):
        for column, pair in enumerate(worst):
            sheet.curve(pair.true, row, column, filled=True, color=style.FAINT)
            sheet.curve(pair.recovered, row, column, color=style.ORANGE)
            sheet.caption(f"{pair.distance:.3f}", row, column)
    return sheet.figure
