import numpy as np
import pytest

import shapebench as sb
from shapebench import quality

MEASURES = {
    "compactness": lambda *a, **k: quality.compactness(*a, **k).values[-1],
    "generalisation": lambda *a, **k: quality.generalisation(*a, **k).values[-1],
    "specificity": lambda *a, **k: quality.specificity(*a, n_samples=50, rng=0, **k).values[-1],
    "determinant": quality.determinant,
    "thodberg_length": quality.thodberg_length,
    "description_length": lambda *a, **k: quality.description_length(*a, **k).total,
}
WRONG = [3, 17, 30]


def landmarks(name):
    return sb.generate(name, n_shapes=40, rng=0)[1].landmarks.copy()


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_reversed_shapes_are_refused_unless_left_out_or_kept(measure):
    shapes = landmarks("hand")
    shapes[WRONG] = shapes[WRONG, ::-1]
    with pytest.raises(sb.ScreeningError, match=r"reversed.*3 of 40 shapes, by index: 3, 17, 30\)"):
        measure(shapes)
    assert measure(shapes, suspects="leave-out") == measure(np.delete(shapes, WRONG, axis=0))
    assert measure(shapes, suspects="keep") > measure(landmarks("hand"))


@pytest.mark.parametrize("align", [True, False])
@pytest.mark.parametrize(
    ("name", "ruin", "message"),
    [
        *[(name, lambda s: np.roll(s[:, ::-1], 9, axis=1), "reversed") for name in ("starfish", "bump")],
        ("kidney", lambda s: s[:, ::-1], "reversed"),
        ("femur", lambda s: s[..., ::-1], "mirror"),
        ("femur", lambda s: s[:, ::-1, ::-1], "mirror"),
        ("hand", lambda s: np.where(np.arange(64)[:, None] == 5, 9999, s), "missing value"),
        ("hand", np.zeros_like, "no extent"),
    ],
)
def test_other_ruins_are_named_by_id(name, ruin, message, align):
    shapes = landmarks(name)
    shapes[WRONG] = ruin(shapes[WRONG])
    with pytest.raises(sb.ScreeningError, match=rf"{message}.*'4'.*'18'.*'31'") as caught:
        quality.compactness(sb.Shapes(shapes), align=align)
    assert list(caught.value.indices) == WRONG


@pytest.mark.parametrize("name", sb.truths.SUITES["standard"])
def test_poor_correspondence_is_measured(name):
    contours = sb.generate(name, n_shapes=40, rng=0)[0].contours
    for shapes in (contours[:, ::8], contours[:, np.r_[0:400:8, 400:414]]):
        assert quality.determinant(shapes) == quality.determinant(shapes, suspects="keep")


def test_a_closing_landmark_does_not_bend_the_outline():
    shapes = landmarks("callosum")[:12, ::4]
    plain, repeated = (
        quality.generalisation(s, max_modes=2, distance="jaccard", closed=True).values
        for s in (shapes, np.concatenate([shapes, shapes[:, :1]], axis=1))
    )
    assert repeated == pytest.approx(plain)


def reverses_some(contours, *, closed, n_landmarks):
    found = contours[:, ::8].copy()
    found[:2] = found[:2, ::-1]
    return found


def test_a_method_that_reverses_some_shapes_is_still_scored_and_reported(tmp_path):
    pytest.importorskip("jinja2")
    pytest.importorskip("matplotlib")
    small = {"n_shapes": 20, "n_samples": 20, "rounds": 0, "rng": 0, "isolate": False, "threads": 1}
    study = sb.run_study("femur", {"flips": reverses_some}, out=tmp_path, **small)
    assert study.scores("flips")[0].out_of_order == 2
    measured = quality.compactness(study.row("flips")[0].sample.landmarks, suspects="keep")
    n_modes = sb.load_model("femur").n_modes()
    assert f"{measured.values[n_modes - 1]:.4f}" in sb.write_report(tmp_path).read_text("utf-8")
