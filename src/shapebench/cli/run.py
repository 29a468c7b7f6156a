"""`shapebench run`: from one method's score to a whole study."""

import textwrap
from pathlib import Path
from typing import Any

import typer

from .. import truths
from .._text import printable
from ..benchmark.result import PROTOCOL_VERSION
from ..errors import MissingExtraError
from ..io.challenge_file import formats
from ..report.writer import save_figure_2
from ..study.arguments import named_truths
from ..study.cell import Cell
from ..study.display import study_text
from ..study.plan import Condition, Slot
from ..study.ranking import choose_measure
from ..study.results import Study
from ..study.runner import DEFAULT_REPEATS, run_study
from . import method_specs, options
from .options import argument, choice, flag, option
from .output import note, print_json, progress_bar, say

PAPER_METHODS = ("sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "arc-length")

_METHOD = (
    "A method's name, or module:function; by default arc-length or closest-point. With options and a "
    "label: 'LABEL=NAME(OPTION=VALUE, ...)'. May be repeated."
)
_COMMAND = "A program as a method: '[LABEL=]prog {input} {output}'. May be repeated."
_FORMAT = "Of a program's input and output; by default csv, or for surfaces swproj: a folder of meshes."
_VERSION = "The programs' version. Stored cells of this version are reused without a check."
_SUITE = (
    "paper: its three truths and its methods, beside yours. standard and surfaces: every built-in truth "
    "of contours or of surfaces, with your methods or else every built-in one."
)
_REPEATS = f"Challenges from each truth; by default 1, or {DEFAULT_REPEATS} in a suite but the paper's."
_SHAPES = f"Shapes in a challenge; {options.usual('n_shapes')}. May be repeated."


def run(
    *,
    models: list[str] | None = argument(
        "MODEL", "Built-in truths or model files; by default the paper's three.", None
    ),
    method: list[str] | None = option("--method -m", "NAME", _METHOD),
    command: list[str] | None = option("--command", "TEMPLATE", _COMMAND),
    command_format: str | None = choice("--command-format", formats(), _FORMAT),
    command_version: str | None = option("--command-version", "TEXT", _VERSION),
    suite: str | None = choice("--suite", truths.SUITES, _SUITE),
    repeats: int | None = option("--repeats", "R", _REPEATS, min=1),
    out: Path | None = option("--out -o", "DIR", "Keep the study here. The same command resumes it."),
    shapes: list[int] | None = option("--shapes", "N", _SHAPES, min=2),
    noise: list[float] | None = option("--noise", "SHARE", f"{options.NOISE} May be repeated.", min=0, max=1),
    challenge: dict[str, Any],
    reproject: bool = options.REPROJECT,
    sampling: dict[str, Any],
    rank_by: Any = options.RANK_BY,
    time_limit: float = option(
        "--time-limit", "SECONDS", "For a method on one challenge; 0 for none.", 3600, min=0
    ),
    retry: bool = flag("--retry", "Compute the folder's failed cells again."),
    workers: int | None = option("--workers", "N", "Cells to run at once; by default one a core.", min=1),
    scheduler: str | None = option("--scheduler", "ADDRESS", "Run on this Dask scheduler's workers."),
    json: bool = options.JSON,
) -> None:
    """Score methods on known truths, beside the oracle, which is the true landmarks.

    The exit status is 1 if a method failed; the others are still scored.
    """
    sources = list(truths.SUITES[suite or "paper"]) if suite or not models else []
    chosen_truths = named_truths(_named_models([*sources, *(models or [])]))
    kind = next(iter(chosen_truths.values())).kind
    rounds = sampling.get("rounds", kind.defaults["rounds"])
    by = choose_measure(rank_by, PROTOCOL_VERSION, rounds)
    specs, commands = list(method or []), command or []
    if suite == "paper":
        specs = [*PAPER_METHODS, *(spec for spec in specs if spec not in PAPER_METHODS)]
    elif not specs and not commands:
        specs = list(kind.methods)[: None if suite else 1]
    computed: set[Slot] = set()
    heard: set[str] = set()

    def on_cell(slot: Slot, cell: Cell) -> None:
        computed.add(slot)
        if cell.score and cell.output.strip() and slot.method not in heard:
            heard.add(slot.method)
            note(f"{printable(slot.method)} printed:\n{_indent(cell.output)}")

    chosen = method_specs.parse(specs, commands, format=command_format, version=command_version)
    with progress_bar("scoring") as progress:
        study = run_study(
            chosen_truths,
            chosen,
            repeats=repeats or (DEFAULT_REPEATS if suite not in (None, "paper") else 1),
            out=out,
            n_shapes=shapes or None,
            noise=noise or 0.0,
            reproject=reproject,
            time_limit=time_limit or None,
            retry=retry,
            send_variables=False,  # no code has run since the methods' modules were imported
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            on_cell=on_cell,
            **challenge,
            **sampling,
        )
    if out and suite and rounds:
        _draw_figure(study, out)
    if json:
        print_json(study.to_dict(by=by))
    else:
        say(study_text(study, by))
    _note_failures(study)
    if out:
        fresh = set(map(study.plan.cell_key, computed))  # a method under two labels is computed once
        stored = [cell for slot, cell in study.cells.items() if study.plan.cell_key(slot) not in fresh]
        note(f"{len(study.cells) - len(stored)} cells computed and {len(stored)} reused, in {out}")
        if any(cell.score is None for cell in stored):
            note("failed cells were among those reused; --retry computes them again")
    if study.failures:
        raise typer.Exit(1)


def _named_models(sources: list[str]) -> dict[str, str]:
    """Files go by their stem, unless another model has the same."""
    stems = {source: Path(source).stem for source in sources}
    return {s if list(stems.values()).count(stem) > 1 or not stem else stem: s for s, stem in stems.items()}


def _indent(text: str) -> str:
    return textwrap.indent("\n".join(text.strip().splitlines()[-20:]), "    ")


def _note_failures(study: Study) -> None:
    """Each method's first failure under each condition; the results hold them all."""
    first: dict[tuple[Condition, str], Cell] = {}
    for (condition, method, _), cell in study.failures.items():
        first.setdefault((condition, method), cell)
    for (condition, method), cell in first.items():
        note(f"error: {printable(method)} failed on {printable(study.plan.label(condition))}: {cell.reason}")
        if cell.output.strip():
            note(f"Its last output:\n{_indent(cell.output)}")


def _draw_figure(study: Study, out: Path) -> None:
    try:
        save_figure_2(study, out)
    except MissingExtraError as error:
        note(f"Figure 2 was not drawn: {error}")
