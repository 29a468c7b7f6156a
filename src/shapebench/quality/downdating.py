"""The leading modes of a set less one shape, without decomposing it again.

In the modes of the whole set the scatter matrix is a diagonal D. Leaving a shape out subtracts z zᵀ from it.
Eigenvalue j of the difference is the root of the *secular equation*, Σ z² / (D − λ) = 1, that lies between
D[j + 1] and D[j]. Its eigenvector is w = z / (D − λ). Since w · z = 1, the projection of z on it is w / |w|².
"""

import numpy as np

from .._types import Floats

_NULL_SHARE = 1e-12  # an eigenvalue below this share of the largest is round-off
_LEAST = 1e-20  # of a gap in D and of an entry of z, with D[0] as 1; so every interval holds a root
_OCTAVES = 256  # how much nearer than the middle of its interval a root can be to an end
_HALVINGS = 12  # of those octaves, which leaves a root within 2%
_NEWTON_STEPS = 3  # each squares the relative error, since no pole is nearer than that end


def projections(scatter: Floats, z: Floats, n_modes: int) -> Floats:
    """(n_modes, n, r): each row of `z` projected on the leading eigenvectors of diag(`scatter`) − z zᵀ.

    `scatter` is in falling order. An eigenvector with no variance is not a mode, and gives zero.
    """
    scale = np.sqrt(scatter[0]) or 1
    # A last entry of zero closes the last interval.
    poles = np.minimum.accumulate(np.append(scatter / scale**2, 0))
    z = np.pad(z / scale, ((0, 0), (0, 1)))
    z[np.abs(z) < _LEAST] = _LEAST
    squares, gaps = np.square(z)[..., None], -np.diff(poles[: n_modes + 1])
    reach = np.maximum(gaps, _LEAST) / 2
    # A root is held as a step from the nearer end of its interval, so that D − λ keeps all its digits.
    from_upper = poles - poles[:n_modes, None]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # where the gap is nil
        is_upper = squares[..., 0] @ (1 / (from_upper + reach[:, None])).T < 1
        ends = poles[np.arange(n_modes) + ~is_upper]
        from_end = poles - ends[..., None]

        def inverses(steps: Floats) -> Floats:
            differences = from_end - steps[..., None]
            return np.asarray(np.reciprocal(differences, out=differences))

        steps = np.where(is_upper, -reach, reach) * 2.0 ** (-_OCTAVES / 2)
        for k in range(_HALVINGS):
            too_short = ((inverses(steps) @ squares)[..., 0] > 1) == is_upper
            steps *= 2.0 ** (np.where(too_short, _OCTAVES, -_OCTAVES) / 2 ** (k + 2))
        for _ in range(_NEWTON_STEPS):
            terms = inverses(steps)
            change = (1 - terms @ squares) / (np.square(terms) @ squares)
            steps *= (1 + change[..., 0] / steps).clip(0.9, 1.1)
        w = inverses(steps) * z[:, None]
        w *= scale / np.vecdot(w, w)[..., None]
    # Between equal entries of D, the eigenvector is at right angles to z.
    w[(gaps < _LEAST) | (ends + steps <= _NULL_SHARE)] = 0
    return w[..., :-1].swapaxes(0, 1)
