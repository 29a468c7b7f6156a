"""What a method is, and how it is called."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._checks import untensored
from .._types import Progress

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


def unwrap(method: Any) -> Any:
    """The function or object under any partials."""
    while isinstance(method, functools.partial):
        method = method.func
    return method


def reference(function: Method) -> str | None:
    """`module:function`, if importing that gives this very function."""
    module, name = (str(getattr(function, attribute, "")) for attribute in ("__module__", "__name__"))
    is_there = module != "__main__" and getattr(sys.modules.get(module), name, None) is function
    return f"{module}:{name}" if is_there else None


def reports_progress(method: Method) -> bool:
    """Whether it is one of shapebench's own, and takes `progress`. A user's may mean anything by the word."""
    function = unwrap(method)
    is_own = (reference(function) or "").startswith("shapebench.")
    return is_own and "progress" in inspect.signature(function).parameters


def call(
    method: Method, shapes: Any, *, rng: np.random.Generator, threads: int, progress: Progress | None = None,
    **keywords: Any,
) -> Any:  # fmt: skip
    """Run `method`, with `rng` and `threads` if it accepts them. Tensors come back as arrays.

    Only shapebench's own methods are given `progress`.
    """
    parameters = (signature(method) or inspect.Signature()).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    offered = {"rng": rng, "threads": threads}
    extras = {name: value for name, value in offered.items() if takes_any or name in parameters}
    if progress and reports_progress(method):
        keywords["progress"] = progress
    returned = method(shapes, **keywords, **extras)
    return list(map(untensored, returned)) if isinstance(returned, list | tuple) else untensored(returned)
