import subprocess
import sys

import numpy as np
import pytest
import shapely

import real_data
import shapebench as sb
from shapebench import truths
from shapebench.curves import polylines, preshapes, splines
from shapebench.truths.generators import generated

# Published scores name these hashes. A truth that has to change gets a new name.
HASHES = {
    "bump": "dc450d2a11a32245c95184f6daef26a5d681a478bf0c797ee927ce5ef058b2ed",
    "callosum": "13509d16b00aebee1c122e567aee1680bc429991837a11bcfbd6f67c03048110",
    "femur": "c5687987f93fb9ed70b2168764b599fb6d2c25431de3a3abc2f02104d1748119",
    "hand": "e907cc17c96355abec5de251371c16b2324c09f8a5e00c3de302ad476c2adcf5",
    "kidney": "fcafce36f7c4dcfb8859a74935f251d5090155361a9a4b47a955b95478577b7d",
    "starfish": "2f4fbfe2136f4bdbaf2e5718dea4063c220687b08a0103344f0455e849695e67",
    "vertebra": "74a0bce43211b71097d4617dd8ad1963136f92c359ef212c2b722b8533dc5c9d",
}
OPEN = {"kidney", "femur", "hand"}
# From 0.9 times the real set's floor to the top of the axis in the paper's Figure 2.
FLOORS = {"kidney": (0.9 * 0.0595, 0.10), "callosum": (0.9 * 0.1419, 0.23), "femur": (0.9 * 0.0403, 0.075)}

every_truth = pytest.mark.parametrize("name", HASHES)
paper_truths = pytest.mark.parametrize("name", truths.SUITES["paper"])


def run_python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def test_names_generators_and_suites_agree():
    assert sorted(HASHES) == sorted(truths.SUITES["standard"])
    assert truths.SUITES["paper"] == ("kidney", "callosum", "femur")
    assert len({truths.description(name) for name in HASHES}) == len(HASHES)


@pytest.mark.parametrize("look_up", [truths.description, truths.load_model])
def test_an_unknown_name_lists_the_known_ones(look_up):
    with pytest.raises(sb.InputError, match=r"liver.*bump, bump-3d, callosum"):
        look_up("liver")


@every_truth
def test_the_file_is_frozen(name):
    model = sb.load_model(name)
    assert (model.hash, model.n_landmarks, model.closed) == (HASHES[name], 64, name not in OPEN)


@every_truth
def test_the_generator_gives_the_frozen_model(name):
    made, frozen = generated(name), sb.load_model(name)
    assert made.closed == frozen.closed
    np.testing.assert_allclose(made.mean, frozen.mean, rtol=0, atol=1e-12)
    np.testing.assert_allclose(made.covariance, frozen.covariance, rtol=0, atol=1e-10 * frozen.variances[0])


def test_the_command_writes_a_truth_and_replaces_none_unasked(tmp_path):
    file = tmp_path / "bump.npz"
    file.write_text("mine")
    command = ("-m", "shapebench.truths.generators", tmp_path, "--only", "bump")
    refused = run_python(*command)
    assert (refused.returncode, file.read_text()) == (1, "mine")
    assert "bump.npz" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert run_python(*command, "--overwrite").stdout.split() == ["bump", sb.load_model(file).hash]


def test_loading_a_truth_does_not_import_the_generators():
    code = "import sys, shapebench; shapebench.load_model('hand'); print(*sys.modules)"
    modules = run_python("-c", code).stdout.split()
    assert "shapebench.truths" in modules
    assert "shapebench.curves.truths.hand" not in modules


@every_truth
def test_samples_run_counter_clockwise_and_rarely_cross_themselves(name):
    model = sb.load_model(name)
    curves = splines.catmull_rom(model.sample(1000, rng=0), closed=model.closed, steps=4)
    assert min(map(polylines.signed_area, curves)) > 0
    assert shapely.is_simple(shapely.linearrings(curves)).mean() > 0.975


@paper_truths
def test_the_papers_anatomies_vary_about_as_much_as_real_ones(name):
    assert 5 <= sb.load_model(name).n_modes(0.95) <= 12
    low, high = FLOORS[name]
    assert low < sb.measure_floor(name, rounds=1, rng=0, threads=1).rounds[0] < high


@paper_truths
def test_the_mean_is_as_near_the_real_mean_as_real_outlines_are(name):
    real, truth = real_data.model(name), sb.load_model(name)
    target = preshapes.of(real.mean[None])[0]
    mean = preshapes.of(truth.mean[None])[0]
    shifts = range(64 if truth.closed else 1)
    fit = max(abs(np.vdot(np.roll(mean, shift), target)) for shift in shifts)
    assert np.sqrt(2 - 2 * fit) < 2 * np.sqrt(real.variances.sum())


def test_bump_is_a_fixed_box_under_a_sliding_half_disc():
    z = polylines.as_complex(sb.load_model("bump").sample(4000, rng=0))
    corners = [-1.5 - 0.5j, 1.5 - 0.5j, 1.5 + 0.5j, -1.5 + 0.5j]
    assert np.abs(z[:, [0, 20, 27, 57]] - corners).max() < 1e-12
    centres = (z[:, 37] + z[:, 47]) / 2
    assert np.abs(z[:, 37:48] - centres[:, None] - 0.3 * np.exp(1j * np.linspace(0, np.pi, 11))).max() < 1e-12
    assert np.abs(centres.imag - 0.5).max() < 1e-12
    assert (centres.real.mean(), centres.real.std()) == pytest.approx((0, 0.3), abs=0.015)


@pytest.mark.parametrize("name", sorted(HASHES.keys() - set(truths.SUITES["paper"])))
def test_arc_length_is_clearly_worse_than_the_oracle_on_the_harder_truths(name):
    options = {"n_shapes": 300, "n_samples": 300, "rounds": 0, "rng": 0, "threads": 1}
    plain, oracle = (sb.evaluate(method, name, **options).distance for method in ("arc-length", "oracle"))
    assert plain > 2 * oracle


def test_the_starfishs_start_defeats_least_squares_but_can_be_found():
    challenge, key = sb.generate("starfish", n_shapes=300, rng=0)

    def share_astray(points):
        z = polylines.as_complex(key.transforms.inverse().apply(points[:, None]))[:, 0]
        return np.mean(np.abs(np.angle(z / z.mean())) > np.pi / 5)

    fitted = sb.methods.get("arc-length")(challenge.contours, closed=True, n_landmarks=64)
    assert 0.05 < share_astray(fitted[:, 0]) < 0.5

    # The knob is the one convex place near the centre.
    z = polylines.as_complex(challenge.contours)
    radius = np.abs(z - z.mean(axis=1, keepdims=True))
    turn = np.angle((np.roll(z, -3, axis=1) - z) / (z - np.roll(z, 3, axis=1)))
    knobs = np.where(radius < np.median(radius, axis=1, keepdims=True), turn, -np.inf).argmax(axis=1)
    assert share_astray(challenge.contours[np.arange(len(z)), knobs]) == 0
