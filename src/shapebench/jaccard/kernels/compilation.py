"""Compiling and caching the kernels."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Before it loads anything, numba imports its whole library of implementations, and SciPy with it.

    That takes longer than a small score. The kernels call none of it, so it can wait for a real compilation.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh = lambda: None  # numba's compiler lock is held
        try:
            return super().load_overload(sig, target_context)
        finally:
            del target_context.refresh

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only the file that a kernel is in, and not those that it calls into."""
        return (*super()._index_key(sig, codegen), _SOURCES)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, to run without the GIL. It may not allocate."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write a cache
        compiled._cache = _QuickCache(function)
    return compiled  # type: ignore[no-any-return]


def part(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable in a kernel."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)  # type: ignore[no-any-return]
