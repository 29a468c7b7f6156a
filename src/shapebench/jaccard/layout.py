"""Choosing, from a few pilot shapes, the grid that gives a wanted rms error for the least work."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .. import _native
from .._types import Floats
from .grid import MAX_ROWS, Grid, Roughness, View, turns
from .polygons import Packed, Polygons

_TURNS = turns(16)
_PILOT_VERTICES = 256
_PILOT_PITCH = 1 / 48
_MUCH_WORK = 400  # pairs of spans for one pair of shapes
_STEPS_PER_PITCH = 16  # rounding the spans' ends then adds little to the error of the strips
_MARGIN = 0.4  # of the pilot's box, on each side: rows that meet nothing cost next to nothing
_CHUNK = 256

# An entry's rms error is about FACTOR × (Σ piece's width³)^POWER / area at the pilot's pitch, and goes as the
# pitch to the power ORDER. Fitted to the errors of matched pairs; it is off by about a quarter.
_NOISE_FACTOR, _NOISE_POWER, _NOISE_ORDER = 0.0027, 0.38, 1.6


def _trial(shapes: Floats, origin: Floats, matrices: Floats) -> tuple[Floats, Floats]:
    """The rms error of an entry, and the kernel's work for it, at the pilot's pitch under each view."""
    table, work = _native.try_strips(shapes, origin, matrices / [[1], [_PILOT_PITCH]])
    with np.errstate(all="ignore"):
        areas = np.maximum(np.abs(table[..., 1]) * _PILOT_PITCH, 0.01)
        variances = np.sort((table[..., 0] ** _NOISE_POWER / areas) ** 2)
        typical = variances[:, len(shapes) // 2, None]  # a stray shape must not decide
        return _NOISE_FACTOR * np.sqrt(np.minimum(variances, 16 * typical).mean(axis=1)), work


@dataclass(frozen=True, eq=False)
class Layout:
    """A grid, and what it was made from."""

    view: View
    low: Floats
    high: Floats
    pitch: float
    chains: float
    grid: Grid = field(init=False)

    def __post_init__(self) -> None:
        grid = Grid.over(
            self.view,
            self.low,
            self.high,
            self.pitch,
            self.pitch / _STEPS_PER_PITCH,
            self.chains,
            strips=True,
        )
        object.__setattr__(self, "grid", grid)

    @classmethod
    def for_pilots(cls, pilots: list[Packed], noise: float) -> Self | None:
        """The layout that should give sets like `pilots` entries of rms error `noise` for the least work."""
        shapes = np.concatenate([pilot.coarse(_PILOT_VERTICES) for pilot in pilots])
        if (base := View.rounding(shapes[:, ::4])) is None:
            return None
        noises, work = _trial(shapes, base.origin, _TURNS @ base.matrix)
        if not (noises > 0).all() or not np.isfinite(noises).all():
            return None
        fineness = (noises / noise) ** (1 / _NOISE_ORDER)
        best = (work * fineness).argmin()
        # Where rows are cheap, more of them cost less than the audit that they save.
        cheapness = min(max(work[best] * fineness[best] / _MUCH_WORK, 0.2), 1) ** 0.16
        pitch = _PILOT_PITCH / fineness[best] * cheapness
        view = base.turned(_TURNS[best])
        return cls._around(view, Roughness.joined([view.measure(p) for p in pilots]), float(pitch), _MARGIN)

    @classmethod
    def _around(cls, view: View, shapes: Roughness, pitch: float, margin: float) -> Self | None:
        if not (core := shapes.core()).any():
            return None
        low, high = shapes.low[core].min(axis=0), shapes.high[core].max(axis=0)
        room = margin * (high - low)
        return cls(view, low - room, high + room, pitch, shapes.chains[core].max() * (1 + 2 * margin) + 4)

    def serves(self, pilot: Packed, planned: Packed) -> bool:
        """Whether sets like `pilot` fit with room to spare, and fare about as well as those `planned` for."""
        shapes, room = self.view.measure(pilot), (self.high - self.low) / 10
        if not ((shapes.low > self.low + room) & (shapes.high < self.high - room)).all():
            return False
        theirs, usual = (
            _trial(p.coarse(_PILOT_VERTICES), self.view.origin, self.view.matrix[None])[0][0]
            for p in (pilot, planned)
        )
        return bool(theirs < 1.3 * usual)

    def widened(self, sets: list[Polygons]) -> Self | None:
        """The same rows, over all but the outliers of `sets`."""
        chunks = (s.take(slice(i, i + _CHUNK)) for s in sets for i in range(0, len(s), _CHUNK))
        return self._around(
            self.view, Roughness.joined([self.view.measure(c) for c in chunks]), self.pitch, 0
        )

    def finer(self, factor: float) -> Self | None:
        """None if there is no room for more rows."""
        return replace(self, pitch=self.grid.pitch / factor) if self.grid.rows < 0.8 * MAX_ROWS else None
