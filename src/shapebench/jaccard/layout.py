"""Choosing, from a few pilot shapes, the strips that give a wanted rms error for the least work.

`csrc/strips.hpp` has the model of the error and of the work.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._types import Floats
from .grid import MAX_LEVELS, Grid, Roughness, View, turns
from .polygons import Packed

_TURNS = turns(12)
_MUCH_WORK = 400  # pairs of spans for one pair of shapes
_STEPS_PER_PITCH = 8  # rounding the spans' ends then adds little to the error of the strips
_MARGIN = 0.4  # of the pilot's box, on each side: strips that meet nothing cost next to nothing
_COARSE = 3e-4  # an rms error; drafts add under 5e-5 unless the shapes are ragged
_CHUNK = 256  # polygons measured in one call, which Ctrl-C cannot stop


@dataclass(frozen=True, eq=False)
class Layout:
    """What a grid of strips is made from. `heights` is their profile over y, as the trial chose it."""

    view: View
    heights: NDArray[np.uint8]
    pitch: float
    low: Floats
    high: Floats
    chains: float
    coarse: bool
    grid: Grid = field(init=False)

    def __post_init__(self) -> None:
        step = self.pitch / _STEPS_PER_PITCH
        grid = Grid.over(self.view, self.low, self.high, self.pitch, step, self.chains, self._heights_at)
        object.__setattr__(self, "grid", replace(grid, coarse=self.coarse))

    def _heights_at(self, y: Floats) -> NDArray[np.uint8]:
        places = y / _native.TRIAL_PITCH + len(self.heights) / 2
        return self.heights.take(places.astype(int), mode="clip")

    @classmethod
    def for_pilots(cls, pilots: list[Packed], noise: float) -> Self | None:
        """The layout that should give sets like `pilots` entries of rms error `noise` for the least work."""
        if (base := View.rounding(pilots)) is None:
            return None
        heights, noises, work = _native.try_strips(pilots, base, _TURNS)
        fineness = (noises / noise) ** (1 / _native.NOISE_ORDER)
        best = (work * fineness).argmin()
        # Where strips are cheap, more of them cost less than the audit that they save.
        cheapness = min(max(work[best] * fineness[best] / _MUCH_WORK, 0.2), 1) ** 0.16
        pitch = float(_native.TRIAL_PITCH * cheapness / max(fineness[best], 0.25))
        view = base.turned(_TURNS[best])
        extent = _extent([view.measure(pilot) for pilot in pilots], _MARGIN)
        return cls(view, heights[best], pitch, *extent, noise >= _COARSE) if extent else None

    def serves(self, pilot: Packed, planned: Packed) -> bool:
        """Whether sets like `pilot` fit with room to spare, and fare about as well as those `planned` for."""
        shapes, room = self.view.measure(pilot), (self.high - self.low) / 10
        if not ((shapes.low > self.low + room) & (shapes.high < self.high - room)).all():
            return False
        theirs, usual = (_native.strip_noise([p], self.view, self.heights) for p in (pilot, planned))
        return theirs < 1.3 * usual

    def widened(self, sets: list[Packed]) -> Self | None:
        """The same strips, over all but the outliers of `sets`."""
        chunks = (s.take(slice(i, i + _CHUNK)) for s in sets for i in range(0, len(s), _CHUNK))
        extent = _extent([self.view.measure(chunk) for chunk in chunks], 0)
        return type(self)(self.view, self.heights, self.pitch, *extent, self.coarse) if extent else None

    def finer(self, factor: float) -> Self | None:
        """None if there is no room for more strips."""
        if self.grid.levels >= 0.8 * MAX_LEVELS:
            return None
        return replace(self, pitch=self.grid.pitch / factor, coarse=False)


def _extent(parts: list[Roughness], margin: float) -> tuple[Floats, Floats, float] | None:
    """The box and the number of chains that all but the outliers keep to, with a margin."""
    core = Roughness.joined(parts).core(margin)
    return None if core is None else (core.low, core.high, core.chains * (1 + 2 * margin) + 4)
