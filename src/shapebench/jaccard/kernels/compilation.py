"""Compiling and caching the kernels."""

import contextlib
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

from ...errors import ShapebenchError

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """numba's cache files, where one that is damaged or cannot be written only costs a compilation.

    Damaged machine code would crash or give wrong numbers, so it is stored with a checksum. That covers its
    key too, since a save that fails half way leaves the index pointing at some other code.
    """

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (_checksum(key, code), code))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            checksum, code = super().load(key)
            if checksum == _checksum(key, code):
                return pickle.loads(code)
        return None

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}


def _checksum(key: Any, code: bytes) -> int:
    return zlib.crc32(code, zlib.crc32(repr((key, numba.__version__)).encode()))


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Before it loads anything, numba imports its whole library of implementations, and SciPy with it.

    That takes longer than a small score. The kernels call none of it, so it can wait for a real compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk, or a folder that is no longer writable
            super().save_overload(sig, data)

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
    if numba.config.DISABLE_JIT:
        raise ShapebenchError(
            "NUMBA_DISABLE_JIT is set, and shapebench's kernels only run compiled. Unset it, or set it to 0"
        )
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write a cache
        compiled._cache = _QuickCache(function)
    return compiled  # type: ignore[no-any-return]


def part(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable in a kernel."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)  # type: ignore[no-any-return]
