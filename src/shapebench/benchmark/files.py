"""Challenges and keys as files, for methods that run elsewhere."""

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import numpy as np

from .. import _checks
from .._types import Floats
from ..errors import FormatError, InputError
from ..geometry.polylines import as_complex, as_points
from ..geometry.similarity import Similarities
from ..io import challenge_file
from ..io.archive import read_archive, write_archive
from ..io.atomic import PathLike, check_writable
from ..io.challenge_file import CONTOURS, DESCRIPTION, Format
from ..io.landmark_file import read_landmarks
from ..io.model_file import model_arrays, model_from_arrays
from ..model import MAX_LANDMARKS
from .challenge import Challenge, Inputs, Key, Split

KEY_FORMAT_VERSION = 2

_KEY_ARRAYS = (
    *("mean", "covariance", "closed", "contours", "ids", "n_landmarks"),
    *("landmarks", "factors", "shifts", "seed", "inputs", "noise"),
)
_MAX_DESCRIPTION_BYTES = 2**16


def check_challenge_folder(folder: PathLike, *, overwrite: bool) -> None:
    """Raise now what `save_challenge` would raise later."""
    if os.path.isdir(folder):
        for name in (DESCRIPTION, *CONTOURS.values()):
            check_writable(Path(folder, name), overwrite=overwrite)
    elif os.path.lexists(folder):
        raise InputError(f"{folder}: a challenge is a folder, but a file has this name")


def save_challenge(
    challenge: Challenge, folder: PathLike, *, formats: Iterable[Format] = (), overwrite: bool = False
) -> list[Path]:
    """Write contours.csv and challenge.txt into `folder`, which is made if need be, and list the files.

    Args:
        formats: "mat" adds challenge.mat, and "npz" adds challenge.npz.
        overwrite: replace a challenge that is there, in every format that it has, so that none goes stale.
    """
    if not isinstance(challenge, Challenge):
        raise InputError(
            f"challenge must be the Challenge that generate returned, got {type(challenge).__name__}"
        )
    asked = {"csv", *map(challenge_file.check_format, [formats] if isinstance(formats, str) else formats)}
    folder = Path(folder)
    check_challenge_folder(folder, overwrite=overwrite)
    wanted = [format for format, name in CONTOURS.items() if format in asked or (folder / name).exists()]
    folder.mkdir(parents=True, exist_ok=True)
    challenge_file.write_challenge(
        folder,
        challenge.contours,
        challenge.ids,
        closed=challenge.closed,
        n_landmarks=challenge.n_landmarks,
        formats=wanted,
        overwrite=overwrite,
    )
    return [folder / name for name in (DESCRIPTION, *(CONTOURS[format] for format in wanted))]


def load_challenge(folder: PathLike) -> Challenge:
    """The challenge that `save_challenge` wrote into `folder`."""
    from ..io.read import read_shapes

    path = Path(folder, DESCRIPTION)
    with open(path, "rb") as file:
        text = file.read(_MAX_DESCRIPTION_BYTES)
    try:
        fields = tomllib.loads(text.decode("utf-8-sig"))
        version = _checks.count(fields["format_version"], "format_version")
        if version > challenge_file.FORMAT_VERSION:
            raise InputError(f"challenge format version {version} needs a newer shapebench")
        closed = bool(_checks.count(fields["closed"], "closed", least=0, most=1))
        n_landmarks = _checks.count(fields["n_landmarks"], "n_landmarks", least=3, most=MAX_LANDMARKS)
        n_shapes = _checks.count(fields["n_shapes"], "n_shapes", least=2)
    except KeyError as error:
        raise FormatError(f"{path}: the description lacks {error}") from None
    except ValueError as error:
        raise FormatError(f"{path}: {error}") from None
    path = path.with_name(CONTOURS["csv"])
    shapes = read_shapes(path)
    if len(shapes) != n_shapes or len({len(shape) for shape in shapes}) > 1:
        raise FormatError(
            f"{path}: expected {n_shapes} contours of one length, got {shapes!r}; is it cut short?"
        )
    return Challenge(np.array(list(shapes)), closed, n_landmarks, tuple(shapes.ids))


def save_key(key: Key, path: PathLike, *, overwrite: bool = False) -> None:
    """Write all that scoring needs, the truth and the contours included, to exactly `path`."""
    if not isinstance(key, Key):
        raise InputError(f"key must be the Key that generate returned, got {type(key).__name__}")
    if Path(path).with_name(DESCRIPTION).exists() and Path(path).with_name(CONTOURS["csv"]).exists():
        raise InputError(
            f"{path}: the key must not be in a challenge's folder, which is what a method is given"
        )
    arrays = model_arrays(key.truth) | {
        "contours": key.challenge.contours,
        "ids": key.challenge.ids,
        "n_landmarks": key.challenge.n_landmarks,
        "landmarks": key.landmarks,
        "factors": as_points(key.transforms.factors),
        "shifts": as_points(key.transforms.shifts),
        "seed": str(key.seed),  # a seed may be wider than any of NumPy's integers
        "inputs": key.inputs,
        "noise": key.noise,
        "split": key.split,
    }
    write_archive(path, "key", KEY_FORMAT_VERSION, arrays, overwrite=overwrite)


def load_key(path: PathLike) -> Key:
    """The key that `save_key` wrote."""
    arrays = read_archive(path, "key", KEY_FORMAT_VERSION, _KEY_ARRAYS)
    try:
        truth = model_from_arrays(arrays)
        contours, landmarks = (_checks.landmarks(arrays[name], name) for name in ("contours", "landmarks"))
        factors, shifts = (as_complex(_checks.points(arrays[name], name)) for name in ("factors", "shifts"))
        ids = tuple(map(str, arrays["ids"]))
        inputs = arrays["inputs"].item()
        split = arrays.get("split", np.array("test")).item()  # version 1 had no training sets
        counts = {len(ids), len(set(ids)), len(contours), len(landmarks), len(factors), len(shifts)}
        if len(counts) > 1 or landmarks.shape[1] != truth.n_landmarks:
            raise ValueError("its arrays disagree in size")
        if inputs not in get_args(Inputs) or split not in get_args(Split) or not factors.all():
            raise ValueError("its settings are not ones that generate makes")
        n_landmarks = _checks.count(arrays["n_landmarks"].item(), "n_landmarks", least=3, most=MAX_LANDMARKS)
        seed = _checks.count(int(arrays["seed"].item()), "seed", least=0)
        noise = _checks.number(arrays["noise"].item(), "noise", least=0, most=1)
    except (TypeError, ValueError) as error:
        raise FormatError(f"{path}: a damaged key file: {error}") from None
    challenge = Challenge(_checks.frozen(contours), truth.closed, n_landmarks, ids)
    return Key(
        truth, challenge, _checks.frozen(landmarks), Similarities(factors, shifts), seed, inputs, noise, split
    )


def save_landmarks(landmarks: Any, challenge: Challenge, path: PathLike, *, overwrite: bool = False) -> None:
    """Write (n, m, 2) `landmarks` as rows of `shape,x,y`, under the ids of the challenge's contours."""
    shapes = _checks.landmarks(landmarks, "landmarks")
    if len(shapes) != len(challenge.ids):
        raise InputError(
            f"got landmarks for {len(shapes)} shapes, but the challenge has {len(challenge.ids)}"
        )
    challenge_file.write_long_csv(path, shapes, challenge.ids, overwrite=overwrite)


def load_landmarks(path: PathLike, challenge: Challenge, **options: Any) -> Floats:
    """(n, m, 2) landmarks from a file or folder, matched by id to the challenge's contours.

    The options are those of `read_shapes`.
    """
    return np.array(read_landmarks(path, challenge.ids, challenge.n_landmarks, **options))
