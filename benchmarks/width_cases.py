"""Every feature as a Python call, as the command that does the same, and as the bare work beneath it."""

import functools
import os
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import nrrd
import numpy as np
import trimesh
from PIL import Image
from skimage.measure import find_contours, marching_cubes

import shapebench as sb
from shapebench import quality

# Matchings have benchmarks of their own. With so few samples, they hide nothing else.
FEW = {"n_samples": 50, "rounds": 0, "rng": 0}
FEW_TYPED = "--samples 50 --rounds 0 --seed 0"
IMPORTS = "import numba, scipy.linalg"  # what a program on our libraries pays before it begins


class Case(NamedTuple):
    """`call` is given a path that is free, and so is `command`, as {out}. Times are divided by `count`."""

    name: str
    call: Callable
    command: str | None = None
    yardstick: str | None = None
    bare: Callable | None = None
    count: int = 1
    cold: bool = False  # whether the command starts with an empty numba cache


def in_process(words, cache=None):
    """Run Python anew; with `cache`, on that folder as numba's."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    done = subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def cases(given):
    for group in (generating, reading, fitting, methods, measuring, scoring, studying, starting):
        yield from group(given)


def generating(given):
    key, files = given.key, given.files
    sizes = {"n_shapes": given.n_shapes, "n_landmarks": given.n_landmarks, "rng": 0}

    def generate_files(out):
        challenge, key = sb.generate(files / "truth.npz", **sizes)
        sb.save_challenge(challenge, out)
        sb.save_key(key, f"{out}.key.npz")

    def export(out):
        out.mkdir()
        for i, mesh in enumerate(key.challenge.shapes):
            trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(out / f"{i}.ply")

    def savetxt(out):
        np.savetxt(out, key.challenge.shapes.reshape(-1, 2), "%.17g", ",")

    yield Case("`generate`", lambda _: sb.generate(given.truth, **sizes))
    typed = f"--shapes {given.n_shapes} --landmarks {given.n_landmarks} --seed 0"
    yield Case("`generate`, to files", generate_files, f"generate {files}/truth.npz -o {{out}} {typed}")
    bare = ("`savetxt`", savetxt) if given.contours else ("trimesh", export)
    yield Case("`save_challenge`", lambda out: sb.save_challenge(key.challenge, out), None, *bare)
    arrays = dict(np.load(files / "key.npz"))
    yield Case(
        "`save_key`", lambda out: sb.save_key(key, out), None, "`savez`", lambda out: np.savez(out, **arrays)
    )
    path = files / "key.npz"
    yield Case("`load_key`", lambda _: sb.load_key(path), None, "`load`", lambda _: dict(np.load(path)))


def reading(given):
    def each(read):
        return lambda folder: [read(file) for file in folder.glob(f"*{folder.suffix}")]

    meshes = "trimesh", each(functools.partial(trimesh.load_mesh, process=False))
    formats = {
        "csv": ("`loadtxt`", functools.partial(np.loadtxt, delimiter=",", skiprows=1)),
        "tps": ("`loadtxt`", functools.partial(np.loadtxt, comments=["LM", "ID"])),
        "npy": ("`load`", np.load),
        "png": ("Pillow and `find_contours`", each(lambda file: find_contours(np.asarray(Image.open(file))))),
    }
    if not given.contours:
        volumes = "pynrrd and `marching_cubes`", each(lambda file: marching_cubes(nrrd.read(file)[0]))
        formats = {"ply": meshes, "stl": meshes, "obj": meshes, "nrrd": volumes}
    for format, (name, bare) in formats.items():
        path = given.written(format)
        yield Case(
            f"read .{format}", lambda _, p=path: given.read(p), None, name, lambda _, p=path, f=bare: f(p)
        )


def _svd(points):
    offsets = (points - points.mean(axis=0)).reshape(len(points), -1)
    tall = offsets if len(offsets) > offsets.shape[1] else offsets.T
    return "thin SVD", lambda _: np.linalg.svd(tall, full_matrices=False)


def fitting(given):
    points, path = given.truth.sample(given.n_shapes, rng=0), given.samples(0)
    fit = functools.partial(sb.model_from_outlines, closed=True) if given.contours else sb.model_from_surfaces
    yield Case(
        "`PointDistributionModel.fit`",
        lambda _: sb.PointDistributionModel.fit(points, kind=given.truth.kind),
        None,
        *_svd(points),
    )
    yield Case(
        "screen, align and fit, from files",
        lambda out: sb.save_model(fit(given.read(path)), out),
        f"model fit {path} -o {{out}}" + " --closed" * given.contours,
    )


def methods(given):
    challenge, told = given.key.challenge, given.told | {"n_landmarks": given.n_landmarks}
    for name in challenge.kind.methods:
        yield Case(f"`{name}`", lambda _, name=name: sb.methods.get(name)(challenge.shapes, **told))

    def correspond(out):
        sb.correspond(given.read(given.given), **told).save(out)

    typed = (
        f"correspond {given.given} -o {{out}} --landmarks {given.n_landmarks}" + " --closed" * given.contours
    )
    yield Case("`correspond`, with its page", correspond, typed)


def measuring(given):
    landmarks, path = given.key.landmarks, given.files / "landmarks.csv"
    measures = [quality.compactness, quality.generalisation, quality.specificity, quality.description_length]
    for measure in measures:
        yield Case(f"`{measure.__name__}`", lambda _, f=measure: f(landmarks), None, *_svd(landmarks))

    if given.contours:
        options = {"distance": "jaccard", "closed": True}
        yield Case("`generalisation` by overlap", lambda _: quality.generalisation(landmarks, **options))

    def measure_all(_):
        shapes = sb.read_shapes(path) if given.contours else sb.read_landmarks_3d(path)
        return [measure(shapes) for measure in (*measures, quality.thodberg_length, quality.determinant)]

    yield Case("all six measures, from a file", measure_all, f"quality {path}")


def scoring(given):
    files = given.files

    def score(_):
        key = sb.load_key(files / "key.npz")
        return sb.score(sb.load_landmarks(files / "landmarks.csv", key.challenge), key, **FEW)

    yield Case("`score`, from files", score, f"score {files}/landmarks.csv --key {files}/key.npz {FEW_TYPED}")
    models = files / "truth.npz", files / "fitted.npz"
    yield Case(
        "`compare`", lambda _: sb.compare(*models, **FEW), "compare {} {} ".format(*models) + FEW_TYPED
    )
    sets = given.samples(0), given.samples(1)
    yield Case(
        "`compare_samples`, from files",
        lambda _: sb.compare_samples(*map(given.read, sets), rng=0),
        "compare-samples {} {} --seed 0".format(*sets),
    )


def studying(given):
    """A repeat has a cell for the baseline and one for the oracle. One thread shows their overhead."""
    truth, method = given.files / "truth.npz", next(iter(given.truth.kind.methods))
    options = {"n_shapes": given.n_shapes, "n_landmarks": given.n_landmarks, "threads": 1, **FEW}
    typed = f"--shapes {given.n_shapes} --landmarks {given.n_landmarks} --threads 1 {FEW_TYPED}"
    repeats = 3 if given.is_small else 1
    yield Case(
        f"a cell of a study of `{method}`",
        lambda out: sb.run_study(truth, method, repeats=repeats, out=out, **options),
        f"run {truth} -m {method} -o {{out}} --repeats {repeats} {typed}",
        "`evaluate`",
        lambda _: [sb.evaluate(name, truth, **options) for name in (method, "oracle") * repeats],
        2 * repeats,
    )
    if not (kept := given.files / "study").exists():
        sb.run_study(truth, method, repeats=repeats, out=kept, **options | {"threads": None})
    yield Case("the report", lambda out: sb.write_report(kept, out), f"report {kept} -o {{out}}")


def starting(given):
    """Compiling takes as long for any input, so only the small one is timed."""
    models = str(given.files / "truth.npz"), str(given.files / "fitted.npz")
    code = f"import shapebench as sb; sb.compare(*{models}, **{FEW})"
    if given.is_small:
        yield Case(
            "first use: `compare` with an empty cache",
            lambda out: in_process(["-c", code], out),
            "compare {} {} ".format(*models) + FEW_TYPED,
            "the imports",
            lambda _: in_process(["-c", IMPORTS]),
            cold=True,
        )
