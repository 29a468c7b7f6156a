"""A round against a bad model of contours, in ordinary rounds. Times are of the CPU, on one thread."""

import functools
import time

import numpy as np
import pytest

import shapebench as sb
from shapebench.benchmark.recovery import recover
from workloads import NOT_MET, polygons, require_at_most


def mapped(matrix):
    """The truth's model, after a linear map."""
    return lambda truth, rng: sb.PointDistributionModel.fit(
        truth.sample(800, rng=rng) @ matrix, closed=truth.closed
    )


def flattened(thickness):
    along, across = np.array([0.6, 0.8]), np.array([-0.8, 0.6])
    return mapped(np.outer(along, along) + thickness * np.outer(across, across))


def placed(method):
    """The model of a method that is given each contour and its true landmarks."""

    def recovered(truth, rng):
        challenge, key = sb.generate(truth, rng=0)
        landmarks = [method(*given, rng) for given in zip(challenge.shapes, key.landmarks, strict=True)]
        return recover(np.array(landmarks), key, 1)[0]

    return recovered


def bunched(points):
    return placed(lambda contour, true, rng: contour[np.arange(len(true)) * points // len(true)])


BAD = {
    "100 times too small": mapped(np.eye(2) / 100),
    "flattened to a slanted line": flattened(0),
    "1e-4 as thick": flattened(1e-4),
    "bunched on 4 points": bunched(4),
    "bunched on 16 points": bunched(16),
    "scrambled on each shape": placed(lambda contour, true, rng: rng.permutation(true)),
    "one shared permutation": placed(lambda contour, true, rng: np.random.default_rng(0).permutation(true)),
    "any start": placed(lambda contour, true, rng: np.roll(true, rng.integers(len(true)), axis=0)),
}


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def one_round(truth, model, rounds):
    without, whole = (
        cpu_seconds(lambda r=r: sb.compare(truth, model, rounds=r, rng=0, threads=1)) for r in (0, rounds)
    )
    return (whole - without) / rounds


@functools.cache
def ordinary_round(name):
    truth = sb.load_model(name)
    model = mapped(np.eye(2))(truth, 1)
    one_round(truth, model, 1)
    return one_round(truth, model, 15)


@pytest.mark.parametrize("name", ["kidney", "hand"])
@pytest.mark.parametrize("fault", BAD)
def test_a_bad_model_is_no_cliff(fault, name, note):
    truth, usual = sb.load_model(name), ordinary_round(name)
    cost = one_round(truth, BAD[fault](truth, np.random.default_rng(0)), 2)
    note(f"{cost:.2f} s, {cost / usual:.1f}× an ordinary round (at most 10×)")
    require_at_most(cost / usual, 10)


@pytest.mark.parametrize("name", ["kidney", "hand"])
@pytest.mark.parametrize("length", [3, 50])
def test_thin_spikes_are_no_cliff(length, name, note):
    rng, sets = np.random.default_rng(0), [polygons(sb.load_model(name), seed) for seed in (0, 1)]
    usual = min(cpu_seconds(lambda: sb.matching_distance(*sets, threads=1)) for _ in range(5))
    for side in sets:
        for shape in (side[i] for i in rng.choice(2000, 60, replace=False)):
            tip, centre = rng.integers(len(shape)), shape.mean(axis=0)
            shape[tip] = centre + length * rng.uniform(0.5, 1.5) * (shape[tip] - centre)
    cost = min(cpu_seconds(lambda: sb.matching_distance(*sets, threads=1)) for _ in range(3))
    note(f"{cost:.2f} s, {cost / usual:.1f}× an ordinary matching (at most 10×)")
    require_at_most(cost / usual, 10)


@NOT_MET
def test_the_matrix_of_scribbles_is_no_cliff(note):
    truth = sb.load_model("kidney")
    scrambled = BAD["scrambled on each shape"](truth, np.random.default_rng(0))

    def cost(model, tolerance):
        a, b = (polygons(model, seed)[:500] for seed in (0, 1))
        return cpu_seconds(lambda: sb.jaccard_distance_matrix(a, b, tolerance=tolerance, threads=1))

    usual, default, loose = (
        min(cost(truth, 2e-3) for _ in range(3)),
        cost(scrambled, 2e-3),
        cost(scrambled, 2e-2),
    )
    note(f"{default / usual:.0f}× an ordinary matrix (at most 10×); {loose / usual:.0f}× at tolerance 0.02")
    require_at_most(default / usual, 10)
