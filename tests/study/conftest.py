import importlib
import sys
import textwrap
import time

import psutil
import pytest

import shapebench as sb
from shapebench.study.runner import run_study

SMALL = {"n_shapes": 12, "n_samples": 20, "rounds": 2}


@pytest.fixture
def small():
    """Settings under which a cell takes no time."""
    return dict(SMALL)


@pytest.fixture
def study(small):
    """`run_study` with small settings. Its `computed` lists the (method, repeat) of the last new cells."""

    def run(methods, truths="kidney", **options):
        run.computed = []
        return run_study(
            truths,
            methods,
            **{"repeats": 1, "threads": 1} | small | options,
            on_cell=lambda slot, cell: run.computed.append((slot.method, slot.repeat)),
        )

    return run


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a user's module, in a folder that is on the path and is the working one."""
    folder = tmp_path / "code"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(folder)
    tops = set()

    def write(name, source):
        path = folder / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source))
        tops.add(name.partition("/")[0])
        importlib.invalidate_caches()
        return path

    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
        del sys.modules[name]


@pytest.fixture
def noisy():
    """A method that depends on its `rng`, and travels by value."""

    def method(contours, *, closed, n_landmarks, rng):
        step = contours.shape[1] // n_landmarks
        return [contour[rng.integers(step) :: step][:n_landmarks] for contour in contours]

    return method


@pytest.fixture
def arc_length():
    return sb.methods.get("arc-length")


@pytest.fixture
def wait_until():
    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)

    return wait


@pytest.fixture
def wait_for_exit(wait_until):
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda pids: wait_until(lambda: all(map(is_gone, pids)), 20)
