"""Planning a raster of strips. Nothing here loads numba, so it can run under the sanitizers."""

import numpy as np
import pytest

import figures
from shapebench.curves._native import View, inliers, outline_stats
from shapebench.curves.polygons import PolygonSet


def plan(shapes, noise=4e-4):
    return PolygonSet.plan([PolygonSet.of(shapes, "a")], noise)


def assert_sound(grid):
    heights = np.bincount(grid.row_of)
    assert 1 <= heights.min() <= heights.max() <= grid.TALLEST
    assert grid.levels <= grid.MAX_LEVELS
    assert grid.width * grid.TALLEST <= grid.MAX_WIDTH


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
        if strips := plan(spoilt):
            assert_sound(strips.grid)
            planned += 1
    assert planned >= 3  # the view is found from every fourth vertex


def test_a_circles_strips_are_thin_at_its_top_and_bottom():
    grid = plan([figures.regular(256) * size for size in np.linspace(0.98, 1.02, 12)]).grid
    levels = (np.array([-1, 0, 1]) / grid.pitch + grid.frame[-1]).astype(int)
    assert np.bincount(grid.row_of)[grid.row_of[levels]].tolist() == [1, grid.TALLEST, 1]


def test_the_view_makes_an_ellipse_a_unit_circle():
    ellipse = figures.rotated(figures.regular(64) * [300, 2], 0.4) + 1e4
    view = View.whitening([PolygonSet.of([ellipse], "a")])
    assert np.linalg.norm((ellipse - 1e4) @ view.matrix.T, axis=1) == pytest.approx(1)


def test_the_inliers_leave_out_what_is_far_or_huge():
    shapes = [figures.SQUARE + k for k in range(5)] + [figures.SQUARE + 100, figures.SQUARE * 100]
    members, low, high = inliers(outline_stats(PolygonSet.of(shapes, "a"), [(View(), 0)], 1, 0)[:, 0])
    assert members.tolist() == [True] * 5 + [False] * 2
    assert (low.tolist(), high.tolist()) == ([0, 0], [6, 6])


def test_a_plan_serves_like_shapes_and_can_be_widened_or_refined_for_others():
    blobs, far = (PolygonSet.of(np.array(figures.family("blobs", 30, 0)) + shift, "a") for shift in (0, 3))
    strips = PolygonSet.plan([blobs], 4e-4)
    assert strips.serves([blobs], [blobs])
    assert not strips.serves([far], [blobs])
    wider, finer = strips.widened([blobs, far]), strips.finer(2)
    assert wider.grid.width * wider.grid.levels > strips.grid.width * strips.grid.levels
    assert finer.rows == pytest.approx(2 * strips.rows, rel=0.05)
    assert strips.finer(strips.most_refinement).finer(2) is None


def test_like_shapes_are_put_side_by_side():
    sizes = np.random.default_rng(0).permutation(np.repeat([1.0, 2, 3, 4], 64))
    order = PolygonSet.of(sizes[:, None, None] * figures.regular(20), "a").locality_order()
    assert np.ptp(sizes[order].reshape(4, 64), axis=1).tolist() == [0] * 4


@pytest.mark.parametrize("n", [0, 1, 9, 300])
@pytest.mark.parametrize("odd", [0, np.nan, np.inf, 1e308])
def test_any_set_has_an_order(n, odd):
    shapes = np.random.default_rng(0).normal(size=(n, 3, 2))
    shapes[::2], shapes[::3] = odd, -odd
    assert sorted(PolygonSet.of(shapes, "a").locality_order()) == list(range(n))
