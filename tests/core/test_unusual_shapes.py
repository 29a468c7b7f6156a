"""Matching sets in which a few shapes fare far worse on the strips than the others."""

import numpy as np
import pytest

import figures
import shapebench as sb
import twins
from shapebench.curves.polygons import PolygonSet
from shapebench.overlap import matching, mending

N = 2000


def round_blobs(rng, n=N):
    t = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    waves = (0.05 / k * rng.normal(size=(n, 1)) * wave(k * t) for k in (1, 2, 3) for wave in (np.cos, np.sin))
    return list((1 + sum(waves))[..., None] * figures.regular(32))


def box(width, height):
    return (figures.SQUARE - 1) * [width / 2, height / 2]


def sawn(depth):
    teeth = np.column_stack([np.linspace(-0.7, 0.7, 21), 0.6 + depth * (np.arange(21) % 2)])
    return np.array([*teeth, (0.7, -0.6), (0, -0.9), (-0.7, -0.6)])


def slit(width, count):
    slits = [[(1, y), (-0.3, y), (-0.3, y + width), (1, y + width)] for y in 2 * width * np.arange(count)]
    return np.array([(-1, -0.5), (0, -1), (1, -0.5), *np.concatenate(slits), (1, 0.6), (0, 1), (-1, 0.6)])


# Each is at its worst when the strips run along x.
UNUSUAL = {
    "box": lambda rng: box(*rng.uniform(0.2, 2.5, 2)),
    "level bar": lambda rng: box(rng.uniform(0.5, 2), 10 ** rng.uniform(-2.5, -0.7)),
    "upright bar": lambda rng: box(10 ** rng.uniform(-2.5, -0.7), rng.uniform(0.5, 2)),
    "tiny": lambda rng: figures.blob(rng, 16) * 10 ** rng.uniform(-2, -0.4),
    "flat top": lambda rng: np.minimum(figures.blob(rng, 32, 0.03), [9, rng.uniform(0.2, 0.97)]),
    "comb": lambda rng: (figures.comb(rng.choice([2, 3, 6]), rng.uniform(0.2, 0.8)) - 0.5) * 1.5,
    "saw": lambda rng: sawn(rng.uniform(0.002, 0.04)),
    "slits": lambda rng: slit(rng.uniform(0.003, 0.04), rng.integers(1, 5)),
}


def direction_of_strips(shapes):
    pilots = [PolygonSet.of(shapes, "a").pilots()] * 2
    x, y = np.linalg.inv(PolygonSet.plan(pilots, matching.target_noise(len(shapes))).grid.view.matrix)[:, 0]
    return np.arctan2(y, x)


def miss(blobs, kind, rng, counts):
    """The error on one random case, where both sets are `blobs` but for a few shapes.

    The Jaccard distance is a metric, so equal shapes match each other, and the twin need only do the rest.
    """
    shape, places = UNUSUAL[kind](rng), rng.choice(len(blobs), rng.choice(counts), replace=False)
    angle = direction_of_strips(blobs) + rng.choice([0, 0, 0, 0.02, 2]) * rng.normal()
    centre, jitter = rng.uniform(-0.7, 0.7, 2), 10 ** rng.uniform(-2.7, -1.5)
    sets, variants = [list(blobs), list(blobs)], rng.choice([1, 1, 2, 12])
    for shapes in sets[: rng.choice([1, 2, 2, 2])]:
        moves = jitter * rng.normal(size=(variants, 3))
        for k, place in enumerate(places):
            turn, *shift = moves[k % variants]
            shapes[place] = figures.rotated(shape, angle + turn) + centre + shift
    rest = twins.jaccard_matrix(*([shapes[place] for place in places] for shapes in sets))
    return sb.matching_distance(*sets).distance - twins.least_mean(rest) * len(places) / len(blobs)


@pytest.mark.parametrize(
    ("n", "counts", "cases"), [(300, (1, 3, 10, 30, 80), 20), (N, (1, 3, 6, 10, 15, 25, 60), 10)]
)
@pytest.mark.parametrize("kind", UNUSUAL)
def test_a_search_over_angles_and_placements_finds_no_miss(kind, n, counts, cases):
    rng = np.random.default_rng(list(UNUSUAL).index(kind))
    blobs = round_blobs(rng, n)
    assert max(abs(miss(blobs, kind, rng, counts)) for _ in range(cases)) < 1e-4


@pytest.mark.parametrize("kind", UNUSUAL)
def test_mending_only_the_pairs_that_could_matter_misses_nothing(kind, monkeypatch):
    monkeypatch.setattr(mending, "_DEAR_SECONDS", 0)
    rng = np.random.default_rng(list(UNUSUAL).index(kind))
    blobs = round_blobs(rng, 300)
    assert max(abs(miss(blobs, kind, rng, (3, 10, 30, 80))) for _ in range(10)) < 1e-4


def test_ten_boxes_with_edges_level_with_the_strips():
    boxes = (
        [[0.568, -1.115], [0.714, -0.221], [0.309, -0.155], [0.163, -1.049]],
        [[0.559, -1.129], [0.718, -0.238], [0.314, -0.165], [0.155, -1.057]],
    )
    shapes, places = np.random.default_rng(0), np.random.default_rng(46)
    sets = [round_blobs(shapes), round_blobs(shapes)]
    for side, corners in zip(sets, boxes, strict=True):
        for place in places.choice(N, 10, replace=False):
            side[place] = np.array(corners)
    assert sb.matching_distance(*sets).distance == pytest.approx(0.029421, abs=1e-4)  # from exact entries


def test_many_copies_of_two_shapes_are_not_misled_together():
    rng = np.random.default_rng(0)
    blobs = round_blobs(rng, 300)
    triangle, level = np.array([[-0.8, 0], [0.8, 0], [0.3, 0.7]]), direction_of_strips(blobs)
    for _ in range(20):
        sets, jitter = [list(blobs), list(blobs)], 10 ** rng.uniform(-3, -2)
        pairs = [[figures.rotated(triangle, level + jitter * rng.normal()) for _ in "12"] for _ in "ab"]
        for shapes, pair in zip(sets, pairs, strict=True):
            shapes[:140] = pair * 70
        best = twins.least_mean(twins.jaccard_matrix(*pairs)) * 140 / 300
        assert sb.matching_distance(*sets).distance == pytest.approx(best, abs=1e-4)
