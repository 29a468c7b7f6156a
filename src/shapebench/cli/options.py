"""Options that several commands share. Each command states its own default: `rounds: Rounds = 50`."""

import enum
from typing import Annotated, Any, TypeAlias

import typer

from ..benchmark import challenge
from ..model import MAX_LANDMARKS


class InputMode(enum.StrEnum):
    RESAMPLED = "resampled"
    CONTROL_POINTS = "control-points"

    @property
    def literal(self) -> challenge.Inputs:
        """As `generate` takes it."""
        return "resampled" if self is InputMode.RESAMPLED else "control-points"


class Measure(enum.StrEnum):
    DISTANCE = "distance"
    EXCESS = "excess"
    DELTA_B = "delta_b"
    FLOOR = "floor"
    MODEL_FLOOR = "model_floor"
    CORRESPONDENCE_ERROR = "correspondence_error"


def measure(choice: Measure | None) -> Any:
    """As `rank` takes it."""
    return choice and choice.value


RankBy: TypeAlias = Annotated[
    Measure | None, typer.Option("--rank-by", help="The measure to rank by; by default the distance.")
]
Seed: TypeAlias = Annotated[
    int | None, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same numbers.")
]
Rounds: TypeAlias = Annotated[
    int,
    typer.Option(
        "--rounds", min=0, metavar="R", help="Rounds of the paper's delta_b and floors; 0 skips them."
    ),
]
Samples: TypeAlias = Annotated[
    int, typer.Option("--samples", min=1, metavar="N", help="Shapes drawn from each model for a matching.")
]
Shapes: TypeAlias = Annotated[
    int, typer.Option("--shapes", min=2, metavar="N", help="Contours in a challenge.")
]
Landmarks: TypeAlias = Annotated[
    int | None,
    typer.Option(
        "--landmarks",
        min=3,
        max=MAX_LANDMARKS,
        metavar="M",
        help="Landmarks wanted on each contour; by default as many as the truth has.",
    ),
]
Inputs: TypeAlias = Annotated[
    InputMode,
    typer.Option(
        "--inputs", help="What a method is given. In the paper's control-points, that is the answer itself."
    ),
]
Noise: TypeAlias = Annotated[
    float,
    typer.Option(
        "--noise", min=0, max=1, metavar="SHARE", help="Boundary noise, as a share of the shape's rms radius."
    ),
]
Threads: TypeAlias = Annotated[
    int | None, typer.Option("--threads", min=1, metavar="N", help="Cores to use; by default all.")
]
Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
Overwrite: TypeAlias = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
