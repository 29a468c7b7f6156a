"""A whole kind of shape, as small as one can be: upright boxes in 3D, whose landmarks are their corners.

A method is given the corners in a random order. The tests use it to show that shared code knows no curves.
"""

import itertools
from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from scipy.spatial.transform import Rotation

import shapebench as sb
from shapebench._random import Stream
from shapebench.alignment import Similarities
from shapebench.io.landmark_file import write_long_csv
from shapebench.kind import Correspondence, Kind
from shapebench.overlap import raster
from shapebench.overlap.kernels import LANES, compilation, staging
from shapebench.overlap.kernels.vectors import aligned, moved, pointer
from shapebench.overlap.regions import Regions

CORNERS = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
NORMALS = np.concatenate([np.eye(3), -np.eye(3)])
SIDE = 16  # boxes with whole corners from 0 to this are rasterised, on rays along x


def by_octant(bricks, *, n_landmarks):
    """The baseline: each landmark is the corner that lies furthest in its direction."""
    return np.take_along_axis(bricks, (bricks @ CORNERS.T).argmax(axis=1)[..., None], axis=1)


@compilation.kernel
def _stage(ends, counts, first, depths, stage, items, hulls, offsets, areas, claimed):
    rows, ready = offsets.shape[1] - 1, np.int64(0)
    for k in range(len(counts)):
        own, group = moved(pointer(ends), k * ends.shape[1]), (first + k) // LANES
        ready, _ = staging.stage_shape(
            own, counts[k], k % LANES, 0, rows, 1, pointer(depths), aligned(stage), ready
        )
        if k % LANES == LANES - 1 or k == len(counts) - 1:
            results = pointer(items), pointer(hulls), moved(pointer(offsets), group * (rows + 1))
            totals = moved(pointer(areas), group * LANES), pointer(claimed), len(hulls) // 2 - 1
            staging.close_group(rows, pointer(depths), aligned(stage), *results, *totals)


@dataclass
class Boxes(Regions):
    corners: np.ndarray

    def __len__(self):
        return len(self.corners)

    def take(self, indices):
        return Boxes(self.corners[indices])

    def boxes(self):
        return np.hstack([self.corners.min(axis=1), self.corners.max(axis=1)])

    def paired(self, other, threads):
        a, b = self.boxes(), other.boxes()
        both = (np.minimum(a, b)[:, 3:] - np.maximum(a, b)[:, :3]).clip(0).prod(axis=1)
        return 1 - both / (sum(np.ptp(side.corners, axis=1).prod(axis=1) for side in (self, other)) - both)

    @classmethod
    def plan(cls, pilots, noise):
        whole = all(np.isin(pilot.corners, range(SIDE + 1)).all() for pilot in pilots)
        return (
            SimpleNamespace(
                rows=SIDE**2, heights=np.ones((SIDE**2, 1), int), most_refinement=1, is_rough=False
            )
            if whole
            else None
        )

    @classmethod
    def rasterise(cls, sets, plan, threads):
        def fill(k, part, out):
            boxes = sets[k].take(part).boxes().astype(int)
            ends, counts = np.zeros((len(boxes), 2 * plan.rows), np.int32), []
            for own, (x, y, z, to_x, to_y, to_z) in zip(ends, boxes, strict=True):
                keys = 2 * np.add.outer(np.arange(y, to_y) * SIDE, np.arange(z, to_z)).ravel()
                counts.append(2 * len(keys))
                own[: counts[-1]] = [*(keys << 16 | 1000 * x), *((keys + 1) << 16 | 1000 * to_x)]
            results = out.items, out.hulls, out.offsets, out.areas, out.claimed
            _stage(ends, np.array(counts), part.start, *staging.empty_stage(plan.rows, 1), *results)

        made = raster.filled([len(boxes) for boxes in sets], plan.rows, 1, fill, threads)
        return [(spans, np.ones(len(spans), np.float32)) for spans in made]


@dataclass(frozen=True)
class Brick(Kind):
    mortar: float | None = None  # added on every side of a region; a method is not told it

    noun, dimension, max_landmarks, input_modes, resolutions = "brick", 3, 8, ("shuffled",), (1, 1)
    defaults: ClassVar = {
        "n_shapes": 40,
        "inputs": "shuffled",
        "max_rotation": 5,
        "rounds": 2,
        "resolution": 1,
    }
    max_points, error_unit = 8, "the corners"
    files: ClassVar = {"csv": "bricks.csv"}
    methods: ClassVar = {"by-octant": "bricks:by_octant"}

    def __str__(self):
        return "upright"

    def present(self, truth, landmarks, transforms, settings, streams, threads):
        landmarks = transforms.apply(landmarks)
        return np.array(list(map(streams(Stream.STARTS).permutation, landmarks))), landmarks

    def random_transforms(self, n, mean, max_rotation, rng):
        return Similarities(
            Rotation.from_rotvec(rng.normal(0, 0.05, (n, 3))).as_matrix(), rng.normal(size=(n, 3))
        )

    def locate(self, landmarks, key, threads):
        distances = np.linalg.norm(landmarks[:, :, None] - key.landmarks[:, None], axis=-1)
        if distances.min(axis=2).max() > 1e-9:
            raise sb.LandmarkError("a landmark is no corner")
        wrong = distances.argmin(axis=2) != range(8)
        return Correspondence(wrong.mean(axis=1), wrong.mean(axis=0))

    def usual_rotation(self, rotations, within):
        each = Rotation.from_matrix(rotations)
        return rotations[np.argmax([((each * one.inv()).magnitude() < within).sum() for one in each])]

    def regions(self, landmarks, resolution):
        return Boxes(landmarks + self.mortar * np.sign(landmarks - landmarks.mean(axis=1, keepdims=True)))

    def boundary(self, mean, deviations):
        to_faces = (NORMALS @ CORNERS.T > 0) / 4
        return to_faces @ mean, to_faces @ deviations

    def local_axes(self, boundary):
        return NORMALS[:, None], np.ones(6)

    @classmethod
    def as_regions(cls, shapes, name, threads):
        return Boxes(np.array(shapes, float))

    @classmethod
    def read(cls, path):
        rows = np.loadtxt(path, str, delimiter=",", skiprows=1).reshape(-1, 8, 4)
        return sb.Shapes(rows[..., 1:].astype(float), rows[:, 0, 0], dimension=3)

    def write(self, path, shapes, ids, n_landmarks, *, overwrite):
        write_long_csv(path, shapes, ids, overwrite=overwrite)
        return [path]

    def draw(self, axes, shape, place, *, filled, **pen):
        (axes.fill if filled else axes.plot)(*place(shape).T[:2], **pen)

    def paint(self, axes, mean, values, colours):
        axes.scatter(*mean.T[:2], c=colours.to_rgba(values))
