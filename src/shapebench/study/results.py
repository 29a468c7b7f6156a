"""A study's results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._extras import require
from ..benchmark.result import Score
from ..errors import InputError
from . import summary
from .cell import Cell
from .display import study_text
from .plan import Condition, Plan, Slot
from .ranking import Measure, Ranking, rank

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A plan, and its finished cells by `(condition, method, repeat)`.

    Wherever a condition is asked for, give one of `conditions`, or the name of a truth that has only one,
    or nothing if the study has only one.
    """

    plan: Plan
    cells: Mapping[Slot, Cell]

    @property
    def conditions(self) -> list[Condition]:
        return self.plan.conditions

    @property
    def failures(self) -> dict[Slot, Cell]:
        return {slot: cell for slot, cell in self.cells.items() if cell.score is None}

    @property
    def pending(self) -> list[Slot]:
        """The cells that an interrupted study has still to compute."""
        return [slot for slot in self.plan.slots() if slot not in self.cells]

    def row(self, method: str, condition: Condition | str | None = None) -> list[Cell]:
        """A method's finished cells, failed ones included, in order of repeat."""
        if method not in self.plan.methods:
            raise InputError(f"the study has no method {method!r}; it has {', '.join(self.plan.methods)}")
        condition = self._find(condition)
        slots = (Slot(condition, method, repeat) for repeat in range(self.plan.repeats))
        return [self.cells[slot] for slot in slots if slot in self.cells]

    def scores(self, method: str, condition: Condition | str | None = None) -> list[Score]:
        """A method's scores, in order of repeat. Failed cells have none."""
        return [cell.score for cell in self.row(method, condition) if cell.score]

    def ranking(
        self, condition: Condition | str | None = None, *, by: Measure | None = None, confidence: float = 0.95
    ) -> Ranking:
        """The ranking of the methods that have a score in every repeat; `by` is as for `rank`.

        The others are left out, since the repeats that a method survives may be the easy ones.
        """
        scores = {method: self.scores(method, condition) for method in self.plan.methods}
        complete = {method: row for method, row in scores.items() if len(row) == self.plan.repeats}
        return rank(complete, by=self.plan.measure(by), confidence=confidence)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each finished cell: its place, seed, measures and time, or why it failed."""
        frames = require("pandas", extra="pandas", purpose="Study.to_frame")
        frame: pandas.DataFrame = frames.DataFrame(list(summary.cells(self)), columns=summary.CELL_COLUMNS)
        return frame.astype(dict.fromkeys([*summary.MEASURES, "seconds"], float))

    def to_dict(self, *, by: Measure | None = None) -> dict[str, Any]:
        """The plan, the rankings and every cell, as strict JSON values."""
        return {
            "format": "shapebench-results",
            "format_version": FORMAT_VERSION,
            "plan": self.plan.to_dict(),
            "rankings": [c._asdict() | self.ranking(c, by=by).to_dict() for c in self.conditions],
            "cells": [
                condition._asdict() | {"method": method, "repeat": repeat} | cell.to_dict()
                for (condition, method, repeat), cell in self.cells.items()
            ],
        }

    def _find(self, condition: Condition | str | None) -> Condition:
        matches = [c for c in self.conditions if condition in (None, c, c.truth)]
        if len(matches) != 1:
            problem = "matches none" if not matches else "matches several"
            known = ", ".join(str(tuple(c)) for c in self.conditions)
            raise InputError(f"condition={condition!r} {problem} of the study's conditions: {known}")
        return matches[0]

    def __str__(self) -> str:
        return study_text(self)

    def __repr__(self) -> str:
        return (
            f"<Study: {len(self.conditions)} conditions × {len(self.plan.methods)} methods × "
            f"{self.plan.repeats} repeats, {len(self.failures)} failed, {len(self.pending)} pending>"
        )
