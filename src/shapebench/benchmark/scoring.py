"""Steps C3 and C4: from a method, or its landmarks, to a score."""

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _blas, _checks, _threads, methods
from .._types import Floats, Progress, RngLike
from ..errors import InputError
from ..model import PointDistributionModel
from ..truths import ModelLike
from .calling import call_method, method_seed
from .challenge import Inputs, Key, Split, generate
from .comparison import check_settings, compare
from .correspondence import correspondence_errors
from .landmarks import as_array, place
from .reproject import put_back
from .result import Score
from .rounds import Floor
from .turned import find_poses

ORACLE = "oracle"

_TRANSFORMS = "any rotation, no mirroring, scale log-uniform in [0.5, 2], shifts up to one diameter"


def run_method(method: methods.Method | str, key: Key, *, threads: int | None = None) -> Any:
    """Step C3: what `method` makes of its own copy of the challenge. "oracle" gives the true landmarks."""
    if method == ORACLE:
        return key.landmarks
    function = methods.get(method) if isinstance(method, str) else method
    if not callable(function):
        raise InputError(f"method must be a function or a method's name, got {type(method).__name__}")
    return call_method(function, key.challenge, method_seed(key.seed), _threads.resolve(threads))


def recover(landmarks: Floats, key: Key) -> tuple[PointDistributionModel, tuple[str, ...]]:
    """Step C4: the model of `landmarks` with the secret transforms undone, and the ids of the turned shapes.

    Those alone are re-posed. There is no Procrustes step.
    """
    poses = find_poses(landmarks, key)
    model = PointDistributionModel.fit(poses.apply(landmarks), closed=key.challenge.closed)
    return model, tuple(key.challenge.ids[i] for i in poses.turned)


def score(
    landmarks: Any,
    key: Key,
    *,
    reproject: bool = False,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    threads: int | None = None,
    floor: Floor | None = None,
    progress: Progress | None = None,
) -> Score:
    """Score (n, m, 2) `landmarks`, placed on the contours of the challenge that came with `key`.

    `rng` defaults to the key's seed, so the same landmarks always get the same score. With `reproject`,
    landmarks that lie near their contours, or in an aligned frame, are first put back on them, and the result
    says by how much they missed. The other options are those of `compare`.

    Raises:
        LandmarkError: for wrong counts, non-finite values, or landmarks off their contour.
    """
    if not isinstance(key, Key):
        raise InputError(f"key must be the Key that generate returned, got {type(key).__name__}")
    check_settings(n_samples, rounds)
    miss = None
    if _checks.flag(reproject, "reproject") and landmarks is not key.landmarks:
        given = as_array(landmarks, key.challenge)
        landmarks, mean_miss = put_back(given, key.challenge)
        miss = None if np.array_equal(given, landmarks) else mean_miss
    threads = _threads.resolve(threads)
    placed = place(landmarks, key, threads)
    steps: list[Callable[[], Any]] = [
        lambda: recover(placed.landmarks, key),
        lambda: correspondence_errors(placed.positions, placed.true_positions, closed=key.challenge.closed),
    ]
    with _blas.single_threaded_blas():
        (model, turned), errors = _threads.parallel_map(operator.call, steps, threads)
    result = compare(
        key.truth,
        model,
        n_samples=n_samples,
        rounds=rounds,
        rng=key.seed if rng is None else rng,
        threads=threads,
        floor=floor,
        progress=progress,
    )
    protocol = dataclasses.replace(
        result.protocol,
        n_shapes=len(key.landmarks),
        n_landmarks=key.challenge.n_landmarks,
        inputs=key.inputs,
        noise=key.noise,
        transforms=_TRANSFORMS,
        challenge_seed=key.seed,
        split=key.split,
    )
    return dataclasses.replace(
        result,
        protocol=protocol,
        correspondence_error=errors.overall,
        shape_errors=errors.by_shape,
        landmark_errors=errors.by_landmark,
        turned=turned,
        out_of_order=placed.out_of_order,
        reprojected=miss is not None,
        reprojection_miss=miss,
    )


def evaluate(
    method: methods.Method | str,
    truth: ModelLike,
    *,
    n_shapes: int = 800,
    n_landmarks: int | None = None,
    inputs: Inputs = "resampled",
    noise: float = 0.0,
    split: Split = "test",
    reproject: bool = False,
    n_samples: int = 2000,
    rounds: int = 50,
    rng: RngLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Score:
    """Generate a challenge from `truth`, run `method` on it, and score the result.

    `method` is a function `(contours, *, closed, n_landmarks)`, a name that `methods.get` knows, or
    "oracle". The options are those of `generate`, `score` and `compare`.
    """
    check_settings(n_samples, rounds)
    _checks.flag(reproject, "reproject")  # now, and not after the method has run
    _, key = generate(
        truth, n_shapes=n_shapes, n_landmarks=n_landmarks, inputs=inputs, noise=noise, split=split, rng=rng
    )
    landmarks = run_method(method, key, threads=threads)
    return score(
        landmarks,
        key,
        reproject=reproject,
        n_samples=n_samples,
        rounds=rounds,
        threads=threads,
        progress=progress,
    )
