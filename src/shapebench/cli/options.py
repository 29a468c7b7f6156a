"""Options that several commands share."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias, get_args

import typer

from .. import kinds
from .._text import either
from ..study.ranking import Measure


def choice(name: str, choices: Iterable[str], summary: str) -> Any:
    """An option that takes one of some words, which the kinds of shape may add to."""
    words = list(dict.fromkeys(choices))

    def parse(word: str) -> str:
        if word not in words:
            raise typer.BadParameter(f"{word!r} is not {either(words)}")
        return word

    return typer.Option(name, parser=parse, metavar="|".join(words), help=summary)


def usual(setting: str) -> str:
    """Its default, in words."""
    return "by default " + ", ".join(f"{kind.defaults[setting]} for {kind.noun}s" for kind in kinds.every())


RankBy: TypeAlias = Annotated[
    Any, choice("--rank-by", get_args(Measure), "The measure to rank by; by default the distance.")
]
Seed: TypeAlias = Annotated[
    int | None, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same numbers.")
]
Rounds: TypeAlias = Annotated[
    int | None,
    typer.Option(
        "--rounds",
        min=0,
        metavar="R",
        help=f"Rounds of the paper's delta_b and floors; {usual('rounds')}. 0 skips them.",
    ),
]
Samples: TypeAlias = Annotated[
    int, typer.Option("--samples", min=1, metavar="N", help="Shapes drawn from each model for a matching.")
]
Landmarks: TypeAlias = Annotated[
    int | None,
    typer.Option(
        "--landmarks",
        min=3,
        max=max(kind.max_landmarks for kind in kinds.every()),
        metavar="M",
        help="Landmarks wanted on each shape; by default as many as the truth has.",
    ),
]
Inputs: TypeAlias = Annotated[
    str | None,
    choice(
        "--inputs",
        (mode for kind in kinds.every() for mode in kind.input_modes),
        f"What a method is given; {usual('inputs')}. The paper's control-points are the answer itself.",
    ),
]
Reproject: TypeAlias = Annotated[
    bool, typer.Option("--reproject", help="Put aligned or slightly stray landmarks on their shapes.")
]
Threads: TypeAlias = Annotated[
    int | None, typer.Option("--threads", min=1, metavar="N", help="Cores to use; by default all.")
]
Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
Overwrite: TypeAlias = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
