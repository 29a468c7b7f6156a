"""Inputs for the table of every feature. Their truths are made here, so that nothing is tuned to them."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

import shapebench as sb


def leaf(n_landmarks):
    """A lopsided, lobed outline."""
    rng, angles = np.random.default_rng(1), np.linspace(0, 2 * np.pi, n_landmarks, endpoint=False)
    orders = np.arange(1, 9)[:, None]
    waves = np.concatenate([np.cos(orders * angles) / orders, np.sin(orders * angles) / orders])
    radii = 1 + 0.2 * np.cos(3 * angles) + 0.15 * np.sin(2 * angles + 1) + 0.1 * np.sin(5 * angles)
    radii = radii + 0.03 * rng.normal(size=(100, len(waves))) @ waves
    outlines = radii[..., None] * np.stack([1.5 * np.cos(angles), np.sin(angles)], axis=1)
    return sb.PointDistributionModel.fit(outlines, closed=True)


def tuber(n_vertices):
    """A lumpy solid with no symmetry."""
    rng, steps = np.random.default_rng(2), np.arange(n_vertices) + 0.5
    z, angles = 1 - 2 * steps / n_vertices, np.pi * (1 + 5**0.5) * steps
    sphere = np.stack([np.sqrt(1 - z**2) * np.cos(angles), np.sqrt(1 - z**2) * np.sin(angles), z], axis=1)
    faces = ConvexHull(sphere).simplices
    inward = np.linalg.det(sphere[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    lumps = np.exp(6 * (sphere[rng.choice(n_vertices, 16)] @ sphere.T - 1))
    radii = 1 + (rng.uniform(-0.2, 0.6, 16) + 0.06 * rng.normal(size=(40, 16))) @ lumps
    return sb.PointDistributionModel.fit(radii[..., None] * sphere * [1.5, 1, 0.7], faces=faces)


@dataclass
class Input:
    """A truth, a challenge from it, and their files. Each is made on first use, outside any timing."""

    folder: Path
    contours: bool
    n_shapes: int
    n_points: int  # of the truth
    n_landmarks: int
    is_small: bool

    def __str__(self):
        points = "" if self.contours else f" of {self.n_points:,} vertices"
        return f"{self.n_shapes:,} shapes{points}, {self.n_landmarks} landmarks"

    @functools.cached_property
    def truth(self):
        return (leaf if self.contours else tuber)(self.n_points)

    @functools.cached_property
    def key(self):
        return sb.generate(self.truth, n_shapes=self.n_shapes, n_landmarks=self.n_landmarks, rng=0)[1]

    @property
    def told(self):
        return self.key.challenge.kind.keywords

    @functools.cached_property
    def files(self):
        """A folder of truth.npz, fitted.npz, key.npz, landmarks.csv and challenge/."""
        self.folder.mkdir(parents=True)
        fitted = sb.PointDistributionModel.fit(self.truth.sample(self.n_shapes, rng=1), kind=self.truth.kind)
        sb.save_model(self.truth, self.folder / "truth.npz")
        sb.save_model(fitted, self.folder / "fitted.npz")
        sb.save_key(self.key, self.folder / "key.npz")
        sb.save_challenge(self.key.challenge, self.folder / "challenge")
        sb.save_landmarks(self.key.landmarks, self.key.challenge, self.folder / "landmarks.csv")
        return self.folder

    @property
    def given(self):
        """The challenge's shapes, as a user's own."""
        return self.files / "challenge" / ("contours.csv" if self.contours else "")

    def read(self, path):
        return sb.read_shapes(path) if self.contours else sb.read_surfaces(path)

    def samples(self, seed):
        """A file or folder of the truth's samples, which are in correspondence and in one frame."""
        return self.written("csv" if self.contours else "ply", seed)

    def written(self, format, seed=0):
        """The same in any format."""
        path = self.files / f"samples{seed}.{format}"
        if not path.exists():
            WRITERS[format](path, self.truth.sample(self.n_shapes, rng=seed), self.truth)
        return path


def _csv(path, shapes, _):
    rows = np.column_stack([np.arange(len(shapes)).repeat(shapes.shape[1]) + 1, shapes.reshape(-1, 2)])
    np.savetxt(path, rows, "%d,%.6f,%.6f", header="shape,x,y", comments="")


def _tps(path, shapes, _):
    with open(path, "w") as file:
        for i, shape in enumerate(shapes):
            np.savetxt(file, shape, "%.5f", header=f"LM={len(shape)}", footer=f"ID={i}", comments="")


def _masks(path, shapes, _):
    path.mkdir()
    for i, shape in enumerate(shapes):
        image = Image.new("L", (256, 256))
        ImageDraw.Draw(image).polygon((128 + 50 * shape).ravel().tolist(), fill=255)
        image.save(path / f"{i}.png")


def _meshes(path, shapes, truth):
    path.mkdir()
    for i, vertices in enumerate(shapes):
        trimesh.Trimesh(vertices, truth.faces, process=False).export(path / f"{i}{path.suffix}")


def _label_maps(path, shapes, truth):
    sb.save_challenge(sb.generate(truth, n_shapes=len(shapes), inputs="volumes", rng=0)[0], path)


WRITERS = {
    "csv": _csv,
    "tps": _tps,
    "npy": lambda path, shapes, _: np.save(path, shapes),
    "png": _masks,
    "ply": _meshes,
    "stl": _meshes,
    "obj": _meshes,
    "nrrd": _label_maps,
}


def inputs(folder, kind):
    """The small input and the large one."""
    sizes = {"contours": [(24, 40, 40), (1200, 100, 100)], "surfaces": [(10, 700, 96), (60, 6000, 600)]}
    return [
        Input(folder / f"{kind}{size[0]}", kind == "contours", *size, is_small=i == 0)
        for i, size in enumerate(sizes[kind])
    ]
