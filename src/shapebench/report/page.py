"""The report's page, and the figures in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from .. import _text, truths
from .._types import Floats, Progress
from ..benchmark.calling import ORACLE
from ..benchmark.display import flattery
from ..model import PointDistributionModel
from ..study import summary
from ..study.plan import Condition
from ..study.ranking import Measure
from ..study.results import Study
from . import charts, galleries, markup, style, text
from .diagnosis import CLASSICAL, CURVE_MODES, DEVIATIONS, Diagnosis, diagnose

_FROM_TRUTH = {
    "distance": "Distance",
    "excess": "Excess",
    "delta_b": "Δb",
    "model_floor": "Model floor",
    "mean_shape_distance": "Mean shape",
    "correspondence_error": "Corresp. error",
}
_NAMED_SHAPES = 10  # of a method's turned ones, in each repeat


@dataclass
class _Figures:
    """Keeps each figure in the formats that were asked for."""

    formats: Sequence[str]
    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, name: str, figure: Figure) -> str:
        """Returns it as the source of an image."""
        rendered = {format: style.render(figure, format) for format in dict.fromkeys(["svg", *self.formats])}
        self.files |= {f"{name}.{format}": rendered[format] for format in self.formats}
        return markup.image(rendered["svg"])

    def export(self, name: str, model: PointDistributionModel, values: Mapping[str, Floats]) -> None:
        self.files |= {
            name + suffix: content for suffix, content in model.kind.exported(model, values).items()
        }


def build(
    study: Study,
    by: Measure,
    *,
    title: str,
    formats: Sequence[str],
    threads: int | None,
    progress: Progress | None,
) -> tuple[str, dict[str, bytes]]:
    """The page, and the figures' files by name."""
    figures, sections = _Figures(formats), []
    steps, done = len(study.conditions) * (len(study.plan.methods) + 1), 0

    def step() -> None:
        nonlocal done
        done += 1
        if progress:
            progress(done / steps)

    with style.applied():
        overall = {"figure2": figures.add("figure2", charts.figure_2(study))} if study.plan.rounds else {}
        if len(study.plan.n_shapes) > 1:
            overall["n_shapes"] = figures.add("sample-efficiency", charts.sweep(study, "n_shapes", by))
        if len(study.plan.noise) > 1:
            overall["noise"] = figures.add("robustness", charts.sweep(study, "noise", by))
        for number, condition in enumerate(study.conditions, 1):
            rows, diagnoses = summary.rows(study, condition, by), {}
            for row in rows:
                if row.sample:
                    truth = study.plan.truths[condition.truth]
                    diagnoses[row.method] = diagnose(row.sample, row.scores[0], truth, threads)
                step()
            sections.append(_section(study, by, condition, number, rows, diagnoses, figures))
            step()

    filters: dict[str, Callable[..., Any]] = {
        "number": lambda value, digits=4: _typeset(_text.number(value, digits)),
        "span": lambda difference: _typeset(summary.span(difference)),
        "duration": lambda seconds: _typeset(summary.duration(seconds)),
        "flattery": flattery,
        "factor": summary.factor,
        "ties": lambda standing: summary.ties(standing, standing.tied_with),
        "sentence": lambda words: f"{words[0].upper()}{words[1:]}.",
        "some": lambda ids: _text.some(ids, _NAMED_SHAPES),
    }
    html = markup.render(
        "report/page.html.j2",
        filters,
        title=title,
        study=study,
        plan=study.plan,
        sections=sections,
        figures=overall,
        built_in={name: _built_in_description(name, truth.hash) for name, truth in study.plan.truths.items()},
        protocol=summary.protocol_sentence(study.plan),
        how_to_read=summary.how_to_read(study.plan.repeats, by),
        maker_notes=summary.maker_notes(study.plan),
        by=by,
        measure=summary.words(by),
        threads=sorted({cell.threads for cell in study.cells.values()}),
        deviations=DEVIATIONS,
        error_unit=next(iter(study.plan.truths.values())).kind.error_unit,
    )
    return html, figures.files


def _typeset(figures: str) -> str:
    return "–" if figures == "-" else figures.replace("-", "−")


def _built_in_description(name: str, digest: str) -> str | None:
    is_built_in = name in truths.names() and truths.load_model(name).hash == digest
    return truths.description(name) if is_built_in else None


def _section(
    study: Study,
    by: Measure,
    condition: Condition,
    number: int,
    rows: list[summary.Row],
    diagnoses: Mapping[str, Diagnosis],
    figures: _Figures,
) -> dict[str, Any]:
    truth, label = study.plan.truths[condition.truth], study.plan.label(condition)
    drawn = {}
    if study.plan.repeats > 1 and len(ranked := [row for row in rows if row.standing]) > 1:
        drawn["ranking"] = charts.ranking(study, ranked, by)
    if diagnoses:
        drawn["classical"] = charts.classical(study, diagnoses)
        # The oracle has no errors to show, and a study of protocol 1 kept none.
        errors = {
            name: d.score.landmark_errors
            for name, d in diagnoses.items()
            if name != ORACLE and d.score.landmark_errors is not None
        }
        if errors:
            drawn["worst-shapes"] = galleries.worst_shapes(truth, {name: diagnoses[name] for name in errors})
            drawn["errors"] = galleries.error_maps(truth, errors)
        drawn["landmarks"] = galleries.landmarks(truth, diagnoses)
        drawn["modes"] = galleries.modes(truth, diagnoses)
        drawn["worst-pairs"] = galleries.worst_pairs(truth, diagnoses)
        stem = f"{number}-{text.slug(label)}"
        figures.export(
            f"{stem}-truth", truth, {f"error of {_text.printable(m)}": e for m, e in errors.items()}
        )
        for k, (name, diagnosis) in enumerate(diagnoses.items(), 1):
            figures.export(f"{stem}-model-{k}-{text.slug(name)}", diagnosis.model, {})

    lengths = [len(curve.modes) for diagnosis in diagnoses.values() for curve in diagnosis.curves.values()]
    n_modes = max(min(truth.n_modes(), CURVE_MODES, *lengths), 1)
    known = {m: head for m, head in _FROM_TRUTH.items() if any(row.mean(m) is not None for row in rows)}
    measures = {}
    for row in (row for row in rows if row.scores):
        curves = diagnoses[row.method].curves if row.method in diagnoses else {}
        classical = [float(curves[name].values[n_modes - 1]) if curves else None for name in CLASSICAL]
        measures[row.method] = [*map(row.mean, known), *classical]
    failures: dict[tuple[str, str], list[int]] = {}  # the repeats in which a method failed in the same way
    for slot, cell in study.failures.items():
        if slot.condition == condition:
            failures.setdefault((slot.method, f"{cell.reason}\n\n{cell.output}".strip()), []).append(
                slot.repeat
            )
    return {
        "id": f"section-{number}",
        "label": label,
        "truth": condition.truth,
        "rows": rows,
        "verdict": summary.verdict(rows, by),
        "ranking": study.ranking(condition, by=by),
        "floor": rows[-1].mean("floor"),
        "spread": rows[-1].mean("spread"),
        "headings": list(known.values()),
        "measures": measures,
        "n_modes": n_modes,
        "failures": failures,
        "figures": {
            k: figures.add(f"{number}-{text.slug(label)}-{k}", figure) for k, figure in drawn.items()
        },
    }
