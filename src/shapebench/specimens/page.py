"""The page that shows a user's specimens with their landmarks, the modes, and those that fit worst."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._version import __version__
from ..report import galleries, markup, style
from ..report.diagnosis import DEVIATIONS, SHOWN_MODES
from . import figures, misfit
from .result import Specimens, worst_first

_TABLED_MODES = 3
_FILTERS: dict[str, Callable[..., Any]] = {
    "median": np.median,
    "percent": "{:.1%}".format,
    "size": "{:.4g}".format,
    "score": lambda value: f"{value:z.2f}".replace("-", "−"),
}


def build(specimens: Specimens) -> str:
    n, model = len(specimens.ids), specimens.model
    order, misfits, overhangs = worst_first(specimens.misfits), specimens.misfits, specimens.overhangs
    worst, longest = order[: figures.COLUMNS], worst_first(overhangs)[: figures.COLUMNS]
    spread = np.unique(np.linspace(0, n - 1, figures.COLUMNS).round().astype(int))
    with style.applied():
        drawn = {
            "landmarks": figures.gallery(specimens, spread, misfits),
            "modes": galleries.model(model, SHOWN_MODES, model.mean[None][:0]),
            "overview": figures.overview(specimens),
            "worst": figures.gallery(
                specimens, worst, misfits, ("the others’ model, in orange", specimens.rebuilt(worst))
            ),
            "overhangs": figures.gallery(
                specimens, longest, overhangs, ("the landmarks’ shape, in orange", specimens.aligned[longest])
            ),
        }
        images = {name: markup.image(style.render(figure, "svg")) for name, figure in drawn.items()}
    remarks = specimens.remarks_by_shape()
    return markup.render(
        "specimens/page.html.j2",
        _FILTERS,
        title="Landmarks and their model",
        n_shown=min(_TABLED_MODES, len(model.modes)),
        specimens=specimens,
        model=model,
        images=images,
        order=order,
        remarks=[remarks[i] for i in specimens.indices],
        n_modes=model.n_modes(misfit.SHARE),
        deviations=DEVIATIONS,
        version=__version__,
    )
