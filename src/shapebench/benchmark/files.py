"""Challenges and keys as files, for methods that run elsewhere."""

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks, kinds
from .._types import Floats
from ..alignment import Similarities, as_complex, plane_matrices
from ..errors import FormatError, InputError, NewerFormatError
from ..io import challenge_file
from ..io.archive import blaming, read_archive, write_archive
from ..io.atomic import PathLike, check_writable
from ..io.challenge_file import DESCRIPTION
from ..io.landmark_file import read_landmarks, write_long_csv
from ..io.model_file import model_arrays, model_from_arrays
from ..kind import Kind
from .challenge import STATED, Challenge, Key
from .settings import Settings

KEY_FORMAT_VERSION = 3

_MAX_DESCRIPTION_BYTES = 2**16


def check_challenge_folder(folder: PathLike, kind: Kind, *, overwrite: bool) -> None:
    """Raise now what `save_challenge` would raise later."""
    if os.path.isdir(folder):
        for name in (DESCRIPTION, *kind.files.values()):
            check_writable(Path(folder, name), overwrite=overwrite)
    elif os.path.lexists(folder):
        raise InputError(f"{folder}: a challenge is a folder, but a file has this name")


def _shapes_file(kind: Kind) -> str:
    """The one that every challenge's folder has."""
    return next(iter(kind.files.values()))


def save_challenge(
    challenge: Challenge, folder: PathLike, *, formats: Iterable[str] = (), overwrite: bool = False
) -> list[Path]:
    """Write challenge.txt and the shapes into `folder`, made if need be, and list the files.

    Args:
        formats: "npz" adds challenge.npz, and for curves "mat" adds challenge.mat. Curves always get
            contours.csv, and surfaces a file each and project.swproj.
        overwrite: replace a challenge that is there, in every format that it has, so that none goes stale.
    """
    if not isinstance(challenge, Challenge):
        raise InputError(
            f"challenge must be the Challenge that generate returned, got {type(challenge).__name__}"
        )
    kind, folder = challenge.kind, Path(folder)
    asked = [
        _checks.choice(f, "format", kind.files) for f in ([formats] if isinstance(formats, str) else formats)
    ]
    check_challenge_folder(folder, kind, overwrite=overwrite)
    wanted = [
        format
        for format, name in kind.files.items()
        if format in asked or name == _shapes_file(kind) or (folder / name).exists()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    return challenge_file.write_challenge(
        folder,
        kind,
        challenge.shapes,
        challenge.ids,
        n_landmarks=challenge.n_landmarks,
        formats=wanted,
        overwrite=overwrite,
    )


def load_challenge(folder: PathLike) -> Challenge:
    """The challenge that `save_challenge` wrote into `folder`."""
    path = Path(folder, DESCRIPTION)
    with open(path, "rb") as file:
        text = file.read(_MAX_DESCRIPTION_BYTES)
    with blaming(path, "description"):
        fields = tomllib.loads(text.decode("utf-8-sig"))
        version = _checks.count(fields["format_version"], "format_version")
        NewerFormatError.check(version, challenge_file.FORMAT_VERSION, f"{path}: challenge")
        kind = kinds.from_arrays(fields)
        n_landmarks = _checks.count(fields["n_landmarks"], "n_landmarks", least=3, most=kind.max_landmarks)
        n_shapes = _checks.count(fields["n_shapes"], "n_shapes", least=2)
    path = path.with_name(_shapes_file(kind))
    shapes, ids = kind.read_challenge(path)
    if len(ids) != n_shapes:
        raise FormatError(f"{path}: expected {n_shapes} {kind.noun}s, got {len(ids)}; is it cut short?")
    return Challenge(shapes, kind, n_landmarks, ids)


def save_key(key: Key, path: PathLike, *, overwrite: bool = False) -> None:
    """Write all that scoring needs, the truth and the shapes included, to exactly `path`."""
    if not isinstance(key, Key):
        raise InputError(f"key must be the Key that generate returned, got {type(key).__name__}")
    if (
        Path(path).with_name(DESCRIPTION).exists()
        and Path(path).with_name(_shapes_file(key.truth.kind)).exists()
    ):
        raise InputError(
            f"{path}: the key must not be in a challenge's folder, which is what a method is given"
        )
    arrays = {
        **model_arrays(key.truth),
        **key.truth.kind.to_arrays(key.challenge.shapes),
        "ids": key.challenge.ids,
        "n_landmarks": key.challenge.n_landmarks,
        "landmarks": key.landmarks,
        **({} if key.points is key.landmarks else {"points": key.points}),
        "matrices": key.transforms.matrices,
        "shifts": key.transforms.shifts,
        "seed": str(key.seed),  # a seed may be wider than any of NumPy's integers
        **{name: getattr(key, name) for name in STATED},
    }
    write_archive(path, "key", KEY_FORMAT_VERSION, arrays, overwrite=overwrite)


def load_key(path: PathLike) -> Key:
    """The key that `save_key` wrote."""
    arrays = read_archive(path, "key", KEY_FORMAT_VERSION)
    with blaming(path, "key"):
        if "factors" in arrays:  # version 1 held each transform as a complex number, and had no training sets
            factors = as_complex(_checks.points(arrays["factors"], "factors"))
            arrays = {"matrices": plane_matrices(factors), "split": np.array("test"), **arrays}
        if arrays["format_version"] < 3:
            arrays["max_rotation"] = np.array(180.0)
        truth = model_from_arrays(arrays)
        stated = {name: arrays[name].item() for name in ("n_landmarks", *STATED)}
        settings, d = Settings.of(truth, stated | {"rng": int(arrays["seed"].item())}), truth.kind.dimension
        shapes, ids = truth.kind.from_arrays(arrays), tuple(map(str, arrays["ids"]))
        points = landmarks = _checks.landmarks(arrays["landmarks"], "landmarks", dimension=d)
        if "points" in arrays:
            points = _checks.landmarks(arrays["points"], "points", dimension=d)
        matrices = np.array(_checks.point_sets(arrays["matrices"], "matrices", dimension=d))
        shifts = _checks.points(arrays["shifts"], "shifts", dimension=d)
        counts = set(map(len, (ids, set(ids), shapes, landmarks, points, matrices, shifts)))
        sizes = truth.n_landmarks, settings.n_landmarks
        if len(counts) > 1 or points.shape[1] != sizes[0] or landmarks.shape[1] not in sizes:
            raise ValueError("its arrays disagree in size")
        if not (np.linalg.det(matrices) > 0).all():
            raise ValueError("its transforms are not ones that generate makes")
    challenge = Challenge(shapes, truth.kind.disclosed(), settings.n_landmarks, ids)
    return Key.of(truth, challenge, landmarks, points, Similarities(matrices, shifts), settings)


def save_landmarks(landmarks: Any, challenge: Challenge, path: PathLike, *, overwrite: bool = False) -> None:
    """Write (n, m, d) `landmarks` as rows of `shape,x,y`, under the ids of the challenge's shapes."""
    shapes = _checks.landmarks(landmarks, "landmarks", dimension=challenge.kind.dimension)
    if len(shapes) != len(challenge.ids):
        raise InputError(
            f"got landmarks for {len(shapes)} shapes, but the challenge has {len(challenge.ids)}"
        )
    write_long_csv(path, shapes, challenge.ids, overwrite=overwrite)


def load_landmarks(path: PathLike, challenge: Challenge, **options: Any) -> Floats:
    """(n, m, d) landmarks from a file or folder, matched by id to the challenge's shapes.

    The options are those of `read_shapes`.
    """
    return np.array(read_landmarks(path, challenge.kind, challenge.ids, challenge.n_landmarks, **options))
