import numpy as np
import pytest
import shapely

import figures
import shapebench as sb
import twins
from shapebench.curves import _native, polylines, splines, start
from shapebench.curves.kind import Curve
from shapebench.distances import paired_distances

both_kinds = pytest.mark.parametrize("closed", [True, False])


@both_kinds
@pytest.mark.parametrize("m", range(3, 13))
def test_splines_match_the_hermite_form(closed, m, instruction_set):
    points = np.random.default_rng(0).normal(size=(4, m, 2))
    points[0, 1] = points[0, 0]  # a doubled landmark
    expected = np.array([twins.catmull_rom(p, closed, 5) for p in points])
    found = splines.catmull_rom(points, closed=closed, steps=5)
    assert found == pytest.approx(expected)
    _native.limit_instruction_set(0)
    assert np.array_equal(found, splines.catmull_rom(points, closed=closed, steps=5))
    parameters = np.tile(np.arange(expected.shape[1]) / 5, (4, 1))
    assert splines.evaluate(points, parameters, closed=closed) == pytest.approx(expected)


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_outlines_measure_the_splines_themselves(name):
    model = sb.load_model(name)
    a, b = model.sample(40, rng=0), model.sample(40, rng=1)
    ours = paired_distances(*(splines.outline(s, closed=model.closed) for s in (a, b)))
    fine = paired_distances(*(splines.catmull_rom(s, closed=model.closed, steps=100) for s in (a, b)))
    assert ours == pytest.approx(fine, abs=3e-5)


@both_kinds
def test_arc_length_and_projection_match_shapely(closed):
    rng = np.random.default_rng(1)
    curve, points, positions = figures.blob(rng, 70), rng.normal(size=(50, 2)), rng.random(20)
    curve[5] = curve[4]
    line = shapely.LineString([*curve, curve[0]] if closed else curve)
    expected = shapely.get_coordinates(line.interpolate(positions, normalized=True))
    assert polylines.points_at(curve, positions, closed=closed) == pytest.approx(expected)
    found, distances = polylines.project(curve, points, closed=closed)
    assert distances == pytest.approx(line.distance(shapely.points(points)))
    assert np.linalg.norm(polylines.points_at(curve, found, closed=closed) - points, axis=1) == pytest.approx(
        distances
    )


def test_a_point_at_a_crossing_stays_on_its_own_branch():
    eight = np.array([(-1.0, -1), (1, 1), (1, -1), (-1, 1)])
    points = np.array([(-0.5, -0.5), (0.001, -0.001), (0.5, 0.5)])
    assert polylines.project(eight, points, closed=True)[0][1] > 0.5
    assert (np.diff(polylines.project_in_sequence(eight, points, 0.01, closed=True)) > 0).all()


def test_transforms_cover_their_stated_ranges():
    transforms = Curve(closed=True).random_transforms(
        4000, np.array([[0, 0], [3.0, 0]]), 180, np.random.default_rng(3)
    )
    factors, quantiles = transforms.matrices[:, 0] @ [1, 1j], np.linspace(0, 1, 5)
    for values in (np.log2(abs(factors)), np.angle(factors) / np.pi, transforms.shifts / 3):
        assert np.quantile(values, quantiles) == pytest.approx(2 * quantiles - 1, abs=0.06)


def test_the_common_start_is_the_same_point_on_copies_of_a_shape():
    shape = figures.blob(np.random.default_rng(4), 200, 0.4)
    curves = [figures.rotated(np.roll(shape, 31 * i, axis=0), i) for i in range(6)]
    starts = start.common_starts(curves)
    points = [
        figures.rotated(polylines.points_at(c, starts[i : i + 1], closed=True), -i)
        for i, c in enumerate(curves)
    ]
    assert np.ptp(points, axis=0).max() < 2e-3
