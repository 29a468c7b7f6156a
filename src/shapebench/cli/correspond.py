"""`shapebench correspond`: from a user's outlines or surfaces to landmarks, scores, a model and a page."""

import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import kinds
from .._text import plural, printable
from ..errors import InputError
from ..io.challenge_file import formats
from . import options, output, own_shapes
from .model import summary
from .options import argument, choice, flag, option

if TYPE_CHECKING:
    from ..specimens.result import Specimens

_WORST = 3


def _by_default(attribute: str) -> str:
    offering = (kind for kind in kinds.every() if hasattr(kind, attribute))
    return f"by default {', '.join(f'{getattr(kind, attribute)} for {kind.noun}s' for kind in offering)}"


_METHOD = f"{own_shapes.METHOD}; {_by_default('best_method')}."
_LANDMARKS = f"Landmarks on each shape; {_by_default('usual_landmarks')}."


def correspond(
    *,
    file: Path = argument("FILE", "Outlines, masks, meshes or label maps: a file or a folder."),
    out: Path = option("-o --out", "DIR", "The folder to write.", ...),
    is_open: bool = own_shapes.OPEN,
    closed: bool = own_shapes.CLOSED,
    method: str | None = option("--method -m", "NAME", _METHOD),
    command: str | None = option(
        "--command", "TEMPLATE", "A program as the method: 'prog {input} {output}'."
    ),
    command_format: str | None = choice(
        "--command-format", formats(), "Of its input and output, as for run."
    ),
    landmarks: int | None = option("--landmarks", "M", _LANDMARKS, min=3),
    mirror: bool = own_shapes.MIRROR,
    suspects: Any = own_shapes.SUSPECTS,
    reproject: bool = flag("--reproject", "Move landmarks that lie near their shapes onto them."),
    seed: int = option("--seed", "N", "For a method that draws random numbers.", 0, min=0),
    threads: int | None = options.THREADS,
    no_page: bool = flag("--no-page", "Leave out the page, which needs the plot extra."),
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Place corresponding landmarks on your own shapes, and fit their model.

    It writes the landmarks as CSV, TPS and .particles, each specimen's scores, the model, and a page.
    """
    from ..specimens import files
    from ..specimens.correspond import put_in_correspondence
    from ..specimens.placing import chosen

    kind = own_shapes.kind_in(file, reading, is_open=is_open, closed=closed)
    function = chosen(kind, own_shapes.one_method(method, command, command_format), landmarks)[0]
    replaced = files.check(out, page=not no_page, overwrite=True)
    if file.resolve() in {place.resolve() for path in replaced for place in (path, path.parent)}:
        raise InputError(f"the results would be written over {file}, or into it; choose another folder")
    files.check(out, page=not no_page, overwrite=overwrite)

    shapes = own_shapes.read(file, kind, reading)
    with own_shapes.working_on(file) as progress:
        specimens = put_in_correspondence(
            kind, shapes, function, landmarks, mirror, suspects, own_shapes.as_typed,
            reproject=reproject, rng=seed, threads=threads, progress=progress,
        )  # fmt: skip
    for remark in specimens.remarks:
        output.note(remark)
    with output.progress_bar("writing"):
        specimens.save(out, page=not no_page, overwrite=overwrite)
    _tell(specimens, out, None if no_page else out / files.PAGE, as_json)


def _tell(specimens: "Specimens", out: Path, page: Path | None, as_json: bool) -> None:
    from ..specimens.result import worst_first

    ids, model = specimens.ids, specimens.model
    measures = {"misfits": specimens.misfits, "overhangs": specimens.overhangs}
    if as_json:
        places = {"folder": str(out), "page": page and str(page)}
        shapes = {"n_shapes": len(ids), "mirrored": specimens.mirrored, "left_out": specimens.left_out}
        by_id = {name: dict(zip(ids, values.tolist(), strict=True)) for name, values in measures.items()}
        output.print_json(places | shapes | summary(model) | by_id)
        return
    output.say(
        f"{printable(str(out))}: {plural(model.n_landmarks, 'landmark')} on each of "
        f"{plural(len(ids), model.kind.noun)}, by {printable(str(model.made_by))}; "
        f"modes for 95% of the variance: {model.n_modes(0.95)}"
    )
    for name, values in measures.items():
        worst = ", ".join(f"{ids[i]!r} {values[i]:.1%}" for i in worst_first(values)[:_WORST])
        output.say(f"{name}: median {statistics.median(values):.1%}; worst {worst}")
    if page:
        output.say(f"Look at {printable(str(page))}")
