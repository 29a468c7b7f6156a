"""Ruined shapes are refused by name, and each way on that the refusal offers leads to the right model."""

import pickle

import numpy as np
import pytest

import figures
import real_data
import ruins
import shapebench as sb
from shapebench.curves import polylines

CLEAN = ruins.example("clean.csv")
BOTH_WAYS = pytest.mark.parametrize("resample", [True, False])


def variance(shapes, **options):
    return sb.model_from_outlines(shapes, **{"closed": True} | options).variances.sum()


def refusal(shapes, message, **options):
    with pytest.raises(sb.ScreeningError, match=message) as caught:
        variance(shapes, **options)
    return caught.value


def changed(changes):
    """The clean shapes, with a function applied to some of them, by index."""
    return sb.Shapes([changes.get(i, np.array)(s) for i, s in enumerate(CLEAN)], CLEAN.ids)


def with_point(point, where=slice(6, 8)):
    def change(shape):
        shape = shape.copy()
        shape[where] = point
        return shape

    return change


def test_the_control_has_its_known_variance():
    assert variance(CLEAN, resample=False) == pytest.approx(0.00111, abs=5e-6)


@BOTH_WAYS
def test_left_and_right(resample):
    shapes, clean = ruins.example("left-and-right.csv"), variance(CLEAN, resample=resample)
    error = refusal(shapes, r"mirror images.*4 of 12 shapes: 's1', 's4', 's7', 's10'\)", resample=resample)
    assert all(way in str(error) for way in ("mirror=True", "suspects='leave-out'", "suspects='keep'"))
    assert "--" not in str(error)
    assert variance(shapes, resample=resample, mirror=True) == pytest.approx(clean)
    assert variance(shapes, resample=resample, mirror=True, suspects="keep") == pytest.approx(clean)
    assert variance(shapes, resample=resample, suspects="keep") > 10 * clean
    rest = np.delete(shapes, error.indices, axis=0)
    assert variance(shapes, resample=resample, suspects="leave-out") == variance(rest, resample=resample)


@BOTH_WAYS
@pytest.mark.parametrize("ruin", [name for name in ruins.RUINS if "mirror" in name])
@pytest.mark.parametrize("name", ["femur", "hand", "callosum", "bump"])
def test_mirroring_restores_the_model(name, ruin, resample):
    truth, rng = sb.load_model(name), np.random.default_rng(0)
    shapes, options = truth.sample(20, rng=rng), {"closed": truth.closed, "resample": resample}
    case = ruins.ruined(shapes, ruin, options, rng)
    assert list(refusal(case.shapes, "mirror images", **options).indices) == case.indices
    restored = sb.model_from_outlines(case.shapes, mirror=True, **options)
    clean = sb.model_from_outlines(shapes, **options)
    assert restored.variances == pytest.approx(clean.variances, abs=1e-12)
    assert restored.mean == pytest.approx(clean.mean, abs=0.005)


@pytest.mark.parametrize("ruin", ["half mirrored", "one mirrored, by a swap of x and y"])
@pytest.mark.parametrize("name", ["femur", "hand", "segmented callosum"])
def test_mirrored_real_outlines(name, ruin):
    shapes, options = real_data.sound(name), real_data.SOUND[name][1]
    case = ruins.ruined(shapes, ruin, options, np.random.default_rng(0))
    assert list(refusal(case.shapes, "mirror images", **options).indices) == case.indices
    assert variance(case.shapes, mirror=True, **options) == pytest.approx(variance(shapes, **options))


def test_mirror_images_are_found_among_outlines_that_start_anywhere():
    shapes = sb.generate("callosum", n_shapes=20, rng=0)[0].contours
    mixed = [s[:, ::-1] if i in (0, 5) else s for i, s in enumerate(shapes)]
    assert refusal(mixed, "mirror images", find_start=True).indices == (0, 5)
    assert variance(mixed, find_start=True, mirror=True) == pytest.approx(
        variance(shapes, find_start=True), rel=1e-3
    )


def test_symmetric_shapes_are_mirrored_by_their_direction_when_that_is_asked_for():
    shapes = sb.load_model("kidney").sample(20, rng=0)
    mixed = [s * [-1, 1] if i % 3 == 1 else s for i, s in enumerate(shapes)]
    assert variance(mixed, closed=False, mirror=True) == pytest.approx(variance(shapes, closed=False))


@BOTH_WAYS
@pytest.mark.parametrize("where", [slice(6, 8), 0, -1, [0, -1], slice(3, 12), slice(2, None)], ids=str)
@pytest.mark.parametrize("code", [-1, 0, 9999, -999])
def test_missing_value_codes(code, where, resample):
    shapes = changed({4: with_point(code, where)})
    error = refusal(shapes, rf"missing value \(1 of 12 shapes: 's5' at \({code}, {code}\)", resample=resample)
    rest = np.delete(CLEAN, error.indices, axis=0)
    assert variance(shapes, resample=resample, suspects="leave-out") == variance(rest, resample=resample)
    assert variance(shapes, resample=resample, suspects="keep") > 10 * variance(rest, resample=resample)


@pytest.mark.parametrize("code", [-1, 0])
def test_a_landmark_that_every_shape_lacks(code):
    error = refusal([with_point(code, 3)(s) for s in CLEAN], "missing value.*12 of 12", resample=False)
    assert "leave-out" not in str(error)


def test_zeros_inside_centred_shapes():
    shapes = np.array(CLEAN) - [900, 700]
    shapes[np.arange(8), np.arange(8)] = 0
    assert refusal(shapes, "missing value.*by index").indices == tuple(range(8))


@BOTH_WAYS
@pytest.mark.parametrize("point", [(0, 0), (-1, -1)])
def test_a_true_point_at_a_codes_coordinates_passes(point, resample):
    registered = np.array(CLEAN) - np.array(CLEAN)[:, 5:6] + point
    assert variance(registered, resample=resample) == pytest.approx(variance(CLEAN, resample=resample))


@BOTH_WAYS
def test_undigitised_shapes_are_all_named(resample):
    shapes = changed(dict.fromkeys([9, 10, 11], np.zeros_like))
    for suspects in ("refuse", "keep"):
        error = refusal(
            shapes, r"no extent.*3 of 12.*'s10'.*'s11'.*'s12'", resample=resample, suspects=suspects
        )
        assert "keep" not in str(error)
    assert variance(shapes, resample=resample, suspects="leave-out") == variance(CLEAN[:9], resample=resample)


@BOTH_WAYS
@pytest.mark.parametrize("ruin", [name for name in ruins.RUINS if "mirror" not in name])
@pytest.mark.parametrize("name", ["femur", "callosum", "vertebra"])
def test_each_ruin_is_refused_and_leaving_out_works_where_it_is_offered(name, ruin, resample):
    truth, rng = sb.load_model(name), np.random.default_rng(0)
    options = {"closed": truth.closed, "resample": resample}
    if (case := ruins.ruined(truth.sample(20, rng=rng), ruin, options, rng)) is None:
        pytest.skip("open outlines have no start to lose")
    error = refusal(case.shapes, "shapes, by index", **case.options)
    assert ("leave-out" in str(error)) != case.whole_set
    if case.whole_set:
        refusal(case.shapes, "shapes, by index", suspects="leave-out", **case.options)
    else:
        assert list(error.indices) == case.indices
        rest = np.delete(case.shapes, case.indices, axis=0)
        assert variance(case.shapes, suspects="leave-out", **options) == variance(rest, **options)


def test_several_faults_are_named_at_once():
    shapes = changed({1: with_point(9999), 2: np.zeros_like, 7: np.fliplr, 8: with_point([900, 7000], 3)})
    error = refusal(shapes, r"(?s)extent.*'s3'.*missing.*'s2'.*far outside.*'s9'.*mirror.*'s8'")
    assert pickle.loads(pickle.dumps(error)).indices == (1, 2, 7, 8)
    rest = np.delete(CLEAN, [1, 2, 8], axis=0)
    assert variance(shapes, mirror=True, suspects="leave-out") == pytest.approx(variance(rest))


@BOTH_WAYS
def test_raster_order(resample):
    error = refusal(
        ruins.example("raster-order.csv"), "not in outline order.*sorted.*12 of 12", resample=resample
    )
    assert "resample=False" not in str(error)


def test_the_wrong_number_of_landmarks_is_named():
    shapes = changed({0: lambda shape: shape[1:]})
    refusal(shapes, r"commonest is 24 \(1 of 12 shapes: 's1' has 23\)", resample=False)
    assert variance(shapes, resample=False, suspects="leave-out") == variance(CLEAN[1:], resample=False)


def test_closed_outlines_given_as_open():
    shapes = [np.roll(shape, 7 * i, axis=0) for i, shape in enumerate(CLEAN)]
    refusal(shapes, "seem to be closed.*closed=True with find_start=True", closed=False)
    assert variance(shapes, closed=True, find_start=True) <= variance(CLEAN)


@BOTH_WAYS
def test_one_start_that_is_one_point_off(resample):
    shapes = changed({3: lambda shape: np.roll(shape, 1, axis=0)})
    assert refusal(shapes, "no start point", resample=resample).indices == (3,)
    assert variance(shapes, resample=resample, find_start=False) > 1.5 * variance(CLEAN, resample=resample)


def test_nearly_round_outlines_that_start_anywhere():
    rng = np.random.default_rng(0)
    shapes = [ruins.rolled(figures.regular(90) * [w, 1], rng) for w in rng.normal(1.12, 0.02, 20)]
    refusal(shapes, "no start point.*find_start=True")
    assert variance(shapes, find_start=True) < variance(shapes, find_start=False) / 10


@BOTH_WAYS
@pytest.mark.parametrize("reverse", [np.flipud, lambda shape: polylines.reverse(shape, closed=True)])
def test_a_closed_outline_may_be_reversed_whole_or_from_its_first_point(reverse, resample):
    shapes = changed(dict.fromkeys([0, 4, 5], reverse))
    assert variance(shapes, resample=resample) == pytest.approx(variance(CLEAN, resample=resample))


def test_an_unknown_action_is_refused():
    with pytest.raises(sb.InputError, match="'refuse', 'leave-out' or 'keep'"):
        variance(CLEAN, suspects="drop")
