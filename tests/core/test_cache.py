"""Compiling and caching kernels. A small kernel stands in for the real ones, which compile slowly."""

import errno
import os
import runpy

import numba
import pytest
from numba.core import event

from shapebench.overlap.kernels import compilation


@pytest.fixture
def first_call(tmp_path, monkeypatch):
    """Calls a kernel as a new process would. Gives its result, and whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "source.py").write_text("def twice(x): return 2 * x")
    twice = runpy.run_path(str(tmp_path / "source.py"), run_name="numba")["twice"]

    def call():
        with event.install_recorder("numba:compile") as compilations:
            return compilation.kernel(twice)(21), not compilations.buffer

    assert [call(), call()] == [(42, False), (42, True)]
    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:300] + bytes(200) + data[500:],
    ],
    ids=["empty", "cut short", "zeros", "a hole"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(first_call, tmp_path, suffix, damage):
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [first_call(), first_call()] == [(42, False), (42, True)]


def test_a_change_to_a_file_beside_the_kernel_is_noticed(first_call, tmp_path):
    (tmp_path / "helper.py").write_text("what a kernel might call")
    assert [first_call(), first_call()] == [(42, False), (42, True)]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES, errno.EROFS])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_save_that_fails_costs_only_time_and_leaves_no_stale_code(
    first_call, tmp_path, code, suffix, monkeypatch
):
    def replace(source, target, replace=os.replace):
        if target.endswith(suffix):
            raise OSError(code, "cannot write")
        replace(source, target)

    next(tmp_path.rglob("*.nbi")).unlink()  # so the next save takes the name of the code that is there
    (tmp_path / "helper.py").write_text("that code is now out of date")
    monkeypatch.setattr(os, "replace", replace)
    assert [first_call(), first_call()] == [(42, False), (42, False)]
