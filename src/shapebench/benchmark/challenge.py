"""Step C2: contours for the method, and the key that is kept from it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from .. import _checks
from .._blas import single_threaded_blas
from .._random import Stream, seed_from, stream
from .._types import Floats, RngLike
from ..errors import InputError
from ..geometry import polylines, similarity, splines
from ..io.shapes import numbered_ids
from ..model import MAX_LANDMARKS, PointDistributionModel
from ..truths import ModelLike, load_model

Inputs: TypeAlias = Literal["resampled", "control-points"]
Split: TypeAlias = Literal["test", "train"]

_NOISE_HARMONICS = 32  # boundary noise has no wave shorter than 1/32 of the contour


@dataclass(frozen=True, eq=False, repr=False)
class Challenge:
    """What a method is given. It holds no seed, transform or true landmark.

    Attributes:
        contours: (n, v, 2).
        closed: whether each contour's last point joins its first.
        n_landmarks: how many landmarks are wanted on each.
        ids: a name for each contour, used in files and in errors.
    """

    contours: Floats
    closed: bool
    n_landmarks: int
    ids: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Key:
    """What scoring needs, and a method must not see.

    Attributes:
        truth: the model that the shapes were drawn from.
        challenge: a read-only copy of the challenge.
        landmarks: (n, k, 2) true landmarks, in the contours' frames.
        transforms: from the truth's frame to each contour's.
        seed, inputs, noise, split: as given to `generate`.
    """

    truth: PointDistributionModel
    challenge: Challenge
    landmarks: Floats
    transforms: similarity.Similarities
    seed: int
    inputs: Inputs
    noise: float
    split: Split = "test"


def generate(
    truth: ModelLike,
    *,
    n_shapes: int = 800,
    n_landmarks: int | None = None,
    inputs: Inputs = "resampled",
    noise: float = 0.0,
    split: Split = "test",
    rng: RngLike = None,
) -> tuple[Challenge, Key]:
    """Draw contours from `truth`, each under a secret rotation, scale and shift.

    Args:
        truth: a model, a built-in name or a model file.
        n_shapes: how many contours.
        n_landmarks: how many landmarks the method must return; by default as many as the truth has.
        inputs: "resampled" gives points at equal arc length, from a random start if closed.
            "control-points" is the paper's protocol, in which the points given are the answer.
        noise: the rms size of a smooth random displacement of each boundary, as a share of the mean
            shape's rms radius. The true landmarks move with the boundary.
        split: "train" gives shapes for learning or tuning. They come from random streams of their own, so no
            "test" challenge holds one of them, whatever its seed.
        rng: a seed or generator; by default a fresh seed, which the key keeps. Sets of different sizes from
            one seed share no shape.
    """
    model = load_model(truth)
    n = _checks.count(n_shapes, "n_shapes", least=2)
    wanted = model.n_landmarks if n_landmarks is None else n_landmarks
    wanted = _checks.count(wanted, "n_landmarks", least=3, most=MAX_LANDMARKS)
    noise = _checks.number(noise, "noise", least=0, most=1)
    if inputs not in get_args(Inputs):
        raise InputError(f"inputs must be 'resampled' or 'control-points', got {inputs!r}")
    if split not in get_args(Split):
        raise InputError(f"split must be 'test' or 'train', got {split!r}")
    n_points = max(splines.POINTS_PER_CONTOUR, 4 * model.n_landmarks)
    _checks.require_memory(160 * n * n_points, f"a challenge of {n:,} shapes")
    seed = seed_from(rng)

    # The paper's test set draws from the seed's own streams. Every other size, and every training set, has a
    # branch to itself, so that a small set is not the start of a large one.
    branch = () if (n, split) == (800, "test") else (n, int(split == "train"))

    def source(purpose: Stream) -> np.random.Generator:
        return stream(seed, purpose, *branch)

    with single_threaded_blas():
        landmarks = model.sample(n, rng=source(Stream.SHAPES))
        knots = np.broadcast_to(np.arange(model.n_landmarks, dtype=float), landmarks.shape[:2])
        if inputs == "resampled":
            parameters = _even_parameters(landmarks, model.closed, n_points, source(Stream.STARTS))
            contours = splines.evaluate(landmarks, parameters, closed=model.closed)
        else:
            parameters, contours = knots, landmarks
        if noise:
            contours = contours + _boundary_noise(model, parameters, noise, source(Stream.NOISE))
            landmarks = landmarks + _boundary_noise(model, knots, noise, source(Stream.NOISE))

    transforms = similarity.random_similarities(n, similarity.diameter(model.mean), source(Stream.TRANSFORMS))
    contours = transforms.apply(contours)
    ids = numbered_ids(n)
    kept = Challenge(_checks.frozen(contours), model.closed, wanted, ids)
    key = Key(
        model, kept, _checks.frozen(transforms.apply(landmarks)), transforms, seed, inputs, noise, split
    )
    return Challenge(contours, model.closed, wanted, ids), key


def _even_parameters(landmarks: Floats, closed: bool, n_points: int, rng: np.random.Generator) -> Floats:
    """Spline parameters at equal arc length, which say nothing of where the landmarks are."""
    steps = splines.points_per_segment(landmarks.shape[1], closed)
    dense = splines.catmull_rom(landmarks, closed=closed, steps=steps)
    dense_parameters = np.arange(splines.n_segments(landmarks.shape[1], closed) * steps + 1) / steps
    positions = np.tile(polylines.even_positions(n_points, closed=closed), (len(dense), 1))
    if closed:
        positions += rng.random((len(dense), 1))
        positions -= positions >= 1
    for curve, row in zip(dense, positions, strict=True):
        row[:] = np.interp(row, polylines.vertex_positions(curve, closed=closed), dense_parameters)
    return positions


def _boundary_noise(
    model: PointDistributionModel, parameters: Floats, noise: float, rng: np.random.Generator
) -> Floats:
    """Each shape's displacement at `parameters`: a random Fourier series along the mean's arc length."""
    knots = polylines.vertex_positions(model.mean, closed=model.closed)
    positions = np.interp(parameters, np.arange(len(knots)), knots)
    # An open contour takes half a period, so that its two ends move independently.
    wave = np.exp(2j * np.pi * positions / (1 if model.closed else 2))
    top = _NOISE_HARMONICS * (1 if model.closed else 2)
    amplitudes = rng.standard_normal((len(parameters), 2 * top + 1, 2))
    series = np.zeros_like(wave)
    for amplitude in polylines.as_complex(amplitudes).T:
        series = series * wave + amplitude[:, None]
    radius = np.sqrt(model.mean.var(axis=0).sum())
    return polylines.as_points(series / wave**top * (noise * radius / np.sqrt(2 * (2 * top + 1))))
