import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb
from shapebench import alignment
from shapebench.benchmark import files

EXAMPLES = Path(__file__).parents[2] / "examples"
OCTAVE = ["octave-cli", "--no-history", "--norc"]
SCORE = "score --key c.key.npz --samples 30 --rounds 2 --threads 1"
SETTINGS = {"n_samples": 30, "rounds": 2, "threads": 1}

needs_octave = pytest.mark.skipif(not shutil.which(OCTAVE[0]), reason="GNU Octave is not installed")


@pytest.fixture
def key(cli):
    assert cli("generate callosum -o c --shapes 12 --format mat --format npz").status == 0
    return files.load_key("c.key.npz")


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_generate_passes_on_every_option(cli):
    line = (
        "generate hand -o a/b --key k --shapes 5 --landmarks 9 --inputs control-points --noise 0.01 --seed 4"
    )
    assert cli(f"{line} --json").json()["key"] == "k"
    challenge, _ = sb.generate("hand", n_shapes=5, n_landmarks=9, inputs="control-points", noise=0.01, rng=4)
    loaded = files.load_challenge("a/b")
    assert np.array_equal(loaded.contours, challenge.contours)
    assert (loaded.closed, loaded.n_landmarks) == (False, 9)


def test_the_seed_is_fresh_and_only_the_key_has_it(cli, key):
    outcome = cli("generate callosum -o d/ --shapes 12")
    seed = files.load_key("d.key.npz").seed
    assert seed != key.seed
    assert sorted(os.listdir("d")) == ["challenge.txt", "contours.csv"]
    assert str(seed) not in outcome.out + "".join(path.read_text() for path in Path("d").iterdir())


@pytest.mark.parametrize("place", ["c/key.npz", "c/deep/key.npz", "x/../c/key.npz", "c"])
def test_the_key_never_goes_into_the_challenge(cli, place):
    assert cli(f"generate kidney -o c --key {place}").refused("must not be inside")
    assert not os.listdir()


def test_the_key_of_the_current_folder_goes_beside_it(cli):
    os.mkdir("here")
    os.chdir("here")
    assert cli("generate kidney -o . --shapes 3").status == 0
    assert sorted(os.listdir("..")) == ["here", "here.key.npz"]


@pytest.mark.parametrize("mine", ["c.key.npz", "c/contours.csv", "c/challenge.txt", "c/challenge.mat"])
def test_generate_writes_nothing_if_one_file_is_in_the_way(cli, mine):
    os.mkdir("c")
    Path(mine).write_text("mine")
    assert cli("generate kidney -o c --shapes 3").refused(Path(mine).name, "--overwrite")
    assert list(contents().values()) == [b"mine"]


def test_a_key_that_cannot_be_written_is_found_out_first(cli):
    assert cli("generate kidney -o c --shapes 3 --key absent/k.npz").refused("absent")
    assert not os.listdir()


def test_overwriting_leaves_no_stale_format(cli, key):
    assert cli("generate kidney -o c --shapes 3 --overwrite").status == 0
    with np.load("c/challenge.npz") as archive:
        assert np.array_equal(archive["contours"], files.load_key("c.key.npz").challenge.contours)


def test_an_interrupted_overwrite_leaves_the_old_files_whole(cli, key, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr("csv.writer", interrupt)  # by then the header has been written
    assert cli("generate kidney -o c --shapes 3 --overwrite").status == 130
    assert contents() == before


def test_files_give_exactly_the_score_of_python(cli, key):
    landmarks = sb.methods.get("arc-length")(files.load_challenge("c").contours, closed=True, n_landmarks=64)
    files.save_landmarks(landmarks, key.challenge, "l.csv")
    expected = sb.evaluate("arc-length", "callosum", n_shapes=12, rng=key.seed, **SETTINGS)
    assert cli(f"{SCORE} l.csv --json").json() == expected.to_dict() | {"made_truth": False}
    assert f"{expected.delta_b:.4f}" in cli(f"{SCORE} l.csv").out
    assert cli(f"{SCORE} l.csv --json --seed 1").json()["delta_b"] != expected.delta_b


@needs_octave
@pytest.mark.parametrize(("truth", "closed"), [("kidney", "0"), ("callosum", "1")])
def test_octave_gives_one_score_by_every_route(cli, truth, closed, monkeypatch):
    cli(f"generate {truth} -o c --shapes 12 --seed 5")
    subprocess.run([*OCTAVE, EXAMPLES / "arc_length.m", "c/contours.csv", "l.csv", "64", closed], check=True)
    by_files = cli(f"{SCORE} l.csv --json").json()

    shutil.copy(EXAMPLES / "arc_length.m", ".")
    command = sb.methods.Command(" ".join([*OCTAVE, "arc_length.m {input} {output} {n_landmarks} {closed}"]))
    assert sb.evaluate(command, truth, n_shapes=12, rng=5, **SETTINGS).to_dict() == by_files

    # The same method written in Python differs by round-off alone.
    monkeypatch.syspath_prepend(EXAMPLES)
    in_python = sb.evaluate("my_method:place", truth, n_shapes=12, rng=5, **SETTINGS)
    assert in_python.delta_b == pytest.approx(by_files["delta_b"], abs=1e-6)
    assert in_python.correspondence_error == pytest.approx(by_files["correspondence_error"], abs=1e-12)


@needs_octave
def test_landmarks_pass_through_octaves_mat_files_unchanged(cli, key):
    script = (
        "load c/challenge.mat; assert(closed && format_version == 1 && strcmp(ids{2}, 'shape02'));"
        "landmarks = contours(:, 1:size(contours, 2) / n_landmarks:end, :); save -v7 l.mat landmarks"
    )
    subprocess.run([*OCTAVE, "--eval", script], check=True)
    assert (
        cli(f"{SCORE} l.mat --json").json()
        == sb.score(key.challenge.contours[:, ::8], key, **SETTINGS).to_dict()
    )


def test_aligned_landmarks_are_refused_or_reprojected_and_said_so(cli, key):
    files.save_landmarks(alignment.align(key.landmarks), key.challenge, "l.csv")
    assert cli(f"{SCORE} l.csv").refused("l.csv", "shape01", "off its contour", "--reproject")
    assert "reprojected" in cli(f"{SCORE} l.csv --reproject").out
    record = cli(f"{SCORE} l.csv --reproject --json").json()
    assert record["reprojected"]
    assert record["delta_b"] == pytest.approx(sb.score(key.landmarks, key, **SETTINGS).delta_b, abs=1e-3)


@pytest.mark.parametrize("flag", ["", "--reproject"])
def test_another_challenges_key_gives_no_score(cli, key, flag):
    _, other = sb.generate("callosum", n_shapes=12, rng=0)
    files.save_landmarks(other.landmarks, other.challenge, "l.csv")
    assert cli(f"{SCORE} l.csv {flag}").refused("l.csv", "c.key.npz")


def test_a_bad_landmark_file_is_named_with_line_and_cause(cli, key):
    files.save_landmarks(key.landmarks, key.challenge, "l.csv")
    lines = Path("l.csv").read_text().splitlines()
    lines[99] = "shape02,0.5,oops"
    Path("l.csv").write_text("\n".join(lines))
    assert cli(f"{SCORE} l.csv").refused("l.csv", "line 100", "oops")
    assert cli("score l.csv --key c/challenge.npz").refused("challenge file, not a key file")


def test_score_takes_the_readers_options(cli, key):
    np.savez("l.npz", first=key.landmarks[::-1], final=key.landmarks)
    assert cli(f"{SCORE} l.npz").refused("l.npz", "--variable")
    assert cli(f"{SCORE} l.npz --variable final --json").json()["correspondence_error"] < 1e-9


@needs_octave
def test_run_takes_an_octave_command(cli):
    shutil.copy(EXAMPLES / "arc_length.m", ".")
    template = " ".join([*OCTAVE, "arc_length.m {input} {output} {n_landmarks} {closed}"])
    line = "run kidney -m arc-length --shapes 12 --samples 30 --rounds 2 --threads 1 --command"
    rows = dict(row.split(None, 1) for row in cli(line, f"octave={template}").out.splitlines() if " " in row)
    assert rows["octave"] == rows["arc-length"].removesuffix(" *") != rows["oracle"]


def test_score_names_the_turned_and_the_worst_shapes_of_a_training_set(cli):
    assert cli("generate vertebra -o c --shapes 30 --split train --seed 0").status == 0
    key = sb.load_key("c.key.npz")
    landmarks = key.landmarks.copy()
    landmarks[4] = np.roll(landmarks[4], 32, axis=0)
    sb.save_landmarks(landmarks, key.challenge, "found.csv")
    out = cli("score found.csv --key c.key.npz --samples 20 --rounds 0").out
    assert out.split()[:5] == ["landmarks", "distance", "s.e.", "corr_err", "turned"]
    for phrase in ("re-posed for the fit: shape05\n", "largest corr_err: shape05 ", "30 training shapes"):
        assert phrase in out
