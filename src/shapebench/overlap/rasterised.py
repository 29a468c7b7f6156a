"""Sets on a raster, to which any region that reaches beyond it is cut, as one with a spike may."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._types import UNIT, Costs, Floats, Singles
from . import risk
from .regions import RasterPlan, Regions
from .spans import AnySpans

SHARE_NOISE = 1 / 3  # of the noise that the costs may have


class Rasterised(NamedTuple):
    """A set on a raster, on which these `shares` of its regions' areas lie. `cells` are their risks."""

    spans: AnySpans
    cells: Singles
    shares: Floats

    @classmethod
    def each(cls, sets: list[Regions], plan: RasterPlan, noise: float, threads: int) -> list[Self]:
        """The shares are measured well within the `noise` that the costs may have."""
        found = []
        for regions, (spans, cells) in zip(sets, sets[0].rasterise(sets, plan, threads), strict=True):
            shares = np.ones(len(regions))
            if np.isinf(cells).any():
                parts, cut = regions.clipped(plan)
                if len(cut):
                    shares[cut] = 1 - regions.take(cut).entries(parts.take(cut), threads, SHARE_NOISE * noise)
                    ((spans, cells),) = regions.rasterise([parts], plan, threads)
            found.append(cls(spans, cells, shares))
        return found

    @property
    def cut(self) -> NDArray[np.bool_]:
        return self.shares < 1

    def both_cut(self, other: Self) -> NDArray[np.bool_]:
        """The pairs that may overlap beyond the raster."""
        return self.cut[:, None] & other.cut

    def kept(self) -> Singles:
        """The areas that lie on the raster, in cells."""
        return np.asarray(self.spans.areas[: len(self.spans)], np.float32)

    def areas(self) -> Singles:
        """With what was cut off."""
        return np.asarray(self.kept() / self.shares.clip(1e-12), np.float32)

    def doubtful(self, other: Self, harmless: float) -> NDArray[np.bool_]:
        on_it = risk.doubtful((self.cells, self.areas()), (other.cells, other.areas()), harmless)
        return on_it | self.both_cut(other)

    def costs(self, other: Self, threads: int) -> Costs:
        costs = self.spans.distances(other.spans, threads).costs
        for rows, columns in ((self.cut, np.ones_like(other.cut)), (~self.cut, other.cut)):
            index = 1 - costs[block := np.ix_(rows, columns)] / UNIT
            both = index / (1 + index) * np.add.outer(self.kept()[rows], other.kept()[columns])
            either = np.add.outer(self.areas()[rows], other.areas()[columns]) - both  # with what was cut off
            costs[block] = np.rint(UNIT * (1 - both / either.clip(1)))
        return costs
