"""`shapebench generate` and `shapebench score`: the benchmark for a method that runs elsewhere."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._text import printable, some
from ..benchmark import files, scoring
from ..benchmark.challenge import generate as generate_challenge
from ..benchmark.settings import SPLITS, Settings
from ..errors import InputError, LandmarkError
from ..io import challenge_file
from ..io.atomic import check_writable
from ..methods.registry import is_maker
from ..truths import load_model
from . import options, output
from .options import argument, choice, option


def _key_path(folder: Path, key: Path | None) -> Path:
    if key is None:
        named = folder if folder.name not in ("", "..") else folder.resolve()
        key = named.parent / f"{named.name}.key.npz"
    if any(place.is_relative_to(folder.resolve()) for place in (key.resolve(), key.parent.resolve())):
        raise InputError(f"{key}: the key must not be inside {folder}, which is what a method is given")
    return key


def generate(
    *,
    model: str = options.MODEL,
    out: Path = option("-o --out", "DIR", "The folder for the challenge.", ...),
    key: Path | None = option("--key", "FILE", "Where the key goes; by default DIR.key.npz, beside DIR."),
    formats: list[str] | None = choice(
        "--format", challenge_file.formats(), "Write this beside the CSV or the meshes; may be repeated."
    ),
    shapes: int | None = option(
        "--shapes", "N", f"Shapes in the challenge; {options.usual('n_shapes')}.", min=2
    ),
    challenge: dict[str, Any],
    noise: float = option("--noise", "SHARE", options.NOISE, Settings.noise, min=0, max=1),
    split: str = choice(
        "--split", SPLITS, "train: for learning or tuning; no test holds its shapes.", Settings.split
    ),
    seed: int | None = options.SEED,
    threads: int | None = options.THREADS,
    overwrite: bool = options.OVERWRITE,
    as_json: bool = options.JSON,
) -> None:
    """Write a challenge for any program and, apart from it, the key.

    The seed is fresh unless given, and only the key keeps it.
    """
    key, truth = _key_path(out, key), load_model(model)
    files.check_challenge_folder(out, truth.kind, overwrite=overwrite)
    # If the key's folder is above the challenge's, it may be made along with that.
    if os.path.lexists(key) or not out.resolve().is_relative_to(key.parent.resolve()):
        check_writable(key, overwrite=overwrite)
    made, secret = generate_challenge(
        truth, n_shapes=shapes, noise=noise, split=split, rng=seed, threads=threads, **challenge
    )
    written = files.save_challenge(made, out, formats=formats or (), overwrite=overwrite)
    files.save_key(secret, key, overwrite=overwrite)
    if as_json:
        wanted = {"n_shapes": len(made.ids), **made.kind.keywords, "n_landmarks": made.n_landmarks}
        output.print_json(
            {"challenge": str(out), "files": list(map(str, written)), "key": str(key), **wanted}
        )
        return
    output.say(f"{len(made.ids)} {made.kind} {made.kind.noun}s; {made.n_landmarks} landmarks wanted on each")
    output.say(printable(f"challenge: {out} ({some([path.name for path in written], 4)})"))
    output.say(printable(f"key:       {key} (keep it from the method)"))


def score(
    *,
    landmarks: Path = argument("LANDMARKS", "A file of landmarks, or a folder with one for each shape."),
    key: Path = option("--key", "KEY", "The key that generate wrote.", ...),
    reproject: bool = options.REPROJECT,
    sampling: dict[str, Any],
    as_json: bool = options.JSON,
    reading: dict[str, Any],
) -> None:
    """Score the landmarks that a program placed on a challenge.

    Shapes are matched by id. The seed is the key's unless given.
    """
    secret = files.load_key(key)
    points = files.load_landmarks(landmarks, secret.challenge, **reading)
    with output.progress_bar("scoring") as progress:
        try:
            result = scoring.score(points, secret, reproject=reproject, progress=progress, **sampling)
        except LandmarkError as error:
            raise LandmarkError(
                f"{landmarks}: {error}\nCheck too that {key} is this challenge's key."
            ) from None
    # The file's name is all that says which method placed the landmarks.
    result = dataclasses.replace(result, made_truth=is_maker(result.truth_made_by, landmarks.stem))
    assert result.shape_errors is not None
    worst = np.argsort(-result.shape_errors, kind="stable")[:3]
    named = ", ".join(f"{secret.challenge.ids[i]} {result.shape_errors[i]:.4f}" for i in worst)
    notes = [printable(f"largest corr_err: {named}")]
    output.print_score(str(landmarks), result, heading="landmarks", as_json=as_json, notes=notes)
