"""Reparameterisation: for each contour, a rising map from a common parameter to its own arc length.

A map is piecewise linear, held as the lengths between its knots and, on a closed contour, an origin. Any
positive lengths give ordered landmarks, so the optimiser needs no constraints. Two rules prevent bunching:

- The common parameter is the mean of the contours' arc lengths. Landmarks are therefore evenly spaced on
  average, and cannot all leave a part that varies.
- Each map is blended with plain arc length in the share `min_gap`, which bounds every single gap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._types import Floats

_CAUCHY_KNOTS = 64  # at least this many pieces stand for a smooth map
_MAX_LOG = 30.0  # amplitudes are cut off at e^±30, far beyond any useful step, so that none overflows


@dataclass(frozen=True, eq=False)
class Warps:
    """One map for each contour.

    Attributes:
        lengths: (n, pieces), positive; each row sums to 1.
        origins: (n,), whose mean a descent keeps; all 0 on open contours.
    """

    lengths: Floats
    origins: Floats
    min_gap: float

    @classmethod
    def identity(cls, n: int, min_gap: float) -> Self:
        return cls(np.ones((n, 1)), np.zeros(n), min_gap)

    @classmethod
    def through(cls, positions: Floats) -> Self:
        """Maps with their knots at (n, pieces + 1) rising `positions`, and with no least gap."""
        return cls(np.diff(positions), positions[:, 0], 0.0)

    def split(self, pieces: int) -> Self:
        """The same maps in more pieces, a multiple of the present number."""
        parts = pieces // self.lengths.shape[1]
        return type(self)(np.repeat(self.lengths / parts, parts, axis=1), self.origins, self.min_gap)

    def knots(self) -> Floats:
        """The common parameter at the ends of the pieces."""
        return np.append(0, self.lengths.mean(axis=0)).cumsum()

    def covered(self, parameters: Floats) -> Floats:
        """(pieces, m): the share of each piece that lies before each of the common `parameters`."""
        mean = self.lengths.mean(axis=0)[:, None]
        shares: Floats = ((parameters - (np.cumsum(mean, axis=0) - mean)) / mean).clip(0, 1)
        return shares

    def positions(self, parameters: Floats) -> Floats:
        """(n, m) positions along the contours."""
        warped = self.lengths @ ((1 - self.min_gap) * self.covered(parameters))
        return warped + self.min_gap * parameters + self.origins[:, None]

    def by_lengths(self, parameters: Floats, gradient: Floats) -> Floats:
        """Carry a gradient by `positions(parameters)` back to the lengths."""
        covered = (1 - self.min_gap) * self.covered(parameters)
        mean = self.lengths.mean(axis=0)
        piece = np.searchsorted(np.cumsum(mean)[:-1], parameters, side="right")
        # Lengthening a piece also moves the mean, which draws every contour's later points back.
        drawn = (gradient * self.lengths[:, piece]).mean(axis=0) / mean[piece]
        result: Floats = (gradient - drawn) @ covered.T
        return result


@dataclass(frozen=True, eq=False)
class Level:
    """One stage of a coarse-to-fine search, which multiplies the maps' slopes by a mixture of kernels.

    Its variables, (n, kernels + 1), are each contour's log amplitudes and the shift of its origin. Zeros
    leave the maps as they are if the kernels' sum is flat.

    Attributes:
        base: the maps so far, in as many pieces as the kernels have.
        kernels: (kernels, pieces) non-negative densities.
    """

    base: Warps
    kernels: Floats
    closed: bool

    def zeros(self) -> Floats:
        return np.zeros((len(self.base.lengths), len(self.kernels) + 1))

    def warps(self, variables: Floats) -> tuple[Warps, Callable[[Floats, Floats], Floats]]:
        """The maps, and a function that carries a gradient by their positions back to `variables`."""
        amplitudes = np.exp(variables[:, :-1].clip(-_MAX_LOG, _MAX_LOG))
        lengths = self.base.lengths * (amplitudes @ self.kernels)
        totals = lengths.sum(axis=1, keepdims=True)
        shifts = (variables[:, -1] - variables[:, -1].mean()) * self.closed
        warps = Warps(lengths / totals, self.base.origins + shifts, self.base.min_gap)

        def pull_back(parameters: Floats, gradient: Floats) -> Floats:
            by_lengths = warps.by_lengths(parameters, gradient)
            by_lengths -= np.vecdot(by_lengths, warps.lengths)[:, None]
            by_logs = (by_lengths * self.base.lengths) @ self.kernels.T * (amplitudes / totals)
            by_shifts = gradient.sum(axis=1) * self.closed
            return np.column_stack([by_logs, by_shifts - by_shifts.mean()])

        return warps, pull_back

    def motions(self, parameters: Floats) -> Floats:
        """(kernels + 1, m): how a unit of each variable moves the points of an average contour."""
        mean = self.base.lengths.mean(axis=0)
        changes = self.kernels / self.kernels.sum(axis=0) * mean
        changes -= changes.sum(axis=1, keepdims=True) * mean
        return np.vstack([changes @ self.base.covered(parameters), np.full(len(parameters), self.closed)])


def node_kernels(first: int, levels: int) -> list[Floats]:
    """Piecewise-linear maps of `first` pieces, then twice as many at each level."""
    return [np.eye(first * 2**level) for level in range(levels)]


def hat_kernels(count: int, pieces: int, *, closed: bool) -> Floats:
    """Slopes that change linearly over each of `count` equal runs of the `pieces`."""
    apart = np.abs((np.arange(pieces) + 0.5) * count / pieces - np.arange(count + (not closed))[:, None])
    hats: Floats = (1 - (np.minimum(apart, count - apart) if closed else apart)).clip(0)
    return hats


def cumulative_cauchy(u: Floats, centres: Floats, width: float, *, closed: bool) -> Floats:
    """(centres, u): Cauchy distributions that rise from 0 to 1 over [0, 1], wrapped round if `closed`."""
    t = np.concatenate([[0], u, [1]]) - centres[:, None]
    if closed:
        q, angle = np.exp(-2 * np.pi * width), 2 * np.pi * t
        rise = t + np.arctan2(q * np.sin(angle), 1 - q * np.cos(angle)) / np.pi
    else:
        rise = np.arctan(t / width)
    kernels: Floats = (rise[:, 1:-1] - rise[:, :1]) / (rise[:, -1:] - rise[:, :1])
    return kernels


def cauchy_kernels(first: int, levels: int, width: float, *, closed: bool) -> list[Floats]:
    """`first` evenly spaced Cauchy kernels, `width` spacings wide, then twice as many at each level.

    Each level also holds Davies et al.'s constant term, and is divided by its own sum to make that flat.
    """
    knots = np.linspace(0, 1, max(_CAUCHY_KNOTS, first * 2**levels) + 1)
    result = []
    for level in range(levels):
        count = first * 2**level
        rises = cumulative_cauchy(knots, (np.arange(count) + 0.5) / count, width / count, closed=closed)
        kernels = np.diff(np.vstack([knots, rises]), axis=1)
        result.append(kernels / kernels.sum(axis=0))
    return result
