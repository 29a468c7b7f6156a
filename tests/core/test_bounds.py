"""The lower bounds, single distances and merged spans of `overlap`, against plain arithmetic on the spans."""

import numpy as np
import pytest

import figures
import shapebench as sb
import solids
import twins
from rasters import PLAIN, grid_over, outlines, rasterised, unpacked
from shapebench._types import UNIT
from shapebench.curves.raster import rasteriser
from shapebench.overlap import _native
from shapebench.overlap.bounds import Bounds
from shapebench.surfaces.mesh_sets import ListedMeshes


def plain_costs(a, b):
    both = twins.span_overlaps(unpacked(a), unpacked(b))
    return UNIT * (1 - both / (a.areas[: len(a), None] + b.areas[: len(b)] - both).clip(1))


def on_strips(first, second, levels=70):
    grid = grid_over([*first, *second], levels, chains=24)
    return rasterised(first, grid), rasterised(second, grid), np.bincount(grid.row_of)[:, None]


def assert_bounded(a, b, heights):
    expected, everything = plain_costs(a, b), np.arange(len(a))
    bounds = Bounds(a, b, heights, lambda some: expected[np.ix_(some, some)].astype(np.uint16), 1)
    lower, measured = bounds.rows_in(None)(everything), bounds.measured(everything, everything)
    assert abs(measured - expected - 0.5).max() < 1.01
    assert (measured % 2 == 1).all()
    assert (lower % 2 == 0).all()
    assert (lower <= expected + 0.01).all()
    some = everything[::-3]
    assert (bounds.rows_in(some)(some[:7]) == lower[np.ix_(some[:7], some)]).all()
    assert_sifted(bounds, lower, measured)
    return lower, expected


def assert_sifted(bounds, lower, measured):
    """Each condition gets bounds for all the distances that meet it, whatever the other conditions are."""
    n, sieve, rng = bounds.n, bounds.sieve(1), np.random.default_rng(0)
    rows, columns = sieve.row_order[: n - 2], sieve.column_order[1:]
    assert sorted(sieve.row_order) == sorted(sieve.column_order) == list(range(n))
    conditions = []
    for spread, rank in (1, 0), (300, 2), (30_000, 1), (200_000, n // 2):
        prices = rng.integers(-spread, spread, n, np.int32)
        conditions.append((np.sort(measured + prices)[rows, rank] + 1, prices))
    sift = sieve.sifter(columns)
    for (limits, prices), entries in zip(conditions, sift(rows, conditions), strict=True):
        places = np.repeat(rows, np.diff(entries.starts)), entries.columns
        assert (entries.costs == lower[places]).all()
        found, wanted, allowed = np.zeros((3, n, n), int)
        np.add.at(found, places, 1)
        for mask, costs in (wanted, measured), (allowed, lower):
            mask[np.ix_(rows, columns)] = ((costs + prices)[rows] < limits[:, None])[:, columns]
        assert (wanted <= found).all()
        assert (found <= allowed).all()
        assert all(map(np.array_equal, entries, sift(rows, [(limits, prices)])[0]))


@pytest.mark.parametrize("name", PLAIN)
def test_no_bound_is_above_its_distance(name, instruction_set):
    assert_bounded(*on_strips(figures.family(name, 67, 1), figures.family(name, 67, 2)))


def test_tangles_get_cells_that_are_fine_enough_to_tell_them_apart():
    lower, expected = assert_bounded(*on_strips(*np.random.default_rng(0).random((2, 40, 22, 2)), 200))
    assert np.median(lower / expected) > 0.8


def test_the_bound_holds_where_it_is_tight_and_areas_vary_widely():
    nested = np.geomspace(0.01, 1, 134)[:, None, None] * figures.regular(40)
    lower, expected = assert_bounded(*on_strips(nested[::2], nested[1::2]))
    assert np.median(lower / expected) > 0.95


@pytest.mark.parametrize("name", ["kidney", "hand"])
def test_the_bound_is_near_the_distance_on_like_outlines(name):
    lower, expected = assert_bounded(*on_strips(outlines(name, 70, 0), outlines(name, 70, 1), 200))
    assert np.median(lower / expected) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_hold_for_large_shapes_that_their_samples_miss(seed, instruction_set):
    """The values' unit suits the small ones, so the others' values are clamped, and their sums wrap."""
    rng = np.random.default_rng(seed)
    shapes = (1 + 0.01 * rng.random((2, 230, 1, 1))) * figures.regular(12)
    shapes[:, 64:160] *= rng.uniform(1, 6, (2, 96, 1, 2))
    shapes[:, 64:160] += rng.uniform(-4, 4, (2, 96, 1, 2))
    lower, expected = assert_bounded(*on_strips(*shapes, 300))
    assert (lower < expected / 2)[64:160, 64:160].any()


@pytest.mark.parametrize("shift", [0, 0.02])
def test_blocks_with_tight_bounds_lose_no_pair(shift, instruction_set):
    """Nested shapes and shifted ones have the lesser area in the same cells, pair after pair."""
    sizes = np.random.default_rng(0).uniform(1, 1.2 if shift == 0 else 1.001, (2, 200, 1, 1))
    a, b = sizes * figures.regular(20)
    assert_bounded(*on_strips(a, b + shift))


def test_the_bound_on_meshes():
    truth = sb.load_model("hippocampus-3d")
    sets = [ListedMeshes.of(solids.samples(truth, 33, seed), "a", 1) for seed in (0, 1)]
    plan = ListedMeshes.plan([side.pilots(3) for side in sets], 3e-3)
    (a, _), (b, _) = ListedMeshes.rasterise(sets, plan, 1)
    lower, expected = assert_bounded(a, b, plan.heights)
    assert np.median(lower / expected) > 0.75


@pytest.mark.parametrize("name", [*PLAIN, "tangles"])
def test_merging_spans_keeps_each_region(name, monkeypatch, instruction_set):
    monkeypatch.setattr(rasteriser, "_TANGLED", np.inf)
    shapes = figures.family(name, 70, 0) if name in PLAIN else np.random.default_rng(0).random((70, 22, 2))
    merged, plain, _ = on_strips(shapes, shapes, 30)
    _native.merge_touching(merged)
    assert (twins.span_overlaps(unpacked(merged), unpacked(plain)).diagonal() == plain.areas[:70]).all()
    assert (np.diff(unpacked(merged)).sum(axis=(1, 2, 3)) == plain.areas[:70]).all()
    assert np.diff(merged.offsets).sum() <= np.diff(plain.offsets).sum() - (name == "tangles")
    for first, last in merged.offsets[:, [0, -1]]:
        ends = merged.items.reshape(len(merged.hulls) // 2, 2, -1)[first:last]
        hulls = np.column_stack([ends[:, 0].min(axis=1), ends[:, 1].max(axis=1)])
        assert (merged.hulls.reshape(-1, 2)[first:last] == hulls).all()
