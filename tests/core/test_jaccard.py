import numpy as np
import pytest

import figures
import shapebench as sb
import twins
from figures import SQUARE, rotated
from shapebench._types import UNIT
from shapebench.curves._native import ScanGrid, View
from shapebench.curves.polygons import PolygonSet
from shapebench.curves.raster import matrix
from shapebench.curves.raster.error_bound import ErrorBound, OutlineStats
from shapebench.curves.raster.rasteriser import rasterise
from shapebench.overlap import raster


def on_a_raster(a, b, tolerance=2e-3, exact_cost=1e10):
    """Small sets are cheapest exactly; pricing that out sends them to the raster where that can serve."""
    out = np.empty((len(a), len(b)))
    matrix.fill(out, PolygonSet.of(a, "a"), PolygonSet.of(b, "b"), tolerance, 2, exact_cost)
    return out


@pytest.fixture(params=[sb.jaccard_distance_matrix, on_a_raster])
def distances(request):
    return request.param


@pytest.mark.parametrize("name", figures.NAMES)
def test_every_entry_is_within_the_tolerance(name):
    a, b = figures.family(name, 70, 2), figures.family(name, 67, 3)
    exact = sb.jaccard_distance_matrix(a, b, tolerance=1e-6)
    for tolerance in (0.1, 1e-2, 2e-3, 2e-4):
        assert np.abs(on_a_raster(a, b, tolerance, exact_cost=5e5) - exact).max() <= tolerance


@pytest.mark.parametrize(
    "name", ["blobs", "scribbles", "lattice", "boxes", "combs", "crossed combs", "pixels"]
)
@pytest.mark.parametrize("steepest", [0, 1, 9])
def test_the_bound_holds_on_grids_that_resonate_with_the_shapes(name, steepest):
    shapes = figures.family(name, 30, 4)
    polygons = PolygonSet.of(shapes, "a")
    exact = sb.jaccard_distance_matrix(shapes, shapes, tolerance=1e-6)
    view = View()  # scanlines along the teeth and the edges
    r = OutlineStats.of([polygons], view, steepest)
    low, high = r.low.min(axis=0), r.high.max(axis=0)
    proved = 0
    for rows in (16, 64, 256, 1024):
        pitch = (high - low)[1] / rows
        grid = ScanGrid(view, low, high, pitch, pitch / 8, r.chains.max(), None)
        ((spans, _),) = (made,) = rasterise([polygons], grid, 1)
        errors = np.abs(raster.block_distances(spans, slice(0, 30), spans).costs / UNIT - exact)
        terms = ErrorBound(r, made, grid)
        for allowed in 2.0 ** -np.arange(1, 12):
            passes = terms.passes(np.arange(30), terms, allowed)
            proved += passes.sum()
            assert (errors[passes] <= allowed + 1 / UNIT).all()
    assert proved > 500


def test_combs_along_every_scan_direction(distances):
    turns = [View().turned(k, matrix.DIRECTIONS).matrix for k in range(0, matrix.DIRECTIONS, 3)]
    combs = [(figures.comb(32, duty) - 0.5) @ turn for turn in turns for duty in (0.3, 0.5)]
    assert distances(combs, combs) == pytest.approx(twins.jaccard_matrix(combs, combs), abs=2e-3)


def test_a_few_strays_do_not_make_a_whole_set_exact(monkeypatch):
    counts, paired = [], PolygonSet.paired
    monkeypatch.setattr(PolygonSet, "paired", lambda a, *rest: counts.append(len(a)) or paired(a, *rest))
    shapes = figures.family("strays", 400, 0)
    assert np.diag(sb.jaccard_distance_matrix(shapes, shapes)) == pytest.approx(0, abs=1e-9)
    assert 0 < sum(counts) < 0.1 * 400**2


def test_sets_of_many_thousands(distances):
    a, b = np.array(figures.family("blobs", 90, 0)), figures.family("blobs", 40, 1)
    exact, many = np.tile(sb.jaccard_distance_matrix(a, b, tolerance=1e-6), (100, 1)), np.tile(a, (100, 1, 1))
    assert abs(distances(many, b) - exact).max() <= 2e-3
    assert abs(distances(b, many) - exact.T).max() <= 2e-3


def test_polygons_with_thousands_of_vertices(distances):
    rng = np.random.default_rng(0)
    shapes = [figures.blob(rng, v) for v in (511, 512, 513, 1024, 5000)]
    assert distances(shapes, shapes) == pytest.approx(twins.jaccard_matrix(shapes, shapes), abs=2e-3)


def test_a_bow_tie_fills_both_lobes(distances):
    assert distances([[(0, 0), (2, 2), (2, 0), (0, 2)]], [SQUARE])[0, 0] == pytest.approx(0.5, abs=2e-3)


def test_a_pentagram_is_filled_by_the_non_zero_rule(distances):
    star = figures.regular(5)[[0, 2, 4, 1, 3]]
    assert 4 * (1 - distances([star], [SQUARE - 1], tolerance=2e-4)[0, 0]) == pytest.approx(1.12257, abs=1e-3)


@pytest.mark.parametrize("third", [SQUARE, SQUARE + 1e9, SQUARE * 1e12, SQUARE * 1e-12])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e8), (1e-200, 0), (1e200, 0)])
def test_two_squares_in_any_frame_and_company(distances, scale, shift, third):
    for angle in (0, 0.1, np.pi / 4, np.pi / 2):
        a, b = (rotated(square, angle) * scale + shift for square in (SQUARE, SQUARE + np.array([1, 0])))
        assert distances([a, third], [b, third])[0, 0] == pytest.approx(2 / 3, abs=2e-3)


def test_direction_start_and_a_repeated_point_do_not_matter(distances):
    ring = figures.regular(64)
    others = [
        ring[::-1],
        np.roll(ring, 17, axis=0),
        [*ring, ring[0]],
        np.repeat(ring, 2, axis=0),
        [*ring, *ring],
    ]
    assert distances([ring], others) == pytest.approx(0, abs=2e-5)


def test_a_shape_without_area_is_at_distance_one_from_everything(distances):
    flat = [np.zeros((3, 2)), np.linspace([0, 0], [1, 0], 5), np.linspace([0.1, 0], [1, 0.7], 9)]
    assert (distances(flat, [*flat, SQUARE]) > 1 - 1e-12).all()


def test_empty_sets_give_empty_matrices():
    assert sb.jaccard_distance_matrix([], [SQUARE]).shape == (0, 1)
    assert sb.jaccard_distance_matrix([SQUARE], np.empty((0, 4, 2))).shape == (1, 0)


def test_paired_distances_are_the_diagonal():
    a, b = figures.family("ragged", 9, 0), figures.family("ragged", 9, 1)
    assert sb.paired_distances(a, b) == pytest.approx(np.diag(twins.jaccard_matrix(a, b)), abs=1e-10)


def test_the_outline_stats_of_a_diamond():
    r = OutlineStats.of([PolygonSet.of([figures.regular(4) * [3, 1]], "a")], View(), 2)
    assert np.concatenate([r.flat, r.dx, r.dy, r.area]) == pytest.approx([4, 12, 4, 6])
    assert r.bending >= 16


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (SQUARE, {}, "put a single shape in a list"),
        ([SQUARE[:2]], {}, r"a\[0\] needs at least 3 points"),
        ([SQUARE, np.zeros((4, 3))], {}, r"a\[1\] must have shape \(points, 2\)"),
        (np.array([SQUARE, SQUARE * np.nan]), {}, r"a\[1\] has a non-finite value"),
        ([SQUARE * 1j], {}, "real numbers"),
        ([SQUARE], {"tolerance": 0.2}, "tolerance must be a number from 1e-06 to 0.1"),
        ([SQUARE], {"tolerance": np.nan}, "tolerance"),
        ([SQUARE], {"threads": 0}, "threads must be at least 1"),
    ],
)
def test_bad_input_is_named(a, options, message):
    with pytest.raises(ValueError, match=message):
        sb.jaccard_distance_matrix(a, [SQUARE], **options)


def test_a_matrix_that_cannot_fit_is_refused():
    many = np.broadcast_to(SQUARE, (10**6, 4, 2))
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        sb.jaccard_distance_matrix(many, many)
