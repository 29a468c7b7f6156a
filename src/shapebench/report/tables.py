"""A study as CSV and LaTeX tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._text import number
from ..benchmark.calling import ORACLE
from ..study import summary
from ..study.differences import mean_interval
from ..study.plan import Condition
from ..study.ranking import Measure
from ..study.results import Study
from . import text

_WITH_INTERVALS = ("distance", "excess")
_MEANS = [measure for measure in summary.MEASURES if measure != "distance_se"]


def all_tables(study: Study, by: Measure) -> dict[str, str]:
    """Each table's text, by file name."""
    return {
        "ranking.csv": as_csv(_ranking(study, by)),
        "differences.csv": as_csv(_differences(study, by)),
        "cells.csv": as_csv([summary.CELL_COLUMNS, *summary.cells(study)]),
        "ranking.tex": _latex(study, by),
    }


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(
        [text.spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows
    )
    return file.getvalue()


def _ranking(study: Study, by: Measure) -> Iterator[Sequence[Any]]:
    bounds = [f"{measure}_{end}" for measure in _WITH_INTERVALS for end in ("low", "high")]
    place = ("repeats_scored", "ranked_by", "best_rank", "worst_rank", "erratic", "worse_than_mean")
    yield *Condition._fields, "method", *place, *bounds, *_MEANS, "seconds", "problem", *summary.MAKER_COLUMNS
    for condition in study.conditions:
        for row in summary.rows(study, condition, by):
            s = row.standing
            standing = (*(s.ranks or (None, None)), s.erratic, s.worse_than_mean) if s else [None] * 4
            ends = [end for measure in _WITH_INTERVALS for end in _interval(row, measure)]
            figures = (*ends, *map(row.mean, _MEANS), row.seconds)
            maker = study.plan.made_by.get(condition.truth), row.made_truth
            yield *condition, row.method, len(row.scores), by, *standing, *figures, row.problem, *maker


def _interval(row: summary.Row, measure: str) -> tuple[float | None, float | None]:
    values = [value for score in row.scores if (value := score.measured(measure)) is not None]
    return (row.standing and mean_interval(values, risk=0.05)) or (None, None)


def _differences(study: Study, by: Measure) -> Iterator[Sequence[Any]]:
    gaps, ratios = ("first_minus_second", "low", "high"), ("ratio", "ratio_low", "ratio_high")
    yield (
        *Condition._fields,
        "first",
        "second",
        *gaps,
        "significant",
        "measure",
        "finding",
        *ratios,
        "truth_made_by",
    )
    for condition in study.conditions:
        maker = study.plan.made_by.get(condition.truth)
        for d in study.ranking(condition, by=by).differences:
            gap, ratio = (
                (d.mean, *(d.interval or (None, None))),
                (d.ratio, *(d.ratio_interval or (None, None))),
            )
            yield *condition, d.first, d.second, *gap, d.significant, by, d.finding, *ratio, maker


def _latex(study: Study, by: Measure) -> str:
    """Methods by conditions: a tabular alone, to be put in the paper's own table."""
    plan = study.plan
    columns = [_latex_column(summary.rows(study, condition, by), by) for condition in study.conditions]
    source = "over repeats" if plan.repeats > 1 else "of the one challenge's score"
    lines = [
        "% Needs \\usepackage{booktabs}.",
        f"% {summary.protocol_sentence(plan)}",
        f"% 1000 times the mean {by}, with its standard error {source}. Lower is better.",
        "% Bold: the lowest mean, which need not differ significantly from the next.",
        "% Dagger: worse than the mean shape alone. Double dagger: erratic between repeats.",
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        " & ".join(["Method", *(text.latex(plan.label(c)) for c in study.conditions)]) + r" \\",
        r"\midrule",
    ]
    for method in plan.methods:
        lines += [r"\midrule"] * (method == ORACLE and len(plan.methods) > 1)
        lines.append(" & ".join([text.latex(method), *(column[method] for column in columns)]) + r" \\")
    lines.append(r"\bottomrule")
    for k, note in enumerate(summary.maker_notes(plan)):
        star = r"$^{*}$ " * (k == 0 and any(plan.made_truth(m, t) for m in plan.methods for t in plan.truths))
        lines.append(rf"\multicolumn{{{len(columns) + 1}}}{{l}}{{\footnotesize {star}{text.latex(note)}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""])


def _latex_column(rows: Sequence[summary.Row], by: Measure) -> dict[str, str]:
    best = min((row.standing.mean for row in rows if row.standing and row.method != ORACLE), default=None)

    def entry(row: summary.Row) -> str:
        if not (standing := row.standing):
            return "failed" if row.problem.startswith("failed") else "pending"
        figure, error = number(1000 * standing.mean, 1), row.error(by)
        if standing.mean == best and row.method != ORACLE:
            figure = rf"\mathbf{{{figure}}}"
        marks = r"\dagger" * standing.worse_than_mean + r"\ddagger" * standing.erratic + "*" * row.made_truth
        if marks:
            figure += f"^{{{marks}}}"
        return f"${figure}$" if error is None else rf"${figure} \pm {number(1000 * error, 1)}$"

    return {row.method: entry(row) for row in rows}
