"""The same numbers, and the same failures, wherever cells run."""

import contextlib
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest

import shapebench as sb
from shapebench.study.store import load_study

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
        silence_logs=50,
    ) as cluster:
        ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = {c.laddr.ip for p in ours for c in p.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}
        yield cluster


@pytest.fixture(params=["serial", "processes", "thread pool", "process pool", "dask"])
def engine(request):
    with contextlib.ExitStack() as stack:
        if request.param == "thread pool":
            yield {"executor": stack.enter_context(ThreadPoolExecutor(2))}
        elif request.param == "process pool":
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            yield {"executor": stack.enter_context(pool)}
        elif request.param == "dask":
            yield {"scheduler": request.getfixturevalue("cluster").scheduler_address}
        else:
            yield {"workers": 1 if request.param == "serial" else 2, "threads": 2}


def test_faults_are_failed_cells_and_the_rest_is_as_in_one_process(
    study, noisy, engine, tmp_path, wait_for_exit
):
    def leave_a_child(**options):
        child = subprocess.Popen(["sleep", "100"], **options)
        for pid in (os.getpid(), child.pid):
            (tmp_path / str(pid)).touch()

    def raises(contours, **_):
        print("about to")
        raise ValueError("no good")

    def crashes(contours, **_):
        import resource

        leave_a_child()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)

    def hangs(contours, **_):
        leave_a_child(start_new_session=True)
        time.sleep(100)

    result = study({"raises": raises, "crashes": crashes, "noisy": noisy}, rng=3, **engine)
    reasons = {slot.method: cell.reason for slot, cell in result.failures.items()}
    assert reasons.keys() == {"raises", "crashes"}
    assert reasons["raises"].startswith("raised ValueError: no good (")
    assert result.row("raises")[0].output == "about to\n"
    assert "signal 11" in reasons["crashes"]
    assert "in crashes" in result.row("crashes")[0].output
    assert [standing.method for standing in result.ranking().standings if standing.method != "oracle"] == [
        "noisy"
    ]
    reference = study({"noisy": noisy}, rng=3, isolate=False)
    assert [result.scores(name) for name in ("noisy", "oracle")] == [
        reference.scores(name) for name in ("noisy", "oracle")
    ]

    assert study(hangs, time_limit=1, **engine).row("hangs")[0].reason == "ran out of time: the limit is 1 s"
    pids = [int(path.name) for path in tmp_path.iterdir()]
    assert len(pids) == 4
    wait_for_exit(pids)


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        (lambda c, **_: sys.exit(3), "raised SystemExit: 3"),
        (lambda c, **_: os._exit(0), "ended with exit status 0"),
        (lambda c, **_: input(), "raised EOFError"),
        (lambda c, **_: None, "lack a return statement"),
        (lambda c, **_: c[:, ::8] - c.mean(axis=1, keepdims=True), "off its contour"),
    ],
)
def test_other_ways_to_fail(study, method, reason):
    assert reason in study({"m": method}).row("m")[0].reason


def test_a_method_that_fails_once_is_not_ranked_and_is_retried_on_request(study, tmp_path):
    def flaky(contours, **_):
        if not (tmp_path / "mark").exists():
            (tmp_path / "mark").touch()
            raise OSError("once")
        return contours[:, ::8]

    options = {"out": tmp_path / "out", "repeats": 2, "isolate": False}
    result = study(flaky, **options)
    assert len(result.scores("flaky")) == 1
    assert [standing.method for standing in result.ranking().standings] == ["oracle"]
    assert study(flaky, **options).failures
    assert not study(flaky, **options, retry=True).failures
    assert study.computed == [("flaky", 0)]


def test_a_new_time_limit_recomputes_only_what_it_might_change(study, tmp_path):
    def slow(contours, **_):
        time.sleep(0.5)
        return contours[:, ::8]

    assert study(slow, out=tmp_path, time_limit=0.1).failures
    assert not study(slow, out=tmp_path, time_limit=60).failures
    assert study.computed == [("slow", 0)]
    assert "the limit is now 0.1 s" in study(slow, out=tmp_path, time_limit=0.1).row("slow")[0].reason
    assert load_study(tmp_path).failures
    assert not study(slow, out=tmp_path).failures
    assert study.computed == []


def test_a_method_may_use_processes_of_its_own(study, module):
    module(
        "mine",
        """
        import multiprocessing

        def one(contour):
            return contour[::8]

        def f(contours, *, closed, n_landmarks):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.map(one, contours)
        """,
    )
    assert study("mine:f").row("mine:f")[0].reason is None


def test_a_broken_executor_ends_the_run_and_blames_no_method(study, tmp_path):
    class Broken(Executor):
        def submit(self, task):
            future = Future()
            future.set_exception(RuntimeError("lost"))
            return future

    with pytest.raises(sb.ShapebenchError, match=r"a worker failed \(RuntimeError: lost\)"):
        study("arc-length", executor=Broken(), out=tmp_path)
    assert not load_study(tmp_path).cells


def test_dask_workers_need_none_of_the_users_files(study, cluster, module, tmp_path):
    module("lab/__init__", "")
    module("lab/tools/pick", "def pick(c): return c[:, ::8]")
    module("lab/entry", "def f(c, *, closed, n_landmarks):\n from .tools.pick import pick\n return pick(c)")
    script = module(
        "bin/script",
        """
        import sys
        lines = open(sys.argv[1]).readlines()
        open(sys.argv[2], "w").writelines(lines[:1] + lines[1::8])
        """,
    )
    model = script.with_name("model.npz")
    sb.save_model(sb.load_model("kidney"), model)
    methods = {
        "module": "lab.entry:f",
        "program": sb.methods.Command(f"{sys.executable} bin/script.py {{input}} {{output}}"),
    }

    def remove_the_files(share):  # first called when the floor is done, before any method has run
        os.chdir(tmp_path)
        shutil.rmtree(tmp_path / "code", ignore_errors=True)

    result = study(methods, model, rng=0, scheduler=cluster.scheduler_address, progress=remove_the_files)
    assert [cell.reason for cell in result.failures.values()] == []
    expected = study({"m": lambda c, **_: c[:, ::8]}, rng=0, isolate=False).scores("m")
    assert result.scores("module") == result.scores("program") == expected


def test_a_dask_worker_killed_midway_changes_nothing(
    study, noisy, cluster, tmp_path, wait_until, wait_for_exit
):
    note = tmp_path / "pids"

    def stalls_once(contours, **options):
        with contextlib.suppress(FileExistsError), open(note, "x") as file:
            print(os.getpid(), os.getppid(), file=file, flush=True)
            time.sleep(100)
        del options["threads"]
        return noisy(contours, **options)

    def kill_its_worker():
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"))
        worker = psutil.Process(int(note.read_text().split()[1]))
        assert worker in psutil.Process().children(recursive=True)
        worker.kill()

    killer = threading.Thread(target=kill_its_worker)
    killer.start()
    result = study({"m": stalls_once}, repeats=3, rng=4, scheduler=cluster.scheduler_address)
    killer.join()
    wait_for_exit(list(map(int, note.read_text().split())))
    assert result.scores("m") == study({"m": noisy}, repeats=3, rng=4, isolate=False).scores("m")
    assert max(cell.seconds for cell in result.row("m")) < 100


def test_there_are_no_more_workers_than_memory_allows(study, monkeypatch):
    def threads_of_a_cell():
        return study("arc-length", repeats=2, threads=2).row("arc-length")[0].threads

    monkeypatch.setattr("shapebench._checks.available_memory", lambda: 2**33)
    assert threads_of_a_cell() == 1
    monkeypatch.setattr("shapebench._checks.available_memory", lambda: 700_000_000)
    assert threads_of_a_cell() == 2


def test_a_method_is_held_to_its_threads_whatever_a_worker_was_told(study, cluster):
    def method(contours, *, closed, n_landmarks, threads):
        print(threads, os.environ["OMP_NUM_THREADS"], os.environ["OPENBLAS_NUM_THREADS"])
        return contours[:, ::8]

    assert study(method, threads=2, scheduler=cluster.scheduler_address).row("method")[0].output == "2 2 2\n"


@pytest.mark.parametrize("where", ["dask", "thread pool"])
def test_ctrl_c_stops_a_method_on_an_executor(study, request, tmp_path, wait_until, wait_for_exit, where):
    note = tmp_path / "pid"

    def stalls(contours, **_):
        note.write_text(f"{os.getpid()}\n")
        time.sleep(100)

    def press_ctrl_c():
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"))
        signal.pthread_kill(caller, signal.SIGINT)

    caller, handler = threading.get_ident(), signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    with ThreadPoolExecutor(2) as pool:
        engine = {"executor": pool}
        if where == "dask":
            engine = {"scheduler": request.getfixturevalue("cluster").scheduler_address}
        threading.Thread(target=press_ctrl_c).start()
        with pytest.raises(KeyboardInterrupt):
            study(stalls, **engine)
        wait_for_exit([int(note.read_text())])
        assert not study("arc-length", **engine).failures


@pytest.mark.parametrize("ending", ["returns", "raises", "exits"])
def test_only_the_parent_of_a_method_that_forks_answers(study, ending):
    def forks(contours, **_):
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            return contours[:, ::8]
        if ending == "exits":
            sys.exit(3)
        return contours[:, :64] if ending == "returns" else 1 / 0

    (cell,) = study(forks, rng=0, time_limit=60).row("forks")
    assert [cell.score] == study({"m": lambda c, **_: c[:, ::8]}, rng=0, isolate=False).scores("m")
    assert int(cell.output.split()[-1]) == {"returns": 0, "raises": 1, "exits": 3}[ending]


def test_a_command_that_runs_out_of_time_shows_its_last_output(study):
    program = f"{sys.executable} -c \"import time; print('halfway', flush=True); time.sleep(600)\""
    result = study({"slow": sb.methods.Command(program + " {input} {output}")}, time_limit=3)
    assert re.search(r"(?s)time limit of 3 s.*halfway", result.row("slow")[0].reason)
