"""`shapebench run`: from one method's score to a whole study."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from .. import truths
from .._text import printable
from ..benchmark.result import PROTOCOL_VERSION
from ..benchmark.settings import Settings
from ..errors import MissingExtraError
from ..io import challenge_file
from ..report import save_figure_2
from ..study import Cell, Condition, Slot, Study, run_study
from ..study.arguments import named_truths
from ..study.display import study_text
from ..study.ranking import choose_measure
from ..study.runner import DEFAULT_REPEATS
from . import method_specs, options
from .output import note, print_json, progress_bar, say

PAPER_METHODS = ("sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "arc-length")


def run(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL",
            help="Built-in truths or model files; by default the paper's three.",
            show_default=False,
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            metavar="NAME",
            help="A method's name, or module:function; by default arc-length. With options and a label: "
            "'LABEL=NAME(OPTION=VALUE, ...)'. May be repeated.",
        ),
    ] = None,
    command: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEMPLATE",
            help="A program as a method: '[LABEL=]prog {input} {output}'. May be repeated.",
        ),
    ] = None,
    command_format: Annotated[
        str, options.choice("--command-format", challenge_file.formats(), "Of a program's input and output.")
    ] = "csv",
    command_version: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="The programs' version. Stored cells of this version are reused without a check.",
        ),
    ] = None,
    suite: Annotated[
        str | None,
        options.choice(
            "--suite",
            truths.SUITES,
            "paper: its three truths and its methods, beside yours. standard: every built-in truth, "
            "with your methods or else every built-in one.",
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="R",
            help=f"Challenges from each truth: by default 1, or {DEFAULT_REPEATS} for the standard suite. "
            "A ranking needs several.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Keep the study here. The same command resumes it."),
    ] = None,
    shapes: Annotated[
        list[int] | None,
        typer.Option(
            min=2, metavar="N", help=f"Shapes in a challenge; {options.usual('n_shapes')}. May be repeated."
        ),
    ] = None,
    noise: Annotated[
        list[float] | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Boundary noise, as a share of the shape's rms radius. May be repeated.",
        ),
    ] = None,
    landmarks: options.Landmarks = None,
    inputs: options.Inputs = None,
    reproject: options.Reproject = False,
    samples: options.Samples = Settings.n_samples,
    rounds: options.Rounds = None,
    rank_by: options.RankBy = None,
    seed: options.Seed = None,
    time_limit: Annotated[
        float,
        typer.Option(
            min=0,
            metavar="SECONDS",
            help="For a method on one challenge; 0 for none.",
        ),
    ] = 3600,
    retry: Annotated[bool, typer.Option("--retry", help="Compute the folder's failed cells again.")] = False,
    threads: options.Threads = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cells to run at once; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Score methods on known truths, beside the oracle, which is the true landmarks.

    The exit status is 1 if a method failed; the others are still scored.
    """
    sources = list(truths.SUITES[suite or "paper"]) if suite or not models else []
    chosen_truths = named_truths(_named_models([*sources, *(models or [])]))
    kind = next(iter(chosen_truths.values())).kind
    rounds = kind.defaults["rounds"] if rounds is None else rounds
    by = choose_measure(rank_by, PROTOCOL_VERSION, rounds)
    specs, commands = list(method or []), command or []
    if suite == "paper":
        specs = [*PAPER_METHODS, *(spec for spec in specs if spec not in PAPER_METHODS)]
    elif not specs and not commands:
        specs = list(kind.methods)[: None if suite else 1]
    computed: set[int] = set()
    heard: set[str] = set()

    def on_cell(slot: Slot, cell: Cell) -> None:
        computed.add(id(cell))
        if cell.score and cell.output.strip() and slot.method not in heard:
            heard.add(slot.method)
            note(f"{printable(slot.method)} printed:\n{_indent(cell.output)}")

    chosen = method_specs.parse(specs, commands, format=command_format, version=command_version)
    with progress_bar("scoring") as progress:
        study = run_study(
            chosen_truths,
            chosen,
            repeats=repeats or (DEFAULT_REPEATS if suite == "standard" else 1),
            out=out,
            n_shapes=shapes or None,
            noise=noise or 0.0,
            n_landmarks=landmarks,
            inputs=inputs,
            reproject=reproject,
            n_samples=samples,
            rounds=rounds,
            rng=seed,
            time_limit=time_limit or None,
            retry=retry,
            send_variables=False,  # no code has run since the methods' modules were imported
            threads=threads,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            on_cell=on_cell,
        )
    if out and suite and rounds:
        _draw_figure(study, out)
    if json:
        print_json(study.to_dict(by=by))
    else:
        say(study_text(study, by))
    _note_failures(study)
    if out:
        stored = [cell for cell in study.cells.values() if id(cell) not in computed]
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
