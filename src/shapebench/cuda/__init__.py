"""Running kernels on an NVIDIA GPU, through CuPy. No other module touches CuPy.

All work goes to the default stream of the first visible GPU, whichever thread asks for it and whatever the
caller's own CuPy code has made current. So it is done in the order in which it was asked for.
"""

import contextlib
import functools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._extras import require
from .._threads import checkpoint
from ..errors import DeviceError

DeviceArray: TypeAlias = Any

DEVICES = ("cpu", "cuda")

_THREADS = 128  # in a block
_MOST_BLOCKS = 2**24


def _cupy() -> Any:
    return require("cupy", extra="cuda", purpose='device="cuda"')


@functools.cache
def _first_process() -> int:
    return os.getpid()


def require_device(device: str) -> None:
    """Raise unless this machine has it."""
    if device == "cpu":
        return
    runtime = _cupy().cuda.runtime
    if _first_process() != os.getpid():
        raise DeviceError(
            "CUDA does not work in a process that was forked after it was used; start workers with "
            'multiprocessing.get_context("spawn")'
        )
    try:
        runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        raise DeviceError(
            f'device="cuda" needs an NVIDIA GPU and its driver, and found none ({error})'
        ) from None


@contextlib.contextmanager
def _on_gpu() -> Iterator[Any]:
    cupy = _cupy()
    with cupy.cuda.Device(0), cupy.cuda.Stream.null:
        yield cupy


def empty(shape: int | tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
    with _on_gpu() as cupy:
        return cupy.empty(shape, dtype)


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
    with _on_gpu() as cupy:
        return cupy.zeros(shape, dtype)


def upload(array: NDArray[Any]) -> DeviceArray:
    with _on_gpu() as cupy:
        return cupy.asarray(np.ascontiguousarray(array))


def upload_joined(arrays: Sequence[NDArray[Any]], dtype: DTypeLike) -> DeviceArray:
    """Their values, end to end. They are joined in memory that the GPU can read without a further copy."""
    size = sum(array.size for array in arrays)
    with _on_gpu() as cupy:
        room = cupy.cuda.alloc_pinned_memory(size * np.dtype(dtype).itemsize)
        joined = np.concatenate(
            arrays, out=np.frombuffer(room, dtype, size).reshape(-1, *arrays[0].shape[1:])
        )
        return cupy.asarray(joined, blocking=True)


def download(array: DeviceArray, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """It waits for the kernels that have been launched."""
    with _on_gpu() as cupy:
        return np.asarray(cupy.asnumpy(array, out=out))


def address(array: DeviceArray) -> int:
    return int(array.data.ptr)


class Kernels:
    """Those in the .cu file beside a module. CuPy compiles them on first use, and keeps them on disk."""

    def __init__(self, module_file: str) -> None:
        self._files = Path(__file__).with_name("prelude.cu"), Path(module_file).with_suffix(".cu")

    @functools.cached_property
    def _module(self) -> Any:
        code = "".join(path.read_text("utf-8") for path in self._files)
        # No fused multiply-add, so that the GPU rounds as the CPU does.
        return _cupy().RawModule(code=code, options=("--std=c++17", "--fmad=false"))

    def launch(self, name: str, items: int, *arguments: Any) -> None:
        """Numbers become `Index` or `double`, and arrays on the host are uploaded."""
        checkpoint()
        given = tuple(map(_as_argument, (items, *arguments)))
        with _on_gpu():
            blocks = min(max(math.ceil(items / _THREADS), 1), _MOST_BLOCKS)
            self._module.get_function(name)((blocks,), (_THREADS,), given)


def _as_argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return upload(value)
    return np.int64(value) if isinstance(value, int | np.integer) else value
