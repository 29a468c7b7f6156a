"""Telling whether a method still does what it did when its cells were stored.

A fingerprint cannot see a file of weights, a library, or a script's helper. So a method is run again on one
stored challenge of each condition. If its landmarks differ, it is another *revision* of that fingerprint,
with cells of its own; the earlier revision's cells stay as they are.
"""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from .._text import printable
from .cell import Cell
from .plan import Plan, Slot
from .store import Store

# Stored cells by their places. Running the method at those places again shows whether the cells still hold.
Witnesses: TypeAlias = dict[Slot, Cell]

_log = logging.getLogger("shapebench")


def revise(
    plan: Plan, names: Collection[str], store: Store, rerun: Callable[[Witnesses], Mapping[Slot, Cell]]
) -> Plan:
    """`plan`, with each of these methods as the revision that it turns out to be."""
    history = store.plans()
    known = {fingerprint for earlier in history for fingerprint in earlier.methods.values()}
    # New cells must agree with those of repeats that are left out today, or a later run would mix them.
    widest = dataclasses.replace(plan, repeats=max(each.repeats for each in (plan, *history)))
    by_fingerprint = {plan.methods[name]: name for name in names}  # one of its names is enough
    stored = {name: _revisions(widest, name, store, known) for name in by_fingerprint.values()}
    again = rerun({s: c for revisions in stored.values() for w in revisions.values() for s, c in w.items()})

    chosen = {}
    for name, revisions in stored.items():
        sound = [r for r, cells in revisions.items() if all(again[s].repeats(c) for s, c in cells.items())]
        best = chosen[plan.methods[name]] = max(sound, key=lambda revision: len(revisions[revision]))
        if any(revisions.values()) and not revisions[best]:
            _log.warning(
                f"{printable(name)} no longer gives the landmarks that are stored for it, so its cells are "
                "computed anew. If it only draws random numbers of its own, have it take rng ({seed} in a "
                "command), or declare a version"
            )
    return dataclasses.replace(plan, methods={name: chosen.get(f, f) for name, f in plan.methods.items()})


def _revisions(plan: Plan, name: str, store: Store, known: set[str]) -> dict[str, Witnesses]:
    """The witnesses of each of the method's stored revisions, and last a revision that has none."""
    found = {}
    for number in itertools.count():
        revision = f"{plan.methods[name]}-{number}" if number else plan.methods[name]
        found[revision] = _witnesses(dataclasses.replace(plan, methods={name: revision}), store)
        if revision not in known and not found[revision]:
            break
    return found


def _witnesses(plan: Plan, store: Store) -> Witnesses:
    """For each condition, the first stored cell in which the plan's one method returned landmarks."""
    found: Witnesses = {}
    conditions = set()
    for slot in plan.slots():
        if slot.condition not in conditions and (cell := store.cell(plan.cell_key(slot))) and cell.checksums:
            found[slot] = cell
            conditions.add(slot.condition)
    return found
