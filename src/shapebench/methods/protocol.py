"""What a method is, and how it is called."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._checks import untensored

# method(shapes, *, n_landmarks) -> (n, m, d) landmarks. It also takes the keywords that its kind of shape
# tells it, such as closed, and it may take rng and threads.
Method: TypeAlias = Callable[..., Any]


def signature(method: Method) -> inspect.Signature | None:
    """What `method` takes, or None if it does not say, as compiled functions may not."""
    try:
        return inspect.signature(_receiver(method))
    except ValueError:
        return None


def _receiver(method: Method) -> Method:
    """The function that gets the arguments. A `torch.nn.Module` takes any, and hands them to `forward`."""
    if isinstance(method, functools.partial):
        return functools.partial(_receiver(method.func), *method.args, **method.keywords)
    forward = getattr(method, "forward", None)
    if callable(forward) and all(
        p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in inspect.signature(method).parameters.values()
    ):
        return forward  # type: ignore[no-any-return]
    return method


def call(method: Method, shapes: Any, *, rng: np.random.Generator, threads: int, **keywords: Any) -> Any:
    """Run `method`, with `rng` and `threads` if it accepts them. Tensors come back as arrays."""
    parameters = (signature(method) or inspect.Signature()).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    offered = {"rng": rng, "threads": threads}
    extras = {name: value for name, value in offered.items() if takes_any or name in parameters}
    returned = method(shapes, **keywords, **extras)
    return list(map(untensored, returned)) if isinstance(returned, list | tuple) else untensored(returned)
