import numpy as np
import pytest
import shapely

import figures
import shapebench as sb
import twins
from figures import SQUARE, rotated
from shapebench._types import UNIT
from shapebench.curves._native import ScanGrid, View, limit_instruction_set, outline_stats
from shapebench.curves.polygons import PolygonSet
from shapebench.curves.raster import matrix, matrix_plan
from shapebench.curves.raster.error_bound import OutlineStats


def on_a_raster(a, b, tolerance=2e-3, eagerness=1e7):
    """Small sets are cheapest exactly; pricing that out sends them to the raster where that can serve."""
    out = np.empty((len(a), len(b)))
    matrix.fill(out, PolygonSet.of(a, "a"), PolygonSet.of(b, "b"), tolerance, 2, eagerness)
    return out


@pytest.fixture(params=[sb.jaccard_distance_matrix, on_a_raster])
def distances(request):
    return request.param


@pytest.mark.parametrize("name", figures.NAMES)
def test_every_entry_is_within_the_tolerance(name):
    a, b = figures.family(name, 70, 2), figures.family(name, 67, 3)
    exact = sb.jaccard_distance_matrix(a, b, tolerance=1e-6)
    for tolerance in (0.1, 1e-2, 2e-3, 2e-4):
        assert np.abs(on_a_raster(a, b, tolerance, eagerness=1e3) - exact).max() <= tolerance


def stats_of(shapes, steepest, pitch=1.0, base=0.0):
    return OutlineStats(outline_stats(PolygonSet.of(shapes, "a"), [(View(), steepest)], pitch, base)[:, 0])


def closest_call(shapes, steepest, rows, exact):
    """The greatest error of an entry that is proved, as a share of what it is proved to be within."""
    polygons, r = PolygonSet.of(shapes, "a"), stats_of(shapes, steepest)
    low, high = r.low.min(axis=0), r.high.max(axis=0)
    width, height = high - low
    grid = ScanGrid(View(), low, high, height / rows, width / 20_000, r.depth.max(), None)
    out, closest = np.empty(exact.shape), 0.0
    for allowed in 2.0 ** -np.arange(0, 12, 0.5):
        left = matrix.on_grid(out, polygons, polygons, matrix_plan.Plan(grid, steepest), allowed, 1)
        errors = np.delete(abs(out - exact), left) - 0.6 / UNIT
        closest = max(closest, errors.max(initial=0) / allowed)
    return closest


@pytest.mark.parametrize(
    "name", ["blobs", "scribbles", "lattice", "boxes", "combs", "crossed combs", "pixels"]
)
def test_the_bound_holds_on_grids_that_resonate_with_the_shapes(name):
    shapes = figures.family(name, 30, 4)  # the scanlines run along the teeth and the edges
    exact = sb.jaccard_distance_matrix(shapes, shapes, tolerance=1e-6)
    calls = [closest_call(shapes, steepest, rows, exact) for steepest in (0, 1, 9) for rows in (16, 256)]
    assert 0.01 < max(calls) <= 1


@pytest.mark.parametrize(("steepest", "least"), [(0, 0.6), (1, 0.15)])
def test_zigzags_that_cross_at_every_line_come_near_the_bound(steepest, least):
    rng, heights = np.random.default_rng(0), np.arange(81) / 2 + 0.382  # the lines, and midway between
    teeth = np.arange(81) % 2 / 2
    shapes = [
        np.column_stack([[*(sign * teeth + shift), *(8 + teeth * other)[::-1]], [*heights, *heights[::-1]]])
        for sign, other, shift in zip(*rng.choice([-1, 1], (2, 30)), rng.uniform(0, 1, 30), strict=True)
    ]
    shapes.append(figures.SQUARE * [4, 20.5])
    exact = sb.jaccard_distance_matrix(shapes, shapes, tolerance=1e-6)
    assert least < closest_call(shapes, steepest, 41, exact) <= 1


def turning_at_crossings(a, b, steepest):
    """The sum, over all places where an edge of a crosses one of b, of the difference of their slopes."""
    edges = [shapely.linestrings(np.stack([p, np.roll(p, -1, axis=0)], axis=1)) for p in (a, b)]
    slopes = [np.divide(*(np.roll(p, -1, axis=0) - p).T).clip(-steepest, steepest) for p in (a, b)]
    return abs(slopes[0][:, None] - slopes[1])[shapely.crosses(edges[0][:, None], edges[1])].sum()


def test_bending_and_depth_pay_for_every_crossing():
    """Needles that lie across long bars cross the most for their bending, all of which is at their tips."""
    needles = [[[0, 30 * k - 1], [22, 30 * k - 0.9], [0, 30 * k - 0.8]] for k in range(1, 41)]
    needles = np.vstack([*needles, [[-1, 1200], [-1, 0]]])
    bars = np.array([[1 + k, 1201 * (k % 2)] for k in range(20)])
    sets = [[rotated(shape, np.pi / 4) for shape in (needles, bars)]]
    sets += [list(np.random.default_rng(seed).normal(size=(2, 12, 2))) for seed in range(20)]
    shares = []
    for pair in sets:
        r = stats_of(pair, 1.0)
        shares.append(turning_at_crossings(*pair, 1.0) / (r.bending @ r.depth[::-1] / 2))
    assert 0.8 < max(shares) <= 1


@pytest.mark.parametrize("name", ["ragged", "scribbles", "lattice", "combs", "pixels"])
def test_the_outline_stats_agree_with_plain_arithmetic(name, instruction_set):
    steepest, pitch, base = 2.0, 0.3, 0.0123
    shapes = [shape for shape in figures.family(name, 20, 0) if (shape[0] != shape[-1]).any()]
    r = stats_of(shapes, steepest, pitch, base)
    for k, shape in enumerate(shapes):
        y, (dx, dy) = shape[:, 1], (np.roll(shape, -1, axis=0) - shape).T
        along = (y[:, None] + dy[:, None] * np.linspace(0, 1, 2001) - base) / pitch
        flat = (abs(dx) - steepest * abs(dy)).clip(0) @ abs(along % 1 - 0.5).mean(axis=1)
        slopes, tips = (
            (dx / np.where(dy, dy, -1e-30)).clip(-steepest, steepest),
            (dy > 0) != np.roll(dy > 0, 1),
        )
        before = np.roll(slopes, 1)
        bending = np.where(tips, 2 * steepest + abs(slopes + before), abs(slopes - before)).sum()
        chains = np.sort([y[tips], np.roll(y[tips], -1)], axis=0)
        depth = ((chains[0] <= y[:, None]) & (y[:, None] <= chains[1])).sum(axis=1).max()
        ends = abs(along[:, -1] // 1 - along[:, 0] // 1).sum()
        found = [r.flat[k], r.bending[k], r.depth[k], r.ends[k], r.dx[k], r.dy[k], r.area[k]]
        expected = [flat, bending, depth, ends, abs(dx).sum(), abs(dy).sum(), (shape[:, 0] + dx / 2) @ dy]
        assert found == pytest.approx(expected, rel=5e-3, abs=1e-3)


@pytest.fixture
def exact_pairs(monkeypatch):
    """How many pairs each call of `paired` took."""
    counts, paired = [], PolygonSet.paired
    monkeypatch.setattr(PolygonSet, "paired", lambda a, *rest: counts.append(len(a)) or paired(a, *rest))
    return counts


@pytest.mark.parametrize(
    "change",
    [
        lambda blob, k: figures.staircase(blob * [1, 0.2] + blob[:, :1] ** 2 * [0, 1], 4000),
        lambda blob, k: figures.rotated(figures.staircase(blob, 4000), k),
        lambda blob, k: blob * np.column_stack([blob[:, 1], np.ones(len(blob))]),
        lambda blob, k: blob * (1 if k < 150 else 0.01),
        lambda blob, k: figures.rotated(blob * [1, k < 150], 0.6),
        lambda blob, k: blob * (1 if k % 2 else 0.001),
    ],
    ids=[
        "pixels",
        "turned pixels",
        "figures of eight",
        "one set tiny",
        "one set flat",
        "half of each set tiny",
    ],
)
def test_awkward_sets_stay_on_a_raster(change, exact_pairs):
    shapes = [change(blob, k) for k, blob in enumerate(figures.family("blobs", 300, 0))]
    a, b = shapes[:150], shapes[150:]
    found = sb.jaccard_distance_matrix(a, b)
    assert sum(exact_pairs) < 0.1 * found.size
    assert np.diag(found)[:20] == pytest.approx(sb.paired_distances(a[:20], b[:20]), abs=2e-3)


def test_neither_threads_nor_the_instruction_set_change_a_bit(instruction_set):
    shapes = figures.family("strays", 400, 0)
    found = sb.jaccard_distance_matrix(shapes, shapes, threads=3)
    limit_instruction_set(0)
    assert np.array_equal(found, sb.jaccard_distance_matrix(shapes, shapes, threads=1))


def test_combs_along_every_scan_direction(distances):
    turns = [View().turned(k, matrix_plan.DIRECTIONS).matrix for k in range(0, matrix_plan.DIRECTIONS, 7)]
    combs = [(figures.comb(16, duty) - 0.5) @ turn for turn in turns for duty in (0.3, 0.5)]
    assert distances(combs, combs) == pytest.approx(twins.jaccard_matrix(combs, combs), abs=2e-3)


def test_a_few_strays_do_not_make_a_whole_set_exact(exact_pairs):
    shapes = figures.family("strays", 400, 0)
    assert np.diag(sb.jaccard_distance_matrix(shapes, shapes)) == pytest.approx(0, abs=1e-9)
    assert 0 < sum(exact_pairs) < 0.1 * 400**2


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
