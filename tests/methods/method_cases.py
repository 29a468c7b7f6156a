"""Contours, and checks on landmarks, that the methods' tests share."""

import numpy as np

from shapebench.curves import polylines

OPTIMISERS = ["guided-mdl", "sdi", "t-mdl", "e-mdl", "e-mdl-cur", "euc", "determinant", "mdl"]

# Short runs, for tests of what must hold wherever an optimiser stops.
BRIEF = {name: {"max_iterations": 6} for name in OPTIMISERS} | {"t-mdl": {"passes": 1}}


def lumps(n, closed, n_points=120, seed=0):
    """Egg shapes with a lump that slides along them, so that equal arc length corresponds badly."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi if closed else 5, n_points, endpoint=not closed)
    lump = np.exp(-(((angles - rng.normal(1.6, 0.15, (n, 1))) / 0.25) ** 2)) * rng.uniform(0.3, 0.6, (n, 1))
    radii = 1 + lump + 0.1 * np.cos(3 * angles)
    return np.stack([rng.uniform(1.7, 2, (n, 1)) * radii * np.cos(angles), radii * np.sin(angles)], axis=-1)


def assert_well_placed(landmarks, contours, closed, m, min_gap=0.1):
    """On the contours, in order one way or the other, from end to end if open, and never bunched."""
    assert landmarks.shape == (len(contours), m, 2)
    for points, contour in zip(landmarks, contours, strict=True):
        contour = np.asarray(contour, float)
        positions, distances = polylines.project(contour, points, closed=closed)
        assert distances.max() <= 1e-9 * np.ptp(contour, axis=0).max() + 1e-14 * np.abs(contour).max()
        if closed:
            gaps = min(
                (np.diff(sign * positions, append=sign * positions[0]) % 1 for sign in (1, -1)), key=sum
            )
        else:
            gaps = max(np.diff(positions), -np.diff(positions), key=sum)
        assert abs(gaps.sum() - 1) < 1e-6
        assert gaps.min() * len(gaps) >= min_gap * (1 - 1e-4)


def assert_gradient(function, x, step=1e-7, rel=1e-4):
    """`function` gives a value and a gradient, which central differences confirm along random directions."""
    rng = np.random.default_rng(0)
    gradient = function(x)[1]
    for _ in range(4):
        direction = rng.standard_normal(x.shape)
        rise = function(x + step * direction)[0] - function(x - step * direction)[0]
        assert abs(rise / (2 * step) - np.vdot(gradient, direction)) <= rel * np.linalg.norm(gradient)
