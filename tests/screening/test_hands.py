"""Mirror images that are no further from the mean than sound shapes are."""

import itertools

import numpy as np
import pytest

import real_data
import ruins
import shapebench as sb
from shapebench import hands
from shapebench.curves.screening import sets
from shapebench.findings import keyword

GAPS = hands.Gaps(0.002, 0.12)


def population(n, lopsided, rng):
    """(2, n, 30) offsets. Mirroring negates the first 15 coordinates, and three long modes hide the hand."""
    shapes = rng.normal(0, 0.002, (n, 30))
    shapes[:, [0, 1, 20]] += rng.normal(0, 0.05, (n, 3))
    shapes[:, 2] += lopsided
    return np.array([shapes, shapes * np.repeat([-1, 1], 15)]) - lopsided * np.eye(30)[2]


def test_each_miss_is_that_of_a_ridge_regression_on_the_other_shapes():
    rng = np.random.default_rng(0)
    offsets, sound = rng.normal(size=(2, 9, 12)) + np.reshape([0, 10], (2, 1, 1)), np.arange(1, 8)
    sizes = np.square(offsets[0, sound] - offsets[0, sound].mean(axis=0)).sum(axis=1)
    root = np.sqrt(0.2 * np.median(sizes))
    for (hand, i), miss in np.ndenumerate(hands.unexplained(offsets, sound)):
        # With the ridge as extra coordinates, and the last weight as 1 less the rest, it is least squares.
        others = offsets[0, sound[sound != i]]
        others = np.hstack([others, root * np.eye(len(others))])
        shape = np.append(offsets[hand, i], np.zeros(len(others)))
        assert miss**2 == pytest.approx(
            np.linalg.lstsq((others[:-1] - others[-1]).T, shape - others[-1])[1][0]
        )


@pytest.mark.parametrize(("n", "count"), [(20, 0), (20, 1), (20, 10), (500, 1), (500, 200)])
def test_two_hands_are_told_apart_behind_longer_modes(n, count):
    offsets, mirrored = population(n, 0.03, np.random.default_rng(0)), np.arange(n) >= n - count
    offsets[:, mirrored] = offsets[::-1, mirrored]
    assert hands.minority(np.linalg.norm(offsets, axis=2), GAPS) is None
    assert hands.minority(hands.unexplained(offsets), GAPS).tolist() == mirrored.tolist()


@pytest.mark.parametrize("n", [2, 3, 5, 20, 500])
def test_a_symmetric_population_has_no_mirror_images(n):
    rng = np.random.default_rng(0)
    found = [hands.minority(hands.unexplained(population(n, 0, rng)), GAPS) for _ in range(40)]
    assert not any(other is not None and other.any() for other in found)


def test_the_search_finds_the_hands_that_span_the_least_volume():
    offsets, each = np.random.default_rng(0).normal(size=(2, 7, 5)), np.arange(7)
    sizes = np.square(offsets).sum(axis=2)
    root = np.sqrt(0.1 * np.median(sizes.min(axis=0)))

    def volume(chosen):
        corners = np.hstack([offsets[list(chosen), each], root * np.eye(7)])
        return np.linalg.svd(corners[1:] - corners[0], compute_uv=False).prod()

    choices = itertools.product([sizes[:, 0].argmin()], *[(0, 1)] * 6)
    assert tuple(hands._most_alike(offsets, 0.1)) == min(choices, key=volume)


def test_the_search_finds_a_hand_that_a_folded_mode_hides():
    offsets = population(16, 0.03, np.random.default_rng(0))
    offsets -= offsets[(offsets[0, :, 0] < 0).astype(int), np.arange(16)].mean(axis=0)
    folded, searched = (np.subtract(*hands.unexplained(offsets, search=on)) > 0 for on in (False, True))
    assert hands.rarer(folded).any()
    assert not hands.rarer(searched).any()


def screened(shapes, rng, mirror=False):
    return sets.for_a_method([ruins.rolled(shape, rng) for shape in shapes], True, mirror, "refuse", keyword)


@pytest.mark.parametrize("n", [5, 8, 10, 20])
def test_a_bump_on_either_side_is_no_mirror_image(n):
    truth, rng = sb.load_model("bump"), np.random.default_rng(0)
    assert not any(screened(truth.sample(n, rng=rng), rng, mirror=True).mirrored.any() for _ in range(30))


@pytest.mark.parametrize(("n", "count"), [(8, 4), (10, 1), (10, 5), (16, 8)])
def test_mirror_images_that_are_traced_backwards(n, count):
    truth, rng = sb.load_model("callosum"), np.random.default_rng(0)
    found = 0
    for _ in range(20):
        shapes = truth.sample(n, rng=rng)
        shapes[-count:] = shapes[-count:, ::-1] * [-1, 1]
        found += np.flatnonzero(screened(shapes, rng, mirror=True).mirrored).tolist() == [
            *range(n - count, n)
        ]
    assert found >= 17


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("name", ["callosum", "segmented callosum"])
def test_one_mirrored_real_callosum_among_outlines_that_start_anywhere(name, step):
    shapes, rng = real_data.sound(name), np.random.default_rng(0)
    assert not screened(shapes, rng, mirror=True).mirrored.any()
    shapes[3] = shapes[3][::step] * [-1, 1]
    with pytest.raises(sb.ScreeningError, match=r"mirror images.*: 3\).*mirror=True"):
        screened(shapes, rng)
    assert np.flatnonzero(screened(shapes, rng, mirror=True).mirrored).tolist() == [3]
