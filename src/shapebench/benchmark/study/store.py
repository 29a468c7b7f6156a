"""A study's folder.

`study.json` holds the plan of the latest run. Models, floors and cells are stored under keys that are
derived from the plan, so a result for other settings or other code is simply never looked up.
"""

import contextlib
import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import FormatError, InputError
from ...io.archive import read_archive, write_archive
from ...io.atomic import PathLike, atomic_write
from ...io.model_file import read_model, save_model
from ..result import Protocol
from ..rounds import Floor
from .cell import Cell
from .plan import Plan
from .results import Study
from .sample import Sample

FORMAT_VERSION = 2

MANIFEST = "study.json"
RESULTS = "results.json"
FIGURES = ("figure2.pdf", "figure2.png")
_SUBFOLDERS = ("cells", "floors", "models")

# What reading a file that has been cut short or edited may raise. FormatError is a ValueError.
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    def stored_plan(self) -> Plan | None:
        """The plan that is here, with hashes in place of its truths; None if a new study can start here."""
        if (self.folder / MANIFEST).exists():
            return self._manifest()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder}: a study needs a folder, and this is a file")
        for name in (RESULTS, *FIGURES):
            if (self.folder / name).exists():
                raise InputError(
                    f"{self.folder}: holds no study, and one would replace its {name}; choose another folder"
                )
        return None

    def begin(self, plan: Plan) -> None:
        """Make `plan` this folder's study. The summaries of the previous one go; its cells stay."""
        for name in _SUBFOLDERS:
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name in (RESULTS, *FIGURES):
            (self.folder / name).unlink(missing_ok=True)
        for truth in plan.truths.values():
            save_model(truth, self.folder / "models" / f"{truth.hash}.npz", overwrite=True)
        _write_json(self.folder / MANIFEST, _stamp("study") | {"plan": plan.to_dict()})

    def finish(self, study: Study) -> None:
        _write_json(self.folder / RESULTS, study.to_dict())

    def plan(self) -> Plan:
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{self.folder}: not a study's folder, since it has no {MANIFEST}")
        plan = self._manifest()
        truths = {name: read_model(self.folder / "models" / f"{h}.npz") for name, h in plan.truths.items()}
        return dataclasses.replace(plan, truths=truths)

    def _manifest(self) -> Plan:
        path = self.folder / MANIFEST
        try:
            record = _read_json(path, "study")["plan"]
            return Plan(**record | {name: tuple(record[name]) for name in ("n_shapes", "noise")})
        except _DAMAGE as error:
            raise FormatError(f"{path}: cannot be read as a shapebench study: {error}") from None

    def floor(self, key: str) -> Floor | None:
        """A stored floor. One that is damaged counts as missing, and is computed again."""
        with contextlib.suppress(FileNotFoundError, *_DAMAGE):
            record = _read_json(self.folder / "floors" / f"{key}.json", "floor")
            return Floor(tuple(record["rounds"]), Protocol(**record["protocol"]))
        return None

    def cell(self, key: str, time_limit: float | None) -> Cell | None:
        """A stored cell, likewise, as it stands under `time_limit`."""
        path = self.folder / "cells" / f"{key}.json"
        with contextlib.suppress(FileNotFoundError, *_DAMAGE):
            record, sample = _read_json(path, "cell"), None
            if record["has_sample"]:
                names = ("landmarks", "contours")
                arrays = read_archive(path.with_suffix(".npz"), "sample", FORMAT_VERSION, names)
                sample = Sample.from_arrays(arrays)
            return Cell.from_dict(record["cell"], sample).under(time_limit)
        return None

    def save(self, key: str, result: Floor | Cell) -> None:
        if isinstance(result, Floor):
            _write_json(self.folder / "floors" / f"{key}.json", _stamp("floor") | dataclasses.asdict(result))
            return
        path = self.folder / "cells" / f"{key}.json"
        if result.sample:
            write_archive(
                path.with_suffix(".npz"), "sample", FORMAT_VERSION, result.sample.to_arrays(), overwrite=True
            )
        _write_json(path, _stamp("cell") | {"has_sample": bool(result.sample), "cell": result.to_dict()})


def load_study(folder: PathLike) -> Study:
    """The study that was last run into `folder`, as far as it got."""
    store = Store(folder)
    plan = store.plan()
    cells = {slot: store.cell(plan.cell_key(slot), plan.time_limit) for slot in plan.slots()}
    return Study(plan, {slot: cell for slot, cell in cells.items() if cell})


def _stamp(kind: str) -> dict[str, Any]:
    return {"format": f"shapebench-{kind}", "format_version": FORMAT_VERSION}


def _write_json(path: Path, record: Mapping[str, Any]) -> None:
    with atomic_write(path, overwrite=True) as file:
        file.write(json.dumps(record, indent=1, allow_nan=False).encode())


def _read_json(path: Path, kind: str) -> Any:
    record = json.loads(path.read_bytes())
    if record.get("format") != f"shapebench-{kind}":
        raise ValueError("it is some other file")
    if record["format_version"] > FORMAT_VERSION:
        raise ValueError(f"format version {record['format_version']} needs a newer shapebench")
    return record
