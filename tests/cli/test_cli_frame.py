"""What all commands share: errors, exit statuses and output."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import shapebench as sb
from shapebench.benchmark import comparison, display
from shapebench.cli import output

QUICK = "--samples 20 --rounds 1 --threads 1"


def test_help_loads_nothing_heavy():
    code = (
        "import runpy, sys\n"
        "sys.argv[1:] = ['--help']\n"
        "try: runpy.run_module('shapebench', run_name='__main__')\n"
        "finally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("run", "generate", "score", "compare", "model"))
    assert not {"numba", "scipy", "matplotlib", "h5py", "distributed"} & set(done.stderr.split())


def test_version(cli):
    assert cli("--version").out == f"shapebench {sb.__version__}\n"


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("compare kidney kidney --rounds -1", "--rounds"),
        ("compare kidney kidney --seed -1", "--seed"),
        ("compare kidney kidney --samples many", "--samples"),
        ("compare kidney kidney --bogus", "--bogus"),
        ("compare kidney kidny", "kidny: no such model file"),
        ("compare kidney .", "."),
        ("generate kidney -o c --noise nan", "noise"),
        ("generate kidney -o c --format xml", "--format"),
        ("generate kidney -o c --shapes 1000000000000", "not enough memory"),
        ("score a.csv --key absent.npz", "absent.npz: No such file"),
        ("model fit absent.csv --open -o m.npz", "absent.csv"),
        ("model show kidney -o k.jpg", ".png"),
    ],
)
def test_a_bad_option_gets_a_short_message_and_writes_nothing(cli, line, phrase):
    assert cli(line).refused(phrase)
    assert not os.listdir()


def test_a_file_that_is_no_model_is_named(cli):
    Path("m.npz").write_text("hello")
    assert cli("compare kidney m.npz").refused("m.npz", "not a shapebench model file")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_is_one_word(cli, monkeypatch, number):
    monkeypatch.setattr(comparison, "compare", lambda *a, **k: signal.raise_signal(number))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        outcome = cli("compare kidney kidney")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (outcome.status, outcome.err.strip()) == (130, "interrupted")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_compare_gives_the_librarys_numbers(cli):
    expected = sb.compare("kidney", "femur", n_samples=20, rounds=1, rng=3, threads=1)
    assert cli(f"compare kidney femur {QUICK} --seed 3 --json").json() == expected.to_dict()
    outcome = cli(f"compare kidney femur {QUICK} --seed 3")
    assert outcome.out.splitlines()[1].split()[:6] == [
        "femur",
        *(
            f"{value:.4f}"
            for value in (expected.distance, expected.distance_se, expected.mean_shape_distance)
        ),
        f"{expected.excess:.4f}",
        f"{expected.delta_b:.4f}",
    ]
    assert not outcome.err


@pytest.mark.parametrize(
    ("line", "aligned"),
    [
        ("kidney femur", True),
        ("kidney femur --no-align", False),
        ("bump starfish", False),
        ("bump starfish --align", True),
    ],
)
def test_compare_says_whether_it_aligned(cli, line, aligned):
    assert ("aligned to the truth" in cli(f"compare {line} --samples 20 --rounds 0").out) == aligned
    assert cli(f"compare {line} --samples 20 --rounds 0 --json").json()["aligned"] == aligned


def test_names_stay_text_and_tables_stay_narrow(capsys):
    score = sb.compare("kidney", "kidney", n_samples=20, rounds=2, rng=0, threads=1)
    names = ["[/bold] :smile:", "\x1b[2J\nx", "形" * 8, "n" * 70]
    output.say("\n".join(display.score_lines([(name, score) for name in names])))
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].startswith("[/bold] :smile: ")
    assert lines[2].startswith(r"\x1b[2J\nx ")
    assert lines[4] == "n" * 70
    assert len(lines[0]) == len(lines[1]) == len(lines[2]) == len(lines[3]) + 8 == len(lines[5]) <= 80


def test_errors_stay_text(cli):
    outcome = cli("compare kidney", "[/red]\x1b[2J")
    assert outcome.refused(r"[/red]\x1b[2J")


def test_a_narrow_encoding_loses_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    output.say("Δb")
    assert sys.stdout.buffer.getvalue().strip() == rb"\u0394b"


def test_a_terminal_gets_a_bar_on_standard_error(monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    with output.progress_bar("[/x]") as progress:
        progress(0.5)
    assert "[/x]" in sys.stderr.getvalue()
    assert "50%" in sys.stderr.getvalue()
    assert not capsys.readouterr().out


def test_a_method_in_the_current_folder_is_found(cli):
    Path("this_folders_method.py").write_text(
        "from shapebench.curves.methods.arc_length import arc_length as place"
    )
    outcome = cli(f"run kidney --method this_folders_method:place --shapes 5 {QUICK}")
    assert outcome.status == 0, outcome.err
    assert "this_folders_method:place" in outcome.out


def test_the_current_folder_is_not_searched_unless_asked(cli):
    before = list(sys.path)
    assert cli("run kidney --method nothing").refused("unknown method")
    assert sys.path == before
