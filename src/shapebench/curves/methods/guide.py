"""A first correspondence from features: each contour is matched elastically to a template of the group.

A *candidate* is a contour with a start, or a direction, that a fit of the whole outline leaves possible. Each
is matched to the template by dynamic programming, on the direction of the outline and on how it bends. The
match's cost chooses among a contour's candidates; for starts, so does the group's shape model. The template
begins as the medoid, and becomes the mean of the matched features. The less a feature varies among those, the
more it counts.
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
from .candidates import Candidates, directions
from .contour_set import STEPS, ContourSet, medoid
from .objective import modes
from .warps import Warps

_NODES = STEPS // paths.STRIDE
_REACH = 96  # a node may lie this many of the table's steps from equal arc length
_LAP = 12  # a closed path has free ends, which it settles by running this many nodes past its start each way
_RISING = 0.999  # scales the offsets, so that nodes which share a sample keep their order
_CHORDS = (4, 24)  # a bend is the turn between two chords of so many steps
_LEAST_DEVIATION = 0.03  # of a feature, in radians, so that none is trusted without limit
_FIRST_DEVIATION = 0.2  # is assumed while the template is one contour, whose variation is unknown
_REVERSAL = 2  # an open contour keeps its given direction, unless the other is this many times cheaper

_PILOTS = 64  # the template is learnt from this many contours,
_PASSES = 3  # in this many passes
_BATCH = 64  # candidates are matched this many at a time


def features(given: ContourSet, candidates: Candidates, margin: int) -> Complexes:
    """(candidates, 3, samples): the outline's direction, and how it bends at a fine and at a coarse scale.

    There is a sample at each of the table's points, and `margin` more at both ends.
    """
    z = candidates.points(given, margin + max(_CHORDS))

    def at(shift: int) -> Complexes:
        return z[:, max(_CHORDS) + shift :][:, : STEPS + 2 * margin + 1]

    bends = [(at(chord) - at(0)) * (at(0) - at(-chord)).conj() for chord in _CHORDS]
    return directions(np.stack([at(_CHORDS[0]) - at(-_CHORDS[0]), *bends], axis=1))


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
        if len(found) == 1:
            return cls(found[0], np.full(found.shape[1], _FIRST_DEVIATION))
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


def _choose_starts(given: ContourSet, candidates: Candidates, positions: Floats, costs: Floats) -> Indices:
    """Each contour's candidate with the least product of its cost and its squared Mahalanobis distance.

    A product needs no common scale for the two. Each half of the group is judged by a model of the other
    half, since a model would excuse a wrong choice that it had been fitted to.
    """
    chosen = _least(costs, candidates.owners)
    if len(chosen) in (1, len(costs)):
        return chosen
    z = given.trace(positions[:, ::2] + candidates.starts[:, None] / STEPS, candidates.owners)[0]
    z = preshapes.posed(z, preshapes.mean(preshapes.of(as_points(z[chosen]))), any_start=False)
    halves = np.unique(candidates.owners, return_inverse=True)[1] % 2
    products = costs.copy()
    for half in (0, 1):
        others = z[chosen[1 - half :: 2]]
        _, variances, vectors = modes(others)
        scores = (z[halves == half] - others.mean(axis=0)).view(np.float64) @ vectors
        # The ridge stands for the modes that a small group has not shown.
        distances = np.square(scores) @ (1 / (variances + variances.mean() + 1e-9))
        products[halves == half] *= distances.clip(1)
    return _least(products, candidates.owners)


def guide(given: ContourSet, stiffness: float, threads: int, progress: Progress) -> tuple[ContourSet, Warps]:
    """The contours, with any open ones reversed that run against the rest, and their first warps."""
    typical = medoid(given)
    every = Candidates.of(given, typical)
    pilots = every.take(np.flatnonzero(np.isin(every.owners, given.pilots(_PILOTS))))
    meter = Meter(_PASSES * len(pilots) + len(every), progress)

    def matched(template: Template, candidates: Candidates, reversal: float) -> tuple[Candidates, Floats]:
        def batch(rows: Indices) -> tuple[Floats, Floats]:
            found = template.match(given, candidates.take(rows), stiffness)
            meter.part(len(rows))(1)
            return found

        batches = np.split(np.arange(len(candidates)), range(_BATCH, len(candidates), _BATCH))
        positions, costs = map(np.concatenate, zip(*parallel_map(batch, batches, threads), strict=True))
        costs = costs.clip(1)  # less is round-off, which must not choose among a symmetric shape's candidates
        if given.closed:
            chosen = _choose_starts(given, candidates, positions, costs)
        else:
            against = candidates.backwards != given.reversed[candidates.owners]
            usual = np.median(costs[_least(costs, candidates.owners)])  # a match cheaper than this is luck
            chosen = _least(costs.clip(usual) * np.where(against, reversal, 1), candidates.owners)
        return candidates.take(chosen), positions[chosen]

    template = Template.of(given, every.take(np.array([typical])), np.linspace(0, 1, _NODES + 1)[None])
    for done in range(_PASSES):
        # One contour is lopsided by chance, which is no reason to reverse those that lean the other way.
        template = Template.of(given, *matched(template, pilots, _REVERSAL if done else np.inf))
    chosen, positions = matched(template, every, _REVERSAL)

    positions, backwards = positions + chosen.starts[:, None] / STEPS, chosen.backwards
    if not given.closed and np.mean(backwards != given.reversed) > 0.5:  # most run against the template
        positions, backwards = 1 - positions[:, ::-1], ~backwards
    if backwards.any():
        curves = start.turned_round(given.curves, backwards, closed=False)
        given = dataclasses.replace(given, curves=curves, reversed=given.reversed != backwards)
    # A path moves in whole steps of the table, so each piece is averaged with its neighbours.
    lengths = np.pad(np.diff(positions), ((0, 0), (2, 2)), mode="wrap" if given.closed else "symmetric")
    return given, Warps(sliding_window_view(lengths, 5, axis=1) @ [1, 4, 6, 4, 1] / 16, positions[:, 0], 0.0)
