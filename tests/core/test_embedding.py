"""shapebench inside someone else's program."""

import multiprocessing
import os
import platform
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from numba.core import event

import figures
import shapebench as sb
from shapebench import _threads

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


SCORE = 'import shapebench as sb; print(sb.compare("hand", "hand", n_samples=300, rounds=1, rng=0).delta_b)'

# As a release of numba might leave things. Each goes wrong at another moment: on import, when a kernel is
# declared, when it is loaded from the cache, and when it is compiled.
RENAMINGS = {
    "a class": "import numba.core.caching as c; del c.IndexDataCacheFile",
    "an attribute": "import numba.core.caching as c; c.Cache.__init__ = lambda self, function: None",
    "a method": "import numba.core.caching as c; c.Cache.load_overload = c.Cache.save_overload = None",
    "an option": "import numba.core.cpu as c; c.CPUTargetOptions._nrt = None",
}


def test_on_a_cpu_without_wide_vectors_the_numbers_are_the_same(tmp_path):
    assert run(SCORE, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)) == run(SCORE)


@pytest.mark.parametrize("renaming", RENAMINGS)
def test_scoring_outlives_numbas_private_names(renaming, tmp_path):
    assert run(f"{RENAMINGS[renaming]}; {SCORE}", NUMBA_CACHE_DIR=str(tmp_path)) == run(SCORE)
    assert not list(tmp_path.rglob("*.nbc"))  # so the quick way did fail


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc")
def test_importing_leaves_the_allocator_as_it_was():
    """Freeing a large block makes glibc serve later ones of up to that size from its heap, and keep them."""
    code = """
        import ctypes, importlib, pkgutil
        import numba, shapebench
        for part in pkgutil.walk_packages(shapebench.__path__, "shapebench."):
            if part.name.split(".")[1] in ("assignment", "benchmark", "overlap") or ".raster" in part.name:
                importlib.import_module(part.name)
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        print(libc.malloc(16 * 2**20) % 4096 == 16 and "mapped")
    """
    assert run(code) == "mapped"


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
    with event.install_recorder("numba:compiler_lock") as compilations:
        for variant in (shapes.astype(np.float32), np.asfortranarray(shapes), frozen, list(shapes)):
            assert sb.matching_distance(variant, shapes[::-1] * 1.0625).distance == expected
            sb.jaccard_distance_matrix(variant, variant)
    assert not compilations.buffer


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
            assert time.process_time() - sent[0] < os.cpu_count()
            print(sb.compare("kidney", "kidney", n_samples=100, rounds=1, rng=0) == before)
    """
    assert run(code) == "True"


def test_the_solver_lets_other_threads_run():
    hard = np.outer(np.arange(1500.0), np.arange(1500.0))
    ticks, interval = [], sys.getswitchinterval()
    worker = threading.Thread(target=sb.linear_sum_assignment, args=[hard], kwargs={"threads": 1})
    sb.linear_sum_assignment(np.eye(2))  # importing gives way too
    sys.setswitchinterval(100)  # so the worker gives way only by releasing the GIL
    try:
        worker.start()
        while worker.is_alive():
            ticks.append(worker.join(0.001))
    finally:
        sys.setswitchinterval(interval)
    assert len(ticks) > 5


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


def test_a_thread_goes_on_scoring_after_the_main_one_has_ended():
    code = f"""
        import threading, shapebench as sb
        import scipy  # some releases cannot be imported once the main thread has ended
        def late():
            threading.main_thread().join()
            exec({SCORE!r})
        threading.Thread(target=late).start()
    """
    assert run(code) == run(SCORE)
