import itertools
import os
from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize

import twins
from shapebench import linear_sum_assignment
from shapebench._threads import checkpoint
from shapebench._types import Block
from shapebench.assignment import _native, blockwise, digits, pricing

inf = np.inf


def solved(cost, **options):
    rows, columns = linear_sum_assignment(cost, **options)
    assert len(set(rows)) == len(set(columns)) == len(rows) == min(np.shape(cost))
    assert (np.diff(rows) > 0).all()
    return rows, columns


def total(cost, **options):
    return np.asarray(cost)[solved(cost, **options)].sum()


def forbid(cost, rng, share):
    blocked = rng.random(cost.shape) < share
    np.fill_diagonal(blocked, False)
    return rng.permutation(np.where(blocked, inf, cost))


FAMILIES = {
    "uniform": lambda rng, n, m: rng.random((n, m)),
    "signed": lambda rng, n, m: rng.normal(size=(n, m)) * 1e-7,
    "geometric": lambda rng, n, m: np.linalg.norm(rng.random((n, 1, 2)) - rng.random((m, 2)), axis=2),
    "on a line": lambda rng, n, m: np.abs(rng.random((n, 1)) - rng.random(m) - 0.5),
    "machol-wien": lambda rng, n, m: np.outer(np.arange(1, n + 1), np.arange(1, m + 1)),
    "rank one": lambda rng, n, m: np.outer(rng.random(n), rng.random(m)),
    "additive": lambda rng, n, m: np.add.outer(rng.random(n), rng.random(m)),
    "tied": lambda rng, n, m: rng.integers(0, 3, (n, m)),
    "tied tenths": lambda rng, n, m: rng.integers(0, 40, (n, m)) / 10,
    "log-uniform": lambda rng, n, m: 10 ** rng.uniform(-30, 30, (n, m)),
    "big-M": lambda rng, n, m: np.where(rng.random((n, m)) < 0.9, 1e9, rng.random((n, m))),
    "forbidden": lambda rng, n, m: forbid(rng.random((n, m)), rng, 0.5),
    "mostly forbidden": lambda rng, n, m: forbid(rng.random((n, m)), rng, 0.98),
    "triangular": lambda rng, n, m: np.where(np.tri(n, m, dtype=bool), rng.random((n, m)), inf),
    "float32": lambda rng, n, m: rng.random((n, m), np.float32),
}
SHAPES = [(1, 1), (2, 2), (3, 7), (13, 13), (64, 64), (65, 63), (40, 200), (190, 200), (257, 257)]


def test_invariants_are_asserted_in_the_checked_build_alone():
    assert _native.checked == bool(os.environ.get("SHAPEBENCH_REQUIRE_CHECKED"))


@pytest.mark.parametrize("name", FAMILIES)
def test_totals_match_scipy(name, instruction_set):
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        cost = FAMILIES[name](rng, *shape)
        for maximize in (False, True) if np.isfinite(cost).all() else (False,):
            theirs = cost[scipy.optimize.linear_sum_assignment(cost, maximize)].astype(float)
            ours = cost[solved(cost, maximize=maximize)].astype(float)
            assert ours.sum() == pytest.approx(theirs.sum(), rel=0, abs=1e-9 * np.abs(theirs).sum())


@pytest.mark.parametrize("name", ["uniform", "geometric", "machol-wien", "tied", "forbidden"])
def test_totals_match_lapsolver(name):
    if os.environ.get("SHAPEBENCH_REQUIRE_LAPSOLVER"):
        import lapsolverc
    else:
        lapsolverc = pytest.importorskip("lapsolverc")
    rng = np.random.default_rng(1)
    for shape in SHAPES[2:]:
        cost = FAMILIES[name](rng, *shape).astype(float)
        assert total(cost) == pytest.approx(cost[tuple(lapsolverc.solve_dense(cost))].sum(), rel=1e-9)


@pytest.mark.parametrize("name", ["uniform", "tied", "forbidden"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 16), (17, 17), (31, 33), (120, 120), (80, 120), (600, 768)])
def test_the_prices_prove_the_optimum(name, shape, instruction_set):
    cost = FAMILIES[name](np.random.default_rng(2), *shape).astype(float)
    columns, prices = _native.solve(cost, 1e-9, 1, checkpoint)
    matched = cost[np.arange(len(cost)), columns].sum()
    assert len(set(columns)) == len(cost)
    assert (np.delete(prices, columns) == 0).all()
    gap = matched - ((cost + prices).min(axis=1).sum() - prices.sum())
    assert gap < (1 if name == "tied" else 1e-9 * matched)


@pytest.mark.parametrize("name", ["signed", "geometric", "machol-wien", "tied tenths", "triangular"])
def test_every_length_of_row(name, instruction_set):
    rng = np.random.default_rng(14)
    for m in range(1, 71):
        cost = FAMILIES[name](rng, max(m - m % 3, 1), m).astype(float)
        theirs = cost[scipy.optimize.linear_sum_assignment(cost)]
        assert total(cost) == pytest.approx(theirs.sum(), rel=0, abs=1e-9 * abs(theirs).sum())


def test_fine_differences_count_beside_coarse_ones(instruction_set):
    rng = np.random.default_rng(15)
    for shape in [(30, 30), (20, 30)] * 10:
        coarse, fine = rng.integers(1, 12, shape), rng.integers(0, 4, shape)
        cost = coarse * 2**38 + fine
        assert total(cost) == cost[scipy.optimize.linear_sum_assignment(coarse * 1000 + fine)].sum()


def test_wild_floats_against_every_matching():
    rng = np.random.default_rng(3)
    sizes = [0, 5e-324, 1e-300, 1e-30, 1, 1, 1, 1e16, 1e30, 2e30, 1e300, np.finfo(float).max]
    for _ in range(400):
        shape = rng.integers(1, 6, 2)
        cost = rng.choice(rng.choice(sizes, 3), shape) * rng.choice(
            [-1, 1, 1, rng.random(), rng.random()], shape
        )
        cost[rng.random(shape) < 0.2] = inf
        if (best := twins.least_total(cost)) is None:
            with pytest.raises(ValueError, match="infeasible"):
                linear_sum_assignment(cost)
        else:
            pairs = solved(cost)
            assert twins.exact_total(cost, *pairs) - best <= twins.exact_total(abs(cost), *pairs) * Fraction(
                1e-9
            )


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_huge_integers_against_every_matching(dtype):
    rng, limits = np.random.default_rng(4), np.iinfo(dtype)
    bases = np.array([limits.min, limits.max - 3, limits.max // 2, 2**53, 2**50, 0], dtype)
    for _ in range(200):
        shape = rng.integers(1, 6, 2)
        cost = rng.choice(rng.choice(bases, 2), shape) + rng.integers(0, 4, shape, dtype)
        assert twins.exact_total(cost, *solved(cost)) == twins.least_total(cost)
        assert twins.exact_total(~cost, *solved(cost, maximize=True)) == twins.least_total(~cost)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("shape", [(150, 150), (100, 150)])
def test_solving_digit_by_digit_matches_scipy(name, shape):
    cost = FAMILIES[name](np.random.default_rng(5), *shape).astype(float)
    theirs = cost[scipy.optimize.linear_sum_assignment(cost)]
    ours = cost[np.arange(len(cost)), digits.solve_floats(cost, 5e-10, 1)]
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0, abs=1e-9 * np.abs(theirs).sum())


def test_costs_over_sixteen_decades_are_solved_though_few_pairs_stay_in_play():
    cost = 10 ** np.random.default_rng(49).uniform(-8, 8, (511, 511))
    cost[0], cost[:, 0] = inf, 1e8
    cost[0, :2] = 0, 1 - 1e8
    theirs = cost[scipy.optimize.linear_sum_assignment(cost)]
    assert total(cost) == pytest.approx(theirs.sum(), rel=0, abs=1e-9 * np.abs(theirs).sum())


def test_digits_that_the_solver_cannot_resolve_are_split(monkeypatch):
    solve, refusals = _native.solve, itertools.cycle([True, False, True, False, False])
    monkeypatch.setattr(_native, "solve", lambda *arguments: None if next(refusals) else solve(*arguments))
    rng = np.random.default_rng(13)
    for _ in range(50):
        shape = np.sort(rng.integers(2, 6, 2))
        small = rng.integers(-(2**12), 2**12, shape)
        cost = small + rng.integers(-1, 2, shape) * 2**40 + rng.integers(-(2**50), 2**50, shape[1])
        for columns in (digits.solve_integers(cost, 1), digits.solve_floats(cost.astype(float), 0, 1)):
            assert twins.exact_total(cost, range(len(cost)), columns) == twins.least_total(cost)


def test_small_costs_are_resolved_under_huge_offsets():
    rng = np.random.default_rng(6)
    small = rng.integers(0, 1000, (200, 200))
    cost = small + rng.integers(-(2**61), 2**61, (200, 1)) + rng.integers(-(2**61), 2**61, 200)
    assert small[solved(cost)].sum() == small[scipy.optimize.linear_sum_assignment(small)].sum()


def test_outliers_that_cancel_leave_the_small_costs_resolved():
    rng = np.random.default_rng(7)
    small = rng.random((2, 30, 30))
    cost = np.block([[small[0], np.full((30, 30), -1e30)], [np.full((30, 30), 3e30), small[1]]])
    assert total(cost) == pytest.approx(
        30 * (twins.least_mean(small[0]) + twins.least_mean(small[1])), rel=1e-9
    )


def test_an_outlier_does_not_blur_planted_zeros():
    rng = np.random.default_rng(8)
    cost, planted = rng.uniform(0.1, 1, (50, 50)), rng.permutation(50)
    cost[np.arange(50), planted] = 0
    cost[0, planted[1]] = 1e30
    assert total(cost) == 0


@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        (np.outer(np.arange(1, 101), np.arange(1, 101)), 171700),
        (np.add.outer(np.arange(1, 101), np.arange(1, 101)), 10100),
        (np.zeros((100, 100)), 0),
        (np.tile(np.arange(100.0), (100, 1)), 4950),
        ([[inf, 5, 3], [4, inf, 2.5]], 7),
        (-(np.arange(1.0, 7).reshape(2, 3) ** 2), -40),
        (-(np.arange(1.0, 7).reshape(2, 3).T ** 2), -40),
        (np.empty((0, 0)), 0),
        (np.empty((0, 3)), 0),
        ([[2.5]], 2.5),
        ([[5, 3, 8, 1, 9, 4, 7, 2]], 1),
        (np.eye(3, dtype=bool), 0),
    ],
)
def test_known_totals(cost, expected):
    assert total(cost) == expected


def test_small_unsigned_integers_do_not_wrap_when_maximised():
    assert total(np.array([[0, 255], [255, 0]], np.uint8), maximize=True) == 510


def test_integers_past_double_precision():
    assert solved(2**60 + np.eye(2, dtype=int))[1].tolist() == [1, 0]
    for too_wide in ([[2**70, 0], [0, 1]], [[2**63 + 1, 2**63], [-1, -1]]):
        with pytest.raises(OverflowError):
            linear_sum_assignment(too_wide)


@pytest.mark.parametrize(("entry", "maximize"), [(np.nan, False), (np.nan, True), (-inf, False), (inf, True)])
def test_invalid_entries_are_refused(entry, maximize, instruction_set):
    cost = np.ones((70, 70))
    cost[69, 33] = entry
    with pytest.raises(ValueError, match="invalid numeric entries"):
        linear_sum_assignment(cost, maximize=maximize)


@pytest.mark.parametrize(("n", "m"), [(4, 4), (4, 6), (300, 300)])
def test_infeasible_though_no_row_or_column_is_all_inf(n, m):
    cost = np.ones((n, m))
    cost[: n - 1, n - 2 :] = inf
    with pytest.raises(ValueError, match="infeasible"):
        linear_sum_assignment(cost)


@pytest.mark.parametrize(
    "cost", [[1, 2], np.ones((2, 2, 2)), [[1, 2], [3]], [["a"]], [[1j]], np.ma.masked_all((2, 2))]
)
def test_what_is_not_a_matrix_of_numbers_is_refused(cost):
    with pytest.raises(ValueError, match="cost_matrix"):
        linear_sum_assignment(cost)


def test_views_give_the_same_as_copies_and_are_left_alone():
    cost = np.random.default_rng(9).random((60, 90))
    before = cost.copy()
    cost.flags.writeable = False
    for view in (cost, cost.T, cost[::2, ::3], cost[::-1], cost[:, :60].T, np.asfortranarray(cost[:, :60])):
        assert np.array_equal(solved(view), solved(view.copy()))
    assert (cost == before).all()


def test_the_thread_count_does_not_change_the_matching():
    cost = np.random.default_rng(10).integers(0, 500, (900, 900))
    assert np.array_equal(solved(cost, threads=1), solved(cost, threads=3))


def test_a_matrix_too_large_to_copy_is_refused():
    with pytest.raises(MemoryError, match="GB"):
        linear_sum_assignment(np.broadcast_to(np.int8(1), (2**20, 2**20)))


class Stored:
    """A matrix that is at hand, offered the way that a raster offers its costs."""

    def __init__(self, costs):
        self.costs, self.n, self.measure = costs, len(costs), None

    def batch(self, columns):
        return 100

    def rows_in(self, columns, threads):
        return lambda rows: np.ascontiguousarray(
            self.costs[rows][:, slice(None) if columns is None else columns]
        )


@pytest.mark.parametrize("name", ["uniform", "geometric", "on a line", "rank one", "additive", "tied"])
@pytest.mark.parametrize("listed", [0, 8, 96])
def test_sixteen_bit_costs_are_matched_to_within_a_unit(name, listed, instruction_set, monkeypatch):
    cost = FAMILIES[name](np.random.default_rng(11), 330, 330)
    cost = (cost / cost.max() * 65535).astype(np.uint16)
    monkeypatch.setattr(pricing, "_SHORTLIST", (listed, listed))
    solution = (
        pricing.solve(Stored(cost), 2, minima=True) if listed else blockwise.solve_dense(Block.of(cost), 2)
    )
    assert (solution.levels - (cost + solution.prices).min(axis=1)).mean() <= 1
    assert sorted(solution.columns) == list(range(330))
    assert (solution.costs == cost[np.arange(330), solution.columns]).all()
    assert solution.costs.mean() <= twins.least_mean(cost) + 1
    assert (solution.minima[0] == cost.min(axis=1)).all()
    assert (solution.minima[1] == cost.min(axis=0)).all()


@pytest.mark.parametrize("n", [1, 2, 31, 32, 33, 97])
@pytest.mark.parametrize("kind", ["random", "equal", "one cheap column", "a cheap corner"])
def test_shortlists_of_small_and_lopsided_matrices(n, kind):
    cost = np.random.default_rng(n).integers(65536, size=(n, n), dtype=np.uint16)
    if kind != "random":
        cost[:] = 65535
        cost[
            : n // 2 if kind == "a cheap corner" else n,
            : {"equal": 0, "one cheap column": 1}.get(kind, n // 3),
        ] = 0
    solution = pricing.solve(Stored(cost), 1, minima=False)
    assert sorted(solution.columns) == list(range(n))
    assert cost[np.arange(n), solution.columns].mean() <= twins.least_mean(cost) + 1
