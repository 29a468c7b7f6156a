"""The objectives, warps and optimiser of the gradient methods."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from methods.method_cases import assert_gradient, lumps
from shapebench import methods, quality
from shapebench.curves import polylines
from shapebench.curves.methods import lbfgs, objective, warps
from shapebench.curves.methods.contour_set import ContourSet
from shapebench.curves.methods.objective import message_cost
from shapebench.quality import costs

both_kinds = pytest.mark.parametrize("closed", [True, False], ids=["closed", "open"])
M = 32


def curvature(closed, m=M, smoothing=1.5):
    return objective.curvature_cost(m, closed=closed, weight=2.0, smoothing=smoothing, margin=5)


COSTS = {
    "thodberg": lambda closed: (objective.mode_cost(lambda v: costs.thodberg(v, 0.003)),),
    "determinant": lambda closed: (objective.mode_cost(lambda v: costs.determinant(v, 0.003)),),
    "message": lambda closed: (message_cost(0.0015),),
    "variance": lambda closed: (objective.total_variance,),
    "curvature": lambda closed: (curvature(closed),),
    "sum": lambda closed: (objective.total_variance, curvature(closed)),
}


def kernels(kind, closed):
    return warps.node_kernels(4, 2) if kind == "nodes" else warps.cauchy_kernels(3, 2, 0.5, closed=closed)


def second_level(kind, closed, n, spread=0.3):
    """A level on top of random warps, and random variables for it."""
    rng, state = np.random.default_rng(0), warps.Warps.identity(n, 0.1)
    for its_kernels in kernels(kind, closed):
        level = warps.Level(state.split(its_kernels.shape[1]), its_kernels, closed)
        variables = rng.normal(0, spread, level.zeros().shape)
        variables[:, -1] /= 20
        state = level.warps(variables)[0]
    return level, variables


@both_kinds
@pytest.mark.parametrize("kind", ["nodes", "cauchy"])
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("n", [6, 80])
def test_gradients_agree_with_finite_differences(closed, kind, cost, n):
    contours = ContourSet.of(lumps(n, closed), closed=closed)
    target = objective.Objective(contours, objective.reference_shape(contours, M), COSTS[cost](closed))
    level, variables = second_level(kind, closed, n)

    def function(variables):
        state, pull_back = level.warps(variables)
        value, gradient = target(state.positions(contours.even(M)))
        return value, pull_back(contours.even(M), gradient)

    assert_gradient(function, variables)


@both_kinds
def test_the_objectives_are_the_measures_of_quality(closed):
    contours = ContourSet.of(lumps(30, closed, n_points=2000), closed=closed)
    positions = np.tile(contours.even(M), (30, 1))
    landmarks = contours.landmarks(positions)
    for cost, measure in {
        "thodberg": quality.thodberg_length(landmarks),
        "determinant": quality.determinant(landmarks),
        "variance": quality.compactness(landmarks, max_modes=30).values[-1] * 29 / 30,
    }.items():
        target = objective.Objective(contours, objective.reference_shape(contours, M), COSTS[cost](closed))
        assert target(positions)[0] == pytest.approx(measure, rel=2e-3)


def test_curvature_is_one_on_a_circle():
    circle = np.exp(2j * np.pi * np.arange(128) / 128)
    # Two shapes of curvature 1 and −1 have the variance 1.
    assert curvature(True, 128)(np.array([circle, 5 * circle[::-1]]))[0] == pytest.approx(2.0, rel=1e-3)


@both_kinds
@pytest.mark.parametrize("kind", ["nodes", "cauchy"])
def test_even_wild_warps_keep_the_mean_spacing_and_the_least_gap(closed, kind):
    level, variables = second_level(kind, closed, 50, spread=4)
    parameters = np.linspace(0, 1, 101)
    positions = level.warps(variables)[0].positions(parameters)
    assert positions.mean(axis=0) == pytest.approx(parameters, abs=1e-12)
    assert np.diff(positions).min() >= 0.1 * 0.01 * (1 - 1e-9)
    assert positions[:, -1] - positions[:, 0] == pytest.approx(1)
    assert closed or not positions[:, 0].any()


@both_kinds
@pytest.mark.parametrize("kind", ["nodes", "cauchy"])
def test_a_new_level_starts_where_the_last_one_ended(closed, kind):
    level, _ = second_level(kind, closed, 5)
    parameters = np.linspace(0, 1, 50)
    coarse = level.base.positions(parameters)
    assert level.warps(level.zeros())[0].positions(parameters) == pytest.approx(coarse)
    assert level.base.split(4 * level.kernels.shape[1]).positions(parameters) == pytest.approx(coarse)


@both_kinds
def test_cauchy_kernels_integrate_their_densities(closed):
    centre, width, u = 0.2, 0.07, np.array([0, 0.1, 0.5, 0.95, 1])
    wrapped = stats.wrapcauchy(np.exp(-2 * np.pi * width))

    def density(t):
        return wrapped.pdf(2 * np.pi * ((t - centre) % 1)) if closed else stats.cauchy.pdf(t, centre, width)

    expected = np.array([integrate.quad(density, 0, end)[0] for end in u])
    found = warps.cumulative_cauchy(u, np.array([centre]), width, closed=closed)[0]
    assert found == pytest.approx(expected / expected[-1], abs=1e-7)


def test_the_optimiser_finds_rosenbrocks_minimum_and_never_ends_higher_for_running_longer():
    def function(x):
        return optimize.rosen(x), optimize.rosen_der(x)

    options = {"precondition": np.copy, "max_step": 1.0, "tolerance": 0.0}
    ends = [lbfgs.minimise(function, np.zeros(5), max_iterations=k, **options) for k in (*range(30), 300)]
    assert (np.diff([function(x)[0] for x in ends]) <= 0).all()
    assert ends[-1] == pytest.approx(1, abs=1e-5)


def test_the_optimiser_stays_put_when_the_gradient_points_uphill():
    options = {"precondition": np.copy, "max_step": 1.0, "tolerance": 0.0, "max_iterations": 9}
    assert lbfgs.minimise(lambda x: (x @ x, -x), np.ones(3), **options).tolist() == [1, 1, 1]


def with_curvature(landmarks, closed):
    return quality.thodberg_length(landmarks) + curvature(closed)(polylines.as_complex(landmarks))[0]


OWN_OBJECTIVE = {
    "e-mdl": lambda landmarks, _: quality.thodberg_length(landmarks),
    "t-mdl": lambda landmarks, _: quality.thodberg_length(landmarks),
    "e-mdl-cur": with_curvature,
    "euc": lambda landmarks, _: quality.compactness(landmarks, max_modes=64).values[-1],
    "determinant": lambda landmarks, _: quality.determinant(landmarks),
    "mdl": lambda landmarks, _: quality.description_length(landmarks).total,
}


@both_kinds
@pytest.mark.parametrize("name", OWN_OBJECTIVE)
def test_each_method_starts_at_arc_length_and_lowers_its_own_objective(closed, name):
    contours = lumps(25, closed)
    effort = "passes" if name == "t-mdl" else "max_iterations"
    start, *ends = (
        methods.get(name, **{effort: k})(contours, closed=closed, n_landmarks=M) for k in (0, 1, 15)
    )
    assert start == pytest.approx(methods.get("arc-length")(contours, closed=closed, n_landmarks=M), abs=1e-9)
    first, second, third = (OWN_OBJECTIVE[name](landmarks, closed) for landmarks in (start, *ends))
    assert first > second > third


def test_the_curvature_term_is_all_that_sets_e_mdl_cur_apart():
    contours, options = lumps(10, True), {"closed": True, "n_landmarks": M, "max_iterations": 10}
    plain = methods.get("e-mdl")(contours, **options)
    assert np.array_equal(methods.get("e-mdl-cur")(contours, curvature_weight=0, **options), plain)
    heavy = methods.get("e-mdl-cur")(contours, curvature_weight=1000, **options)
    costs = [curvature(True)(polylines.as_complex(landmarks))[0] for landmarks in (heavy, plain)]
    assert costs[0] < costs[1]


def test_round_off_moves_nothing_where_the_objective_is_flat():
    # For two shapes, the full description length does not depend on a deviation above the cut.
    contours, options = lumps(2, False), {"closed": False, "n_landmarks": M}
    even = methods.get("arc-length")(contours, **options)
    assert methods.get("mdl")(contours, **options) == pytest.approx(even, abs=1e-9)
