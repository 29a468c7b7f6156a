"""`shapebench compare-samples`: generated shapes against reference ones, with no model."""

from pathlib import Path
from typing import Any

from .._text import number
from . import options, output
from .options import argument, option

_MEANINGS = {
    "excess": "0 is ideal, and lower is better",
    "nn_accuracy": "0.5 is ideal; lower means copies",
    "coverage": "a perfect generator gets 0.4 to 0.6",
    "delta_b": "reference against generated; alone, it flatters",
    "floor": "reference against itself",
    "model_floor": "generated against itself",
}


def compare_samples(
    *,
    reference: Path = argument("REFERENCE", "Real shapes: a file or a folder."),
    generated: Path = argument("GENERATED", "A generator's shapes, likewise."),
    rounds: int = option("--rounds", "R", "Random splits of the sets.", 20, min=4),
    max_shapes: int = option("--max-shapes", "N", "The most shapes to use from each set.", 4000, min=8),
    seed: int | None = options.SEED,
    threads: int | None = options.THREADS,
    device: str = options.DEVICE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Measure how well generated shapes follow reference ones. Neither set is moved."""
    from ..benchmark import sample_sets
    from ..curves.readers.samples import read_samples
    from ..surfaces.readers.read import holds_surfaces, read_surfaces

    sets = [
        read_surfaces(path, **options.for_surfaces(reading))
        if holds_surfaces(path, reading.get("pattern"))
        else read_samples(path, **reading)
        for path in (reference, generated)
    ]
    with output.progress_bar("comparing") as progress:
        result = sample_sets.compare_samples(
            *sets,
            rounds=rounds,
            max_shapes=max_shapes,
            rng=seed,
            threads=threads,
            device=device,
            progress=progress,
        )
    if as_json:
        output.print_json(result.to_dict())
        return
    rows = [
        [name, number(getattr(result, name)), number(getattr(result, f"{name}_se")), meaning]
        for name, meaning in _MEANINGS.items()
    ]
    output.print_table(["measure", "value", "s.e.", ""], rows, text_columns=4)
    output.say(
        f"\n{result.n_reference} reference and {result.n_generated} generated shapes, matched "
        f"{result.n_matched} at a time\n{result.rounds} rounds, seed {result.seed}"
    )
