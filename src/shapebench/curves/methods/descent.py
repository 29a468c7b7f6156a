"""Five re-implementations that descend over warps of the contours, and differ mainly in their objective."""

from ... import _checks
from ..._types import Floats
from ...quality import costs
from . import objective, warps
from .groupwise import groupwise
from .objective import ShapeCost, check_cutoff, mode_cost

_MAX_PIECES = 256


def _check_levels(first: int, name: str, levels: int) -> tuple[int, int]:
    first = _checks.count(first, name, least=2, most=_MAX_PIECES)
    return first, _checks.count(levels, "levels", most=(_MAX_PIECES // first).bit_length())


def _linear(closed: bool, *, nodes: int = 8, levels: int = 3) -> list[Floats]:
    """A warp is linear on `nodes` pieces at the first level, and each of the `levels` doubles them."""
    return warps.node_kernels(*_check_levels(nodes, "nodes", levels))


def _cauchy(closed: bool, *, kernels: int = 4, levels: int = 4, width: float = 0.5) -> list[Floats]:
    """The first level has `kernels` evenly spaced Cauchy kernels, each `width` spacings wide, and each of the
    `levels` doubles them."""
    width = _checks.number(width, "width", least=0.01, most=10)
    return warps.cauchy_kernels(*_check_levels(kernels, "kernels", levels), width, closed=closed)


def _thodberg(cutoff: float) -> ShapeCost:
    cutoff = check_cutoff(cutoff)
    return mode_cost(lambda variances: costs.thodberg(variances, cutoff))


@groupwise(_linear)
def e_mdl(n_points: int, closed: bool, *, cutoff: float = costs.CUTOFF) -> tuple[ShapeCost, ...]:
    """Minimise Thodberg's description length along its analytic gradient (after Ericsson and Åström).

    `cutoff` is the deviation, for shapes of unit norm, below which a mode counts as noise.
    """
    return (_thodberg(cutoff),)


@groupwise(_linear)
def e_mdl_cur(
    n_points: int,
    closed: bool,
    *,
    cutoff: float = costs.CUTOFF,
    curvature_weight: float = 2.0,
    smoothing: float = 1.5,
    margin: int = 5,
) -> tuple[ShapeCost, ...]:
    """E-MDL, with a cost for curvature that differs between shapes (after Thodberg and Ólafsdóttir).

    `curvature_weight` multiplies the mean variance of the curvature, which is 1 on a circle and is smoothed
    by a Gaussian of `smoothing` points. `margin` points at each open end are left out.
    """
    return _thodberg(cutoff), objective.curvature_cost(
        n_points,
        closed=closed,
        weight=_checks.number(curvature_weight, "curvature_weight", least=0, most=1e6),
        smoothing=_checks.number(smoothing, "smoothing", least=0),
        margin=_checks.count(margin, "margin", most=7),
    )


@groupwise(_linear)
def euc(n_points: int, closed: bool) -> tuple[ShapeCost, ...]:
    """Minimise the mean squared distance of the aligned shapes from their mean."""
    return (objective.total_variance,)


@groupwise(_linear)
def determinant(n_points: int, closed: bool, *, cutoff: float = costs.CUTOFF) -> tuple[ShapeCost, ...]:
    """Minimise ln det(I + C / cutoff²), for the covariance C (after Kotcheff and Taylor)."""
    cutoff = check_cutoff(cutoff)
    return (mode_cost(lambda variances: costs.determinant(variances, cutoff)),)


@groupwise(_cauchy)
def mdl(n_points: int, closed: bool, *, quantum: float = costs.QUANTUM) -> tuple[ShapeCost, ...]:
    """Minimise the length of the two-part message that sends the shapes (after Davies et al.).

    `quantum` is the accuracy Δ to which shapes of unit norm are sent.
    """
    return (objective.message_cost(check_cutoff(quantum, "quantum")),)
