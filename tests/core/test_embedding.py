"""shapebench inside someone else's program."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import figures
import shapebench as sb
from shapebench import _threads
from shapebench.jaccard.kernels import overlaps, spans

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def quick_score(seed):
    return sb.evaluate("arc-length", "callosum", n_shapes=20, n_samples=300, rounds=2, rng=seed)


def run(code, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_scoring_after_a_fork():
    expected = quick_score(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(quick_score, [0]).get(120) == expected


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_scoring_after_a_fork_in_the_middle_of_a_call():
    shapes, scores = figures.family("blobs", 100, 0), []

    def fork(_):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            scores.append(pool.apply_async(quick_score, [0]).get(60))

    sb.matching_distance(shapes, shapes, threads=2, progress=fork)
    assert scores == [quick_score(0)]


def test_four_threads_scoring_at_once():
    quick_score(0)
    before = threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(quick_score, range(4))) == [quick_score(seed) for seed in range(4)]
    assert threadpoolctl.threadpool_info()[: len(before)] == before


def test_one_thread_means_one_thread(monkeypatch):
    workers, checkpoint = set(), _threads.checkpoint
    monkeypatch.setattr(_threads, "checkpoint", lambda: workers.add(threading.get_ident()) or checkpoint())
    blas = []

    def look(*_):
        blas.extend(p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas")

    def method(contours, **options):
        look()
        return sb.methods.get("arc-length")(contours, closed=False, n_landmarks=64)

    sb.evaluate(method, "kidney", n_shapes=20, n_samples=600, rounds=2, threads=1, progress=look)
    assert set(blas) <= {1}
    assert workers == {threading.get_ident()}


def test_importing_and_help_load_nothing_heavy():
    code = """
        import contextlib, io, sys
        import shapebench.cli
        sys.argv = ["shapebench", "--help"]
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
            shapebench.cli.main()
        print([name for name in ("numba", "scipy", "matplotlib") if name in sys.modules])
    """
    assert run(code) == "[]"


def test_without_a_cache_and_on_a_cpu_without_wide_vectors_the_numbers_are_the_same():
    code = """
        from numba.core import caching
        caching.CacheImpl._locator_classes = []  # as when no folder can be written
        import shapebench as sb
        print(sb.compare("hand", "hand", n_samples=300, rounds=1, rng=0).delta_b)
    """
    expected = sb.compare("hand", "hand", n_samples=300, rounds=1, rng=0).delta_b
    assert float(run(code, NUMBA_CPU_NAME="generic")) == expected


def test_with_the_jit_disabled_the_error_names_the_variable():
    code = """
        import shapebench as sb
        try:
            sb.compare("hand", "hand", n_samples=300, rounds=1, rng=0)
        except sb.ShapebenchError as error:
            print(error)
    """
    assert run(code, NUMBA_DISABLE_JIT="1").startswith("NUMBA_DISABLE_JIT is set")


def test_no_kind_of_array_is_compiled_for_again():
    shapes = np.array(figures.family("blobs", 200, 0), np.float32).astype(float)
    expected = sb.matching_distance(shapes, shapes[::-1] * 1.0625).distance
    frozen = shapes.copy()
    frozen.flags.writeable = False
    for variant in (shapes.astype(np.float32), np.asfortranarray(shapes), frozen, list(shapes)):
        assert sb.matching_distance(variant, shapes[::-1] * 1.0625).distance == expected
        sb.jaccard_distance_matrix(variant, variant)
    assert len(spans._rasterise.signatures) == len(overlaps._distances.signatures) == 1


@posix
@pytest.mark.parametrize(
    "call",
    [
        "sb.jaccard_distance_matrix(shapes, shapes, tolerance=1e-6)",
        "sb.jaccard_distance_matrix(*rng.random((2, 1, 20000, 2)))",
        "[sb.linear_sum_assignment(hard) for _ in range(1000)]",
        "sb.compare('kidney', 'kidney', rounds=10000)",
        "sb.compare('kidney', 'kidney', n_samples=60000)",
    ],
)
def test_ctrl_c_is_heard_and_the_next_call_is_right(call):
    # The delay is counted in the process's own CPU time, which a busy machine does not stretch.
    code = f"""
        import os, signal, threading, time
        import numpy as np, shapebench as sb
        rng = np.random.default_rng(0)
        shapes, hard = sb.load_model("kidney").sample(5000, rng=0), np.outer(*np.indices((2, 4000))[1] + 1.0)
        before = sb.compare("kidney", "kidney", n_samples=100, rounds=1, rng=0)
        sent = []
        def press():
            sent.append(time.process_time())
            os.kill(os.getpid(), signal.SIGINT)
        threading.Timer(0.5, press).start()
        try:
            {call}
        except KeyboardInterrupt:
            assert time.process_time() - sent[0] < sb._threads.resolve(None)
            print(sb.compare("kidney", "kidney", n_samples=100, rounds=1, rng=0) == before)
    """
    assert run(code) == "True"


def test_the_solver_lets_other_threads_run():
    hard = np.outer(np.arange(1500.0), np.arange(1500.0))
    worker = threading.Thread(target=sb.linear_sum_assignment, args=[hard])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so the worker gives way only by releasing the GIL
    try:
        worker.start()
        inside = sys._current_frames()[worker.ident].f_code.co_name
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert inside == "_solve"


def test_a_failing_task_stops_the_rest():
    done = []

    def task(k):
        if k == 3:
            raise ZeroDivisionError
        threading.Event().wait(0.001)
        done.append(k)

    with pytest.raises(ZeroDivisionError):
        _threads.parallel_map(task, range(10**4), 3)
    assert len(done) < 5000


def test_calls_are_silent_and_leave_the_global_random_state_alone(capfd):
    before = np.random.get_state()  # noqa: NPY002
    quick_score(None)
    assert capfd.readouterr() == ("", "")
    assert all(np.array_equal(a, b) for a, b in zip(before, np.random.get_state(), strict=True))  # noqa: NPY002
