"""Plots of scores. Call these inside `style.applied`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, StrMethodFormatter

from ..quality import Curve
from ..quality.sets import Measures
from ..study.plan import Slot
from ..study.ranking import Measure
from ..study.results import Study
from ..study.summary import Row, words
from . import style
from .diagnosis import CLASSICAL, Diagnosis
from .text import figure_label

_SHOWN_RATIOS = 1e-3, 1e3  # an interval from very few repeats may reach much further
_LENGTHS = {
    "description_length": "description length (nats)",
    "thodberg_length": "Thodberg's length",
    "determinant": "determinant",
}


def figure_2(study: Study) -> Figure:
    """The paper's Figure 2: Δb by round in the first repeat, with the truth against itself."""
    figure, panels = style.panels(len(study.conditions), height=3.0)
    pens, rounds = style.pens(study.plan.methods), np.arange(1, study.plan.rounds + 1)
    for axes, condition in zip(panels, study.conditions, strict=True):
        floor = None
        for method, pen in pens.items():
            cell = study.cells.get(Slot(condition, method, 0))
            if cell and cell.score:
                floor, every = cell.score.floor_rounds, max(len(rounds) // 10, 1)
                axes.plot(
                    rounds,
                    cell.score.delta_b_rounds,
                    **pen,
                    markevery=every,
                    linewidth=0.9,
                    label=figure_label(method),
                )
        if floor:
            marker = "." if len(rounds) == 1 else ""
            axes.plot(
                rounds, floor, color="black", linestyle="--", marker=marker, label="truth against itself"
            )
        axes.set(title=figure_label(study.plan.label(condition)), xlabel="round", ylabel="Δb")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    style.shared_legend(figure)
    return figure


def ranking(study: Study, rows: Sequence[Row], by: Measure) -> Figure:
    """Each repeat's value, and beside it the paired comparison with the method that has the lowest mean."""
    pens, as_ratios = style.pens(study.plan.methods), by == "distance"
    figure = Figure(figsize=(style.WIDTH, 0.9 + 0.3 * len(rows)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    neutral = 1 if as_ratios else 0
    for y, row in enumerate(rows):
        assert row.standing
        colour, d = pens[row.method]["color"], row.behind
        left.plot([getattr(s, by) for s in row.scores], [y] * len(row.scores), "o", color=colour, alpha=0.45)
        left.plot(row.standing.mean, y, "|", color=colour, markersize=13, markeredgewidth=2)
        if d and (interval := d.ratio_interval or d.interval):
            right.plot(
                np.clip(interval, *_SHOWN_RATIOS) if as_ratios else interval,
                [y, y],
                color=colour,
                linewidth=2,
            )
        face = colour if d and d.significant else "white"
        right.plot(
            (d.ratio or d.mean) if d else neutral, y, "o", color=colour, markerfacecolor=face, markersize=6
        )
    left.set_yticks(
        range(len(rows)),
        [figure_label(row.method) + " (made the truth)" * row.made_truth for row in rows],
        color=style.INK,
    )
    left.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"{words(by)} in each repeat, and its mean")
    right.set(xlabel=f"{'over' if as_ratios else 'minus'} the best, with its 95% interval")
    for axes, line in ((left, 0), (right, neutral)):
        axes.axvline(line, color=style.MUTED, linewidth=0.6, zorder=0)
        axes.grid(axis="y", color=style.FAINT, linewidth=0.5, linestyle=":")
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_locator(MaxNLocator(6))
    if as_ratios:
        _ratio_axis(right)
    return figure


def _ratio_axis(axes: Axes) -> None:
    """A logarithmic axis, with plain numbers on it however short or long its range is."""
    axes.set_xscale("log")
    axes.minorticks_off()
    decades = np.ptp(np.log10(axes.get_xlim()))
    steps = (1.0, 2.0, 5.0) if decades < 3 else (1.0,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps) if decades > 1 else MaxNLocator(6))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def sweep(study: Study, varied: Literal["n_shapes", "noise"], by: Measure) -> Figure:
    """The mean of `by` against n or noise, in a panel for each truth and each level of the other."""
    plan, pens = study.plan, style.pens(study.plan.methods)
    levels = getattr(plan, varied)
    starts = [condition for condition in plan.conditions if getattr(condition, varied) == levels[0]]
    figure, panels = style.panels(len(starts), height=3.0)
    for axes, start in zip(panels, starts, strict=True):
        conditions = [start._replace(**{varied: level}) for level in levels]
        for method, pen in pens.items():
            values = np.full((len(levels), plan.repeats), np.nan)
            for row, condition in zip(values, conditions, strict=True):
                if len(scores := study.scores(method, condition)) == plan.repeats:
                    row[:] = [getattr(score, by) for score in scores]
            means = values.mean(axis=1)
            axes.plot(levels, means, **pen, label=figure_label(method))
            if plan.repeats > 1:
                errors = values.std(axis=1, ddof=1) / np.sqrt(plan.repeats)
                axes.vlines(levels, means - errors, means + errors, color=pen["color"], linewidth=0.8)
        if varied == "n_shapes":
            axes.set(xscale="log", xlabel="shapes in the challenge, n")
            axes.minorticks_off()
            other = f", noise {start.noise:g}" if any(plan.noise) else ""
        else:
            axes.set(xlabel="boundary noise / rms radius")
            other = f", n = {start.n_shapes}"
        axes.set_xticks(levels, [f"{level:g}" for level in levels])
        axes.set(title=figure_label(start.truth, most=28) + other, ylabel=words(by))
    style.shared_legend(figure)
    return figure


def classical(study: Study, diagnoses: Mapping[str, Diagnosis]) -> Figure:
    """Compactness, generalisation and specificity over the number of modes, with one standard error."""
    figure, panels = style.panels(len(CLASSICAL), height=2.4)
    _over_modes(panels, {name: d.curves for name, d in diagnoses.items()}, style.pens(study.plan.methods))
    style.shared_legend(figure)
    return figure


def quality(results: Mapping[str, Measures]) -> Figure:
    """The same curves for some sets of landmarks, and under them a bar for each set's description lengths."""
    heights, pens = (2.8, 0.6 + 0.25 * len(results)), style.pens(results)
    figure = Figure(figsize=(style.WIDTH, sum(heights) + 0.6), layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=heights)
    upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    _over_modes(upper.subplots(1, len(CLASSICAL)), {name: m.curves for name, m in results.items()}, pens)
    panels, places = lower.subplots(1, len(_LENGTHS), sharey=True), range(len(results))
    for axes, (name, title) in zip(panels, _LENGTHS.items(), strict=True):
        values = [result.lengths[name] for result in results.values()]
        bars = axes.barh(places, values, height=0.6, color=[pen["color"] for pen in pens.values()])
        axes.bar_label(bars, [f"{value:,.{int(value < 1000)}f}" for value in values], padding=3)
        axes.set(title=title, xlim=(0, 1.25 * max(values) or 1), xticks=[])
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(places, [figure_label(name, most=28) for name in results], color=style.INK)
    panels[0].invert_yaxis()
    style.shared_legend(figure)
    return figure


def _over_modes(
    panels: Iterable[Axes], curves: Mapping[str, Mapping[str, Curve]], pens: Mapping[str, dict[str, Any]]
) -> None:
    for axes, measure in zip(panels, CLASSICAL, strict=True):
        for name, own in curves.items():
            if curve := own.get(measure):
                axes.plot(curve.modes, curve.values, **pens[name], label=figure_label(name))
                low, high = curve.values - curve.standard_errors, curve.values + curve.standard_errors
                axes.fill_between(curve.modes, low, high, color=pens[name]["color"], alpha=0.13, linewidth=0)
        axes.set(title=measure, xlabel="modes")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
