"""`shapebench model`: listing and drawing true models."""

import textwrap
from pathlib import Path
from typing import Any

from .. import truths
from .._text import printable
from ..model import PointDistributionModel
from ..report.writer import save_model_figure
from . import options, output
from .options import option


def summary(model: PointDistributionModel) -> dict[str, Any]:
    return {
        **model.kind.disclosed().keywords,
        "n_landmarks": model.n_landmarks,
        "modes_for_95_percent": model.n_modes(0.95),
        "made_by": model.made_by,
        "hash": model.hash,
    }


def list_models(as_json: bool = options.JSON) -> None:
    """List the built-in truths. All are synthetic."""
    models = {name: truths.load_model(name) for name in truths.names()}
    if as_json:
        output.print_json(
            [{"name": n, "description": truths.description(n), **summary(m)} for n, m in models.items()]
        )
        return
    rows = []
    for name, model in models.items():
        first, *rest = textwrap.wrap(truths.description(name), 34)
        rows.append([name, str(model.kind), str(model.n_landmarks), str(model.n_modes(0.95)), first])
        rows += [["", "", "", "", line] for line in rest]
    output.print_table(["name", "kind", "landmarks", "95% modes", "shows (synthetic)"], rows, text_columns=5)


def show(
    model: str = options.MODEL,
    out: Path | None = option("-o --out", "FILE", "A .png, .svg or .pdf; by default MODEL's name as .png."),
    modes: int = option("--modes", "N", "Modes to draw.", 5, min=0, max=48),
    samples: int = option("--samples", "N", "Samples to draw.", 12, min=0, max=48),
    seed: int = option("--seed", "N", "The same seed draws the same samples.", 0, min=0),
    overwrite: bool = options.OVERWRITE,
) -> None:
    """Draw a model's mean, its modes and some samples. A surface also gets a .vtp file, for ParaView."""
    loaded = truths.load_model(model)
    out = out or Path(f"{Path(model).stem}.png")
    title = printable(Path(model).name)
    written = save_model_figure(
        loaded, out, overwrite=overwrite, n_modes=modes, samples=loaded.sample(samples, rng=seed), title=title
    )
    if loaded.made_by:
        output.note(f"its landmarks were placed by {printable(loaded.made_by)}")
    for path in written:
        output.say(printable(str(path)))
