"""The matrix whose entries are proved: against masks packed into bits, and on input that could be a cliff."""

import statistics

import numpy as np
import pytest
import shapely

import figures
import peers
import shapebench as sb
from workloads import ANATOMIES, NOT_MET, SOURCES, model, polygons, require_at_most, require_mean, seconds

TOLERANCE = 2e-3
SAMPLE = 500  # rows, and columns, whose exact distances judge both sides


def simple_ones(shapes):
    """Masks fill by the even-odd rule, so they are not judged on shapes that cross themselves."""
    return np.flatnonzero(shapely.is_simple(shapely.linearrings(shapes)))[:SAMPLE]


@NOT_MET
@pytest.mark.parametrize("source", SOURCES)
def test_the_matrix_against_masks(source, note):
    ratios = []
    for name in ANATOMIES:
        a, b = (polygons(model(name, source), seed) for seed in (0, 1))
        rows, columns = simple_ones(a), simple_ones(b)
        exact = sb.jaccard_distance_matrix(a[rows], b[columns], tolerance=1e-6)

        def error(matrix, exact=exact, rows=rows, columns=columns):
            return abs(matrix[np.ix_(rows, columns)] - exact).max()

        side = next(s for s in range(128, 1025, 32) if error(peers.mask_distances(a, b, s)) <= TOLERANCE)
        own_error = error(sb.jaccard_distance_matrix(a, b))
        assert own_error <= TOLERANCE
        # Each ratio is of neighbours in time, so that a machine that drifts in speed favours no side.
        times = [
            (
                seconds(lambda a=a, b=b: sb.jaccard_distance_matrix(a, b), 5)[0],
                seconds(lambda a=a, b=b, side=side: peers.mask_distances(a, b, side), 1)[0],
            )
            for _ in range(3)
        ]
        ratios.append(statistics.median(theirs / ours for ours, theirs in times))
        ours, theirs = 1e3 * np.median(times, axis=0)
        note(
            f"{name}: {ours:.0f} ms (worst error {own_error:.1e}) against {theirs:.0f} ms at {side}², "
            f"{ratios[-1]:.1f}×"
        )
    note(f"geometric mean {statistics.geometric_mean(ratios):.1f}× (target 35×)")
    require_mean(ratios, 35)


@pytest.mark.parametrize("name", ["kidney", "callosum", "hand"])
@pytest.mark.parametrize("turn", [0, 0.1], ids=["upright", "each turned"])
def test_outlines_of_pixels_cost_in_proportion_to_their_vertices(name, turn, note):
    rng, times = np.random.default_rng(0), []
    for steps in (1000, 10_000):
        a, b = (
            [
                figures.rotated(figures.staircase(shape, steps), turn * rng.normal())
                for shape in polygons(model(name, "built-in"), seed, 300)
            ]
            for seed in (0, 1)
        )
        time, found = seconds(lambda a=a, b=b: sb.jaccard_distance_matrix(a, b), 5)
        assert np.diag(found) == pytest.approx(sb.paired_distances(a, b), abs=TOLERANCE)
        times.append(time)
    note(
        f"{1e3 * times[1]:.0f} ms at 10,000 vertices and {1e3 * times[0]:.0f} ms at 1,000: "
        f"{times[1] / times[0]:.1f}× (at most 10×)"
    )
    require_at_most(times[1] / times[0], 10)
