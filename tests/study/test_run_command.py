import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import shapebench as sb
from shapebench import cli
from shapebench.cli import run as run_command
from shapebench.study.store import load_study

SMALL = ["--shapes", "12", "--samples", "20", "--rounds", "2"]
PROGRAM = [sys.executable, "-c", "import sys; from shapebench.cli import main; sys.exit(main())"]


@pytest.fixture
def run(capfd):
    def run(*arguments):
        status = cli.main(["run", *SMALL, "--threads", "1", *map(str, arguments)])
        return status, *capfd.readouterr()

    return run


def test_a_plain_run_prints_what_evaluate_gives_beside_the_oracle(run, small):
    status, out, err = run("callosum", "--method", "arc-length", "--seed", 8)
    assert (status, err) == (0, "")
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    for method in ("arc-length", "oracle"):
        assert rows[method][0] == f"{sb.evaluate(method, 'callosum', **small, rng=8).distance:.4f}"
    assert "seed 8" in out
    assert "ranks nothing" in out


def test_json_is_whole_whatever_a_method_prints(run, module):
    module(
        "loud",
        """
        import os
        print("on import")

        def f(contours, *, closed, n_landmarks, step=1, word=None, flag=False):
            assert (word, flag) == ("fast", True)
            print("from Python")
            os.system("echo from a program")
            return contours[:, ::step]

        def g(contours, *, closed, n_landmarks):
            print("last words \\x1b[2J")
            return 1 / 0
        """,
    )
    status, out, err = run(
        "kidney", "-m", "mine=loud:f(step=8, word=fast, flag=true)", "-m", "loud:g", "--json"
    )
    cells = {cell["method"]: cell for cell in json.loads(out)["cells"]}
    assert status == 1
    assert sb.Score.from_dict(cells["mine"]["score"]).excess > 0
    assert cells["loud:g"]["score"] is None
    assert "loud.py" in cells["loud:g"]["traceback"]
    for words in (
        "from Python",
        "from a program",
        "loud:g failed on kidney: raised ZeroDivisionError",
        "last words",
    ):
        assert words in err
    assert "Traceback" not in err
    assert "\x1b" not in err


def test_a_program_is_a_method(run, module):
    module("bad", "import sys; print('cannot cope'); sys.exit(7)")
    status, out, err = run("kidney", "--command", f"theirs={sys.executable} bad.py {{input}} {{output}}")
    assert status == 1
    assert "theirs: failed in 1 of 1 repeat" in out
    assert "exit status 7" in err
    assert "cannot cope" in err


def test_repeats_give_a_ranking_and_the_folder_is_reused(run, tmp_path):
    arguments = ["bump", "--repeats", 3, "--out", tmp_path]
    _, first, err = run(*arguments, "-m", "a=arc-length", "-m", "b=arc-length")
    assert [line.split()[1] for line in first.splitlines() if line[:3] in ("a  ", "b  ")] == ["1-2", "1-2"]
    assert "equivalent (within 5%) to b" in " ".join(first.split())
    _, _, err = run(*arguments, "-m", "a=arc-length")
    assert "0 cells computed and 6 reused" in err
    assert f"the earlier study is kept in {tmp_path / 'earlier' / '1'}; this one has no method b" in err


def test_a_ranking_can_be_asked_for_by_another_measure_and_is_what_print_shows(run, tmp_path):
    arguments = ["bump", "--repeats", 2, "--out", tmp_path]
    assert run(*arguments)[1] == f"{load_study(tmp_path)}\n"
    _, out, err = run(*arguments, "--rank-by", "correspondence_error")
    assert "rank  corr_err  minus the best" in out
    assert "0 cells computed" in err
    assert json.loads(run(*arguments, "--rank-by", "delta_b", "--json")[1])["rankings"][0]["by"] == "delta_b"


def test_the_paper_suite_writes_its_results_and_figure(run, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    assert set(run_command.PAPER_METHODS) < set(sb.methods.built_in_names())
    monkeypatch.setattr(run_command, "PAPER_METHODS", ("arc-length",))
    assert run("--suite", "paper", "--out", tmp_path, "--inputs", "control-points")[0] == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert [ranking["truth"] for ranking in results["rankings"]] == ["kidney", "callosum", "femur"]
    assert {cell["score"]["protocol"]["inputs"] for cell in results["cells"]} == {"control-points"}
    assert (tmp_path / "figure2.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "figure2.pdf").read_bytes().startswith(b"%PDF")


def test_the_standard_suite_has_every_truth_at_every_level(run):
    _, out, _ = run(
        "--suite", "standard", "-m", "oracle", "--repeats", 1, "--shapes", 6, "--noise", 0.01, "--json"
    )
    found = [(r["truth"], r["n_shapes"], r["noise"]) for r in json.loads(out)["rankings"]]
    assert sorted(found) == [
        (truth, n, 0.01) for truth in sorted(sb.truths.SUITES["standard"]) for n in (6, 12)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "e-mdl(8)"], "cannot read the options"),
        (["-m", "e-mdl(a=open('x'))"], "cannot read the options"),
        (["-m", "e-mdl(a=1)(b=2)"], "cannot read the options"),
        (["-m", "e-mdl(a=1"], "cannot read --method"),
        (["-m", "arc-length(nodes=1)"], "has no option 'nodes'"),
        (["-m", "arc-length", "-m", "arc-length"], "put LABEL= before"),
        (["--command", "no-such-program {input} {output}"], "no such program"),
        (["--scheduler", "nonsense://127.0.0.1:1"], "Dask"),
        (["--rounds", "0", "--rank-by", "excess"], "excess needs the paper's rounds"),
        (["missing.npz"], "no such model file"),
    ],
)
def test_bad_options_get_a_short_message(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out) == (1, "")
    assert message in err
    assert len(err.splitlines()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize(("stop", "workers"), [("SIGKILL", 2), ("SIGINT", 2), ("SIGTERM", 1)])
def test_a_stopped_study_leaves_nothing_running_and_resumes_to_the_same_numbers(
    run, study, module, wait_until, wait_for_exit, monkeypatch, tmp_path, stop, workers
):
    module(
        "mine",
        """
        import os, time

        def f(contours, *, closed, n_landmarks, rng):
            if os.path.exists("stall") and any(name.endswith(".npz") for name in os.listdir("out/cells")):
                open("stalled", "w").close()
                time.sleep(100)
            return contours[:, rng.integers(8) :: 8]
        """,
    )
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    arguments = ["kidney", "-m", "mine:f", "--repeats", "3", "--out", "out"]
    Path("stall").touch()
    with subprocess.Popen(
        [*PROGRAM, "run", *SMALL, *arguments, "--workers", str(workers)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as process:
        try:
            wait_until(lambda: Path("stalled").exists() and load_study("out").cells)
            family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
            process.send_signal(getattr(signal, stop))
            assert process.wait(20) == (-9 if stop == "SIGKILL" else 130)
        finally:
            process.kill()
    wait_for_exit(family)
    assert family
    assert not list(scratch.glob("shapebench-*"))

    Path("stall").unlink()
    partial = load_study("out")
    assert partial.pending
    assert not partial.failures
    assert f"{len(partial.pending)} cells computed and {len(partial.cells)} reused" in run(*arguments)[2]
    reference = study("mine:f", repeats=3, rng=partial.plan.seed, isolate=False)
    assert load_study("out").scores("mine:f") == reference.scores("mine:f")
