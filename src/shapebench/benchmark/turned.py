"""Finding the shapes that a method has turned.

If a method starts a nearly symmetric shape at its other end, undoing the secret transform leaves its
landmarks half a turn from the others', and the fit mixes a shape with its half-turn. No user's model would,
since users align by their landmarks. Such a shape is rotated onto the others, so that a wrong start costs
what it would cost a user: a shape that lies the wrong way round.
"""

from dataclasses import dataclass

import numpy as np

from .._blas import single_threaded_blas
from .._types import Floats, Indices
from ..geometry import procrustes
from ..geometry.polylines import as_complex
from ..geometry.similarity import Similarities
from .challenge import Key

MOST_TURN = np.radians(30)


@dataclass(frozen=True, eq=False)
class Poses:
    """From each contour's frame to the one that it is fitted in.

    Attributes:
        secret: the challenge's transforms, which are undone first.
        turns: then a rotation about the landmarks' centroid for the `turned` shapes alone.
    """

    secret: Similarities
    turns: Similarities
    turned: Indices

    def apply(self, shapes: Floats) -> Floats:
        return self.turns.apply(self.secret.undo(shapes))


def find_poses(landmarks: Floats, key: Key) -> Poses:
    """The poses for a method's (n, m, 2) `landmarks` on the key's contours."""
    found, true = key.transforms.undo(landmarks), key.transforms.undo(key.landmarks)
    posed = np.flatnonzero(_has_extent(found) & _has_extent(true))
    offsets = np.zeros(len(found))
    if len(posed):
        # A truth that was never aligned turns its own shapes, and a method is right to follow it.
        angles = _angles(found[posed]) - _angles(true[posed])
        offsets[posed] = _wrapped(angles - _consensus(angles))
    turned = np.abs(offsets) > MOST_TURN
    factors = np.exp(-1j * offsets * turned)
    turns = Similarities(factors, (1 - factors) * as_complex(found).mean(axis=1))
    return Poses(key.transforms, turns, np.flatnonzero(turned))


def _has_extent(landmarks: Floats) -> np.typing.NDArray[np.bool_]:
    """Landmarks that all coincide have no pose."""
    z = as_complex(landmarks)
    return np.asarray((z != z[:, :1]).any(axis=1))


def _angles(landmarks: Floats) -> Floats:
    """How far each shape is rotated from the Procrustes mean of them all."""
    z = procrustes.preshapes(landmarks)
    with single_threaded_blas():
        return np.angle(z @ procrustes.mean_shape(z).conj())


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _consensus(angles: Floats) -> float:
    """The median of the largest cluster: the most angles that an arc of twice `MOST_TURN` can hold."""
    starts = np.sort(_wrapped(angles))
    twice_round = np.concatenate([starts, starts + 2 * np.pi])
    ends = np.searchsorted(twice_round, starts + 2 * MOST_TURN, side="right")
    first = np.argmax(ends - np.arange(len(starts)))
    return float(np.median(twice_round[first : ends[first]]))
