"""The GPU's matrix kernel against the CPU's. Without a GPU, numba-cuda's simulator stands in for one."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import figures
import shapebench as sb
from shapebench.assignment import blockwise
from shapebench.geometry import splines
from shapebench.jaccard import devices, matrix

needs_numba_cuda = pytest.mark.skipif(not importlib.util.find_spec("numba_cuda"), reason="no numba-cuda")


@pytest.fixture
def launches(monkeypatch):
    """The launches made so far, on a real GPU."""
    try:
        devices.check("cuda")
    except sb.ShapebenchError:
        pytest.skip("no GPU")
    from shapebench.jaccard.kernels import overlaps_cuda

    made, launch = [], overlaps_cuda.launch
    monkeypatch.setattr(overlaps_cuda, "launch", lambda *given: made.append(given[1]) or launch(*given))
    return made


def python(*arguments, **environment):
    command = [sys.executable, "-W", "error::UserWarning", *map(textwrap.dedent, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def outlines(name, n, seed):
    model = sb.load_model(name)
    return splines.catmull_rom(model.sample(n, rng=seed), closed=model.closed, steps=3)


def assert_same_matching(a, b):
    cpu, gpu = (sb.matching_distance(a, b, device=device) for device in ("cpu", "cuda"))
    assert (gpu.distance, gpu.nearest_in_a, gpu.nearest_in_b) == (
        cpu.distance,
        cpu.nearest_in_a,
        cpu.nearest_in_b,
    )
    assert (gpu.columns == cpu.columns).all()


@pytest.mark.parametrize("name", [name for name in figures.NAMES if "combs" not in name])
def test_the_matrix_has_the_same_bits(name, launches, monkeypatch):
    monkeypatch.setattr(matrix, "_SWEEP_PER_VERTEX", 1e4)
    a, b = figures.family(name, 131, 0), figures.family(name, 67, 1)
    for tolerance in (0.1, 2e-3):
        cpu, gpu = (sb.jaccard_distance_matrix(a, b, tolerance=tolerance, device=d) for d in ("cpu", "cuda"))
        assert (gpu == cpu).all()
    assert launches


@pytest.mark.parametrize("name", ["kidney", "hand"])
@pytest.mark.parametrize("most_dense", [10**6, 0])
def test_the_matching_is_the_same(name, most_dense, launches, monkeypatch):
    monkeypatch.setattr(blockwise, "MAX_DENSE", most_dense)
    a, b = outlines(name, 2100, 0), outlines(name, 2100, 1)
    a[7] += 100
    assert_same_matching(a, b)
    assert len(launches) > 1


def test_shapes_without_area_leave_nothing_to_upload(launches):
    assert_same_matching(figures.family("blobs", 40, 0), [figures.SQUARE * [1, 0]] * 40)
    assert launches


def test_scores_are_the_same_from_several_threads_at_once(launches):
    def score(seed, device="cuda"):
        return sb.evaluate(
            "arc-length", "femur", n_shapes=50, n_samples=500, rounds=4, rng=seed, device=device
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(score, range(4))) == [score(seed, "cpu") for seed in range(4)]
    assert len(launches) >= 4 * 4 * 3


@pytest.mark.usefixtures("launches")
@pytest.mark.parametrize("cpu", ["host", "generic"])
def test_the_command_is_silent_and_agrees_whatever_the_cpus_layout(cpu):
    command = [
        "-m",
        "shapebench",
        "compare",
        "hand",
        "hand",
        "--samples=100",
        "--rounds=2",
        "--seed=0",
        "--json",
    ]
    run = python(*command, "--device=cuda", **({} if cpu == "host" else {"NUMBA_CPU_NAME": cpu}))
    assert (run.returncode, run.stderr) == (0, "")
    assert (
        json.loads(run.stdout)["delta_b"]
        == sb.compare("hand", "hand", n_samples=100, rounds=2, rng=0).delta_b
    )


@needs_numba_cuda
def test_the_kernel_has_the_same_bits_in_the_simulator():
    code = """
        import numpy as np, shapebench as sb
        from shapebench.jaccard import raster
        from shapebench.jaccard.kernels import overlaps_cuda
        from shapebench.jaccard.layout import Layout
        from shapebench.jaccard.polygons import pack

        overlaps_cuda._FEWEST_BLOCKS = 5
        sets = [pack(sb.load_model("hand").sample(n, rng=n), "a") for n in (70, 67)]
        a, b = raster.rasterise(sets, Layout.for_pilots(sets, 0.05).grid, 1)
        cpu, gpu = (raster.block_distances(a, slice(64, 70), b, None, device) for device in ("cpu", "cuda"))
        print([np.array_equal(*pair) for pair in zip(cpu, gpu)], len(np.unique(cpu.costs)) > 300)
    """
    run = python("-c", code, NUMBA_ENABLE_CUDASIM="1")
    assert run.stdout.strip() == "[True, True, True] True", run.stderr


@needs_numba_cuda
def test_a_missing_gpu_is_named():
    run = python("-m", "shapebench", "compare", "hand", "hand", "--device=cuda", CUDA_VISIBLE_DEVICES="")
    assert run.returncode != 0
    assert "found no GPU" in run.stderr
    assert "Traceback" not in run.stderr


CALLS = [
    lambda device: sb.jaccard_distance_matrix([], [], device=device),
    lambda device: sb.matching_distance([figures.SQUARE], [figures.SQUARE], device=device),
    lambda device: sb.compare("hand", "hand", device=device),
    lambda device: sb.measure_floor("hand", device=device),
    lambda device: sb.evaluate(lambda *_, **__: pytest.fail("the method ran"), "hand", device=device),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_missing_extra_is_named(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(sb.MissingExtraError, match=r'"\.\[cuda\]"'):
        call("cuda")


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("device", ["gpu", "cuda:1", None, np.zeros(2)])
def test_an_unknown_device_is_named(call, device):
    with pytest.raises(sb.InputError, match='device must be "cpu" or "cuda"'):
        call(device)
