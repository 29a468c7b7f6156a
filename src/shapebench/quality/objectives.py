"""The objectives that the optimising methods minimise, as measures of any landmarks.

Variances here have the divisor n, as in the papers. The defaults suit shapes of unit norm, which is what
alignment gives; with `align=False`, give the constants in the landmarks' own units. Shapes that are
reversed, mirrored or have missing points are refused, unless `suspects` is "leave-out" or "keep".
"""

from dataclasses import dataclass

import numpy as np

from .. import _checks
from .._blas import single_threaded_blas
from .._types import Floats, ShapesLike
from ..errors import InputError
from ..findings import Suspects
from . import costs
from .components import components

_SMALLEST = 1e-150  # its square is still a normal number


@dataclass(frozen=True, eq=False)
class DescriptionLength:
    """The length of the message that sends a set of shapes, in nats, for each of min(n − 1, md) modes.

    Attributes:
        deviations: the rms score, largest first.
        accuracies: the accuracy δ to which the deviation is sent.
        parameters: the length of the part that sends the deviation.
        data: the length of the part that sends the scores.
        cases: "full"; "low", if coded with the smallest deviation allowed, two quanta; or "free", if the
            scores span less than a quantum, so that nothing is sent and the other entries are 0.
    """

    deviations: Floats
    accuracies: Floats
    parameters: Floats
    data: Floats
    cases: tuple[str, ...]

    @property
    def by_mode(self) -> Floats:
        return self.parameters + self.data

    @property
    def total(self) -> float:
        return float(self.by_mode.sum())


@single_threaded_blas()
def determinant(
    landmarks: ShapesLike, *, cutoff: float = costs.CUTOFF, align: bool = True, suspects: Suspects = "refuse"
) -> float:
    """Kotcheff and Taylor's objective, regularised: ln det(I + C / cutoff²) for the covariance C.

    A mode whose deviation is well below `cutoff` adds almost nothing, where the plain ln det C would be −∞.
    """
    cutoff = _checks.number(cutoff, "cutoff", least=_SMALLEST)
    return float(costs.determinant(components(landmarks, align, suspects).variances, cutoff)[0].sum())


@single_threaded_blas()
def thodberg_length(
    landmarks: ShapesLike, *, cutoff: float = costs.CUTOFF, align: bool = True, suspects: Suspects = "refuse"
) -> float:
    """Thodberg's description length: Σ 1 + ln(λ / cutoff²) over modes above the cut, λ / cutoff² below it."""
    cutoff = _checks.number(cutoff, "cutoff", least=_SMALLEST)
    return float(costs.thodberg(components(landmarks, align, suspects).variances, cutoff)[0].sum())


@single_threaded_blas()
def description_length(
    landmarks: ShapesLike,
    *,
    quantum: float = costs.QUANTUM,
    max_deviation: float = 1.0,
    align: bool = True,
    suspects: Suspects = "refuse",
) -> DescriptionLength:
    """The full description length of Davies et al., by mode and in total.

    Args:
        landmarks: (n, m, d).
        quantum: Δ, the accuracy to which the scores are sent.
        max_deviation: the largest deviation that the code allows a mode.
        align: whether to apply Procrustes alignment to unit norm first.
    """
    quantum = _checks.number(quantum, "quantum", least=_SMALLEST)
    max_deviation = _checks.number(max_deviation, "max_deviation", least=0)
    if max_deviation <= 2 * quantum:
        raise InputError(f"max_deviation must exceed two quanta ({2 * quantum:g}), got {max_deviation:g}")
    parts = components(landmarks, align, suspects)
    n, variances = len(parts.scores), parts.variances
    deviations = np.sqrt(variances)
    if deviations[0] > max_deviation:
        raise InputError(
            f"the first mode's deviation, {deviations[0]:.3g}, exceeds max_deviation={max_deviation:g}; "
            "give quantum and max_deviation in the landmarks' units, or let them be aligned"
        )
    sent = np.ptp(parts.scores, axis=0) >= quantum
    parameters, data = np.where(sent, costs.message_parts(variances, n, quantum, max_deviation), 0.0)
    accuracies = np.where(sent, costs.coding(variances, n, quantum)[1], 0.0)
    cases = np.select([~sent, deviations < 2 * quantum], ["free", "low"], "full")
    return DescriptionLength(deviations, accuracies, parameters, data, tuple(cases.tolist()))
