"""A study's folder.

`study.json` holds the plan of the latest run. Models, floors and cells are stored under keys that are
derived from the plan, so a result for other settings or other code is simply never looked up. Before another
plan takes its place, the study is set aside in `earlier`, as a study's folder of its own.
"""

import contextlib
import dataclasses
import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._text import printable, some
from ..benchmark.result import Protocol
from ..benchmark.rounds import Floor
from ..errors import FormatError, InputError, NewerFormatError
from ..io import model_file
from ..io.archive import read_archive, write_archive
from ..io.atomic import PathLike, atomic_write
from .cell import Cell
from .kept import KeptLandmarks
from .plan import Plan
from .results import Study

FORMAT_VERSION = 4

MANIFEST = "study.json"
RESULTS = "results.json"
FIGURES = ("figure2.pdf", "figure2.png")
_SUBFOLDERS = ("cells", "floors", "models")
_EARLIER = "earlier"
_LOCK = ".study.lock"

# What reading a file that has been cut short or edited may raise. FormatError is a ValueError.
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)

_log = logging.getLogger("shapebench")


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out. The system lifts the lock when its process ends, however that happens."""
        import filelock

        self.stored_plan()  # a folder that is refused gets no lock file
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"{self.folder}: another run is using this folder; wait for it to end, or choose another"
            ) from None
        with held:
            yield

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

    def plans(self) -> list[Plan]:
        """The plan that is here and those that were set aside, likewise."""
        found = []
        for path in [self.folder / MANIFEST, *self.folder.glob(f"{_EARLIER}/*/{MANIFEST}")]:
            with contextlib.suppress(OSError, FormatError):
                found.append(Store(path.parent)._manifest())
        return found

    def begin(self, plan: Plan) -> None:
        """Make `plan` this folder's study, once any other is set aside. Every cell stays, for later runs."""
        with _unless_damaged():
            _read_json(self.folder / RESULTS, "results")
        lacking = [truth for truth in plan.truths.values() if not self._holds_model(truth.hash)]
        for name in _SUBFOLDERS:
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for truth in lacking:
            model_file.save_model(truth, self._model_path(truth.hash), overwrite=True)
        if (self.folder / MANIFEST).exists() and (changes := plan.changes_from(earlier := self.plan())):
            self._set_aside(earlier, changes)
            for name in (RESULTS, *FIGURES):
                (self.folder / name).unlink(missing_ok=True)
        _write_json(self.folder / MANIFEST, _stamp("study") | {"plan": plan.to_dict()})

    def _set_aside(self, plan: Plan, changes: list[str]) -> None:
        """Files are replaced and never edited, so a hard link keeps one as it is and takes no space."""
        cells = [f"cells/{plan.cell_key(slot)}{end}" for slot in plan.slots() for end in (".json", ".npz")]
        if not any((self.folder / name).exists() for name in (RESULTS, *cells)):
            return
        floors = [f"floors/{plan.floor_key(slot)}.json" for slot in plan.slots()]
        models = [f"models/{truth.hash}.npz" for truth in plan.truths.values()]
        numbers = [int(p.name) for p in self.folder.glob(f"{_EARLIER}/*") if p.name.isdecimal()]
        aside = self.folder / _EARLIER / str(max(numbers, default=0) + 1)
        for name in _SUBFOLDERS:
            (aside / name).mkdir(parents=True)
        # The manifest goes last, so that a folder with one is whole.
        for name in dict.fromkeys([*cells, *floors, *models, RESULTS, *FIGURES, MANIFEST]):
            if (self.folder / name).exists():
                try:
                    os.link(self.folder / name, aside / name)
                except OSError:  # not every file system has links
                    shutil.copy2(self.folder / name, aside / name)
        _log.warning(printable(f"the earlier study is kept in {aside}; this one has {some(changes, 6)}"))

    def finish(self, study: Study) -> None:
        _write_json(self.folder / RESULTS, study.to_dict())

    def plan(self) -> Plan:
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{self.folder}: not a study's folder, since it has no {MANIFEST}")
        plan = self._manifest()
        truths = {name: model_file.read_model(self._model_path(h)) for name, h in plan.truths.items()}
        for name, model in truths.items():
            if (maker := plan.made_by.get(name)) != model.made_by:  # equal models share one file
                truths[name] = model.from_moments(
                    model.moments(), model.kind, procrustes_aligned=model.procrustes_aligned, made_by=maker
                )
        return dataclasses.replace(plan, truths=truths)

    def _manifest(self) -> Plan:
        path = self.folder / MANIFEST
        try:
            record = _read_json(path, "study")["plan"]
            return Plan(**record | {name: tuple(record[name]) for name in ("n_shapes", "noise")})
        except NewerFormatError:
            raise
        except _DAMAGE as error:
            raise FormatError(f"{path}: cannot be read as a shapebench study: {error}") from None

    def _model_path(self, digest: object) -> Path:
        return self.folder / "models" / f"{digest}.npz"

    def _holds_model(self, digest: str) -> bool:
        with _unless_damaged():
            return model_file.read_model(self._model_path(digest)).hash == digest
        return False

    def floor(self, key: str) -> Floor | None:
        """A stored floor. One that is damaged counts as missing, and is computed again."""
        with _unless_damaged():
            record = _read_json(self.folder / "floors" / f"{key}.json", "floor")
            return Floor(tuple(record["rounds"]), Protocol.from_dict(record["protocol"]))
        return None

    def cell(self, key: str) -> Cell | None:
        """A stored cell, likewise."""
        path = self.folder / "cells" / f"{key}.json"
        with _unless_damaged():
            record, sample = _read_json(path, "cell"), None
            if record["has_sample"]:
                sample = KeptLandmarks.from_arrays(
                    read_archive(path.with_suffix(".npz"), "sample", FORMAT_VERSION),
                    record["cell"]["score"]["protocol"],
                )
            return Cell.from_dict(record["cell"], sample)
        return None

    def save(self, key: str, made: Floor | Cell) -> None:
        if isinstance(made, Floor):
            record = {"rounds": made.rounds, "protocol": made.protocol.to_dict()}
            _write_json(self.folder / "floors" / f"{key}.json", _stamp("floor") | record)
            return
        path = self.folder / "cells" / f"{key}.json"
        if made.sample:
            write_archive(
                path.with_suffix(".npz"), "sample", FORMAT_VERSION, made.sample.to_arrays(), overwrite=True
            )
        _write_json(path, _stamp("cell") | {"has_sample": bool(made.sample), "cell": made.to_dict()})


def load_study(folder: PathLike) -> Study:
    """The study that was last run into `folder`, as far as it got. Those before it are in `earlier/1`, ..."""
    store = Store(folder)
    plan = store.plan()
    stored = {slot: store.cell(plan.cell_key(slot)) for slot in plan.slots()}
    cells = {slot: cell and cell.under(plan.time_limit) for slot, cell in stored.items()}
    return Study(plan, {slot: plan.attributed(slot, cell) for slot, cell in cells.items() if cell})


@contextlib.contextmanager
def _unless_damaged() -> Iterator[None]:
    """Leaves the block quietly if a file is missing or damaged."""
    try:
        yield
    except NewerFormatError:
        raise
    except (FileNotFoundError, *_DAMAGE):
        pass


def _stamp(content: str) -> dict[str, Any]:
    return {"format": f"shapebench-{content}", "format_version": FORMAT_VERSION}


def _write_json(path: Path, record: Mapping[str, Any]) -> None:
    with atomic_write(path, overwrite=True) as file:
        file.write(json.dumps(record, indent=1, allow_nan=False).encode())


def _read_json(path: Path, content: str) -> Any:
    record = json.loads(path.read_bytes())
    if record.get("format") != f"shapebench-{content}":
        raise ValueError("it is some other file")
    NewerFormatError.check(record["format_version"], FORMAT_VERSION, f"{path}: {content}")
    return record
