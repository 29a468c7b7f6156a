"""The folder that `correspond` writes. docs/correspond.md describes each file."""

import csv
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _extras
from .._text import printable, some
from .._types import Floats
from ..io import output_folder
from ..io.landmark_file import spaced_rows, write_long_csv
from ..io.model_file import save_model
from . import names
from .result import Specimens

PAGE, MODEL = "index.html", "model.npz"
TABLES = ("landmarks.csv", "landmarks.tps", "aligned.csv", "aligned.tps", "mode_scores.csv", "specimens.csv")

_PARTICLES = "particles"
_RECEIPT = ".correspond.json"

_log = logging.getLogger("shapebench")


def check(folder: Path, *, page: bool, overwrite: bool) -> list[Path]:
    """Raise now what `save` would raise later. Returns the paths that it may replace."""
    # Particles of another set would pass for part of this one, whatever their names.
    particles = [f"{_PARTICLES}/{path.name}" for path in _particles_in(folder)]
    wanted = [*TABLES, MODEL, *[PAGE] * page, *(particles or [f"{_PARTICLES}/1_local.particles"])]
    output_folder.check_folder(folder, wanted, overwrite=overwrite)
    for module in ("matplotlib", "jinja2") * page:
        _extras.require(module, extra="plot", purpose="the page, which page=False (--no-page) leaves out,")
    return [folder / name for name in wanted]


def save(specimens: Specimens, folder: Path, *, page: bool, overwrite: bool) -> Path:
    check(folder, page=page, overwrite=overwrite)
    ids, file_names, tps_ids = specimens.ids, names.for_files(specimens.ids), names.for_tps(specimens.ids)
    with output_folder.staged(folder, _RECEIPT, overwrite=overwrite) as stage:
        (stage / _PARTICLES).mkdir()
        for stem, frame, shapes in (
            ("landmarks", "local", specimens.landmarks),
            ("aligned", "world", specimens.aligned),
        ):
            write_long_csv(stage / f"{stem}.csv", shapes, list(map(names.for_csv, ids)), overwrite=False)
            (stage / f"{stem}.tps").write_bytes(b"".join(map(_tps_record, shapes, tps_ids)))
            in_3d = np.pad(
                shapes, ((0, 0), (0, 0), (0, 3 - shapes.shape[2]))
            )  # ShapeWorks always reads three
            for name, points in zip(file_names, in_3d, strict=True):
                (stage / _PARTICLES / f"{name}_{frame}.particles").write_bytes(spaced_rows(points))

        modes = [f"mode{k + 1}" for k in range(len(specimens.model.modes))]
        scores = ([label, *row] for label, row in zip(ids, specimens.mode_scores.tolist(), strict=True))
        _write_table(stage / "mode_scores.csv", ["shape", *modes], scores)
        _write_specimens(stage / "specimens.csv", specimens, file_names, tps_ids)
        save_model(specimens.model, stage / MODEL)
        if page:
            from .page import build

            (stage / PAGE).write_bytes(_encoded(build(specimens)))
    ours = {f"{name}_{frame}.particles" for name in file_names for frame in ("local", "world")}
    if others := [path.name for path in _particles_in(folder) if path.name not in ours]:
        _log.warning(
            "%s: kept files that are no part of this set, since they are yours or were edited: %s",
            printable(str(folder / _PARTICLES)),
            some(others, 6),
        )
    if changed := [repr(label) for label, name in zip(ids, tps_ids, strict=True) if name != label]:
        _log.warning(
            "%s: some ids would mislead readers of TPS files, which have the tps_id of specimens.csv: %s",
            printable(str(folder)),
            some(changed, 6),
        )
    return folder


def _particles_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{_PARTICLES}/*.particles"))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _tps_record(points: Floats, label: str) -> bytes:
    """Momocs needs single spaces between the coordinates."""
    heading = f"{'LM3' if points.shape[1] == 3 else 'LM'}={len(points)}\n"
    return heading.encode() + spaced_rows(points) + _encoded(f"ID={label}\n")


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [names.for_csv(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (header, *rows)
        )


def _write_specimens(path: Path, specimens: Specimens, file_names: list[str], tps_ids: list[str]) -> None:
    """A row for each shape that was given, with any that were left out."""
    columns = (
        *(a.tolist() for a in (specimens.misfits, specimens.overhangs, specimens.sizes)),
        file_names,
        tps_ids,
    )
    known, mirrored = dict(zip(specimens.ids, zip(*columns, strict=True), strict=True)), {*specimens.mirrored}
    rows = (
        [label, int(label in known), int(label in mirrored), *known.get(label, [None] * len(columns)), remark]
        for label, remark in zip(specimens.given_ids, specimens.remarks_by_shape(), strict=True)
    )
    header = [
        "shape",
        "used",
        "mirrored",
        "misfit",
        "overhang",
        "centroid_size",
        "file_name",
        "tps_id",
        "remarks",
    ]
    _write_table(path, header, rows)
