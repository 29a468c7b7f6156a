"""Step C2: shapes for the method, and the key that is kept from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _checks, alignment
from .._blas import single_threaded_blas
from .._random import Stream, stream
from .._types import Floats, RngLike
from ..io.shapes import numbered_ids
from ..kind import Kind, OfKind
from ..model import PointDistributionModel
from ..truths import ModelLike, load_model
from .settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Challenge(OfKind):
    """What a method is given. It holds no seed, transform or true landmark.

    Attributes:
        shapes: also under their kind's word for them. For curves that is `contours`, of shape (n, v, 2).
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
        landmarks: (n, k, d) true landmarks, in the shapes' own frames.
        transforms: from the truth's frame to each shape's.
        seed, inputs, noise, split: as given to `generate`.
    """

    truth: PointDistributionModel
    challenge: Challenge
    landmarks: Floats
    transforms: alignment.Similarities
    seed: int
    inputs: str
    noise: float
    split: str


def generate(
    truth: ModelLike,
    *,
    n_shapes: int | None = None,
    n_landmarks: int | None = None,
    inputs: str | None = None,
    noise: float = Settings.noise,
    split: str = Settings.split,
    rng: RngLike = None,
) -> tuple[Challenge, Key]:
    """Draw shapes from `truth`, each under a secret rotation, scale and shift.

    Args:
        truth: a model, a built-in name or a model file.
        n_shapes: how many; 800 by default, for curves.
        n_landmarks: how many landmarks the method must return; by default as many as the truth has.
        inputs: for curves, "resampled" (the default) gives points at equal arc length, from a random start
            if closed. "control-points" is the paper's protocol, whose points are the answer.
        noise: the rms size of a smooth random displacement of each boundary, as a share of the mean
            shape's rms radius. The true landmarks move with the boundary.
        split: "train" gives shapes for learning or tuning. They come from random streams of their own, so no
            "test" challenge holds one of them, whatever its seed.
        rng: a seed or generator; by default a fresh seed, which the key keeps. Sets of different sizes from
            one seed share no shape.
    """
    truth = load_model(truth)
    key = draw_key(truth, Settings.of(truth, locals()))
    return replace(key.challenge, shapes=key.challenge.shapes.copy()), key


@single_threaded_blas()
def draw_key(truth: PointDistributionModel, settings: Settings) -> Key:
    n, kind = settings.n_shapes, truth.kind
    # The paper's test set draws from the seed's own streams. Every other size, and every training set, has a
    # branch to itself, so that a small set is not the start of a large one.
    branch = () if (n, settings.split) == (800, "test") else (n, int(settings.split == "train"))

    def streams(purpose: Stream) -> np.random.Generator:
        return stream(settings.seed, purpose, *branch)

    shapes, landmarks = kind.present(truth, truth.sample(n, rng=streams(Stream.SHAPES)), settings, streams)
    transforms = kind.random_transforms(n, alignment.diameter(truth.mean), streams(Stream.TRANSFORMS))
    challenge = Challenge(
        kind.moved(shapes, transforms), kind.disclosed(), settings.n_landmarks, numbered_ids(n)
    )
    landmarks = _checks.frozen(transforms.apply(landmarks))
    return Key(
        truth,
        challenge,
        landmarks,
        transforms,
        settings.seed,
        settings.inputs,
        settings.noise,
        settings.split,
    )
