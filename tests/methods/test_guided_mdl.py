"""guided-mdl: its paths, its starts and directions, its charge for sliding, and where its landmarks go."""

import itertools

import numpy as np
import pytest

import real_data
import shapebench as sb
from methods.method_cases import assert_gradient, lumps
from shapebench import alignment
from shapebench.benchmark.recovery import find_poses
from shapebench.curves import polylines, splines
from shapebench.curves.methods import paths
from shapebench.curves.methods.contour_set import ContourSet
from shapebench.curves.methods.guided_mdl import Stage, guided_mdl
from shapebench.curves.methods.warps import Level, Warps, hat_kernels

both_kinds = pytest.mark.parametrize("closed", [True, False], ids=["closed", "open"])


def solve(truth, n, method=guided_mdl, n_landmarks=None, noise=0.0, **options):
    given, key = sb.generate(
        truth, n_shapes=n, n_landmarks=n_landmarks, noise=noise, split="train", rng=100, threads=1
    )
    return method(given.contours, closed=given.closed, n_landmarks=given.n_landmarks, **options), key


def score(landmarks, key):
    return sb.score(landmarks, key, n_samples=200, rounds=0, threads=1)


def path_costs(template, features, charges, offsets):
    """What each node of one path costs, with the step that leads to it."""
    reach = (features.shape[1] - paths.STRIDE * (len(offsets) - 1)) // 2
    samples = reach + np.array(offsets) + paths.STRIDE * np.arange(len(offsets))
    steps = [charges[step] if 0 <= step <= paths.LONGEST else np.inf for step in np.diff(samples)]
    return np.square(features[:, samples] - template).sum(axis=0) + np.append(0, steps)


@pytest.mark.parametrize("pinned", [True, False])
def test_the_path_is_the_cheapest_of_all(pinned):
    rng, reach, nodes = np.random.default_rng(0), 5, 3 + pinned
    template, charges = rng.normal(size=(2, nodes)), rng.random(paths.LONGEST + 1)
    features = rng.normal(size=(12, 2, paths.STRIDE * (nodes - 1) + 2 * reach + 1))
    free = range(-reach, reach + 1)
    ends = [0] if pinned else free
    every = list(itertools.product(ends, *[free] * (nodes - 2), ends))
    for own, offsets, costs in zip(
        features, *paths.cheapest(template, features, charges, pinned=pinned), strict=True
    ):
        best = min(every, key=lambda path: path_costs(template, own, charges, path).sum())
        assert tuple(offsets) == best
        assert costs == pytest.approx(path_costs(template, own, charges, best), abs=1e-4)


@both_kinds
def test_the_gradient_agrees_with_finite_differences(closed):
    given, rng = ContourSet.of(lumps(12, closed), closed=closed), np.random.default_rng(0)
    lengths = rng.uniform(1, 2, (12, 16))
    warps = Warps(lengths / lengths.sum(axis=1, keepdims=True), rng.normal(0, 0.01, 12) * closed, 0.0)
    stage, level = Stage.of(given, warps, 0.003, 20), Level(warps, hat_kernels(4, 16, closed=closed), closed)

    def function(variables):
        moved, pull_back = level.warps(variables)
        value, gradient = stage.objective(moved.positions(stage.parameters))
        return value, pull_back(stage.parameters, gradient)

    assert level.warps(level.zeros())[0].lengths == pytest.approx(warps.lengths)
    assert_gradient(function, rng.normal(0, 0.02, level.zeros().shape))


@pytest.mark.parametrize("n", [20, 100])
def test_every_starfish_starts_on_the_right_arm(n):
    assert len(find_poses(*solve("starfish", n, sb.methods.get("arc-length")))[1]) > 0
    assert len(find_poses(*solve("starfish", n, max_iterations=0))[1]) == 0


def test_a_knob_gives_round_outlines_their_start():
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 300, endpoint=False)
    ovals = 0.06 * np.cos(2 * angles + rng.uniform(0, 7, (20, 1)))  # a whole-outline fit would line these up
    z = (1 + ovals + 0.1 * np.exp(-(((angles - 3) / 0.1) ** 2))) * np.exp(1j * angles)
    contours = [np.roll(points, rng.integers(300), axis=0) for points in alignment.as_points(z)]
    found = alignment.as_complex(guided_mdl(contours, closed=True, n_landmarks=32))
    assert np.abs(np.angle(found / found[0])).max() < 0.2


def test_cells_which_share_no_feature_are_not_turned_to_match_by_chance():
    cells = real_data.cells()
    baseline = score(*solve(cells, 100, sb.methods.get("arc-length")))
    assert score(*solve(cells, 100)).distance < 1.1 * baseline.distance


@pytest.mark.parametrize(("knob", "reversed_rows"), [(0, []), (0.15, [0, 3, 4, 9, 17, 20, 21])])
def test_open_contours_that_are_nearly_the_same_from_both_ends_get_one_direction(knob, reversed_rows):
    rng, x = np.random.default_rng(0), np.linspace(-1, 1, 100)
    waves = rng.normal([0, 0.3, 0, 0], 0.02, (30, 4)) @ np.sin(np.outer([1, 4, 3, 5], np.pi * (x + 1) / 2))
    contours = alignment.as_points(x + 1j * (waves + knob * np.exp(-(((x + 0.5) / 0.05) ** 2))))
    mixed = [contour[:: -1 if i in reversed_rows else 1] for i, contour in enumerate(contours)]
    assert guided_mdl(mixed, closed=False, n_landmarks=8)[:, 0] == pytest.approx(contours[:, 0])


def test_landmarks_do_not_slide_round_a_kidney_in_imitation_of_a_rotation():
    def degrees(landmarks, key):
        z = alignment.as_complex(key.transforms.inverse().apply(landmarks))
        z = z - z.mean(axis=1, keepdims=True)
        return np.degrees(np.angle(z @ z.mean(axis=0).conj()).std())

    assert degrees(*solve("kidney", 60)) < 1.2
    assert degrees(*solve("kidney", 60, sb.methods.get("e-mdl"))) > 3


@pytest.mark.parametrize("truth", ["bump", "hand", "vertebra"])
def test_it_halves_the_gap_of_e_mdl(truth):
    (ours, key), (theirs, _) = solve(truth, 100), solve(truth, 100, sb.methods.get("e-mdl"))
    ours, theirs, oracle = (score(each, key).distance for each in (ours, theirs, key.landmarks))
    assert ours - oracle < (theirs - oracle) / 2


@pytest.mark.parametrize(("n", "noise"), [(3, 0), (10, 0), (40, 0.02)])
def test_a_bump_is_followed_in_a_small_or_noisy_group(n, noise):
    ours = score(*solve("bump", n, noise=noise))
    baseline = score(*solve("bump", n, sb.methods.get("arc-length"), noise=noise))
    assert ours.correspondence_error < baseline.correspondence_error / 2


def test_the_spline_follows_fingertips_better_than_through_even_landmarks():
    def miss(landmarks, key):
        drawn = splines.catmull_rom(landmarks, closed=False, steps=16)
        return np.square(polylines.project_each(drawn, key.challenge.contours, closed=False)[1]).mean() ** 0.5

    assert miss(*solve("hand", 10, n_landmarks=48)) < miss(*solve("hand", 10, n_landmarks=48, even=True)) / 2


@both_kinds
def test_circles_and_lines_get_even_landmarks(closed):
    t = np.arange(400) / 400
    contours = alignment.as_points(np.outer([1, 2j, 3], np.exp(2j * np.pi * t) if closed else t))
    steps = np.abs(np.diff(alignment.as_complex(guided_mdl(contours, closed=closed, n_landmarks=12))))
    assert (steps.max(axis=1) < 1.1 * steps.min(axis=1)).all()


def test_the_number_of_threads_changes_nothing():
    one, three = (solve("starfish", 40, max_iterations=2, threads=threads)[0] for threads in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_the_matching(threads):
    shares = []

    def interrupt(share):
        shares.append(share)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve("starfish", 64, threads=threads, progress=interrupt)
    assert 1 <= len(shares) <= threads
