"""Step C2 for curves: from a truth's samples to the contours that a method is given."""

from collections.abc import Callable

import numpy as np

from .. import _checks
from .._random import Stream
from .._types import Floats
from ..alignment import Similarities, as_complex, as_points
from ..benchmark.settings import Settings
from ..model import PointDistributionModel
from . import polylines, splines

_NOISE_HARMONICS = 32  # boundary noise has no wave shorter than 1/32 of the contour


def points_per_contour(n_landmarks: int) -> int:
    return max(splines.POINTS_PER_CONTOUR, 4 * n_landmarks)


def present(
    truth: PointDistributionModel,
    landmarks: Floats,
    transforms: Similarities,
    settings: Settings,
    streams: Callable[[Stream], np.random.Generator],
    threads: int,
) -> tuple[Floats, Floats]:
    """The contours, and the true landmarks, which move with any noise."""
    n_points = points_per_contour(truth.n_landmarks)
    _checks.require_memory(160 * len(landmarks) * n_points, f"a challenge of {len(landmarks):,} shapes")
    knots = np.broadcast_to(np.arange(truth.n_landmarks, dtype=float), landmarks.shape[:2])
    parameters, contours = knots, landmarks
    if settings.inputs == "resampled":
        parameters = _even_parameters(landmarks, truth.closed, n_points, streams(Stream.STARTS))
        contours = splines.evaluate(landmarks, parameters, closed=truth.closed)
    if settings.noise:
        contours = contours + _boundary_noise(truth, parameters, settings.noise, streams(Stream.NOISE))
        landmarks = landmarks + _boundary_noise(truth, knots, settings.noise, streams(Stream.NOISE))
    contours = transforms.apply(contours)
    contours.flags.writeable = False
    return contours, transforms.apply(landmarks)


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
    for amplitude in as_complex(amplitudes).T:
        series = series * wave + amplitude[:, None]
    radius = np.sqrt(model.mean.var(axis=0).sum())
    return as_points(series / wave**top * (noise * radius / np.sqrt(2 * (2 * top + 1))))
