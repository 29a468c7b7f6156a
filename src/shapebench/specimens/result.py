"""A user's specimens, once they are in correspondence."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks
from .._blas import single_threaded_blas
from .._types import Floats, Indices
from ..alignment import Similarities
from ..findings import Fit, Screened
from ..io.atomic import PathLike
from ..model import PointDistributionModel
from . import misfit


def worst_first(values: Floats) -> Indices:
    """The rows, in falling order of their misfits or overhangs."""
    return np.argsort(-values, kind="stable")


@dataclass(frozen=True, eq=False, repr=False)
class Specimens:
    """What `correspond` returns. Every array has a row for each of `ids`.

    Attributes:
        landmarks: (n, m, d), each on its specimen as that was given, even if it has since been mirrored.
        aligned: (n, m, d), mirrored if need be, centred, scaled to unit norm and rotated onto their mean.
        model: that of `aligned`. Its `made_by` names the method.
        given_ids: those of all the shapes that were given, with any that were left out.
    """

    landmarks: Floats
    aligned: Floats
    model: PointDistributionModel
    given_ids: tuple[str, ...]
    _screened: Screened
    _poses: Similarities  # from the screened shapes to the aligned frame

    @property
    def indices(self) -> Indices:
        """Where each specimen was among the shapes that were given."""
        return self._screened.used

    @functools.cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.given_ids[i] for i in self.indices)

    @property
    def left_out(self) -> tuple[str, ...]:
        return tuple(self.given_ids[i] for i in np.delete(np.arange(len(self.given_ids)), self.indices))

    @property
    def mirrored(self) -> tuple[str, ...]:
        """The ids of those that were mirrored for `aligned`, by a change of the sign of x."""
        return tuple(self.ids[i] for i in np.flatnonzero(self._screened.mirrored))

    @property
    def remarks(self) -> list[str]:
        """What screening did, or found doubtful."""
        return [remark.describe(self.given_ids) for remark in self._screened.remarks]

    def remarks_by_shape(self) -> list[str]:
        """The same for each of `given_ids`, since `remarks` name only the first few."""
        faults: list[list[str]] = [[] for _ in self.given_ids]
        for remark in self._screened.remarks:
            for i in remark.indices:
                faults[i].append(remark.fault)
        return ["; ".join(each) for each in faults]

    @functools.cached_property
    def sizes(self) -> Floats:
        """(n,) centroid sizes: the norms of the centred landmarks, in the specimens' own units."""
        centred = self.landmarks - self.landmarks.mean(axis=1, keepdims=True)
        return _checks.frozen(np.linalg.norm(centred, axis=(1, 2)))

    @functools.cached_property
    @single_threaded_blas()
    def mode_scores(self) -> Floats:
        """(n, r), in standard deviations of each mode, so that `model.shapes(mode_scores)` is `aligned`."""
        lengths = np.tensordot(self.aligned - self.model.mean, self.model.modes, axes=([1, 2], [1, 2]))
        return _checks.frozen(lengths / np.sqrt(self.model.variances))

    @functools.cached_property
    def misfits(self) -> Floats:
        """(n,): by how much a model of the other specimens misses each, with the modes for 95% of the
        variance. It is the rms miss of the landmarks, as a share of their rms radius."""
        return _checks.frozen(np.linalg.norm(self._unexplained, axis=1))

    @functools.cached_property
    @single_threaded_blas()
    def _unexplained(self) -> Floats:
        lengths = self.mode_scores * np.sqrt(self.model.variances)
        return misfit.unexplained(lengths, self.model.n_modes(misfit.SHARE))

    @functools.cached_property
    @single_threaded_blas()
    def overhangs(self) -> Floats:
        """(n,): the furthest that each specimen lies from the spline or the mesh that its own landmarks make,
        likewise as a share of their rms radius. A long overhang is a part that the landmarks leave out."""
        overhangs = [
            self.model.kind.overhang(self.aligned_shape(row), own) for row, own in enumerate(self.aligned)
        ]
        return _checks.frozen(np.array(overhangs) * np.sqrt(self.model.n_landmarks))

    def rebuilt(self, rows: Sequence[int] | Indices) -> Floats:
        """What the model of the others makes of these specimens, in the aligned frame."""
        return self.aligned[rows] - np.tensordot(self._unexplained[rows], self.model.modes, axes=1)

    def aligned_shape(self, row: int) -> Any:
        """The specimen itself, in the frame of `aligned`."""
        pose = self._poses.matrices[row], self._poses.shifts[row]
        return self.model.kind.moved(self._screened.shapes[row], *pose)

    def as_fit(self) -> Fit:
        return Fit(self.model, len(self.ids), self._screened.remarks)

    def save(self, folder: PathLike, *, page: bool = True, overwrite: bool = False) -> Path:
        """Write the landmarks as CSV, TPS and particles, the scores, the model and a page. Returns `folder`.

        The page needs the "plot" extra. Files that exist are an error unless `overwrite` is set.
        """
        from .files import save

        return save(self, Path(folder), page=page, overwrite=overwrite)

    def __repr__(self) -> str:
        n, m, _ = self.landmarks.shape
        return f"<Specimens: {n:,} with {m:,} landmarks by {self.model.made_by}>"
