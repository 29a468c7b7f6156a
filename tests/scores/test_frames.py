import numpy as np
import pytest

import figures
import real_data
import shapebench as sb
from shapebench.curves import splines
from shapebench.io.model_file import model_from_arrays

QUICK = {"n_samples": 200, "rounds": 1, "rng": 0}


def synthetic(name):
    truth = sb.load_model(name)
    return list(splines.catmull_rom(truth.sample(40, rng=0), closed=truth.closed, steps=6)), truth.closed


def real(name):
    file, closed, _ = real_data.SETS[name]
    return real_data.outlines(file), closed


@pytest.mark.parametrize(
    ("source", "name"), [(synthetic, "kidney"), (synthetic, "callosum"), (real, "femur")]
)
def test_the_same_outlines_compare_as_nearly_equal_however_they_were_fitted(source, name):
    outlines, closed = source(name)
    model = sb.model_from_outlines(outlines, closed=closed)
    finer = sb.model_from_outlines(outlines, closed=closed, n_landmarks=128)
    turned = sb.model_from_outlines([figures.rotated(o, np.radians(10)) for o in outlines], closed=closed)
    for other, share in ((finer, 0.07), (turned, 0.001)):
        score, where_they_lie = (sb.compare(model, other, align=align, **QUICK) for align in (None, False))
        assert (score.aligned, where_they_lie.aligned) == (True, False)
        assert score.distance < share * score.spread < where_they_lie.distance / 10
        assert score.model_hash == other.hash


def test_variation_decides_the_pose_of_a_symmetric_mean():
    ellipse = figures.regular(32) * [1.5, 1]
    one_end = ellipse * np.clip(ellipse[:, :1] - 0.8, 0, None) / 10
    model = sb.PointDistributionModel(ellipse, np.outer(one_end, one_end), closed=True)
    for sign in (1, -1):
        moved = sb.PointDistributionModel(3 * sign * ellipse + 50, 9 * model.covariance, closed=True)
        assert sb.compare(model, moved, align=True, **QUICK).distance < 1e-4


def test_models_that_share_a_frame_are_compared_where_they_lie():
    truth = sb.load_model("kidney")
    shifted = sb.PointDistributionModel(truth.mean + 0.02, truth.covariance, closed=False)
    refitted = sb.PointDistributionModel.fit(truth.sample(50, rng=0), closed=False)
    assert not any(sb.compare(truth, model, **QUICK).aligned for model in (truth, shifted, refitted))
    assert sb.compare(truth, shifted, **QUICK).distance > 0.2
    assert sb.compare(truth, shifted, align=True, **QUICK).distance < 1e-4


def test_a_file_keeps_where_a_model_came_from(tmp_path):
    fitted = sb.model_from_outlines(synthetic("femur")[0], closed=False)
    for model in (fitted, sb.PointDistributionModel(fitted.mean, fitted.covariance, closed=False)):
        sb.save_model(model, tmp_path / "model.npz", overwrite=True)
        assert sb.load_model(tmp_path / "model.npz").procrustes_aligned == (model is fitted)


@pytest.mark.parametrize("n", [2, 7, 300])
def test_in_a_file_that_does_not_say_it_is_told_from_the_moments(n):
    def seems_from_outlines(model):
        arrays = {"mean": model.mean, "covariance": model.covariance, "closed": np.array(False)}
        return model_from_arrays(arrays).procrustes_aligned

    for seed in range(10):
        shapes = sb.load_model("hand").sample(n, rng=seed)
        assert seems_from_outlines(sb.model_from_outlines(shapes, closed=False, n_landmarks=20 + seed))
        assert not seems_from_outlines(sb.PointDistributionModel.fit(shapes, closed=False))


def test_what_cannot_be_aligned_is_refused():
    line = sb.PointDistributionModel([[0, 0], [1, 0], [2, 0]], np.eye(6) / 100, closed=False)
    with pytest.raises(sb.InputError, match="model's mean shape has no area"):
        sb.compare("kidney", line, align=True)
    with pytest.raises(sb.InputError, match="align must be True or False"):
        sb.compare("kidney", "femur", align="yes")
