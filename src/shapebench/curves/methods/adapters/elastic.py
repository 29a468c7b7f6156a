"""Elastic registration to the Karcher mean of square-root velocity functions, by fdasrsf."""

import numpy as np

from .... import _checks, _threads
from ...._types import Floats, ShapesLike
from ....methods.quiet import muted, package, quietly
from .common import aligned, prepared


def elastic(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    n_points: int = 100,
    lam: float = 0.0,
    threads: int | None = None,
) -> Floats:
    """Place landmarks evenly on the mean's parameter, and carry them to each contour by its warp.

    Args:
        n_points: samples of each contour that the warps are found on.
        lam: the penalty on warping.
    """
    grid = np.linspace(0, 1, _checks.count(n_points, "n_points", least=8))
    lam = _checks.number(lam, "lam", least=0)
    fdacurve, joblib = muted(package("fdasrsf", "fdasrsf").fdacurve), package("joblib", "fdasrsf")
    with quietly():
        given, even = prepared(contours, closed, n_landmarks)
        # The closed mode forgets the start that it finds, so closed contours go in as open ones that end
        # where they begin. Giving exactly N points avoids its resampling, which may reverse a curve.
        curves = fdacurve(aligned(given, grid).T.copy(), mode="O", N=n_points)
        curves.karcher_mean(lam=lam, cores=_threads.resolve(threads))
        with joblib.parallel_config(backend="sequential"):  # it would take every core, whatever it is told
            curves.srvf_align(lam=lam)
    return given.landmarks(np.array([np.interp(even, grid, warp) for warp in curves.gams.T]))
