"""Rotations in space, as matrices that act on rows."""

import numpy as np

from .._types import Floats


def about(vectors: Floats) -> Floats:
    """The rotations about (n, 3) vectors, by their lengths in radians (Rodrigues' formula)."""
    angles = np.linalg.norm(vectors, axis=1)[:, None, None]
    skew = np.cross(vectors[:, None], np.eye(3))
    return np.asarray(
        np.eye(3) + np.sinc(angles / np.pi) * skew + np.sinc(angles / 2 / np.pi) ** 2 / 2 * skew @ skew
    )


def random_rotations(n: int, most_degrees: float, rng: np.random.Generator) -> Floats:
    """Uniform among all the rotations of up to so many degrees."""
    shares = np.linspace(0, 1, 1025)
    angles = np.radians(most_degrees) * shares
    # The density of the angle is sin²(angle / 2), written so that it holds for a limit of 0 too.
    density = (shares * np.sinc(angles / 2 / np.pi)) ** 2
    below = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    axes = rng.standard_normal((n, 3))
    drawn = np.interp(rng.random(n), below / below[-1], angles)
    return about(axes * (drawn / np.linalg.norm(axes, axis=1))[:, None])


def usual_rotation(rotations: Floats, within: float) -> Floats:
    """The mean of the most rotations that lie `within` an angle of one of them."""
    flat = rotations.reshape(-1, 9)
    near = flat[:: len(flat) // 512 + 1] @ flat.T >= 1 + 2 * np.cos(within)  # the trace of AᵀB
    u, _, vt = np.linalg.svd(rotations[near[near.sum(axis=1).argmax()]].sum(axis=0))
    return np.asarray(u @ vt)
