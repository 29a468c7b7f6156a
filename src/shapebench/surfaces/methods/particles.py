"""`particles`: points that spread over each surface while the group's determinant falls (after Cates et al.).

The objective is the entropy of the group's shapes, ½ ln det(C + αI), less the weighted entropy of each
surface's particles. Every step goes down both gradients, and puts the particles back on their surfaces.
"""

from typing import Any

import numpy as np

from ... import _checks, _threads, alignment
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._types import Floats, Indices, Progress, Singles
from .. import oriented
from . import posing, template

_LEAST_PARTICLES = 128  # fewer say too little of a shape
_MODES = 48  # the rest count as smaller than α
_NEIGHBOURS = 8  # that repel a particle
_KEPT_NEIGHBOURS = 10  # steps
_REACH = 0.1  # so that particles on the two sides of a plate are not neighbours
_START = template.FIRST[:3]
_COOLING = 10  # α falls by this factor


@single_threaded_blas()
def particles(
    surfaces: Any,
    *,
    n_landmarks: int,
    iterations: int = 40,
    regularisation: float = 3e-5,
    spreading: float = 0.03,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """A re-implementation of entropy-based particle correspondence. It is not ShapeWorks.

    The particles start from a stiff registration of one surface. α falls tenfold in `iterations` steps to
    `regularisation`, a share of the total variance. `spreading` is the share of the way from its neighbours
    that a particle moves in a step. `surfaces` may be meshes, point clouds or volumes, in any poses and of
    any sizes.
    """
    n_landmarks, cores = posing.check_count(n_landmarks), _threads.resolve(threads)
    iterations = _checks.count(iterations, "iterations", least=0, most=100_000)
    regularisation = _checks.number(regularisation, "regularisation", least=1e-9, most=1)
    spreading = _checks.number(spreading, "spreading", least=0, most=1)
    meter = Meter(1, progress)
    posed = posing.posed(surfaces, cores, meter.part(0.35))
    count = max(n_landmarks, _LEAST_PARTICLES)
    points = template.registered(posed, count, [_START], cores, meter.part(0.2))
    alphas = np.geomspace(_COOLING * regularisation, regularisation, iterations)
    points = optimised(points, posed, alphas, spreading, cores, meter.part(0.35))
    return posed.landmarks(points[:, :n_landmarks], cores, meter.part(0.1))


def optimised(
    points: Singles, posed: posing.Posed, alphas: Floats, spreading: float, threads: int, progress: Progress
) -> Singles:
    """(n, m, 6) particles after a step for each of `alphas`."""
    from scipy.spatial import KDTree

    order = KDTree(oriented.mean(points)[:, :3]).indices  # neighbours in turn are landed sooner
    points, axes = np.ascontiguousarray(points[:, order]), None

    def move(batch: slice) -> None:
        own = points[batch]
        steps = pulls[batch] + spreading * repulsions(own, neighbours)
        own[..., :3] += steps - np.vecdot(steps, own[..., 3:])[..., None] * own[..., 3:]
        points[batch] = oriented.landed(own, posed.samples[batch])

    for step, alpha in enumerate(alphas):
        if step % _KEPT_NEIGHBOURS == 0:
            mean = oriented.mean(points) * np.repeat([1, _REACH], 3)
            neighbours = KDTree(mean).query(mean, _NEIGHBOURS + 1)[1][:, 1:]
        pulls, axes = compacting(points[..., :3].astype(float), alpha, axes)
        _threads.parallel_map(move, posed.batches, threads)
        progress((step + 1) / len(alphas))
    progress(1)
    return points[:, order.argsort()]


def compacting(places: Floats, alpha: float, axes: Floats | None) -> tuple[Floats, Floats]:
    """Each shape's step −α (C + αI)⁻¹ (x − x̄), down the determinant's gradient, in its own frame.

    `alpha` is a share of the total variance. The (r, 3m) main `axes` of C change little from step to step, so
    one round of subspace iteration keeps up with them, at a cost that is linear in n. They are returned too.
    """
    usual = places.mean(axis=0)
    aligned, matrices = alignment.superimposed(places, usual - usual.mean(axis=0))
    offsets = (aligned - aligned.mean(axis=0)).reshape(len(places), -1)
    span = np.linalg.qr(offsets @ (offsets[:_MODES] if axes is None else axes).T)[0]
    axes = span.T @ offsets
    squares, turn = np.linalg.eigh(axes @ axes.T)
    span, axes, squares = span @ turn, turn.T @ axes, squares.clip(0)
    kept = squares / (squares + alpha * np.vdot(offsets, offsets) + 1e-30)
    return ((span * kept) @ axes - offsets).reshape(places.shape) @ np.linalg.inv(matrices), axes


def repulsions(points: Singles, neighbours: Indices) -> Singles:
    """(b, m, 3): each particle's offset from the mean of its neighbours, under a Gaussian (Parzen) kernel."""
    own = np.ascontiguousarray(points.mT)[:, :, None]
    others = own[:, :, 0].take(neighbours.T, axis=2)
    offsets = own[:, :3] - others[:, :3]
    squares = np.square(offsets).sum(axis=1)
    width = squares[:, :4].mean(axis=(1, 2), keepdims=True) / 2 + 1e-20  # twice the kernel's variance
    weights = np.exp(-squares / width) * (own[:, 3:] * others[:, 3:]).sum(axis=1).clip(0)
    # The 0.1 lets a particle that has no near neighbour rest.
    return np.asarray(((weights[:, None] * offsets).sum(axis=2) / (weights.sum(axis=1)[:, None] + 0.1)).mT)
