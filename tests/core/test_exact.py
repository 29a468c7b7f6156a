"""Exact distances: by crossings where the polygons are in general position, and by the sweep anywhere."""

import numpy as np
import pytest

import figures
import shapebench as sb
import twins
from figures import SQUARE
from shapebench.curves import _native, splines
from shapebench.curves._native import View
from shapebench.curves.polygons import PolygonSet


def by_crossings(a, b):
    return _native.distances_by_crossings(PolygonSet.of(a, "a"), PolygonSet.of(b, "b"), lambda: None)


def by_sweep(a, b):
    return _native.distances_by_sweep(PolygonSet.of(a, "a"), PolygonSet.of(b, "b"), lambda: None)


def share_answered(a, b):
    """Every answer that the crossings give must be the sweep's."""
    quick = by_crossings(a, b)
    answered = ~np.isnan(quick)
    assert quick[answered] == pytest.approx(by_sweep(a, b)[answered], abs=1e-10)
    return answered.mean()


@pytest.mark.parametrize("name", figures.NAMES)
def test_exact_distances_agree_with_shapely(name):
    a, b = figures.family(name, 14, 0), figures.family(name, 12, 1)
    b += a[:2]
    expected = pytest.approx(twins.jaccard_matrix(a, b), abs=1e-8)
    assert sb.jaccard_distance_matrix(a, b, tolerance=1e-6) == expected
    assert by_sweep([p for p in a for _ in b], b * len(a)).reshape(len(a), len(b)) == expected


@pytest.mark.parametrize("name", ["blobs", "ragged", "scribbles"])
def test_crossings_answer_for_shapes_in_general_position(name, instruction_set):
    assert share_answered(figures.family(name, 300, 0), figures.family(name, 300, 1)) > 0.98


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_crossings_answer_for_the_truths_outlines(name):
    model = sb.load_model(name)
    a, b = (splines.outline(model.sample(100, rng=seed), closed=model.closed) for seed in (0, 1))
    assert share_answered(a, b) == (0 if name == "bump" else pytest.approx(1, abs=0.05))  # bumps share a box


def test_every_number_of_vertices_and_every_start(instruction_set):
    rng = np.random.default_rng(0)
    a, b = (
        [np.roll(figures.blob(rng, v, 0.5), rng.integers(v), axis=0) for v in rng.permutation(range(3, 300))]
        for _ in range(2)
    )
    assert share_answered(a, b) > 0.98


def test_tangled_walks(instruction_set):
    rng = np.random.default_rng(0)
    steps = np.exp(1j * rng.normal(0, 0.7, (2, 200, 150)).cumsum(axis=-1)).cumsum(axis=-1)
    assert share_answered(*np.stack([steps.real, steps.imag], axis=-1)) > 0.95


@pytest.mark.parametrize("name", ["lattice", "boxes", "combs", "pixels"])
@pytest.mark.parametrize("angle", [0, 0.3])
def test_edges_that_all_but_touch_get_the_right_answer_or_none(name, angle):
    rng = np.random.default_rng(0)
    a = figures.family(name, 150, 0)
    b = a[:50] + figures.family(name, 100, 1)

    def shaken(shapes, size):
        return [figures.rotated(s, angle) + size * np.ptp(s) * rng.normal(size=s.shape) for s in shapes]

    shares = [share_answered(shaken(a, size), shaken(b, size)) for size in (0, *10.0 ** np.arange(-16, -2))]
    assert shares[0] < 0.5
    assert shares[-1] > 0.5


@pytest.mark.parametrize("angle", [0, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize("rounding", [0, 2e-16, 1e-15, 1e-13])
def test_edges_that_are_level_but_for_rounding(angle, rounding):
    rng = np.random.default_rng(0)
    shapes = rng.integers(0, 5, (2, 1000, 10, 2)).astype(float)
    turned = figures.rotated(shapes, angle) + rounding * rng.normal(size=shapes.shape)
    assert by_sweep(*turned) == pytest.approx(by_sweep(*shapes), abs=1e-10)


def test_two_quadrilaterals_turned_by_a_right_angle():
    a, b = figures.rotated(
        np.array([[(2, 2), (1, 3), (0, 3), (3, 4)], [(2, 3), (2, 2), (4, 4), (1, 4)]]), np.pi / 2
    )
    assert by_sweep([a], [b]) == pytest.approx(5 / 7, abs=1e-12)


def test_a_repeated_closing_vertex_needs_no_sweep():
    a, b = figures.family("blobs", 20, 0), figures.family("blobs", 20, 1)
    assert (by_crossings([[*s, s[0]] for s in a], [[*s, s[0]] for s in b]) == by_crossings(a, b)).all()


@pytest.mark.parametrize("angle", [0.6, 2.0])
def test_a_shape_flattened_to_a_slanted_line_needs_no_sweep(angle):
    a, b = (np.array(figures.family("blobs", 20, seed)) for seed in (0, 1))
    flat, other = (figures.rotated(shapes * [1, 0], angle) for shapes in (a, b))
    assert (by_crossings([*flat, *flat, *b], [*other, *b, *flat]) == 1).all()
    thin = (figures.rotated(shapes * [1, 1e-10], angle) for shapes in (a, b))
    assert sb.paired_distances(*thin) == pytest.approx(sb.paired_distances(a, b), abs=1e-4)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("thickness", [1, 1e-4])
@pytest.mark.parametrize("bunches", [3, 4, 12])
def test_bunched_landmarks_measure_as_the_polygon_of_their_bunches(bunches, thickness, closed):
    rng = np.random.default_rng(0)
    corners = figures.rotated(rng.normal(size=(2, 40, bunches, 2)) * [1, thickness], 0.6)
    landmarks = corners.repeat(60 // bunches + 4, axis=2)
    landmarks *= 1 + 2e-16 * rng.normal(size=landmarks.shape)
    a, b = (PolygonSet.inside_splines(side, closed, 512) for side in landmarks)
    expected = pytest.approx(sb.paired_distances(*corners), abs=1e-9)
    assert a.paired(b, 1) == expected
    assert a.simplified().paired(b.simplified(), 1) == expected
    assert a.simplified().sizes().mean() < 3 * bunches


def test_sets_that_would_not_shrink_are_left_alone_and_no_bad_vertex_is_dropped():
    blobs, bunched = PolygonSet.of(figures.family("blobs", 5, 0), "a"), SQUARE.repeat(16, axis=0)[None] * 1.0
    assert blobs.simplified() is blobs
    for bad in (np.nan, np.inf):
        shapes = bunched.repeat(40, axis=0)
        shapes[30, 5] = bad
        with pytest.raises(sb.InputError, match=r"a\[30\] has a non-finite"):
            sb.matching_distance(shapes, bunched.repeat(40, axis=0))


def test_one_shape_inside_the_other_or_in_its_bay():
    cup = np.array([(0, 0), (4, 0), (4, 4), (3, 4), (3, 1), (1, 1), (1, 4), (0, 4)], float)
    inside, in_the_bay = SQUARE / 4 + 0.25, SQUARE / 4 + 1.75
    a, b = [cup, cup[::-1], inside, cup, in_the_bay], [inside, inside[::-1], cup, in_the_bay, cup]
    assert by_crossings(a, b) == pytest.approx([0.975, 0.975, 0.975, 1, 1], abs=1e-14)


@pytest.mark.parametrize("scale", [1e-305, 1e-290, 1e-30, 1e30, 1e290, 8e307])
def test_any_scale(scale):
    a, b = ([figures.rotated(SQUARE - shift, 0.3) * scale] for shift in (0.75, 1.25))
    assert sb.paired_distances(a, b) == pytest.approx(1 - 2.25 / 5.75, abs=1e-12)


def test_more_vertices_or_crossings_than_the_quick_way_takes():
    a = [figures.regular(20_000), figures.comb(300)]
    b = [figures.regular(20_000) / 2, figures.comb(300)[:, ::-1] + 1e-4]
    assert np.isnan(by_crossings(a, b)).all()
    assert sb.paired_distances(a, b) == pytest.approx([0.75, 1 - 0.51 / 1.49], abs=2e-4)


def test_crossings_answer_for_scribbles_that_cross_thousands_of_times(instruction_set):
    assert share_answered(*np.random.default_rng(0).random((2, 10, 100, 2))) > 0.8


def test_crossings_answer_for_ragged_outlines_of_thousands_of_vertices(instruction_set):
    radii = 1 + 0.01 * np.random.default_rng(0).random((2, 10, 3000, 1))
    assert share_answered(*radii * figures.regular(3000)) > 0.8


def test_neither_the_instruction_set_nor_earlier_pairs_change_a_bit(instruction_set):
    a, b = figures.family("mixed", 400, 0), figures.family("mixed", 400, 1)
    together = by_crossings(a, b)
    _native.limit_instruction_set(0)
    np.testing.assert_array_equal(together, [by_crossings([p], [q])[0] for p, q in zip(a, b, strict=True)])


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("m", [3, 9, 64])
def test_splines_made_in_passing_measure_as_their_outlines_do(m, closed):
    shapes = figures.wobbly_arcs(12, m)
    lazy = PolygonSet.inside_splines(shapes, closed, 300)
    stored = PolygonSet.of(splines.outline(shapes, closed=closed, resolution=300), "a")

    def measures(polygons):
        view, others = View.whitening([polygons]), polygons.take(np.arange(12)[::-1])
        yield from (view.matrix, _native.outline_stats(polygons, [(view, 2)], 0.1, 0), polygons.boxes())
        for method in (_native.distances_by_crossings, _native.distances_by_sweep):
            yield method(polygons, others, lambda: None)

    for found, expected in zip(measures(lazy), measures(stored), strict=True):
        assert np.array_equal(found, expected)
