"""The table and the figure that `shapebench quality` writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _extras
from ..errors import InputError
from ..io.atomic import atomic_write
from ..io.output_folder import check_folder
from ..quality.sets import Measures
from .tables import as_csv
from .writer import FIGURE_FORMATS


def _paths(out: Path) -> tuple[Path, Path]:
    """The table's and the figure's. `out` is one of them, or their folder."""
    if (suffix := out.suffix.lower()[1:]) in FIGURE_FORMATS:
        return out.with_suffix(".csv"), out
    return (out, out.with_suffix(".png")) if suffix == "csv" else (out / "quality.csv", out / "quality.png")


def check(out: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Raise now what saving would raise later."""
    table, figure = _paths(out)
    if table.exists() and any(path.exists() and path.samefile(table) for path in inputs):
        raise InputError(f"{table}: the table would replace these landmarks; give -o another name")
    check_folder(table.parent, [table.name, figure.name], overwrite=overwrite)


def _rows(results: Mapping[str, Measures]) -> Iterator[Sequence[Any]]:
    yield "set", "n_shapes", "n_landmarks", "dimension", "measure", "modes", "value", "standard_error"
    for label, result in results.items():
        about = label, len(result.ids), result.n_landmarks, result.dimension
        for name, curve in result.curves.items():
            columns = (array.tolist() for array in (curve.modes, curve.values, curve.standard_errors))
            yield from ((*about, name, *row) for row in zip(*columns, strict=True))
        yield from ((*about, name, None, value, None) for name, value in result.lengths.items())


def save_table(results: Mapping[str, Measures], out: Path, *, overwrite: bool) -> Path:
    path = _paths(out)[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(as_csv(_rows(results)).encode())
    return path


def save_figure(results: Mapping[str, Measures], out: Path, *, overwrite: bool) -> Path:
    _extras.require("matplotlib", extra="plot", purpose="drawing a figure")
    from . import charts, style

    path = _paths(out)[1]
    with style.applied(), atomic_write(path, overwrite=overwrite) as file:
        file.write(style.render(charts.quality(results), path.suffix.lower()[1:]))
    return path
