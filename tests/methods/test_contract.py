"""What every optimising method promises, whatever it is given."""

import inspect

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from methods.method_cases import BRIEF, OPTIMISERS, assert_well_placed, lumps
from shapebench import InputError, methods
from shapebench.curves import polylines

pytestmark = pytest.mark.parametrize("name", OPTIMISERS)
both_kinds = pytest.mark.parametrize("closed", [True, False], ids=["closed", "open"])


def run(name, contours, closed, m=20, **options):
    return methods.get(name, **BRIEF[name] | options)(contours, closed=closed, n_landmarks=m)


@both_kinds
@pytest.mark.parametrize("m", [3, 4, 7, 33, 301])
def test_any_count_is_placed_on_ragged_contours(name, closed, m):
    contours = [lumps(1, closed, n_points, seed=n_points)[0] for n_points in (17, 40, 64, 333, 1500)]
    assert_well_placed(run(name, contours, closed, m), contours, closed, m)


@both_kinds
@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_few_shapes_are_enough(name, closed, n):
    contours = lumps(n, closed)
    assert_well_placed(run(name, contours, closed), contours, closed, 20)


@both_kinds
def test_identical_shapes_get_identical_landmarks(name, closed):
    landmarks = run(name, np.tile(lumps(1, closed), (5, 1, 1)), closed)
    assert np.ptp(landmarks, axis=0).max() < 1e-6


@both_kinds
@pytest.mark.parametrize("min_gap", [0.1, 0.8])
def test_unrelated_shapes_do_not_make_landmarks_bunch(name, closed, min_gap):
    angles = np.linspace(0, 6, 14)
    radii = np.random.default_rng(0).uniform(0.1, 1, (6, 14, 1))
    contours = radii * np.column_stack([np.cos(angles), np.sin(angles)])
    landmarks = methods.get(name, min_gap=min_gap)(contours, closed=closed, n_landmarks=24)
    assert_well_placed(landmarks, contours, closed, 24, min_gap)


@pytest.mark.parametrize(
    ("contours", "closed"),
    [
        ([[[0, 0], [1, 0]], [[0, 0], [0, 3]], [[1, 1], [2, 5]]], False),
        ([[[0, 0], [1, 0]], [[0, 0], [1, 1], [2, 0]], [[0, 0], [1, 0], [3, 0]]], False),
        ([[[0, 0], [k, 0], [0, 1]] for k in (1, 2, 3)], True),
        ([[[np.cos(t), k * np.sin(t)] for t in np.arange(64) * np.pi / 32] for k in (1, 1, 2, 0.01)], True),
    ],
    ids=["lines", "nearly lines", "triangles", "ellipses"],
)
def test_degenerate_shapes_are_handled(name, contours, closed):
    assert_well_placed(run(name, contours, closed), contours, closed, 20)


@both_kinds
def test_contours_that_double_back_give_finite_landmarks(name, closed):
    contours = [[[0, 0], [2, 0], [1, 0]], [[0, 0], [1, 0], [0, 0]], [[0, 0], [1, 1], [1, 0], [0, 1]]]
    assert np.isfinite(run(name, contours, closed)).all()


@both_kinds
def test_frames_repeated_points_and_directions_change_nothing(name, closed):
    contours, rng = lumps(8, closed), np.random.default_rng(1)
    factors = 10.0 ** np.array([0, -100, 100, 3, -3, 0, 1, 2]) * np.exp(7j * rng.random(8))
    shifts = rng.normal(0, 100, 8) + 1j * rng.normal(0, 100, 8)
    moved = list(polylines.as_points((polylines.as_complex(contours) + shifts[:, None]) * factors[:, None]))
    moved[1], moved[6] = moved[1][::-1], moved[6][::-1]
    moved[2] = np.repeat(moved[2], 2, axis=0)
    if closed:
        moved[3] = np.vstack([moved[3], moved[3][:1]])
        moved[4], moved[0] = np.roll(moved[4], 37, axis=0), np.roll(moved[0], 80, axis=0)
    # A new start changes where a closed contour is probed, and so the common starts, a little. That is enough
    # for guided-mdl to find another spacing that is as good.
    options = {"even": True} if closed and name == "guided-mdl" else {}
    back = polylines.as_complex(run(name, moved, closed, **options)) / factors[:, None] - shifts[:, None]
    assert np.abs(polylines.as_points(back) - run(name, contours, closed, **options)).max() < (
        0.05 if closed else 1e-6
    )


def test_results_repeat_at_any_thread_count_and_inputs_are_left_alone(name):
    contours = lumps(400, True, n_points=40)
    contours.flags.writeable = False
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(run(name, contours, True))
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    ("contours", "arguments", "message"),
    [
        ([], {}, "empty"),
        (lumps(1, False)[0], {}, "single shape"),
        (lumps(2, False) * np.nan, {}, "non-finite"),
        ([lumps(1, False)[0], np.ones((5, 2))], {}, "shape 1 has no extent"),
        (lumps(2, False), {"n_landmarks": 2}, "n_landmarks"),
        (lumps(2, False), {"closed": "yes"}, "closed"),
        (lumps(2, False), {"min_gap": 0}, "min_gap"),
    ],
)
def test_bad_input_is_named(name, contours, arguments, message):
    with pytest.raises(InputError, match=message):
        methods.get(name)(contours, **{"closed": False, "n_landmarks": 8} | arguments)


@pytest.mark.parametrize("value", [-1, float("nan"), "8"])
def test_every_option_is_checked(name, value):
    method = methods.get(name)
    for option in [p for p in inspect.signature(method).parameters if p != "progress"][3:]:
        with pytest.raises(InputError, match=option):
            method(lumps(2, True), closed=True, n_landmarks=8, **{option: value})


def test_progress_rises_to_one(name):
    shares = []
    methods.get(name, **BRIEF[name])(lumps(5, True), closed=True, n_landmarks=20, progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1
