"""A study as plain text, for a terminal."""

from typing import TYPE_CHECKING

from .._text import number, printable, table
from ..benchmark.display import (
    HEADINGS,
    MAKER_MARK,
    attributed,
    describe,
    maker_lines,
    score_lines,
    wrapped,
    yardsticks,
)
from . import summary
from .ranking import Measure

if TYPE_CHECKING:
    from .results import Study


def study_text(study: "Study", by: Measure | None = None) -> str:
    """A table for each condition: of the scores if there is one repeat, and of the ranking otherwise."""
    by, lines = study.plan.measure(by), []
    for condition in study.conditions:
        rows = summary.rows(study, condition, by)
        scored = [(row.method, row.scores[0]) for row in rows if row.scores]
        settings = describe(scored[0][1].protocol) if scored else "nothing could be scored"
        lines += [f"{printable(condition.truth)}: {settings}", ""]
        if scored:
            lines += score_lines(scored) if study.plan.repeats == 1 else _ranking_lines(rows, by)
        lines += [f"{printable(row.method)}: {row.problem}" for row in rows if row.problem]
        lines.append("")
    if study.plan.repeats == 1:
        return "\n".join(
            [*lines, "Lower is better. One challenge ranks nothing: add --repeats to compare methods."]
        )
    return "\n".join([*lines, wrapped(summary.how_to_read(study.plan.repeats, by))])


def _ranking_lines(rows: list[summary.Row], by: Measure) -> list[str]:
    scored, ranked = next(row for row in rows if row.scores), [row for row in rows if row.standing]
    others = ("distance", "correspondence_error", "turned", "excess", "delta_b")
    beside = [name for name in others if name != by and scored.mean(name) is not None][:3]
    against = "/ best (95%)" if by == "distance" else "minus the best (95%)"
    lines = table(
        ["method", "rank", HEADINGS.get(by, by), against, *(HEADINGS.get(m, m) for m in beside), "seconds"],
        (
            [
                row.method,
                row.place + MAKER_MARK * row.made_truth,
                number(row.mean(by)),
                summary.span(row.behind),
                *(str(row.n_turned) if m == "turned" else number(row.mean(m)) for m in beside),
                summary.duration(row.seconds),
            ]
            for row in ranked
        ),
    )
    lines += [
        "",
        yardsticks(scored.mean("spread"), scored.mean("floor")),
        *maker_lines([row.scores[0] for row in ranked or [scored]]),
        wrapped(printable(summary.verdict(rows, by))),
    ]
    return lines + [line for row in ranked for line in attributed(row.method, row.remarks(by))]
