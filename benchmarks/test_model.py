"""Fitting a model of many landmarks, against the thin SVD of its data; and interrupting a large fit."""

import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

import shapebench as sb
from workloads import polygons, require_at_most, seconds


@pytest.mark.parametrize(
    "fit", [sb.PointDistributionModel.fit, sb.model_from_landmarks], ids=lambda f: f.__name__
)
@pytest.mark.parametrize("n_landmarks", [2000, 4096])
def test_sixty_shapes(n_landmarks, fit, note):
    shapes = polygons(sb.load_model("callosum"), 0, n=60, vertices=n_landmarks)
    offsets = (shapes - shapes.mean(axis=0)).reshape(60, -1)
    ours, _ = seconds(lambda: fit(shapes, closed=True), 11)
    svd = min(seconds(lambda a=a: np.linalg.svd(a, full_matrices=False), 11)[0] for a in (offsets, offsets.T))
    tracemalloc.start()
    fit(shapes, closed=True)
    memory = tracemalloc.get_traced_memory()[1] / shapes.nbytes
    tracemalloc.stop()
    note(f"{1e3 * ours:.0f} ms, {ours / svd:.1f}× the SVD (target 10×); memory {memory:.1f}× the data")
    require_at_most(ours / svd, 10)


def test_ctrl_c_in_a_large_fit(tmp_path, note):
    """The command is interrupted once it has begun the decomposition, which would take many seconds."""
    np.save(tmp_path / "shapes.npy", polygons(sb.load_model("callosum"), 0, n=2000, vertices=2000))
    code = """if True:
        import signal, sys, numpy as np, shapebench.cli
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def announced(matrix, svd=np.linalg.svd, **options):
            if matrix.shape == (4000, 2000):
                print("begun", file=sys.stderr)
            return svd(matrix, **options)
        np.linalg.svd = announced
        sys.exit(shapebench.cli.main())
    """
    words = "model fit shapes.npy -o model.npz --closed --no-resample"
    command = [sys.executable, "-c", code, *words.split()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "begun\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        delay, status = seconds(process.wait, 1)
    note(f"it ends after {delay:.2f} s (target 1 s)")
    assert status == 130
    assert delay <= 1
