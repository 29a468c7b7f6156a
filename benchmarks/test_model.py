"""Fitting a model of many landmarks, against the thin SVD of its data."""

import tracemalloc

import numpy as np
import pytest

import shapebench as sb
from workloads import polygons, seconds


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
    assert ours <= 10 * svd
