"""A first correspondence from features: each contour is matched elastically to a template of the group.

A *candidate* is a contour with a start, or a direction, that a fit of the whole outline leaves possible. Each
is matched to the template by dynamic programming, on the direction of the outline and on how it bends. The
match's cost and the group's shape model then choose among a contour's candidates. The template begins as the
medoid, and becomes the mean of the matched features. Each feature is weighted by its variance among them.
"""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._progress import Meter
from ..._threads import parallel_map
from ..._types import Complexes, Floats, Indices, Progress
from ...alignment import as_points
from .. import preshapes, start
from . import paths
from .contour_set import STEPS, ContourSet, medoid
from .objective import modes
from .warps import Warps

_NODES = STEPS // paths.STRIDE
_REACH = 96  # a node may lie this many of the table's steps from equal arc length
_LAP = 12  # a closed path has free ends, which it settles by running this many nodes past its start each way
_RISING = 0.999  # scales the offsets, so that nodes which share a sample keep their order
_CHORDS = (4, 24)  # a bend is the turn between two chords of so many steps
_LEAST_DEVIATION = 0.03  # of a feature, in radians, so that none is trusted without limit

_DOUBT = 6  # a candidate's misfit is at most this many times the best one's, or the usual best
_MOST_STARTS = 8
_REVERSAL = 4  # an open contour is reversed only if that divides its cost by this

_PILOTS = 64  # the template is learnt from this many contours,
_PASSES = 3  # in this many passes
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Candidates:
    """Ways to read contours. The first n are each contour's best by the whole outline.

    Attributes:
        owners: the contours' indices.
        starts: in steps of the table.
        backwards: whether an open contour is read from its end.
        turns: the factors that rotate them onto the mean.
    """

    owners: Indices
    starts: Indices
    backwards: np.typing.NDArray[np.bool_]
    turns: Complexes

    @classmethod
    def of(cls, given: ContourSet, typical: int) -> Self:
        z = given.preshapes(_NODES)
        mean = preshapes.mean(z)
        if given.closed:
            overlaps = preshapes.overlaps_by_start(z, mean)
        else:
            overlaps = np.column_stack([z @ mean.conj(), z[:, ::-1] @ mean.conj()])
        misfits, ways = 1 - np.abs(overlaps) ** 2, np.arange(overlaps.shape[1])
        best = misfits.min(axis=1).clip(1e-9)
        limits, found = _DOUBT * np.maximum(best, np.median(best)), []
        for _ in range(min(_MOST_STARTS, len(ways))):
            way = misfits.argmin(axis=1)
            found.append(np.stack([np.arange(len(z)), way])[:, misfits.min(axis=1) <= limits])
            # The matching itself can move a start this far, so nearer ones would only repeat it.
            apart = np.abs(ways - way[:, None])
            misfits[np.minimum(apart, len(ways) - apart) <= len(ways) // 14] = np.inf
        if given.closed:
            # A round outline says nothing of its start, so the one where its bends fit best is tried too.
            as_given = cls(
                *np.outer([1, 0], np.arange(len(z))), np.zeros(len(z), bool), np.ones(len(z), complex)
            )
            bends = features(given, as_given, 0)[:, 1, :-1]
            starts = preshapes.overlaps_by_start(bends, bends[typical]).real.argmax(axis=1)
            way = (np.rint(starts / paths.STRIDE).astype(np.int64) + found[0][1, typical]) % _NODES
            owners, tried = np.hstack(found)
            near = np.abs((tried - way[owners] + _NODES // 2) % _NODES - _NODES // 2) <= 3
            found.append(np.delete(np.stack([np.arange(len(z)), way]), owners[near], axis=1))
        owners, way = np.hstack(found)
        turns = np.exp(-1j * np.angle(overlaps[owners, way]))
        return cls(owners, way * paths.STRIDE * given.closed, (way == 1) & (not given.closed), turns)

    def take(self, rows: Indices) -> Self:
        return type(self)(self.owners[rows], self.starts[rows], self.backwards[rows], self.turns[rows])

    def on_contours(self, positions: Floats) -> Floats:
        """From positions as each candidate reads its contour to the contour's own."""
        return np.where(self.backwards[:, None], 1 - positions, positions + self.starts[:, None] / STEPS)


def features(given: ContourSet, candidates: Candidates, margin: int) -> Complexes:
    """(candidates, 3, samples): the direction, and a fine and a coarse bend, from `margin` steps before the
    start to as many after the end.

    Angles are held as unit complex numbers, which do not jump where a hairpin bends past half a turn.
    """
    z, pad = given.table[candidates.owners], margin + max(_CHORDS)
    z = (z * candidates.turns[:, None]).astype(np.complex64)
    if given.closed:
        laps = sliding_window_view(np.tile(z[:, :-1], 3), STEPS + 2 * pad + 1, axis=1)
        z = laps[np.arange(len(z)), (candidates.starts - pad) % STEPS]
    else:
        z[candidates.backwards] = z[candidates.backwards, ::-1]
        z = np.pad(z, ((0, 0), (pad, pad)), mode="reflect", reflect_type="odd")

    def at(shift: int) -> Complexes:
        return z[:, max(_CHORDS) + shift :][:, : STEPS + 2 * margin + 1]

    bends = [(at(chord) - at(0)) * (at(0) - at(-chord)).conj() for chord in _CHORDS]
    angles = np.stack([at(_CHORDS[0]) - at(-_CHORDS[0]), *bends], axis=1)
    angles *= 1 / (np.abs(angles) + 1e-20)
    return angles


@dataclass(frozen=True, eq=False)
class Template:
    """The (3, nodes + 1) mean features of matched contours, and each kind's deviation."""

    means: Complexes
    deviations: Floats

    @classmethod
    def of(cls, given: ContourSet, candidates: Candidates, positions: Floats) -> Self:
        """Its nodes are evenly spaced in the mean arc length."""
        nodes = Warps.through(positions).positions(np.linspace(0, 1, _NODES + 1))
        samples = np.rint(nodes * STEPS).astype(np.int64)
        samples = samples % STEPS if given.closed else samples
        found = np.take_along_axis(features(given, candidates, 0), samples[:, None], axis=2)
        if len(found) == 1:  # nothing is known of the variation, so a wide one is assumed
            return cls(found[0], np.full(3, 0.2))
        return cls(found.mean(axis=0), np.sqrt(found.var(axis=0).mean(axis=1) + _LEAST_DEVIATION**2))

    def match(self, given: ContourSet, candidates: Candidates, stiffness: float) -> tuple[Floats, Floats]:
        """The positions of the nodes on each candidate, and what those cost."""

        def weighed(angles: Complexes) -> Floats:
            scaled = angles * (1 / self.deviations[:, None]).astype(np.float32)
            return np.concatenate([scaled.real, scaled.imag], axis=-2)

        lap = _LAP * given.closed
        offsets, costs = paths.cheapest(
            weighed(self.means[:, np.arange(-lap, _NODES + 1 + lap) % (_NODES + (not given.closed))]),
            weighed(features(given, candidates, _REACH + lap * paths.STRIDE)),
            # The elastic metric's charge for stretching, which is the same whichever curve is the template.
            4 * stiffness * (np.sqrt(np.arange(paths.LONGEST + 1) / paths.STRIDE) - 1) ** 2,
            pinned=not given.closed,
        )
        offsets = offsets[:, lap : lap + _NODES + 1]
        positions = (_RISING * offsets + paths.STRIDE * np.arange(_NODES + 1)) / STEPS
        # A closed path that misses its own start is stretched about its middle until it meets it.
        first, last = positions[:, :1], positions[:, -1:]
        positions = (positions - first) / (last - first) + (first + last - 1) / 2
        return positions, costs[:, lap + 1 : lap + _NODES + 1].sum(axis=1)


def _least(values: Floats, owners: Indices) -> Indices:
    """For each owner in turn, the index of its least value."""
    order = np.lexsort((values, owners))
    return order[np.unique(owners[order], return_index=True)[1]]


def _choose(given: ContourSet, candidates: Candidates, positions: Floats, costs: Floats) -> Indices:
    """Each contour's candidate with the least product of its cost and its squared Mahalanobis distance.

    A product needs no common scale for the two. Each half of the group is judged by a model of the other
    half, since a model would excuse a wrong choice that it had been fitted to.
    """
    # Costs under 1 are round-off, which must not choose between the starts of a symmetric shape.
    costs = costs.clip(1)
    if not given.closed:
        costs[candidates.backwards != given.reversed[candidates.owners]] *= _REVERSAL
    chosen = _least(costs, candidates.owners)
    if len(chosen) in (1, len(costs)):
        return chosen
    z = given.trace(candidates.on_contours(positions[:, ::2]), candidates.owners)[0]
    z = preshapes.posed(z, preshapes.mean(preshapes.of(as_points(z[chosen]))), any_start=False)
    halves = np.unique(candidates.owners, return_inverse=True)[1] % 2
    for half in (0, 1):
        others = z[chosen[1 - half :: 2]]
        _, variances, vectors = modes(others)
        scores = (z[halves == half] - others.mean(axis=0)).view(np.float64) @ vectors
        distances = np.square(scores) @ (1 / (variances + variances.mean() + 1e-9))
        costs[halves == half] *= distances.clip(1)
    return _least(costs, candidates.owners)


def guide(given: ContourSet, stiffness: float, threads: int, progress: Progress) -> tuple[ContourSet, Warps]:
    """The contours, with any open ones reversed that run against the rest, and their first warps."""
    every = Candidates.of(given, typical := medoid(given))
    pilots = every.take(np.flatnonzero(np.isin(every.owners, given.pilots(_PILOTS))))
    meter = Meter(_PASSES * len(pilots.owners) + len(every.owners), progress)

    def matched(template: Template, candidates: Candidates) -> tuple[Candidates, Floats]:
        def batch(rows: Indices) -> tuple[Floats, Floats]:
            found = template.match(given, candidates.take(rows), stiffness)
            meter.part(len(rows))(1)
            return found

        count = len(candidates.owners)
        batches = np.split(np.arange(count), range(_BATCH, count, _BATCH))
        positions, costs = map(np.concatenate, zip(*parallel_map(batch, batches, threads), strict=True))
        chosen = _choose(given, candidates, positions, costs)
        return candidates.take(chosen), positions[chosen]

    template = Template.of(given, every.take(np.array([typical])), np.linspace([0], [1], _NODES + 1).T)
    for _ in range(_PASSES):
        template = Template.of(given, *matched(template, pilots))
    chosen, positions = matched(template, every)

    positions, backwards = positions + chosen.starts[:, None] / STEPS, chosen.backwards
    if not given.closed and np.mean(backwards != given.reversed) > 0.5:  # most run against the template
        positions, backwards = 1 - positions[:, ::-1], ~backwards
    if backwards.any():
        curves = start.turned_round(given.curves, backwards, closed=False)
        given = dataclasses.replace(given, curves=curves, reversed=given.reversed != backwards)
    # A path moves in whole steps of the table, so each piece is averaged with its neighbours.
    lengths = np.pad(np.diff(positions), ((0, 0), (2, 2)), mode="wrap" if given.closed else "symmetric")
    return given, Warps(sliding_window_view(lengths, 5, axis=1) @ [1, 4, 6, 4, 1] / 16, positions[:, 0], 0.0)
