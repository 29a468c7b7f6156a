"""The two kernels."""

import numpy as np
import pytest
import shapely

import figures
import shapebench as sb
import twins
from rasters import PLAIN, grid_over, outlines, rasterised, traced, uneven, unpacked
from shapebench._types import UNIT
from shapebench.curves import splines
from shapebench.curves._native import risks
from shapebench.curves.polygons import PolygonSet
from shapebench.curves.raster import rasteriser
from shapebench.curves.raster.rasteriser import rasterise
from shapebench.overlap import raster
from shapebench.overlap.buffers import aligned_empty


@pytest.mark.parametrize("vertices", [3, 7, 8, 9, 16, 33])
@pytest.mark.parametrize("levels", [12, 200])
def test_a_convex_shapes_spans_are_its_areas_strip_by_strip(vertices, levels):
    rng = np.random.default_rng(vertices)
    angles = np.sort(rng.uniform(0, 2 * np.pi, vertices))
    shape = figures.rotated(np.column_stack([np.cos(angles), 0.5 * np.sin(angles)]), 1.0)
    shapes = [np.roll(shape, k, axis=0)[::way] for k in range(vertices) for way in (1, -1)]
    grid = grid_over(shapes, levels)
    sides = np.flatnonzero(np.diff(grid.row_of, prepend=-1, append=grid.rows))
    cells = shape / [grid.step, grid.pitch] + grid.frame[[4, 7]]
    inside, left = twins.strip_areas(cells, sides)
    crossed = (cells[:, 1].min() < sides[:-1]) & (sides[1:] < cells[:, 1].max())
    for spans in unpacked(rasterised(shapes, grid)):
        assert np.diff(spans).sum(axis=(1, 2)) == pytest.approx(inside, abs=1)
        assert spans[crossed, 0, 0] == pytest.approx(left[crossed], abs=1)


def test_strips_keep_the_area_of_a_hand():
    shapes = outlines("hand", 70, 0)
    grid = grid_over(shapes, 150)
    areas = rasterised(shapes, grid).areas[:70] * grid.pitch * grid.step
    assert areas == pytest.approx(shapely.area([twins.region(shape) for shape in shapes]), rel=2e-4)


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("levels", [20, 300])
def test_the_error_of_strips_is_under_twice_the_risk(name, levels):
    shapes = figures.family(name, 40, 0)
    grid = grid_over(shapes, levels)
    spans, travel, unmerged = traced(shapes, grid)
    errors = raster.block_distances(spans, slice(0, 40), spans).costs / UNIT - twins.jaccard_matrix(
        shapes, shapes
    )
    judged = (travel >= 0) & (spans.areas[:40] > 0)
    cells, areas = risks(spans, travel, unmerged, grid)[judged], spans.areas[:40][judged]
    assert judged.sum() >= 15
    pair_risks = (cells[:, None] + cells) / 2 / np.maximum.outer(areas, areas)
    assert (abs(errors[judged][:, judged]) < 2 * pair_risks).all()


@pytest.mark.parametrize(("levels", "resolved"), [(40, False), (300, True)])
@pytest.mark.parametrize("jitter", [0.002, 1])
def test_the_edges_inside_a_tangle_are_no_risk_once_the_strips_resolve_it(jitter, levels, resolved):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(40, 2)) + jitter * rng.normal(size=(30, 40, 2))
    grid = grid_over(shapes, levels)
    spans, travel, unmerged = traced(shapes, grid)
    cells, areas = risks(spans, travel, unmerged, grid), spans.areas[:30]
    exact = sb.jaccard_distance_matrix(shapes, shapes, tolerance=1e-6)
    errors = raster.block_distances(spans, slice(0, 30), spans).costs / UNIT - exact
    assert (abs(errors) < (cells[:, None] + cells) / 2 / np.maximum.outer(areas, areas)).all()
    assert (np.median(cells / risks(spans, travel, 0 * unmerged, grid)) < 0.7) == resolved


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("heights", [None, uneven])
def test_the_matrix_kernel_agrees_with_plain_arithmetic(name, heights):
    first, second = figures.family(name, 67, 1), figures.family(name, 70, 2)
    grid = grid_over(first + second, 40, heights, chains=24)
    a, b = rasterised(first, grid), rasterised(second, grid)
    both = twins.span_overlaps(unpacked(a), unpacked(b))
    assert both.max() > 0xFFFF  # so the 16-bit sums had to be flushed
    either = a.areas[:67, None] + b.areas[:70] - both
    costs, row_minima, column_minima = raster.block_distances(a, slice(0, 67), b)
    assert abs(costs - UNIT * (1 - both / either.clip(1))).max() < 0.52
    assert (row_minima == costs.min(axis=1)).all()
    assert (column_minima == costs.min(axis=0)).all()


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize(("heights", "chains"), [(None, 90), (uneven, 90), (uneven, 2)])
def test_the_kernels_read_no_stale_memory_and_write_only_their_own(name, heights, chains, monkeypatch):
    shapes = [*figures.family(name, 70, 3), *(np.roll(figures.regular(16), k, axis=0) for k in range(16))]
    grid, empty, results = grid_over(shapes, 90, heights, chains), np.empty, []
    for filler in (0x00, 0x41, 0xFF):
        buffers = []

        def fenced(size, dtype=float, filler=filler, buffers=buffers):
            if not np.isscalar(size):
                return empty(size, dtype)
            buffers.append(np.full(size * np.dtype(dtype).itemsize + 1024, filler, np.uint8))
            return buffers[-1][512:-512].view(dtype)

        with monkeypatch.context() as patch:
            patch.setattr(np, "empty", fenced)
            spans = rasterised(shapes, grid)
            results.append(raster.block_distances(spans, slice(0, len(shapes)), spans).costs)
        assert len(buffers) > 12  # those of both kernels
        assert all((buffer[:512] == filler).all() and (buffer[-512:] == filler).all() for buffer in buffers)
    assert (np.array(results) == results[0]).all()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("m", "resolution"), [(3, 256), (9, 300), (64, 512), (200, 2**14)])
def test_splines_made_in_passing_give_their_outlines_spans(m, resolution, closed):
    shapes, order = figures.wobbly_arcs(70, m), np.random.default_rng(m).integers(70, size=80)
    lazy = PolygonSet.inside_splines(shapes, closed, resolution).take(order)
    for polygons, vertices in ((lazy, resolution), (lazy.draft(), 256)):
        outlines = splines.outline(shapes[order], closed=closed, resolution=vertices)
        grid = grid_over(outlines, 50)
        found, expected = rasterise([polygons, PolygonSet.of(outlines, "a")], grid, 1)
        assert expected.travel.min() > 0
        assert np.array_equal(unpacked(found.spans), unpacked(expected.spans))


@pytest.mark.parametrize("name", ["blobs", "scribbles", "crossed combs"])
@pytest.mark.parametrize("merged", [False, True])
def test_risks_agree_with_plain_arithmetic(name, merged, instruction_set, monkeypatch):
    shapes = figures.family(name, 70, 0)
    grid = grid_over(shapes, 40)
    monkeypatch.setattr(rasteriser, "_TANGLED", np.inf)
    unmerged = (np.diff(unpacked(rasterised(shapes, grid))) > 0).sum(axis=(1, 2, 3))
    monkeypatch.setattr(rasteriser, "_TANGLED", 0 if merged else np.inf)
    spans, *rest = traced([*shapes, shapes[0] + 1e6], grid)
    heights, ends = np.bincount(grid.row_of), unpacked(spans)[:70]
    rows = np.pad(ends / heights[:, None, None], [(0, 0), (1, 1), (0, 0), (0, 0)])
    lengths, above, below = np.diff(rows).sum(axis=(2, 3)), rows[:, 1:, :, None], rows[:, :-1, None]
    shared = (np.minimum(above, below)[..., 1] - np.maximum(above, below)[..., 0]).clip(0).sum(axis=(2, 3))
    jumps = lengths[:, 1:] + lengths[:, :-1] - 2 * shared
    travel = [abs(shape - np.roll(shape, 1, axis=0))[:, 0].sum() / grid.step for shape in shapes]
    counts = (np.diff(ends) > 0).sum(axis=(1, 2, 3))
    expected = (
        np.linalg.norm(jumps * np.maximum([0, *heights], [*heights, 0]), 3, axis=1)
        + (travel - jumps.sum(axis=1) * unmerged / counts).clip(0) / 2
        + counts
        + 1
    )
    found = risks(spans, *rest, grid)
    assert found == pytest.approx([*expected, np.inf], rel=1e-4)


def test_threads_and_a_wrong_guess_at_the_room_change_nothing():
    shapes = [figures.rotated(figures.comb(20) - 0.5, 1.5 + k / 1e4) for k in range(1200)]
    grid = grid_over(shapes, 30)
    expected, spans = rasterised(shapes, grid), traced(shapes, grid, threads=3).spans
    assert (unpacked(spans)[-5:].sum(axis=2) == unpacked(rasterised(shapes[-5:], grid)).sum(axis=2)).all()
    assert spans.n_items > 10 * spans.offsets.size  # far more than usual shapes need
    assert (unpacked(spans) == unpacked(expected)).all()
    assert (spans.areas == expected.areas).all()


def test_a_shape_with_too_many_spans_is_left_out_and_harms_no_other():
    blobs = figures.family("blobs", 9, 0)
    comb = figures.rotated(figures.comb(4) - 0.5, 1.5) * [1, 0.4]
    grid = grid_over([*blobs, comb], 80, chains=4)
    alone, (together, travel, _) = rasterised(blobs, grid), traced([comb, *blobs], grid)
    assert (travel[0], together.areas[0]) == (-1, 0)
    assert (unpacked(together)[1:] == unpacked(alone)).all()


@pytest.mark.parametrize("heights", [None, uneven])
def test_a_shape_that_lacks_a_tooth_keeps_its_others_beside_those_of_its_group(heights):
    comb = figures.comb(4)[:, ::-1]
    gapped = [
        np.where(np.isin(range(len(comb)), [4 * k + 1, 4 * k + 2])[:, None], comb * [1, 0.02], comb)
        for k in range(4)
    ]
    grid = grid_over([comb], 20, heights)
    whole, *others = unpacked(rasterised([comb, *gapped], grid))[:, grid.rows // 2]
    assert np.diff(whole).all()
    for k, spans in enumerate(others):
        assert spans == pytest.approx(whole * (np.arange(4) != k)[:, None], abs=1)


@pytest.mark.parametrize("name", ["kidney", "callosum", "femur", "hand"])
def test_a_plan_gives_about_the_noise_that_was_asked_for(name):
    a, b = outlines(name, 400, 0), outlines(name, 400, 1)
    b = b[sb.matching_distance(a, b).columns]
    grid = PolygonSet.plan([PolygonSet.of(shapes, "a").pilots() for shapes in (a, b)], 4e-4).grid
    costs = raster.block_distances(rasterised(a, grid), slice(0, 400), rasterised(b, grid)).costs
    assert 1.3e-4 < (np.diag(costs) / UNIT - sb.paired_distances(a, b)).std() < 7e-4
    assert grid.rows < 0.7 * grid.levels


def test_a_buffer_is_used_again_but_never_while_a_view_of_it_lives():
    view = aligned_empty(10**6).reshape(1000, 1000)[3:, 5].view(np.int16)
    others = [aligned_empty(10**6) for _ in range(10)]
    assert not any(np.shares_memory(view, other) for other in others)
    others[0][:] = 4321
    del others[0]
    assert (aligned_empty(10**6) == 4321).all()
