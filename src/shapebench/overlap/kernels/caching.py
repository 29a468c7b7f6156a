"""numba's cache of compiled code, made safe against damage and quick to load, through its private classes."""

import contextlib
import inspect
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Files of which a damaged or outdated one only costs a compilation.

    Damaged machine code would crash or give wrong numbers, so it is stored with a checksum. That covers its
    key too, since a save that fails half way leaves the index pointing at some other code. It also covers the
    `sources`, since numba watches only the file that a kernel is in, and not those that it calls into.
    """

    sources = 0

    def _checksum(self, key: Any, code: bytes) -> int:
        return zlib.crc32(code, zlib.crc32(repr((key, numba.__version__, self.sources)).encode()))

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        with contextlib.suppress(OSError):  # a full disk, or a folder that is no longer writable
            super().save(key, (self._checksum(key, code), code))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            checksum, code = super().load(key)
            if checksum == self._checksum(key, code):
                return pickle.loads(code)
        return None

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}


class QuickCache(FunctionCache):  # type: ignore[misc]
    """Before it loads anything, numba imports its whole library of implementations, and SciPy with it.

    That takes longer than a small score. The kernels call none of it, so it can wait for a real compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
        files = {
            *Path(__file__).parents[1].rglob("*.py"),
            *Path(inspect.getfile(function)).parent.glob("*.py"),
        }
        self._cache_file.sources = zlib.crc32(b"".join(path.read_bytes() for path in sorted(files)))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh = lambda: None  # numba's compiler lock is held, so no other thread sees this
        try:
            return super().load_overload(sig, target_context)
        finally:
            del target_context.refresh
