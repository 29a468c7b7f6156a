"""`correspond` in Python: what it returns, and what it refuses."""

import numpy as np
import pytest
import shapely

import shapebench as sb
from shapebench.specimens import misfit


def outlines(truth, n, **options):
    """In any pose, and with different numbers of points."""
    contours = sb.generate(truth, n_shapes=n, rng=0, threads=1, **options)[0].contours
    return [np.delete(contour, range(5, 5 + 2 * (i % 3), 2), axis=0) for i, contour in enumerate(contours)]


def every_kth(contours, *, closed, n_landmarks):
    return contours[:, np.linspace(0, contours.shape[1] - 1, n_landmarks, endpoint=not closed).astype(int)]


def spoilt(spoil):
    return lambda x, closed, n_landmarks: spoil(every_kth(x, closed=closed, n_landmarks=n_landmarks))


def furthest_miss(landmarks, shapes, closed):
    lines = [(shapely.LinearRing if closed else shapely.LineString)(shape) for shape in shapes]
    return max(
        shapely.distance(shapely.points(points), line).max() / line.length
        for points, line in zip(landmarks, lines, strict=True)
    )


FEMURS = outlines("femur", 12)


@pytest.mark.parametrize(("truth", "closed"), [("femur", False), ("callosum", True)])
def test_mirrored_and_reversed_shapes_get_their_landmarks_in_their_own_coordinates(truth, closed):
    sound = outlines(truth, 12, inputs="control-points")
    given = list(sound)
    given[3], given[7], given[5] = sound[3][:, ::-1], sound[7] * [1, -1], sound[5][::-1]
    options = {"closed": closed, "n_landmarks": 24}
    with pytest.raises(sb.ScreeningError, match="mirror=True") as refusal:
        sb.correspond(given, "arc-length", **options)
    assert refusal.value.indices == (3, 7)

    found = sb.correspond(given, "arc-length", mirror=True, **options)
    assert found.mirrored == ("4", "8")
    assert furthest_miss(found.landmarks, given, closed) < 1e-12
    expected = sb.correspond(sound, "arc-length", **options)
    assert found.model.variances[:3] == pytest.approx(expected.model.variances[:3], rel=0.01)
    assert found.landmarks[3, :, ::-1] == pytest.approx(expected.landmarks[3], abs=0.01 * expected.sizes[3])

    fewer = sb.correspond(given, "arc-length", suspects="leave-out", **options)
    assert (fewer.left_out, fewer.mirrored, len(fewer.ids)) == (("4", "8"), (), 10)
    assert furthest_miss(fewer.landmarks, [given[i] for i in fewer.indices], closed) < 1e-12


def test_outlines_that_start_at_either_end_as_masks_do_are_not_taken_for_mirror_images():
    shapes = sb.load_model("callosum").sample(8, rng=0)
    ends = [(-1) ** i * shape[:, 0] for i, shape in enumerate(shapes)]
    shapes = [np.roll(shape, -x.argmax(), axis=0) for shape, x in zip(shapes, ends, strict=True)]
    assert sb.correspond(shapes, "arc-length", closed=True, mirror=True).remarks == []


def test_the_default_method_gives_a_model_and_scores_that_rebuild_the_aligned_landmarks():
    shapes, shares = sb.Shapes(FEMURS, "abcdefghijkl"), []
    found = sb.correspond(shapes, closed=False, threads=1, progress=shares.append)
    assert (found.ids, found.landmarks.shape, found.model.made_by) == (shapes.ids, (12, 64, 2), "guided-mdl")
    assert found.model.shapes(found.mode_scores) == pytest.approx(found.aligned, abs=1e-9)
    assert found.mode_scores.std(axis=0, ddof=1) == pytest.approx(1)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    # Alignment is a similarity with no reflection, so it multiplies complex numbers.
    given, aligned = ((a - a.mean(axis=1, keepdims=True)) @ [1, 1j] for a in (found.landmarks, found.aligned))
    assert abs(np.vecdot(given, aligned)) == pytest.approx(found.sizes)


def test_a_model_from_outlines_is_that_of_correspond_and_names_its_method():
    by_method = sb.model_from_outlines(FEMURS, closed=False, method=every_kth, n_landmarks=16)
    assert by_method.hash == sb.correspond(iter(FEMURS), every_kth, closed=False, n_landmarks=16).model.hash
    assert by_method.made_by.endswith("every_kth")
    assert sb.model_from_outlines(FEMURS, closed=False).made_by == "arc-length"
    assert sb.model_from_landmarks(by_method.sample(9, rng=0), closed=False).made_by is None
    with pytest.raises(sb.InputError, match="drop resample=False"):
        sb.model_from_outlines(FEMURS, closed=False, method="e-mdl", resample=False)


@pytest.mark.parametrize("n", [9, 45])
def test_a_misfit_is_the_miss_of_a_model_that_was_fitted_without_the_specimen(n):
    found = sb.correspond(outlines("femur", n), "arc-length", closed=False, n_landmarks=12)
    rows = found.aligned.reshape(n, -1)
    for i, row in enumerate(rows):
        others = rows[np.arange(n) % misfit.FOLDS != i % misfit.FOLDS]
        axes = np.linalg.svd(others - others.mean(axis=0))[2][: found.model.n_modes(0.95)]
        rebuilt = others.mean(axis=0) + (row - others.mean(axis=0)) @ axes.T @ axes
        assert found.misfits[i] == pytest.approx(np.linalg.norm(row - rebuilt))
        assert found.rebuilt([i]).ravel() == pytest.approx(rebuilt)


def test_slid_landmarks_show_as_a_misfit_and_a_part_between_landmarks_as_an_overhang():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    shapes = np.array([np.column_stack([a * np.cos(angles), np.sin(angles)]) for a in np.linspace(1, 1.1, 9)])
    shapes[0] *= 1 + 0.2 * np.exp(-(((angles - np.pi / 12) / 0.06) ** 2))[:, None]

    def by_angle(contours, *, closed, n_landmarks):
        wanted = np.tile(np.arange(n_landmarks) * 2 * np.pi / n_landmarks, (len(contours), 1))
        wanted[5, 3] += 0.3
        closeness = np.cos(np.angle(contours @ [1, 1j])[:, None] - wanted[..., None])
        return np.take_along_axis(contours, closeness.argmax(axis=2)[..., None], axis=1)

    found = sb.correspond(shapes, by_angle, closed=True, n_landmarks=12, suspects="keep")
    assert (found.misfits.argmax(), found.overhangs.argmax()) == (5, 0)
    assert found.overhangs[0] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x: x - x.mean(axis=1, keepdims=True), "not on 12 of the 12 contours.*aligned frame"),
        (lambda x: x[::-1], "another order"),
        (lambda x: x * 1e300, "aligned frame"),
        (lambda x: x[1:], "11 shapes, but the task has 12"),
        (lambda x: x[:, 1:], "has 15 landmarks, but the task asks for 16"),
        (lambda x: x * np.nan, "non-finite"),
        (lambda x: x[:, [0] * 16], "all coincide on '1'"),
        (lambda x: None, "return statement"),
    ],
)
@pytest.mark.parametrize("reproject", [False, True])
def test_landmarks_that_are_not_on_their_shapes_are_refused(spoil, words, reproject):
    with pytest.raises(sb.LandmarkError, match=words):
        sb.correspond(FEMURS, spoilt(spoil), closed=False, n_landmarks=16, reproject=reproject)


def test_near_landmarks_are_moved_to_their_shapes_only_on_request():
    near = spoilt(lambda x: x + 0.02 * x.std(axis=1, keepdims=True))
    with pytest.raises(sb.LandmarkError, match="reproject=True"):
        sb.correspond(FEMURS, near, closed=False)
    found = sb.correspond(FEMURS, near, closed=False, reproject=True)
    assert furthest_miss(found.landmarks, FEMURS, closed=False) < 1e-12


def test_a_closed_shapes_first_landmark_must_not_come_again():
    again = spoilt(lambda x: x[:, [*range(15), 0]])
    with pytest.raises(sb.LandmarkError, match="repeats its first"):
        sb.correspond(outlines("callosum", 5), again, closed=True, n_landmarks=16)


@pytest.mark.parametrize(
    ("shapes", "options", "error", "words"),
    [
        (FEMURS, {}, TypeError, "needs closed="),
        (FEMURS, {"closed": False, "mirorr": True}, TypeError, "no mirorr="),
        ("femurs.csv", {}, sb.InputError, "read_shapes"),
        (FEMURS[:1], {"closed": False, "method": "e-mdl"}, sb.InputError, "at least 2"),
        (FEMURS, {"closed": False, "method": "oracle"}, sb.InputError, "needs a truth"),
        (FEMURS, {"closed": False, "method": "template"}, sb.InputError, "is for surfaces"),
        (FEMURS, {"closed": False, "method": spoilt(lambda x: 1 / 0)}, sb.MethodError, "ZeroDivisionError"),
    ],
)
def test_bad_arguments_are_named(shapes, options, error, words):
    with pytest.raises(error, match=words):
        sb.correspond(shapes, **options)


def test_closed_outlines_that_are_called_open_are_not_sent_to_an_option_that_is_not_there():
    with pytest.raises(sb.ScreeningError, match=r"Pass closed=True\.\n"):
        sb.correspond(outlines("callosum", 20), "arc-length", closed=False)


def test_a_methods_random_numbers_follow_from_the_seed():
    def anywhere(contours, *, closed, n_landmarks, rng):
        return contours[:, np.sort(rng.choice(contours.shape[1], n_landmarks, replace=False))]

    a, b, c = (sb.correspond(FEMURS, anywhere, closed=False, **o).model.hash for o in ({}, {}, {"rng": 1}))
    assert a == b != c
