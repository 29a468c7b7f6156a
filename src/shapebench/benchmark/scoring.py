"""From a method, or its landmarks, to a score."""

import dataclasses
from typing import Any

import numpy as np

from .. import _threads, methods
from .._progress import in_two_stages
from .._types import Floats, Progress, RngLike
from ..errors import InputError
from ..kind import Kind
from ..methods.registry import is_maker
from ..truths import ModelLike, load_truth
from .calling import as_array, run_method
from .challenge import STATED, Key, draw_key
from .comparison import measure
from .recovery import recover
from .result import Score
from .rounds import Floor
from .settings import Settings


def evaluate(
    method: methods.Method | str,
    truth: ModelLike,
    *,
    n_shapes: int | None = None,
    n_landmarks: int | None = None,
    inputs: str | None = None,
    max_rotation: float | None = None,
    noise: float = Settings.noise,
    split: str = Settings.split,
    reproject: bool = Settings.reproject,
    n_samples: int = Settings.n_samples,
    rounds: int | None = None,
    rng: RngLike = None,
    threads: int | None = None,
    device: str = Settings.device,
    progress: Progress | None = None,
) -> Score:
    """Generate a challenge from `truth`, run `method` on it, and score the result.

    `method` is a name that `methods.get` knows, "oracle", or a function. For curves that is called as
    `method(contours, closed=..., n_landmarks=...)`, and for surfaces as `method(surfaces, n_landmarks=...)`.
    The options are those of `generate`, `score` and `compare`.
    """
    truth, threads = load_truth(truth), _threads.resolve(threads)
    settings = Settings.of(truth, locals())
    key = draw_key(truth, settings, threads)
    placing, scoring = in_two_stages(progress)
    landmarks = run_method(method, key, threads=threads, progress=placing)
    result = score_landmarks(landmarks, key, settings, threads, None, scoring)[0]
    if truth.made_by is None:
        return result
    names = methods.name_of(method), method if isinstance(method, str) else None
    return dataclasses.replace(result, made_truth=is_maker(truth.made_by, *names))


def score(
    landmarks: Any,
    key: Key,
    *,
    reproject: bool = Settings.reproject,
    n_samples: int = Settings.n_samples,
    rounds: int | None = None,
    rng: RngLike = None,
    threads: int | None = None,
    device: str = Settings.device,
    floor: Floor | None = None,
    progress: Progress | None = None,
) -> Score:
    """Score (n, m, d) `landmarks`, placed on the shapes of the challenge that came with `key`.

    `rng` defaults to the key's seed, so the same landmarks always get the same score. With `reproject`,
    landmarks that lie near their shapes, or in an aligned frame, are first put back on them, and the result
    says by how much they missed. The other options are those of `compare`.

    Raises:
        LandmarkError: for wrong counts, non-finite values, or landmarks off their shape.
    """
    if not isinstance(key, Key):
        raise InputError(f"key must be the Key that generate returned, got {type(key).__name__}")
    rng = key.seed if rng is None else rng
    settings = Settings.of(key.truth, locals())
    return score_landmarks(landmarks, key, settings, _threads.resolve(threads), floor, progress)[0]


def score_landmarks(
    returned: Any, key: Key, settings: Settings, threads: int, floor: Floor | None, progress: Progress | None
) -> tuple[Score, Floats, Kind]:
    """Steps C4 and C5. Returns the score, the landmarks as they were scored, and the kind of their model."""
    kind, landmarks, miss = key.truth.kind, returned, None
    if returned is not key.landmarks:  # on curves the oracle has the truth's count, whatever was asked for
        landmarks = given = as_array(returned, key.challenge)
        if settings.reproject:
            landmarks, mean_miss = kind.reproject(given, key, threads)
            miss = None if np.array_equal(given, landmarks) else mean_miss
    correspondence = kind.locate(landmarks, key, threads)
    model, turned = recover(landmarks, key, threads)
    result = measure(key.truth, model, settings, threads, floor, progress)
    turns = "any rotation" if key.max_rotation == 180 else f"rotations up to {key.max_rotation:g} degrees"
    protocol = dataclasses.replace(
        result.protocol,
        n_shapes=len(key.landmarks),
        n_landmarks=key.challenge.n_landmarks,
        transforms=f"{turns}, no mirroring, scale log-uniform in [0.5, 2], shifts up to one diameter",
        challenge_seed=key.seed,
        **{name: getattr(key, name) for name in STATED},
    )
    result = dataclasses.replace(
        result,
        protocol=protocol,
        correspondence_error=float(correspondence.landmark_errors.mean()),
        **correspondence._asdict(),
        turned=turned,
        reprojected=miss is not None,
        reprojection_miss=miss,
    )
    return result, landmarks, model.kind
