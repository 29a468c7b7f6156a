"""Coherent point drift by pycpd, in any dimension, for the adapters of each kind of shape."""

from collections.abc import Callable

from .. import _checks
from .._threads import checkpoint
from .._types import Floats
from .quiet import package


def drifting(
    method: str,
    *,
    alpha: float,
    beta: float,
    tolerance: float,
    max_iterations: int,
    sigma2: float | None = None,
) -> Callable[[Floats, Floats], Floats]:
    """A function that moves a template's points towards a target's, with these options of `method`.

    Both sets should have an rms radius of about 1, since most of the options depend on the unit of length.
    """
    settings = {
        "alpha": _checks.number(alpha, "alpha", least=1e-9),
        "beta": _checks.number(beta, "beta", least=1e-9),
        "tolerance": _checks.number(tolerance, "tolerance", least=1e-15),
        "max_iterations": _checks.count(max_iterations, "max_iterations"),
        "sigma2": None if sigma2 is None else _checks.number(sigma2, "sigma2", least=1e-9),
    }
    pycpd = package("pycpd", method)

    def moved(template: Floats, target: Floats) -> Floats:
        fit = pycpd.DeformableRegistration(X=target, Y=template, **settings)
        points: Floats = fit.register(lambda **_: checkpoint())[0]
        return points

    return moved
