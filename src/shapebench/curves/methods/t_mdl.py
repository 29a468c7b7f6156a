"""A re-implementation of Thodberg's method: his description length, a few nodes, and a direct search.

Nodes are placed by bisection: each lies a share a of the way between its two parents. The cost is

    Σ f(λ) + Σ over nodes of ((mean a − 1/2) / node_tolerance)²,

where the second sum keeps the landmarks from bunching. On closed contours the origin is a node too.

Thodberg decomposes the covariance again after every trial step of every shape. Here it is decomposed once per
sweep, and all shapes then search at once under a bound on the cost that is exact where they stand:
f is concave, so it lies below its tangent, and the square of a mean move is at most the mean square. Lowering
the bound therefore lowers the cost.
"""

import itertools

import numpy as np

from ... import _checks
from ..._blas import single_threaded_blas
from ..._progress import Meter
from ..._threads import checkpoint
from ..._types import Complexes, Floats, Indices, Progress, ShapesLike
from ...quality import costs
from .. import preshapes
from .contour_set import MIN_GAP, ContourSet, check_count, check_gap, working_points
from .objective import check_cutoff, modes, reference_shape

_BUSY_SHARE = 0.2  # a node's step is halved when fewer of the shapes than this take it


def node_positions(shares: Floats) -> Floats:
    """From (n, nodes) shares to (n, nodes + 1) positions. Column 0 is the origin, as 1/2 + its shift."""
    n, nodes = shares.shape
    positions = np.empty((n, nodes + 1))
    positions[:, 0], positions[:, -1] = shares[:, 0] - 0.5, shares[:, 0] + 0.5
    reach = nodes // 2
    while reach:
        left, right = positions[:, : -1 : 2 * reach], positions[:, 2 * reach :: 2 * reach]
        positions[:, reach :: 2 * reach] = left + shares[:, reach :: 2 * reach] * (right - left)
        reach //= 2
    return positions


def _interpolation(nodes: int, parameters: Floats) -> Floats:
    """The (nodes + 1, m) matrix that takes node positions to those of the points between them."""
    return (1 - np.abs(parameters * nodes - np.arange(nodes + 1)[:, None])).clip(0)


class Search:
    """Every shape's shares and the aligned shapes that they give, improved one node at a time."""

    def __init__(
        self, contours: ContourSet, *, nodes: int, n_points: int, cutoff: float, slack: float, min_gap: float
    ) -> None:
        self.contours, self.cutoff, self.slack, self.min_gap = contours, cutoff, slack, min_gap
        self.between = _interpolation(nodes, contours.even(n_points))
        self.reference = reference_shape(contours, n_points)
        self.shares = np.full((len(contours), nodes), 0.5)
        self.shapes = self._shapes(node_positions(self.shares), np.arange(len(contours)))

    def _shapes(self, positions: Floats, rows: Indices) -> Complexes:
        return preshapes.posed(
            self.contours.trace(positions @ self.between, rows)[0], self.reference, any_start=False
        )

    def sweep(self, node: int, step: float, strides: int) -> float:
        """Let each shape move `node` by up to `strides` steps; return the share of the shapes that moved."""
        _, variances, vectors = modes(self.shapes)
        root = vectors * np.sqrt(costs.thodberg(variances, self.cutoff)[1])
        mean, before = self.shapes.mean(axis=0), self.shares[:, node].copy()
        drift = before.mean() - 0.5

        def bound(shapes: Complexes, moves: Floats) -> Floats:
            whitened = (shapes - mean).view(np.float64) @ root
            total: Floats = np.vecdot(whitened, whitened) + moves * (2 * drift + moves) / self.slack**2
            return total

        best = bound(self.shapes, np.zeros_like(before))
        for move in (step, -step):
            # A shape that refuses a step would refuse it again, so only those that moved try another.
            rows = np.flatnonzero(self.shares[:, node] == before)
            for _ in range(strides):
                if not len(rows):
                    break
                shares = self.shares[rows]
                shares[:, node] += move
                positions = node_positions(shares)
                shapes = self._shapes(positions, rows)
                values = bound(shapes, shares[:, node] - before[rows])
                spaced = np.diff(positions, axis=1).min(axis=1) * shares.shape[1] >= self.min_gap
                better = spaced & (values < best[rows])
                rows = rows[better]
                self.shares[rows], self.shapes[rows], best[rows] = (
                    shares[better],
                    shapes[better],
                    values[better],
                )
        return float(np.mean(self.shares[:, node] != before))


@single_threaded_blas()
def t_mdl(
    contours: ShapesLike,
    *,
    closed: bool,
    n_landmarks: int,
    cutoff: float = costs.CUTOFF,
    levels: int = 3,
    passes: int = 40,
    sweeps: int = 5,
    strides: int = 5,
    step: float = 0.01,
    min_step: float = 1e-4,
    node_tolerance: float = 0.05,
    n_points: int | None = None,
    min_gap: float = MIN_GAP,
    progress: Progress | None = None,
) -> Floats:
    """Minimise Thodberg's description length by moving a few nodes, one at a time.

    Args:
        cutoff: the deviation, for shapes of unit norm, below which a mode counts as noise.
        levels: how many levels of bisection move; 3 gives 8 pieces.
        passes: the most passes over the nodes, coarse to fine.
        sweeps: how many sweeps over the shapes a node gets in each pass.
        strides: the most steps that a shape takes in one sweep.
        step: each node's first step, as a share of the length between its parents.
        min_step: a node is left alone once its step has been halved to below this.
        node_tolerance: the drift of a node's mean share that costs one nat.
        n_points: how many points of a shape the cost sees; by default `n_landmarks`, kept to 32 to 128.
        min_gap: the least arc length between neighbouring landmarks, as a share of the even gap.
    """
    n_points = working_points(n_points, check_count(n_landmarks))
    cutoff, min_gap = check_cutoff(cutoff), check_gap(min_gap)
    nodes = 2 ** _checks.count(levels, "levels", most=6)
    passes = _checks.count(passes, "passes", least=0)
    sweeps, strides = _checks.count(sweeps, "sweeps"), _checks.count(strides, "strides")
    step = _checks.number(step, "step", least=1e-9, most=0.5)
    min_step = _checks.number(min_step, "min_step", least=0, most=step)
    slack = _checks.number(node_tolerance, "node_tolerance", least=1e-9)
    given = ContourSet.of(contours, closed=closed)

    search = Search(given, nodes=nodes, n_points=n_points, cutoff=cutoff, slack=slack, min_gap=min_gap)
    # The more times 2 divides a node's number, the coarser its level.
    order = sorted(range(0 if closed else 1, nodes), key=lambda node: -(node & -node or nodes))
    steps = dict.fromkeys(order, step)
    report = Meter(1, progress).part()
    for done, node, _ in itertools.product(range(passes), order, range(sweeps)):
        checkpoint()
        report(done / passes)
        if steps[node] >= min_step and search.sweep(node, steps[node], strides) < _BUSY_SHARE:
            steps[node] /= 2
    report(1)
    return given.landmarks(node_positions(search.shares) @ _interpolation(nodes, given.even(n_landmarks)))
