"""`shapebench quality`: the measures that need no truth, of landmarks that a user has."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from .._text import number, plural, printable
from ..benchmark.display import wrapped
from ..errors import MissingExtraError
from ..quality.sets import Measures, measure_sets
from ..report import quality_files
from . import landmark_files, options, output, own_shapes
from .options import argument, flag, option

_SETS = "Files or folders of landmarks, 2D or 3D, or folders that correspond wrote. LABEL=PATH names one."
_OUT = "A folder for quality.csv and quality.png; or a .png, .svg or .pdf, with the CSV beside it."


def quality(
    *,
    landmarks: list[str] = argument("LANDMARKS", _SETS),
    out: Path | None = option("-o --out", "PATH", _OUT),
    modes: int = option("--modes", "N", "Where the curves end.", 10, min=1),
    no_align: bool = flag("--no-align", "Keep the shapes' poses and their sizes relative to each other."),
    all_shapes: bool = flag("--all-shapes", "Also measure the specimens that another set lacks."),
    suspects: Any = own_shapes.SUSPECTS,
    dimension: int | None = option("--dimension", "2|3", "For files that do not tell.", min=2, max=3),
    seed: int = option("--seed", "N", "Of the samples for specificity.", 0, min=0),
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Measure landmarks that you have: compactness, generalisation, specificity and description lengths.

    These need no truth, and so they can reward landmarks that correspond badly.
    """
    paths = _labelled(landmarks)
    if out:
        quality_files.check(out, paths.values(), overwrite=overwrite)
    sets = [(printable(str(path)), landmark_files.read(path, dimension, reading)) for path in paths.values()]
    with output.progress_bar("measuring") as progress:
        measured, remarks = measure_sets(
            sets, max_modes=modes, align=not no_align, shared=not all_shapes, suspects=suspects,
            spell=_as_typed, seed=seed, progress=progress,
        )  # fmt: skip
    results, written = dict(zip(paths, measured, strict=True)), []
    if out:
        written.append(quality_files.save_table(results, out, overwrite=overwrite))
        try:
            written.append(quality_files.save_figure(results, out, overwrite=overwrite))
        except MissingExtraError as error:
            remarks.append(f"The figure was not drawn: {error}")
    if as_json:
        rows = [{"label": label, "path": str(paths[label])} | m.to_dict() for label, m in results.items()]
        output.print_json(
            {
                "sets": rows,
                "aligned": not no_align,
                "seed": seed,
                "remarks": remarks,
                "files": list(map(str, written)),
            }
        )
    else:
        _print_table(results)
    for remark in remarks:
        output.note(wrapped(remark, indent="    "))
    if not as_json:
        output.note(
            printable(f"wrote {' and '.join(map(str, written))}")
            if out
            else "-o DIR writes the curves, as CSV and a figure"
        )


def _as_typed(name: str, value: object) -> str:
    return "--all-shapes" if name == "shared" else own_shapes.as_typed(name, value)


def _labelled(words: list[str]) -> dict[str, Path]:
    """A set goes by its label; or else by its file's stem, unless another has the same."""
    pairs = []
    for word in words:
        label, _, path = word.partition("=")
        pairs.append((label, path) if label.strip() and path and not os.path.lexists(word) else (None, word))
    places = [Path(os.path.abspath(path)) for _, path in pairs]
    stems = [label or (p.name if p.is_dir() else p.stem) for (label, _), p in zip(pairs, places, strict=True)]
    labels = [
        label or (stem if stem and stems.count(stem) == 1 else path)
        for (label, path), stem in zip(pairs, stems, strict=True)
    ]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise typer.BadParameter(f"two sets are called {twice[0]!r}; put LABEL= before one of them")
    return {label: Path(path) for label, (_, path) in zip(labels, pairs, strict=True)}


def _print_table(results: Mapping[str, Measures]) -> None:
    modes = min(len(curve.modes) for result in results.values() for curve in result.curves.values())
    output.print_table(
        ["set", "n", "points", "compact", "general", "specific", "length", "thodberg", "determ"],
        (
            [
                label,
                str(len(result.ids)),
                f"{result.n_landmarks}x{result.dimension}",
                *(f"{curve.values[modes - 1]:#.3g}" for curve in result.curves.values()),
                *(
                    number(value, digits)
                    for value, digits in zip(result.lengths.values(), (0, 1, 1), strict=True)
                ),
            ]
            for label, result in results.items()
        ),
    )
    legend = (
        f"Compactness, generalisation and specificity at {plural(modes, 'mode')}; the full description "
        "length, Thodberg's, and the determinant. Lower is better, but landmarks that correspond badly can "
        "score well."
    )
    output.say(f"\n{wrapped(legend)}")
