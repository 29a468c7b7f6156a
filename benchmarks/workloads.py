"""The models, polygons and clocks that the benchmarks share."""

import json
import statistics
import subprocess
import sys
import textwrap
import time

import pytest

import real_data
import shapebench as sb
from shapebench.curves import polylines, splines

ANATOMIES = ["kidney", "callosum", "femur", "hand"]
SOURCES = ["built-in", "real"]


class MissedTarget(AssertionError):
    pass


NOT_MET = pytest.mark.xfail(reason="the target is not met", raises=MissedTarget)  # a wrong result still fails


def require_mean(ratios, target):
    """Timings scatter, so a geometric mean within a tenth of its target meets it."""
    if (mean := statistics.geometric_mean(ratios)) < 0.9 * target:
        raise MissedTarget(f"{mean:.1f}×, against {target}×")


def require_at_most(ratio, target):
    if ratio > 1.1 * target:
        raise MissedTarget(f"{ratio:.1f}×, against at most {target}×")


def model(name, source):
    return sb.load_model(name) if source == "built-in" else real_data.model(name)


def narrowed(truth, factor=0.6):
    return sb.PointDistributionModel(truth.mean, truth.covariance * factor**2, closed=truth.closed)


def polygons(truth, seed, n=2000, vertices=256):
    """Exactly `vertices` points of each sample's spline."""
    landmarks = truth.sample(n, rng=seed)
    parameters = polylines.even_positions(vertices, closed=truth.closed)
    parameters = parameters * splines.n_segments(truth.n_landmarks, truth.closed)
    return splines.evaluate(landmarks, parameters[None].repeat(n, axis=0), closed=truth.closed)


def seconds(function, repeats):
    """The median time of `function()`, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def in_new_process(statement, warm_up='sb.compare("kidney", "kidney", n_samples=100, rounds=1)'):
    """The seconds that `statement` takes with the kernels loaded, and the process's peak bytes (Linux)."""
    code = f"""
        import re, time, shapebench as sb
        {warm_up}
        start = time.perf_counter()
        {statement}
        peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
        print([time.perf_counter() - start, 1024 * int(peak)])
    """
    return json.loads(subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)]))
