"""`shapebench generate` and `shapebench score`: the benchmark for a method that runs elsewhere."""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from .._text import printable
from ..benchmark import challenge, files, scoring
from ..benchmark.settings import SPLITS, Settings
from ..errors import InputError, LandmarkError
from ..io import challenge_file
from ..io.atomic import check_writable
from ..truths import load_model
from . import options, output
from .reading import reads_shapes


def _key_path(folder: Path, key: Path | None) -> Path:
    if key is None:
        named = folder if folder.name not in ("", "..") else folder.resolve()
        key = named.parent / f"{named.name}.key.npz"
    if any(place.is_relative_to(folder.resolve()) for place in (key.resolve(), key.parent.resolve())):
        raise InputError(f"{key}: the key must not be inside {folder}, which is what a method is given")
    return key


def generate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A built-in truth or a model file.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The folder for the challenge.")],
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where the key goes; by default DIR.key.npz, beside DIR."),
    ] = None,
    formats: Annotated[
        list[str] | None,
        options.choice("--format", challenge_file.formats(), "Write this as well as CSV; may be repeated."),
    ] = None,
    shapes: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help=f"Shapes in the challenge; {options.usual('n_shapes')}."),
    ] = None,
    landmarks: options.Landmarks = None,
    inputs: options.Inputs = None,
    noise: Annotated[
        float,
        typer.Option(
            min=0, max=1, metavar="SHARE", help="Boundary noise, as a share of the shape's rms radius."
        ),
    ] = Settings.noise,
    split: Annotated[
        str,
        options.choice(
            "--split", SPLITS, "train: shapes for learning or tuning, which no test challenge holds."
        ),
    ] = Settings.split,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a challenge for any program and, apart from it, the key.

    The seed is fresh unless given, and only the key keeps it.
    """
    key, truth = _key_path(out, key), load_model(model)
    files.check_challenge_folder(out, truth.kind, overwrite=overwrite)
    # If the key's folder is above the challenge's, it may be made along with that.
    if os.path.lexists(key) or not out.resolve().is_relative_to(key.parent.resolve()):
        check_writable(key, overwrite=overwrite)
    made, secret = challenge.generate(
        truth, n_shapes=shapes, n_landmarks=landmarks, inputs=inputs, noise=noise, split=split, rng=seed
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
    output.say(printable(f"challenge: {out} ({', '.join(path.name for path in written)})"))
    output.say(printable(f"key:       {key} (keep it from the method)"))


@reads_shapes
def score(
    landmarks: Annotated[
        Path,
        typer.Argument(metavar="LANDMARKS", help="A file of landmarks, or a folder with one for each shape."),
    ],
    key: Annotated[Path, typer.Option("--key", metavar="KEY", help="The key that generate wrote.")],
    reproject: options.Reproject = False,
    samples: options.Samples = Settings.n_samples,
    rounds: options.Rounds = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Score the landmarks that a program placed on a challenge.

    Shapes are matched by id. The seed is the key's unless given.
    """
    secret = files.load_key(key)
    points = files.load_landmarks(landmarks, secret.challenge, **reading)
    with output.progress_bar("scoring") as progress:
        try:
            result = scoring.score(
                points,
                secret,
                reproject=reproject,
                n_samples=samples,
                rounds=rounds,
                rng=seed,
                threads=threads,
                progress=progress,
            )
        except LandmarkError as error:
            raise LandmarkError(
                f"{landmarks}: {error}\nCheck too that {key} is this challenge's key."
            ) from None
    assert result.shape_errors is not None
    worst = np.argsort(-result.shape_errors, kind="stable")[:3]
    named = ", ".join(f"{secret.challenge.ids[i]} {result.shape_errors[i]:.4f}" for i in worst)
    notes = [printable(f"largest corr_err: {named}")]
    output.print_score(str(landmarks), result, heading="landmarks", as_json=as_json, notes=notes)
