"""Limited-memory BFGS with a preconditioner and a backtracking line search.

SciPy's takes no preconditioner, needs a smooth gradient for its line search where ours has a small jump at
each vertex of a polyline, and rounds by a BLAS of its own.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..._threads import checkpoint
from ..._types import Floats, Progress

_MEMORY = 8
_HALVINGS = 12
_SUFFICIENT = 1e-4  # Armijo's share of the fall that the slope promises
_ROUND_OFF = 1e-9  # a smaller share of the value is no gain
_WINDOW = 5  # the gain is averaged over this many iterations, as one short step says little


def minimise(
    function: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    *,
    precondition: Callable[[Floats], Floats],
    max_step: float,
    max_iterations: int,
    tolerance: float,
    progress: Progress = lambda share: None,
) -> Floats:
    """Descend from `start`. Only steps that lower the value are taken.

    Args:
        function: gives a non-negative value and its gradient.
        start: (n, k) variables.
        precondition: multiplies by a matrix that is about proportional to the inverse Hessian.
        max_step: the most that a variable may change in one iteration.
        max_iterations: stop after this many.
        tolerance: stop when an iteration gains less than this share of the value.
        progress: is told the share of `max_iterations` that is done, and 1 at the end.
    """
    x = start
    value, gradient = function(x)
    values = deque([value], maxlen=_WINDOW + 1)
    pairs: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    for done in range(max_iterations):
        checkpoint()
        progress(done / max_iterations)
        direction = _direction(gradient, pairs, precondition)
        slope = float(np.vdot(gradient, direction))
        if not slope < 0:
            break
        # With no curvature known yet, aim to remove a tenth of the value.
        step = min(1.0 if pairs else 0.1 * value / -slope, max_step / np.abs(direction).max())
        for _ in range(_HALVINGS):
            trial = x + step * direction
            new_value, new_gradient = function(trial)
            if value - new_value > max(-_SUFFICIENT * step * slope, _ROUND_OFF * value):
                break
            step /= 2
        else:
            break
        moved, turned = trial - x, new_gradient - gradient
        if (curvature := float(np.vdot(moved, turned))) > 0:
            pairs.append((moved, turned, curvature))
        x, value, gradient = trial, new_value, new_gradient
        values.append(value)
        if len(values) > _WINDOW and values[0] - value <= _WINDOW * tolerance * value:
            break
    progress(1)
    return x


def _direction(
    gradient: Floats, pairs: deque[tuple[Floats, Floats, float]], precondition: Callable[[Floats], Floats]
) -> Floats:
    """Nocedal's two-loop recursion."""
    direction, shares = -gradient, []
    for moved, turned, curvature in reversed(pairs):
        shares.append(np.vdot(moved, direction) / curvature)
        direction -= shares[-1] * turned
    direction = precondition(direction)
    if pairs:
        _, turned, curvature = pairs[-1]
        direction *= curvature / np.vdot(turned, precondition(turned))
    for (moved, turned, curvature), share in zip(pairs, reversed(shares), strict=True):
        direction += (share - np.vdot(turned, direction) / curvature) * moved
    return direction
