"""The benchmark's questions, answered for curves. What a score does not need is imported on first use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .. import _checks
from .._types import Floats, Progress
from ..alignment import Similarities, as_complex, diameter, plane_matrices
from ..benchmark.challenge import Key
from ..findings import Finding, Screened, Spelling, Suspects
from ..io.shapes import Shapes
from ..kind import Correspondence, Kind
from . import as_polygons, boundary, files, overlay, placement, polylines, presentation, reproject, splines
from .correspondence import correspondence_errors
from .methods import ADAPTERS, BUILT_IN
from .polygons import PolygonSet
from .truths import DESCRIPTIONS, SUITES


@dataclass(frozen=True)
class Curve(Kind):
    """A Catmull-Rom spline through the landmarks. If it is not `closed`, a chord closes its region."""

    closed: bool

    noun, dimension, told = "contour", 2, ("closed",)
    max_landmarks = max_points = splines.MAX_LANDMARKS
    defaults: ClassVar = {
        "n_shapes": 800,
        "inputs": "resampled",
        "max_rotation": 180.0,
        "rounds": 50,
        "resolution": splines.POINTS_PER_CONTOUR,
    }
    input_modes = ("resampled", "control-points")
    resolutions = (splines.LEAST_RESOLUTION, 2**14)
    error_unit = "the contour's length"
    files: ClassVar = {"csv": "contours.csv", "mat": "challenge.mat", "npz": "challenge.npz"}
    truths, suites, methods, adapters = DESCRIPTIONS, SUITES, BUILT_IN, ADAPTERS
    best_method, usual_landmarks = "guided-mdl", 64

    present = staticmethod(presentation.present)
    local_axes = staticmethod(boundary.local_axes)
    overlays = staticmethod(overlay.overlays)
    generated = staticmethod(as_polygons.polygons)

    def __post_init__(self) -> None:
        object.__setattr__(self, "closed", _checks.flag(self.closed, "closed"))

    def __str__(self) -> str:
        return "closed" if self.closed else "open"

    def conventions(self) -> dict[str, Any]:
        return {
            "closed": self.closed,
            "spline": "uniform Catmull-Rom, reflected ends",
            "fill_rule": "non-zero",
        }

    def count_distinct(self, mean: Floats, deviations: Floats) -> int:
        """A last landmark that is the first in every shape would put a loop in a closed spline."""
        m = len(mean)
        while self.closed and m > 3 and polylines.repeats_first(mean[:m]):
            first, last = deviations[:, 0], deviations[:, m - 1]
            if np.sum((last - first) ** 2) > 1e-6 * np.sum(first**2 + last**2):
                break
            m -= 1
        return m

    def random_transforms(
        self, n: int, mean: Floats, max_rotation: float, rng: np.random.Generator
    ) -> Similarities:
        draws = rng.uniform(-1, 1, (n, 4))
        turns, sizes, shifts = draws[:, 0] * (max_rotation / 180), draws[:, 1], draws[:, 2:]
        return Similarities(plane_matrices(2.0**sizes * np.exp(1j * np.pi * turns)), diameter(mean) * shifts)

    def reproject(self, landmarks: Floats, key: Key, threads: int) -> tuple[Floats, float]:
        return reproject.put_back(landmarks, key.challenge)

    def locate(self, landmarks: Floats, key: Key, threads: int) -> Correspondence:
        placed = placement.place(landmarks, key, threads)
        errors = correspondence_errors(placed.positions, placed.true_positions, closed=self.closed)
        return Correspondence(*errors, placed.out_of_order)

    def usual_rotation(self, rotations: Floats, within: float) -> Floats:
        """The median of the most angles that an arc of twice `within` can hold."""
        starts = np.sort(-np.angle(as_complex(rotations)[:, 0]))
        twice_round = np.concatenate([starts, starts + 2 * np.pi])
        ends = np.searchsorted(twice_round, starts + 2 * within, side="right")
        first = np.argmax(ends - np.arange(len(starts)))
        return plane_matrices(np.exp(-1j * np.median(twice_round[first : ends[first]])))

    def regions(self, landmarks: Floats, resolution: int) -> PolygonSet:
        return PolygonSet.inside_splines(landmarks, self.closed, resolution)

    def boundary(self, mean: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        points = boundary.points(np.concatenate([mean[None], deviations]), self.closed)
        return points[0], points[1:]

    @classmethod
    def as_regions(cls, shapes: Any, name: str, threads: int) -> PolygonSet:
        return PolygonSet.of(shapes, name)

    @classmethod
    def screen(cls, landmarks: Floats, *, aligned: bool) -> list[Finding]:
        from .screening.landmarks import screen_landmarks

        return screen_landmarks(landmarks, aligned=aligned)

    def screened(
        self, shapes: Any, *, mirror: bool, suspects: Suspects, spell: Spelling, threads: int,
        progress: Progress | None = None,
    ) -> Screened:  # fmt: skip
        from .screening.sets import for_a_method

        return for_a_method(shapes, self.closed, mirror, suspects, spell)

    def offered(self, shapes: Any, n_landmarks: int) -> Floats:
        n_points = presentation.points_per_contour(n_landmarks)
        _checks.require_memory(48 * len(shapes) * n_points, f"resampling {len(shapes):,} outlines")
        return polylines.resample_all(shapes, n_points, np.zeros(len(shapes)), closed=self.closed)

    def project(self, shapes: Any, points: Floats, threads: int) -> Floats:
        closed = self.closed
        return np.array([
            polylines.points_at(curve, polylines.project(curve, own, closed=closed)[0], closed=closed)
            for curve, own in zip(shapes, points, strict=True)
        ])  # fmt: skip

    def moved(self, shape: Any, matrix: Floats, shift: Floats) -> Floats:
        """Resampled, since a spline through a few corners would bulge."""
        return polylines.resample(shape @ matrix + shift, splines.POINTS_PER_CONTOUR, closed=self.closed)

    def overhang(self, shape: Any, landmarks: Floats) -> float:
        return float(polylines.project(splines.drawn(landmarks, self.closed), shape, closed=False)[1].max())

    @classmethod
    def read(cls, path: Path, **options: Any) -> Shapes:
        from .readers.read import read_shapes

        return read_shapes(path, **options)

    def write(
        self, path: Path, shapes: Any, ids: Sequence[str], n_landmarks: int, *, overwrite: bool
    ) -> list[Path]:
        contours = _checks.point_sets(shapes, "contours", least_points=2)
        files.write_contours(path, contours, ids, self.closed, n_landmarks, overwrite)
        return [path]

    def draw(
        self, axes: Any, shape: Any, place: Callable[[Floats], Floats], *, filled: bool, **pen: Any
    ) -> None:
        x, y = place(splines.drawn(shape, self.closed)).T
        if filled:
            axes.fill(x, y, linewidth=0, **pen)
        else:
            axes.plot(x, y, **pen)

    def paint(self, axes: Any, mean: Floats, values: Floats, colours: Any) -> None:
        from matplotlib.collections import LineCollection

        curve = splines.drawn(mean, self.closed)
        middles = (
            (np.arange(len(curve) - 1) + 0.5) * splines.n_segments(len(mean), self.closed) / (len(curve) - 1)
        )
        values = np.interp(middles, np.arange(len(mean)), values, period=len(mean) if self.closed else None)
        edges = list(np.stack([curve[:-1], curve[1:]], axis=1))
        axes.plot(*curve.T, color="0.85", linewidth=4.5, zorder=1)
        axes.add_collection(
            LineCollection(edges, colors=colours.to_rgba(values), linewidth=3, capstyle="round")
        )
