"""Pictures of shapes, a row or a panel for each method. Call these inside `style.applied`."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._types import Floats
from ..kind import Kind
from ..model import PointDistributionModel
from . import style
from .diagnosis import DEVIATIONS, SHOWN_MODES, Diagnosis, mode_ends
from .sheet import Sheet
from .text import figure_label

_PALE_BLUE, _PALE_ORANGE = "#b9dbf0", "#f6d0b3"
_BONE = "#f1eee6"
_ERRORS = ListedColormap(colormaps["inferno"](np.linspace(1, 0.18, 256)))  # on black, no shading would show
_MAP_COLUMNS = 4


def _draw_plain(sheet: Sheet, kind: Kind, shape: Floats, row: int, column: int, **pen: Any) -> None:
    """Shaded if it is opaque, and otherwise as a line."""
    sheet.draw(kind, shape, row, column, **({"filled": True, "color": _BONE} if kind.opaque else pen))


def draw_marked(sheet: Sheet, kind: Kind, shapes: Any, landmarks: Floats, row: int) -> None:
    for column, shape in enumerate(shapes):
        _draw_plain(sheet, kind, shape, row, column, color=style.MUTED, alpha=0.55)
    sheet.dots(kind, shapes, landmarks, row)


def landmarks(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """The first shapes of the challenge, with each method's landmarks coloured by index."""
    samples = [diagnosis.sample for diagnosis in diagnoses.values()]
    sheet = Sheet(
        truth, list(diagnoses), len(samples[0].shapes), [shape for s in samples for shape in s.shapes]
    )
    for row, sample in enumerate(samples):
        draw_marked(sheet, truth.kind, sample.shapes, sample.landmarks, row)
    return sheet.figure


def worst_shapes(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """Each method's worst input shapes, in two rows: with the true landmarks, and with its own."""
    worst = {name: d.sample.worst for name, d in diagnoses.items() if d.sample.worst}
    labels = [label for name in worst for label in (f"{figure_label(name, most=36)}: true", "found")]
    columns = max(len(shapes.ids) for shapes in worst.values())
    sheet = Sheet(
        truth, labels, columns, [shape for s in worst.values() for shape in s.shapes], rows_per_group=2
    )
    for group, (name, shapes) in enumerate(worst.items()):
        for row, points in enumerate((shapes.true_landmarks, shapes.landmarks), 2 * group):
            draw_marked(sheet, truth.kind, shapes.shapes, points, row)
        for column, (label, error) in enumerate(zip(shapes.ids, shapes.errors, strict=True)):
            turned = ", turned" if label in (diagnoses[name].score.turned or ()) else ""
            sheet.caption(f"{figure_label(label)}: {error:.1%}{turned}", 2 * group + 1, column)
    return sheet.figure


def error_maps(truth: PointDistributionModel, errors: Mapping[str, Floats]) -> Figure:
    """Each method's correspondence error at the true landmarks, as colour on the true mean shape."""
    width, height = np.ptp(truth.mean @ truth.kind.view(truth.mean), axis=0)[:2]
    across = _MAP_COLUMNS // (1 + truth.kind.opaque)  # an opaque shape is shown from two sides
    columns = min(len(errors), across)
    rows = math.ceil(len(errors) / columns)
    inches = 1.9 * np.clip(height / (width or 1), 0.45, 1.1) + 0.8
    figure = Figure(figsize=(style.WIDTH, rows * inches), layout="constrained")
    for index, (name, values) in enumerate(errors.items(), 1):
        # A scale for each, since one poor method would leave the others all in one colour.
        colours = ScalarMappable(Normalize(0, max(float(values.max()), 1e-4)), _ERRORS)
        axes = figure.add_subplot(rows, across, index, aspect="equal", title=figure_label(name, most=28))
        truth.kind.paint(axes, truth.mean, values, colours)
        axes.set_axis_off()
        axes.set_adjustable("datalim")
        bar = figure.colorbar(
            colours, ax=axes, location="bottom", shrink=0.7, aspect=22, format=PercentFormatter(1)
        )
        bar.locator = MaxNLocator(3)
    return figure


def _draw_mode(
    sheet: Sheet, kind: Kind, ends: Floats, row: int, column: int, *, pale: bool = False, under: bool = False
) -> None:
    """Its two ends as lines. An opaque mean shows the move as colour, unless the mode is `under` another."""
    if kind.opaque and not under:
        sheet.draw(kind, ends.mean(axis=0), row, column, filled=True, color=_BONE, towards=ends[1])
    colours = (_PALE_BLUE, _PALE_ORANGE) if pale else (style.BLUE, style.ORANGE)
    width = (1.6 if kind.opaque else 3) if pale else 0.8
    for end, colour in zip(ends, colours, strict=True):
        sheet.draw(kind, end, row, column, color=colour, linewidth=width, zorder=1 if pale else 2)


def _mode_caption(model: PointDistributionModel, index: int) -> str:
    return f"mode {index + 1}: {model.variances[index] / model.variances.sum():.0%}"


def model(shown: PointDistributionModel, n_modes: int, samples: Floats) -> Figure:
    """A model's mean with its landmarks, its leading modes over the mean, and some samples."""
    ends = [mode_ends(shown, j) for j in range(min(n_modes, len(shown.modes)))]
    columns = min(1 + SHOWN_MODES, max(1 + len(ends), len(samples)))
    mode_rows, sample_rows = (math.ceil(count / columns) for count in (1 + len(ends), len(samples)))
    legend = f"Blue is −{DEVIATIONS} deviations, and orange +{DEVIATIONS}."
    if shown.kind.opaque:
        legend = f"At +{DEVIATIONS} deviations, orange is out, blue in."
    labels = [
        legend if ends else "",
        *[""] * (mode_rows - 1),
        *["samples", *[""] * sample_rows][:sample_rows],
    ]
    sheet = Sheet(
        shown, labels, columns, [shown.mean, *itertools.chain(*ends), *samples], rows_per_group=len(labels)
    )
    for place in range(1 + len(ends)):
        if not (place and shown.kind.opaque):
            sheet.draw(shown.kind, shown.mean, *divmod(place, columns), filled=True, color=style.FAINT)
        sheet.caption(_mode_caption(shown, place - 1) if place else "mean", *divmod(place, columns))
    sheet.dots(shown.kind, shown.mean[None], shown.mean[None], 0)
    for place, pair in enumerate(ends, 1):
        _draw_mode(sheet, shown.kind, pair, *divmod(place, columns))
    for place, sample in enumerate(samples, mode_rows * columns):
        _draw_plain(sheet, shown.kind, sample, *divmod(place, columns), color=style.INK)
    return sheet.figure


def modes(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """The truth's mean and leading modes, and then each recovered model's, drawn over the true ones."""
    true = [mode_ends(truth, j) for j in range(min(SHOWN_MODES, len(truth.modes)))]
    shapes = itertools.chain(
        [truth.mean], *true, *(mode.ends for d in diagnoses.values() for mode in d.modes)
    )
    sheet = Sheet(truth, ["the truth", *diagnoses], 1 + SHOWN_MODES, shapes)
    for row in range(1 + len(diagnoses)):
        sheet.draw(truth.kind, truth.mean, row, 0, filled=True, color=style.FAINT)
        sheet.caption("mean", row, 0)
    for j, ends in enumerate(true):
        _draw_mode(sheet, truth.kind, ends, 0, 1 + j, pale=True)
        sheet.caption(_mode_caption(truth, j), 0, 1 + j)
    for row, diagnosis in enumerate(diagnoses.values(), 1):
        sheet.draw(diagnosis.model.kind, diagnosis.model.mean, row, 0, color=style.INK)
        for column, mode in enumerate(diagnosis.modes, 1):
            _draw_mode(sheet, diagnosis.model.kind, mode.ends, row, column)
            under = "none like it"
            if mode.counterpart is not None:
                _draw_mode(
                    sheet, truth.kind, mode_ends(truth, mode.counterpart), row, column, pale=True, under=True
                )
                under = f"over true {mode.counterpart + 1}"
            sheet.caption(f"{column}: {mode.share:.0%}, {under}", row, column)
    return sheet.figure


def worst_pairs(truth: PointDistributionModel, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """Samples of the truth, filled, under the samples of each recovered model that they were matched with."""
    worst = [diagnosis.pairs for diagnosis in diagnoses.values()]
    sheet = Sheet(
        truth, list(diagnoses), len(worst[0].true), [s for w in worst for s in (*w.true, *w.recovered)]
    )
    for row, (diagnosis, pairs) in enumerate(zip(diagnoses.values(), worst, strict=True)):
        for column, distance in enumerate(pairs.distances):
            sheet.draw(truth.kind, pairs.true[column], row, column, filled=True, color=style.FAINT)
            sheet.draw(diagnosis.model.kind, pairs.recovered[column], row, column, color=style.ORANGE)
            sheet.caption(f"{distance:.3f}", row, column)
    return sheet.figure
