"""Planning a raster of strips. Nothing here loads numba, so it can run under the sanitizers."""

import numpy as np
import pytest

import figures
from shapebench.jaccard.grid import MAX_LEVELS, MAX_WIDTH, TALLEST, View
from shapebench.jaccard.layout import Layout
from shapebench.jaccard.polygons import pack


def plan(shapes, noise=4e-4):
    return Layout.for_pilots([pack(shapes, "a")], noise)


def assert_sound(grid):
    heights = np.bincount(grid.row_of)
    assert 1 <= heights.min() <= heights.max() <= TALLEST
    assert grid.levels <= MAX_LEVELS
    assert grid.width * TALLEST <= MAX_WIDTH


@pytest.mark.parametrize("name", figures.NAMES)
@pytest.mark.parametrize("noise", [1e-9, 4e-4, 1])
def test_any_family_gets_a_grid_that_the_kernel_can_hold(name, noise):
    assert_sound(plan(figures.family(name, 12, 0), noise).grid)


@pytest.mark.parametrize("odd", [np.nan, np.inf, -1e308, 1e30])
def test_a_wild_vertex_gives_a_sound_grid_or_none(odd):
    shapes, planned = np.array([figures.blob(np.random.default_rng(k), 256) for k in range(6)]), 0
    for vertex in range(4):
        spoilt = shapes.copy()
        spoilt[2, vertex, vertex % 2] = odd
        if layout := plan(spoilt):
            assert_sound(layout.grid)
            planned += 1
    assert planned >= 3  # the view is found from every fourth vertex


def test_a_circles_strips_are_thin_at_its_top_and_bottom():
    grid = plan([figures.regular(256) * size for size in np.linspace(0.98, 1.02, 12)]).grid
    levels = ((np.array([-1, 0, 1]) - grid.corner[1]) / grid.pitch).astype(int)
    assert np.bincount(grid.row_of)[grid.row_of[levels]].tolist() == [1, TALLEST, 1]


def test_the_view_makes_an_ellipse_a_unit_circle():
    ellipse = figures.rotated(figures.regular(64) * [300, 2], 0.4) + 1e4
    view = View.rounding([pack([ellipse], "a")])
    assert np.linalg.norm((ellipse - view.origin) @ view.matrix.T, axis=1) == pytest.approx(1)


def test_the_core_leaves_out_what_is_far_or_huge():
    shapes = [figures.SQUARE + k for k in range(5)] + [figures.SQUARE + 100, figures.SQUARE * 100]
    core = View(np.zeros(2), np.eye(2)).measure(pack(shapes, "a")).core(0.5)
    assert core.members.tolist() == [True] * 5 + [False] * 2
    assert (core.low.tolist(), core.high.tolist()) == ([-3, -3], [9, 9])


def test_like_shapes_are_put_side_by_side():
    sizes = np.random.default_rng(0).permutation(np.repeat([1.0, 2, 3, 4], 64))
    order = pack(sizes[:, None, None] * figures.regular(20), "a").by_likeness()
    assert np.ptp(sizes[order].reshape(4, 64), axis=1).tolist() == [0] * 4


@pytest.mark.parametrize("n", [0, 1, 9, 300])
@pytest.mark.parametrize("odd", [0, np.nan, np.inf, 1e308])
def test_any_set_has_an_order(n, odd):
    shapes = np.random.default_rng(0).normal(size=(n, 3, 2))
    shapes[::2], shapes[::3] = odd, -odd
    assert sorted(pack(shapes, "a").by_likeness()) == list(range(n))
