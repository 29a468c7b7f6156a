"""Step C4: the model of a method's landmarks, once the secret transforms are undone.

If a method starts a nearly symmetric shape at its other end, undoing the secret transform leaves its
landmarks half a turn from the others', and the fit mixes a shape with its half-turn. No user's model would,
since users align by their landmarks. Such a *turned* shape is rotated onto the others, so that a wrong start
costs what it would cost a user: a shape that lies the wrong way round.
"""

import numpy as np

from .. import alignment
from .._blas import single_threaded_blas
from .._types import Floats, Indices
from ..model import PointDistributionModel
from .challenge import Key

MOST_TURN = np.radians(30)


@single_threaded_blas()
def recover(landmarks: Floats, key: Key, threads: int) -> tuple[PointDistributionModel, tuple[str, ...]]:
    """The model, and the ids of the turned shapes. Those alone are re-posed: there is no Procrustes step."""
    poses, turned = find_poses(landmarks, key)
    posed = poses.apply(landmarks)
    model = PointDistributionModel.fit(posed, kind=key.truth.kind.joining(posed, poses, key, threads))
    return model, tuple(key.challenge.ids[i] for i in turned)


@single_threaded_blas()
def find_poses(landmarks: Floats, key: Key) -> tuple[alignment.Similarities, Indices]:
    """The transforms that take a method's landmarks to where they are fitted, and the turned shapes.

    They undo the secret transforms, and then rotate the turned shapes alone about their centroids.
    """
    undo, (n, _, d) = key.transforms.inverse(), landmarks.shape
    found, true = undo.apply(landmarks), undo.apply(key.landmarks)
    posed = np.flatnonzero(_has_extent(found) & _has_extent(true))
    corrections = np.tile(np.eye(d), (n, 1, 1))
    if len(posed):
        # A truth that was never aligned turns its own shapes, and a method is right to follow it. So what
        # counts is each shape's rotation relative to that of its true landmarks.
        own, theirs = _rotations(found[posed]), _rotations(true[posed])
        usual = key.truth.kind.usual_rotation(theirs.mT @ own, MOST_TURN)
        corrections[posed] = own @ usual.T @ theirs.mT
    turned = np.trace(corrections, axis1=1, axis2=2) < d - 2 + 2 * np.cos(MOST_TURN)
    corrections[~turned] = np.eye(d)
    centres = found.mean(axis=1, keepdims=True)
    turns = alignment.Similarities(corrections, (centres - centres @ corrections)[:, 0])
    return undo.then(turns), np.flatnonzero(turned)


def _has_extent(landmarks: Floats) -> np.typing.NDArray[np.bool_]:
    """Landmarks that all coincide have no pose."""
    return np.asarray((landmarks[:, 1:] != landmarks[:, :-1]).any(axis=(1, 2)))


def _rotations(landmarks: Floats) -> Floats:
    """Those that lay each shape on the Procrustes mean of them all."""
    shapes = alignment.preshapes(landmarks)
    return alignment.best_rotations(shapes, alignment.mean_shape(shapes))[0]
