"""Sound shapes pass with no option, and their model is the plain one: resample, align, fit."""

import numpy as np
import pytest

import figures
import real_data
import ruins
import shapebench as sb
from shapebench import alignment
from shapebench.curves import polylines


def assert_fits_plainly(shapes, *, closed, resample=True):
    model = sb.model_from_outlines(shapes, closed=closed, resample=resample)
    shapes = [s[:-1] if closed and (s[0] == s[-1]).all() else s for s in shapes]
    landmarks = np.array([polylines.resample(s, 64, closed=closed) if resample else s for s in shapes])
    plain = sb.PointDistributionModel.fit(alignment.align(landmarks), closed=closed)
    np.testing.assert_allclose(model.mean, plain.mean, atol=1e-12)
    np.testing.assert_allclose(model.covariance, plain.covariance, atol=1e-12)


@pytest.mark.parametrize("resample", [True, False])
@pytest.mark.parametrize("n", [3, 5, 20, 1000])
@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_samples_of_the_truths(name, n, resample):
    truth = sb.load_model(name)
    assert_fits_plainly(truth.sample(n, rng=n), closed=truth.closed, resample=resample)


@pytest.mark.parametrize("name", [name for name in real_data.SOUND if name != "cells"])
def test_real_sets(name):
    assert_fits_plainly(real_data.sound(name), **real_data.SOUND[name][1])


def test_the_cells_start_no_better_than_at_random_and_have_no_other_fault():
    cells, rng = real_data.sound("cells"), np.random.default_rng(0)
    with pytest.raises(sb.ScreeningError, match=r"\A[^\n]*no start point[^\n]*\n[^\n]*\Z"):
        sb.model_from_outlines(cells, closed=True)
    given, at_random = (
        sb.model_from_outlines(shapes, closed=True, find_start=False).variances.sum()
        for shapes in (cells, [ruins.rolled(cell, rng) for cell in cells])
    )
    assert given > 0.85 * at_random > 1.6 * real_data.cells().variances.sum()


@pytest.mark.parametrize("resample", [True, False])
def test_curves_that_bend_either_way_are_neither_mirrored_nor_reversed(resample):
    t, rng = np.linspace(0, 1, 50), np.random.default_rng(0)
    worms = [np.column_stack([t, bend * t**2 * (1 - t)]) for bend in rng.normal(0, 0.5, 200)]
    assert_fits_plainly(worms, closed=False, resample=resample)


def test_coarse_polygons_with_sharp_corners():
    rng = np.random.default_rng(0)
    star = figures.regular(10) * np.tile([[1], [0.3]], (5, 1))
    for polygon in (star, figures.SQUARE * [10, 1], figures.regular(3)):
        assert_fits_plainly(polygon + rng.normal(0, 0.01, (15, *polygon.shape)), closed=True)


def bow_ties():
    """Landmarks whose polygon crosses itself, so that its area has either sign."""
    tie = np.array([[-3, 0], [3, 0], [-2, 1], [2, 1], [-3, 0.1], [3, -0.1], [-2, -1], [2, -1]])
    return tie + np.random.default_rng(0).normal(0, 0.03, (20, 8, 2))


def test_landmarks_that_follow_no_outline_are_never_reversed_for_their_area():
    assert len({np.sign(polylines.signed_area(shape)) for shape in bow_ties()}) == 2
    assert_fits_plainly(bow_ties(), closed=True, resample=False)


def test_such_landmarks_are_not_resampled():
    with pytest.raises(sb.ScreeningError, match=r"not in outline order.*resample=False"):
        sb.model_from_outlines(bow_ties(), closed=True)


def test_a_methods_landmarks_keep_their_correspondence():
    key = sb.generate("hand", n_shapes=40, rng=0)[1]
    model = sb.model_from_landmarks(key.landmarks, closed=False)
    aligned = alignment.align(key.landmarks)
    assert model.covariance == pytest.approx(np.cov(aligned.reshape(40, -1).T), abs=1e-12)
    assert model.procrustes_aligned


def test_landmarks_that_follow_no_outline_show_a_wrong_layout_by_their_misfit():
    posed = [figures.rotated(shape * [1, 2], angle) for angle, shape in enumerate(bow_ties())]
    with pytest.raises(sb.ScreeningError, match="layout='rows-xyxy'"):
        sb.model_from_landmarks([shape.reshape(2, -1).T for shape in posed], closed=True)
