"""The cache of compiled kernels. A small kernel stands in for the real ones, which compile slowly."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from shapebench.jaccard.kernels import compilation


def twice(x):
    return 2 * x


def first_call():
    """As in a new process: the result, and whether the kernel came from the cache."""
    compiled = compilation.kernel(twice)
    return compiled(21), bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [first_call(), first_call()] == [(42, False), (42, True)]
    return tmp_path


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
def test_a_damaged_file_is_compiled_again_and_replaced(cache, suffix, damage):
    (file,) = cache.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [first_call(), first_call()] == [(42, False), (42, True)]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES, errno.EROFS])
@pytest.mark.parametrize("step", ["_save_index", "_save_data"])
def test_a_save_that_fails_costs_nothing_but_time_and_leaves_no_stale_code(cache, code, step, monkeypatch):
    def fail(*_):
        raise OSError(code, "cannot write")

    next(cache.rglob("*.nbi")).unlink()  # so the next save takes the name of the code that is there
    monkeypatch.setattr(compilation, "_SOURCES", 0)
    monkeypatch.setattr(IndexDataCacheFile, step, fail)
    assert [first_call(), first_call()] == [(42, False), (42, False)]
