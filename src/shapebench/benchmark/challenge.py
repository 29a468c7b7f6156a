"""Step C2: shapes for the method, and the key that is kept from it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _threads, alignment
from .._blas import single_threaded_blas
from .._random import Stream, stream
from .._types import Floats, RngLike
from ..io.shapes import numbered_ids
from ..kind import Kind, OfKind
from ..model import PointDistributionModel
from ..truths import ModelLike, load_truth
from .settings import Settings

STATED = ("inputs", "max_rotation", "noise", "split")  # the settings that a key keeps, beside the seed


@dataclass(frozen=True, eq=False, repr=False)
class Challenge(OfKind):
    """What a method is given. It holds no seed, transform or true landmark.

    Attributes:
        shapes: also under their kind's word for them. For curves that is `contours`, of shape (n, v, 2).
            `surfaces` is a sequence of `Mesh` or of `Volume`, or an (n, p, 3) array of point clouds.
        kind: with only what a method is told, which can be read here too. For curves that is `closed`.
        n_landmarks: how many landmarks are wanted on each shape.
        ids: a name for each shape, used in files and in errors.
    """

    shapes: Any
    kind: Kind
    n_landmarks: int
    ids: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        if (kind := vars(self).get("kind")) and name == f"{kind.noun}s":
            return self.shapes
        return super().__getattr__(name)


@dataclass(frozen=True, eq=False, repr=False)
class Key:
    """What scoring needs, and a method must not see.

    Attributes:
        truth: the model that the shapes were drawn from.
        challenge: a read-only copy of the challenge.
        landmarks: (n, m, d) true landmarks, in the shapes' own frames: the oracle's answer.
        points: (n, k, d) the truth's own landmarks, likewise. On curves they are the same as `landmarks`, and
            on surfaces they are the true vertices.
        transforms: from the truth's frame to each shape's.
        seed, inputs, max_rotation, noise, split: as given to `generate`.
    """

    truth: PointDistributionModel
    challenge: Challenge
    landmarks: Floats
    points: Floats
    transforms: alignment.Similarities
    seed: int
    inputs: str
    max_rotation: float
    noise: float
    split: str

    @classmethod
    def of(
        cls, truth: PointDistributionModel, challenge: Challenge, landmarks: Floats, points: Floats,
        transforms: alignment.Similarities, settings: Settings,
    ) -> Self:  # fmt: skip
        landmarks.flags.writeable = points.flags.writeable = False
        stated = {name: getattr(settings, name) for name in ("seed", *STATED)}
        return cls(truth, challenge, landmarks, points, transforms, **stated)


def generate(
    truth: ModelLike,
    *,
    n_shapes: int | None = None,
    n_landmarks: int | None = None,
    inputs: str | None = None,
    max_rotation: float | None = None,
    noise: float = Settings.noise,
    split: str = Settings.split,
    rng: RngLike = None,
    threads: int | None = None,
) -> tuple[Challenge, Key]:
    """Draw shapes from `truth`, each under a secret rotation, scale and shift.

    Args:
        truth: a model, a built-in name or a model file.
        n_shapes: how many; by default 800 curves or 200 surfaces.
        n_landmarks: how many landmarks the method must return; by default as many as a truth of
            curves has, and 512 on surfaces.
        inputs: for curves, "resampled" (the default) gives points at equal arc length, from a random start
            if closed. "control-points" is the paper's protocol, whose points are the answer. For surfaces,
            "meshes" (the default) gives each a triangulation of its own; or "point-clouds", or "volumes".
        max_rotation: the largest secret rotation, in degrees; by default 180 for curves and 30 for surfaces.
        noise: the rms size of a smooth random displacement of each boundary, as a share of the mean
            shape's rms radius. The true landmarks move with the boundary.
        split: "train" gives shapes for learning or tuning. They come from random streams of their own, so no
            "test" challenge holds one of them, whatever its seed.
        rng: a seed or generator; by default a fresh seed, which the key keeps. Sets of different sizes from
            one seed share no shape.
        threads: by default, all the CPUs that the process may use. The result does not depend on it.
    """
    truth = load_truth(truth)
    key = draw_key(truth, Settings.of(truth, locals()), _threads.resolve(threads))
    return replace(key.challenge, shapes=key.challenge.shapes.copy()), key


@single_threaded_blas()
def draw_key(truth: PointDistributionModel, settings: Settings, threads: int) -> Key:
    n, kind = settings.n_shapes, truth.kind
    # The paper's test set draws from the seed's own streams. Every other size, and every training set, has a
    # branch to itself, so that a small set is not the start of a large one.
    branch = () if (n, settings.split) == (800, "test") else (n, int(settings.split == "train"))

    def streams(purpose: Stream) -> np.random.Generator:
        return stream(settings.seed, purpose, *branch)

    samples = truth.sample(n, rng=streams(Stream.SHAPES))
    transforms = kind.random_transforms(n, truth.mean, settings.max_rotation, streams(Stream.TRANSFORMS))
    shapes, points = kind.present(truth, samples, transforms, settings, streams, threads)
    challenge = Challenge(shapes, kind.disclosed(), settings.n_landmarks, numbered_ids(n))
    landmarks = kind.oracle(truth, points, settings.n_landmarks)
    return Key.of(truth, challenge, landmarks, points, transforms, settings)
