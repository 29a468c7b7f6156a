"""`shapebench compare`: two models, with no method in between."""

from typing import Annotated

import typer

from ..benchmark import comparison
from ..benchmark.settings import Settings
from . import options, output


def compare(
    truth: Annotated[str, typer.Argument(metavar="TRUTH", help="A built-in truth or a model file.")],
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The model to score.")],
    align: Annotated[
        bool | None,
        typer.Option(
            "--align/--no-align",
            help="Shift, turn and scale MODEL onto TRUTH first. By default, only if each came from outlines.",
            show_default=False,
        ),
    ] = None,
    samples: options.Samples = Settings.n_samples,
    rounds: options.Rounds = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Measure how far one model is from another."""
    with output.progress_bar("comparing") as progress:
        result = comparison.compare(
            truth,
            model,
            align=align,
            n_samples=samples,
            rounds=rounds,
            rng=seed,
            threads=threads,
            progress=progress,
        )
    output.print_score(model, result, heading="model", as_json=as_json)
