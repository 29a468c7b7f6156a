"""One round at N = 60,000, against release 0.3.0, which this builds from the repository's history."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest

from workloads import model, require_mean

ROOT = Path(__file__).parents[1]
RELEASE = "27f6d99"

# In 0.3.0 a comparison is its rounds. Now it also finds the distance, so the rounds are called alone.
PROGRAM = r"""
import re, sys, time, numpy as np, shapebench as sb
with np.load(sys.argv[1]) as file:
    a, b = (sb.PointDistributionModel(mean, covariance, closed=bool(file["closed"]))
            for mean, covariance in zip(file["means"], file["covariances"]))
def one_round(n):
    if sb.__version__ == "0.3.0":
        return sb.compare(a, b, n_samples=n, rounds=1, rng=0, threads=2)
    from shapebench._progress import Meter
    from shapebench.benchmark import rounds, settings
    chosen = settings.Settings.of(a, {"n_samples": n, "rounds": 1, "rng": 0})
    return rounds.compare_by_rounds(a, b, chosen, None, 2, Meter(3, None))[0]
one_round(100)
start, delta_b = time.perf_counter(), one_round(60_000).delta_b
print(time.perf_counter() - start, delta_b, 1024 * int(re.search(r"VmHWM:\s*(\d+)",
open("/proc/self/status").read())[1]))
"""


@pytest.fixture(scope="module")
def release():
    """The environment in which `python -S` imports it."""
    if not (target := ROOT / "build" / "0.3.0").exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(source, filter="data")
            install = ["pip", "install", "-q", "--no-deps", "--target", target, source]
            subprocess.run([sys.executable, "-m", *install], check=True)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(target), str(Path(np.__file__).parents[1])])}


# The truth; then the model's spread, and its shift in the mean shape's rms radii.
CASES = {
    "equal": [("kidney", "built-in", 1, 0), ("callosum", "real", 1, 0), ("hand", "built-in", 1, 0)],
    "different": [("femur", "real", 0.6, 0), ("kidney", "built-in", 1, 0.1)],
}


@pytest.mark.parametrize("kind", CASES)
def test_a_round_against_the_release(kind, release, tmp_path, note):
    ratios = []
    for name, source, spread, shift in CASES[kind]:
        truth = model(name, source)
        moved = truth.mean + np.array([shift * np.sqrt(truth.mean.var(axis=0).sum()), 0])
        covariances = [truth.covariance, spread**2 * truth.covariance]
        np.savez(
            path := tmp_path / "models.npz",
            means=[truth.mean, moved],
            covariances=covariances,
            closed=truth.closed,
        )
        (ours, found, peak), (theirs, expected, _) = (
            map(
                float, subprocess.check_output([sys.executable, *flags, "-c", PROGRAM, path], env=env).split()
            )
            for flags, env in (([], None), (["-S"], release))
        )
        assert found == pytest.approx(expected, rel=0.02)
        ratios.append(theirs / ours)
        note(
            f"{source} {name}, Δb {found:.3f}: {ours:.1f} s and {peak / 1e9:.2f} GB, against {theirs:.1f} "
            f"s, {ratios[-1]:.1f}×"
        )
    note(f"geometric mean {statistics.geometric_mean(ratios):.1f}× (target 4×)")
    require_mean(ratios, 4)
