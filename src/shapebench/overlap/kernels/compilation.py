"""Compiling the kernels.

The quick way leans on options and classes that numba keeps private. If any of them fails, as after a release
that renames it, the kernel is compiled through numba's public interface alone. It is then not cached, so
each process pays a few seconds for it.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

from ...errors import ShapebenchError


def _cached(function: Callable[..., Any]) -> Any:
    from .caching import QuickCache

    # Kernels allocate nothing and are not called from C, so numba need not compile or load the code for that.
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    compiled._cache = QuickCache(function)  # raises if there is nowhere to write
    return compiled


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, to run without the GIL. It may neither allocate nor raise."""
    if numba.config.DISABLE_JIT:
        raise ShapebenchError(
            "NUMBA_DISABLE_JIT is set, and shapebench's kernels only run compiled. Unset it, or set it to 0"
        )
    chosen = plain = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(Exception):
        chosen = _cached(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal chosen
        try:
            return chosen(*arguments)
        except Exception:  # from compiling or loading, so the kernel has not run
            chosen = plain
        return plain(*arguments)

    return call


def part(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable in a kernel."""
    return register_jitable(error_model="numpy")(function)  # type: ignore[no-any-return]
