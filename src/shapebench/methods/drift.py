"""Coherent point drift by pycpd, in any dimension, for the adapters of each kind of shape."""

from collections.abc import Callable

from .. import _checks
from .._threads import checkpoint
from .._types import Floats
from .quiet import package


def drifting(
    method: str, *, alpha: float, beta: float, tolerance: float, max_iterations: int
) -> Callable[[Floats, Floats], Floats]:
    """A function that moves a template's points towards a target's, with these options of `method`.

    Both sets should have an rms radius of about 1, since `beta` and `tolerance` depend on the unit of length.
    """
    settings = {
        "alpha": _checks.number(alpha, "alpha", least=1e-9),
        "beta": _checks.number(beta, "beta", least=1e-9),
        "tolerance": _checks.number(tolerance, "tolerance", least=1e-15),
        "max_iterations": _checks.count(max_iterations, "max_iterations"),
    }
    pycpd = package("pycpd", method)

    def moved(template: Floats, target: Floats) -> Floats:
        fit = pycpd.DeformableRegistration(X=target, Y=template, **settings)
        points: Floats = fit.register(lambda **_: checkpoint())[0]
        return points

    return moved
