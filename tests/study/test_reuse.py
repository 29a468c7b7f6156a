"""A stored score is reused only while its method still gives the landmarks that earned it."""

import functools
import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import shapebench as sb
from shapebench import cli
from shapebench.study.cell import Cell, checksums

# Takes every `step`-th point, by a file of weights, and notes each call.
NET = """
    from pathlib import Path

    def f(contours, *, closed, n_landmarks):
        with open("calls", "a") as file:
            file.write(".")
        return contours[:, :: int(Path(f"weights{len(contours)}").read_text())][:, :n_landmarks]
"""


@pytest.fixture
def net(study, module, tmp_path):
    """Runs a study of that method, and returns it with the number of calls that it took."""
    module("net", NET)

    def run(weights, methods="net:f", **options):
        for n_shapes, step in weights.items():
            Path(f"weights{n_shapes}").write_text(str(step))
        Path("calls").write_text("")
        settings = {"out": tmp_path / "out", "rng": 0, "rounds": 0, "repeats": 3, "isolate": False}
        return study(methods, **settings | options), len(Path("calls").read_text())

    return run


def fresh_scores(result):
    """What `evaluate` gives now, for the study's last condition."""
    options = {"n_shapes": result.conditions[-1].n_shapes, "n_samples": 20, "rounds": 0}
    seeds = map(result.plan.repeat_seed, range(result.plan.repeats))
    return [sb.evaluate("net:f", "kidney", **options, rng=seed) for seed in seeds]


@pytest.mark.parametrize("isolate", [True, False])
def test_new_weights_get_new_scores_and_the_old_ones_come_back_with_theirs(net, study, caplog, isolate):
    before, _ = net({12: 8}, isolate=isolate)
    after, _ = net({12: 4}, isolate=isolate)
    assert after.scores("net:f") == fresh_scores(after) != before.scores("net:f")
    assert "net:f no longer gives the landmarks that are stored" in caplog.text
    for step, expected in ((4, after), (8, before)):
        again, calls = net({12: step}, isolate=isolate)
        assert (again.scores("net:f"), study.computed, calls) == (expected.scores("net:f"), [], 1)


def test_adding_a_method_or_a_repeat_costs_one_call_beside_the_new_cells(net, study):
    net({12: 8})
    _, calls = net({}, ["net:f", "arc-length"])
    assert (calls, {method for method, _ in study.computed}) == (1, {"arc-length"})
    _, calls = net({}, repeats=4)
    assert (calls, study.computed) == (2, [("net:f", 3), ("oracle", 3)])


def test_weights_that_serve_one_condition_count(net):
    net({8: 8, 12: 8}, n_shapes=[8, 12])
    result, _ = net({12: 4}, n_shapes=[8, 12])
    assert result.scores("net:f", result.conditions[-1]) == fresh_scores(result)


def test_cells_that_a_run_left_out_are_not_mixed_with_newer_ones(net, tmp_path):
    first, _ = net({12: 8})
    lost = first.plan.cell_key(next(first.plan.slots()))  # as if the run had been stopped before it
    (tmp_path / "out" / "cells" / f"{lost}.json").unlink()
    net({12: 4}, repeats=1)
    result, _ = net({})
    assert result.scores("net:f") == fresh_scores(result)


def test_a_declared_version_spares_the_check_and_a_new_one_recomputes(net, study, monkeypatch):
    monkeypatch.setattr(sb.methods.get("net:f"), "version", "1", raising=False)
    net({12: 8})
    assert net({})[1] == 0
    monkeypatch.setattr(sb.methods.get("net:f"), "version", "2")
    result, _ = net({12: 4})
    assert result.scores("net:f") == fresh_scores(result)


def test_a_helper_that_a_commands_script_imports_counts(module, capfd):
    module(
        "script",
        """
        import sys, helper
        open("calls", "a").write(".")
        lines = open(sys.argv[1]).readlines()
        shapes = [lines[start : start + 512] for start in range(1, len(lines), 512)]
        open(sys.argv[2], "w").writelines([lines[0], *(p for s in shapes for p in s[:: helper.STEP][:64])])
        """,
    )

    def distance(step, *more):
        module("helper", f"STEP = {step}")
        command = f"mine={sys.executable} -B script.py {{input}} {{output}}"
        small = ["--shapes", "12", "--samples", "20", "--rounds", "0", "--seed", "0", "--out", "out"]
        assert cli.main(["run", "kidney", "--command", command, *small, *more]) == 0
        return sb.load_study("out").scores("mine")[0].distance

    assert distance(4) > distance(8) + 0.1
    assert "mine no longer gives the landmarks" in capfd.readouterr().err
    distance(8, "--command-version", "a")
    calls = Path("calls").read_text()
    distance(8, "--command-version", "a")
    assert Path("calls").read_text() == calls


def test_a_method_that_uses_the_global_generators_repeats_itself(study, tmp_path):
    def method(contours, **_):
        import random

        return [c[(np.random.randint(8) + random.randrange(8)) % 8 :: 8] for c in contours]  # noqa: NPY002

    study(method, out=tmp_path)
    study(method, out=tmp_path)
    assert study.computed == []


def test_checksums_pass_rounding_and_notice_one_landmark():
    challenge, key = sb.generate("hand", n_shapes=200, rng=0)

    def cell(landmarks):
        return Cell(checksums=checksums(landmarks, challenge.contours))

    moved = key.landmarks.copy()
    moved[77, 30] += 0.02 * (moved[77, 31] - moved[77, 30])
    assert cell(key.landmarks).repeats(cell(key.landmarks.astype(np.float32)))
    assert not cell(key.landmarks).repeats(cell(moved))
    assert not Cell().repeats(Cell())


# Each module's `f` takes every fourth point until `train` has run, and every eighth afterwards.
CALL = "\ndef f(c, *, closed, n_landmarks): return c[:, :: step()][:, :n_landmarks]"
TRAINED = {
    "a global": "K = 4\ndef step(): return K\ndef train():\n global K; K = 8",
    "a new global": "def step(): return globals().get('K', 4)\ndef train():\n global K; K = 8",
    "an array": "import numpy\nW = numpy.full(9, 4)\ndef step(): return W[0]\ndef train(): W[:] = 8",
    "a default": "W = [4]\ndef step(w=W): return w[0]\ndef train(): W[0] = 8",
    "a class": "class N:\n k = 4\ndef step(): return N().k\ndef train(): N.k = 8",
    "an object": "class N:\n k = 4\nn = N()\ndef step(): return n.k\ndef train(): n.k = 8",
    "a function": "def step(): return 4\ndef train():\n global step; step = lambda: 8",
    "an attribute": "def step(): return step.k\nstep.k = 4\ndef train(): step.k = 8",
    "a helper": "def step():\n import store; return store.K\ndef train():\n import store; store.K = 8",
    "beside handles": """import concurrent.futures, ctypes, logging, threading
from sys import stdout
LOCK, POOL, LOG = threading.Lock(), concurrent.futures.ThreadPoolExecutor(), logging.getLogger()
LIBRARY, K = ctypes.pythonapi, 4
def step():
 with LOCK: return K * LIBRARY.Py_IsInitialized()
def train():
 global K; K = 8""",
}


@pytest.mark.parametrize("kind", TRAINED)
def test_what_was_set_at_run_time_reaches_the_methods_process(study, small, module, kind):
    module("store", "K = 4")
    module("net", TRAINED[kind] + CALL)
    net = importlib.import_module("net")
    untrained = sb.evaluate(net.f, "kidney", **small, rng=0)
    net.train()
    assert study(net.f, rng=0).scores("f") == [sb.evaluate(net.f, "kidney", **small, rng=0)] != [untrained]


def at_the_top_of_a_test_module(contours, *, closed, n_landmarks):
    assert n_landmarks == 64  # which pytest rewrites
    return contours[:, ::8]


def test_a_method_in_a_test_module_runs(study, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[len(__name__.split(".")) - 1])
    assert [cell.reason for cell in study(at_the_top_of_a_test_module).failures.values()] == []


def test_training_between_two_runs_in_one_folder_recomputes(study, module, tmp_path):
    module("net", TRAINED["a global"] + CALL)
    net, run = importlib.import_module("net"), functools.partial(study, out=tmp_path / "out")
    before = run(net.f).scores("f")[0]
    net.train()
    assert run(net.f).scores("f")[0].distance < before.distance - 0.1


def test_state_that_cannot_travel_is_refused_with_ways_on_that_work(study, module):
    module("net", "import threading\nS = {'k': 4, 'lock': threading.Lock()}\nstep = lambda: S['k']" + CALL)
    net = importlib.import_module("net")
    untrained = study(net.f, rng=0).scores("f")
    net.S["k"] = 8
    with pytest.raises(sb.InputError, match=r"net\.S.*send_variables=False.*isolate=False"):
        study(net.f)
    assert study(net.f, rng=0, send_variables=False).scores("f") == untrained
    assert study(net.f, rng=0, isolate=False).scores("f")[0].distance < untrained[0].distance - 0.1


def test_edited_code_is_not_mixed_with_the_old_codes_variables(study, module):
    module("net", TRAINED["a global"] + CALL)
    net = importlib.import_module("net")
    net.train()
    module("net", TRAINED["a global"].replace("return K", "return K // 2") + CALL)
    with pytest.raises(sb.InputError, match=r"net\.py was edited after it was imported.*reload"):
        study(net.f)
    assert not study(importlib.reload(net).f).failures
