import functools

import numpy as np
import pytest

import figures
import shapebench as sb
import twins
from shapebench.assignment import pricing
from shapebench.curves import splines
from shapebench.curves.polygons import PolygonSet
from shapebench.overlap import approximate, bounds
from shapebench.overlap.rasterised import Rasterised


def assert_optimal(a, b, exact=None):
    exact = sb.jaccard_distance_matrix(a, b, tolerance=1e-6) if exact is None else exact
    found, best = sb.matching_distance(a, b), twins.least_mean(exact)
    assert sorted(found.columns) == list(range(len(a)))
    assert found.distance == pytest.approx(best, abs=1e-4)
    assert exact[np.arange(len(a)), found.columns].mean() == pytest.approx(best, abs=1e-4)
    assert found.nearest_in_a == pytest.approx(exact.min(axis=0).mean(), abs=5e-4)
    assert found.nearest_in_b == pytest.approx(exact.min(axis=1).mean(), abs=5e-4)


def outlines(name, n, seed, spread=1.0, shift=0.0):
    model = sb.load_model(name)
    landmarks = model.mean + spread * (model.sample(n, rng=seed) - model.mean) + shift
    return splines.catmull_rom(landmarks, closed=model.closed, steps=2)


@pytest.mark.parametrize("n", [1, 2, 12, 13, 40])
def test_few_shapes_against_shapely_and_scipy(n):
    a, b = outlines("hand", n, 0), outlines("hand", n, 1)
    assert_optimal(a, b, twins.jaccard_matrix(a, b))


@functools.cache
def hostile(name):
    a, b = figures.family(name, 90, 0), figures.family(name, 90, 1)
    return a, b, sb.jaccard_distance_matrix(a, b, tolerance=1e-6)


@pytest.mark.parametrize("name", figures.NAMES)
def test_hostile_sets(name):
    assert_optimal(*hostile(name))


@pytest.mark.parametrize(
    ("name", "first", "second", "shift"),
    [
        ("kidney", 1, 1, 0),
        ("callosum", 1, 0.5, 0),
        ("femur", 1, 1, 0.03),
        ("bump", 0.02, 0.02, 0.002),
        ("hand", 0, 0, 0.01),
    ],
)
def test_like_and_unlike_models(name, first, second, shift):
    assert_optimal(outlines(name, 330, 0, first), outlines(name, 330, 1, second, shift))


def test_a_raster_that_is_too_coarse_is_caught_by_the_audit(monkeypatch):
    plan = PolygonSet.plan
    monkeypatch.setattr(PolygonSet, "plan", lambda _, pilots, noise: plan(pilots, 40 * noise))
    assert_optimal(outlines("kidney", 300, 0), outlines("kidney", 300, 1))


def test_twins_that_the_grid_cannot_see_still_find_each_other():
    a, b = figures.family("blobs", 300, 0), figures.family("blobs", 300, 1)
    for k, odd in enumerate([a[0] * 1e-5, a[1] + 1e7, a[2] * [1, 1e-6], a[3] * 1e5]):
        a[10 + k] = b[200 + k] = odd
    assert sb.matching_distance(a, b).columns[10:14].tolist() == [200, 201, 202, 203]


@pytest.fixture(params=["sieve", "bounds", "overlaps"])
def shortlists(request, monkeypatch):
    """Sets of any size are matched as large ones are."""
    monkeypatch.setattr(approximate, "MAX_DENSE", 0)
    monkeypatch.setattr(bounds, "_cost_without", lambda *_: 0 if request.param == "overlaps" else np.inf)
    monkeypatch.setattr(pricing, "_LEAST_SIFTED", 0 if request.param == "sieve" else np.inf)


@pytest.mark.parametrize(("spread", "shift"), [(1, 0), (0.3, 0), (2, 0.03), (0, 0)])
@pytest.mark.parametrize("suspects", [False, True])
def test_shortlists_find_what_the_whole_matrix_does(spread, shift, suspects, shortlists):
    a, b = outlines("femur", 700, 0), outlines("femur", 700, 1, spread, shift)
    if suspects:
        a[7] += 100
        b[9] *= 0.01
    sets = [PolygonSet.of(side, "a") for side in (a, b)]
    plan = PolygonSet.plan([side.pilots() for side in sets], 4e-4)
    costs = approximate.ApproximateCosts(*map(approximate.RasterCache, sets), plan, 4e-4, 2)
    assert bool(costs.sieve(1)) == (bool(costs.measure) and not suspects)
    whole, found = costs.among(np.arange(700), np.arange(700)), costs.solve(2, minima=True)
    assert (found.costs == whole[np.arange(700), found.columns]).all()
    assert found.costs.mean() == pytest.approx(twins.least_mean(whole), abs=1)
    assert np.array_equal(found.minima, [whole.min(axis=1), whole.min(axis=0)])
    assert (costs.solve(1).columns == found.columns).all()


@pytest.mark.parametrize("shortlists", ["sieve"], indirect=True)
def test_rows_for_which_the_sieve_finds_nothing_are_matched(shortlists, monkeypatch):
    """Zeros are true bounds, but set limits that none of the sieve's tighter bounds is below."""

    def zeros_in(self, columns):
        return lambda rows: np.zeros((len(rows), self.n if columns is None else len(columns)), np.uint16)

    monkeypatch.setattr(bounds.Bounds, "rows_in", zeros_in)
    assert_optimal(outlines("femur", 400, 0), outlines("femur", 400, 1))


@pytest.mark.parametrize("name", figures.NAMES)
def test_hostile_sets_on_shortlists(name, shortlists):
    assert_optimal(*hostile(name))


@pytest.mark.parametrize("kind", ["any size", "slivers", "specks", "scribbles", "spikes"])
def test_sets_that_one_raster_cannot_show(kind):
    rng, base = np.random.default_rng(0), outlines("kidney", 400, 0)[:, ::4]
    base -= base.mean(axis=(0, 1))
    shapes = {
        "any size": base * 300 ** -rng.random((400, 1, 1)),
        "slivers": np.array(
            [figures.rotated(s * [1, 300 ** -rng.random()], rng.normal() / 30) for s in base]
        ),
        "specks": base / 300 + base.std() * rng.normal(size=(400, 1, 2)) / 20,
        "spikes": base * np.where(rng.random((*base.shape[:2], 1)) < 0.2 / base.shape[1], 50, 1),
        "scribbles": rng.normal(size=(400, 30, 2)),
    }[kind]
    assert_optimal(shapes[:200], shapes[200:])


@pytest.mark.parametrize(("scatter", "by_raster"), [(0.1, True), (30, False)])
def test_doubtful_pairs_get_a_raster_only_if_many_of_them_meet(scatter, by_raster, monkeypatch):
    rng, made, make = np.random.default_rng(0), [], Rasterised.each
    a, b = (outlines("kidney", 200, seed) for seed in (0, 1))
    for side in (a, b):
        side[:80] = (side[:80] + scatter * side.std() * rng.normal(size=(80, 1, 2))) / 300
    monkeypatch.setattr(Rasterised, "each", lambda *args: made.append(1) or make(*args))
    assert_optimal(a, b)
    assert bool(made) == by_raster


@pytest.mark.parametrize("thickness", [1e-4, 1e-7, 1e-10])
def test_flattening_both_sets_changes_no_distance(thickness):
    a, b = outlines("kidney", 300, 0), outlines("kidney", 300, 1)
    flat = [figures.rotated(side * [1, thickness], 0.6) for side in (a, b)]
    assert PolygonSet.plan([PolygonSet.of(flat[0], "a").pilots()], 4e-4) is not None
    assert sb.matching_distance(*flat).distance == pytest.approx(
        sb.matching_distance(a, b).distance, abs=1e-4
    )


def test_lines_far_from_the_origin_are_at_distance_one():
    lines = figures.rotated(outlines("kidney", 40, 0) * [1, 0], 0.6) + 3000
    assert sb.matching_distance(lines, lines).distance == 1


def test_sets_too_large_to_keep_a_matrix_of_are_matched_with_progress():
    a, order, shares = outlines("femur", 8300, 0), np.random.default_rng(0).permutation(8300), []
    found = sb.matching_distance(a[order], a, progress=shares.append)
    assert (found.columns == order).all()
    assert len(shares) > 3
    assert shares[-1] == 1


def test_a_set_matches_its_own_shuffle_at_no_cost():
    a, order = outlines("callosum", 500, 0), np.random.default_rng(0).permutation(500)
    found = sb.matching_distance(a[order], a)
    assert found.distance == pytest.approx(0, abs=1e-12)
    assert (found.columns == order).all()


@pytest.mark.parametrize("n", [3, 100])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_vertex_is_named_wherever_it_is(n, bad):
    a = outlines("kidney", n, 0)
    for i in range(min(n, 14)):
        b = a.copy()
        b[i, 4 * i, i % 2] = bad
        with pytest.raises(ValueError, match=rf"b\[{i}\] has a non-finite value"):
            sb.matching_distance(a, b)


@pytest.mark.parametrize("sizes", [(2, 3), (0, 0)])
def test_the_sets_must_be_equally_large(sizes):
    with pytest.raises(ValueError, match="equally many"):
        sb.matching_distance(*([figures.SQUARE] * n for n in sizes))


@pytest.mark.parametrize("name", ["blobs", "scribbles", "combs", "boxes"])
def test_clipping_keeps_the_part_that_is_on_the_raster(name):
    shapes, inner = figures.family(name, 30, 0), figures.family(name, 12, 1)
    plan = PolygonSet.plan([PolygonSet.of(inner, "a")], 4e-4).widened([PolygonSet.of(inner, "a")])
    shapes = [shape * scale for shape, scale in zip(shapes, np.geomspace(1, 30, 30), strict=True)]
    parts, _ = PolygonSet.of(shapes, "a").clipped(plan)
    shares = Rasterised.each([PolygonSet.of(shapes, "a")], plan, 4e-4, 1)[0].shares
    parts = [
        parts.points[start:stop].round(13) for start, stop in zip(parts.starts, parts.stops, strict=True)
    ]
    assert np.count_nonzero(shares < 1) > 5
    for shape, part, share, other in zip(shapes, parts, shares, inner * 3, strict=False):
        whole, kept, other = map(twins.region, (shape, part, other))
        assert kept.area == pytest.approx(share * whole.area, abs=1e-9 * whole.area)
        assert kept.intersection(other).area == pytest.approx(
            whole.intersection(other).area, abs=1e-9 * other.area
        )
