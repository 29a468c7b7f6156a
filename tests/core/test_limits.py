"""The limits of a container or a batch job, from mock cgroup files."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import proclimits
import psutil
import pytest

import shapebench as sb
from shapebench import _checks, _threads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs cgroups")

VERSION_1 = {
    "memory.limit_in_bytes": 4 * 10**9,
    "memory.usage_in_bytes": 10**9,
    "memory.stat": "total_inactive_file 0",
    "cpu.cfs_quota_us": 150_000,
    "cpu.cfs_period_us": 100_000,
    "cpuacct.usage": 0,
}
VERSION_2 = {
    "cgroup.controllers": "cpu memory",
    "memory.max": 4 * 10**9,
    "memory.current": 10**9,
    "memory.stat": "inactive_file 0",
    "cpu.max": "150000 100000",
    "cpu.stat": "usage_usec 0",
}


@pytest.fixture(params=[(1, ""), (2, ""), (1, "job"), (2, "job")], ids=str)
def limited(request, tmp_path, monkeypatch):
    """1.5 CPUs and 4 GB, 1 GB of it in use, on a host of 64 CPUs and 512 GB.

    A container has its limits at the root, and a batch job on a level above the process's own.
    """
    version, level = request.param
    root, own = tmp_path / "cgroup", level and f"{level}/step"
    (root / own).mkdir(parents=True)
    for name, value in (VERSION_1 if version == 1 else VERSION_2).items():
        (root / level / name).write_text(f"{value}\n")
    if version == 2:
        (root / "cgroup.controllers").write_text("cpu memory\n")
    kind = "cgroup cgroup rw,cpu,cpuacct,memory" if version == 1 else "cgroup2 cgroup2 rw"
    for name, text in {
        "_PROC_SELF_CGROUP": f"1:cpu,cpuacct,memory:/{own}" if version == 1 else f"0::/{own}",
        "_PROC_SELF_MOUNTINFO": f"30 20 0:26 / {root} rw - {kind}",
        "_PROC_MEMINFO": "MemTotal: 500000000 kB",
        "_SYS_CPU_ONLINE": "0-63",
    }.items():
        (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(f"proclimits._cgroup.{name}", tmp_path / name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * 10**9))
    forget()
    yield
    forget()


def forget():
    proclimits.clear_cache()
    _threads._cpu_quota.cache_clear()


def test_threads_follow_the_quota_or_a_narrower_affinity(limited, monkeypatch):
    assert _threads.resolve(None) == 2
    assert _threads.resolve(5) == 5
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3})
    assert _threads.resolve(None) == 1


def test_work_beyond_the_memory_limit_is_refused(limited):
    assert _checks.available_memory() == 3 * 10**9
    triangles = np.zeros((25_000, 3, 2))
    with pytest.raises(MemoryError, match=r"about 5\.0 GB of memory, and 3\.0 GB is available"):
        sb.jaccard_distance_matrix(triangles, triangles)
