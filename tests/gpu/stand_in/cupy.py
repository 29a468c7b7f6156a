"""As much of CuPy as shapebench uses, for machines with no GPU. Kernels are compiled as C++ and run as loops.

That tests their logic and all the Python round them. It cannot show a race, or a fault that only a GPU has.
"""

import contextlib
import ctypes
import os
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np


class _Array:
    """No ndarray, so that the host cannot read it without a download."""

    def __init__(self, values):
        self._values, self.shape, self.size, self.nbytes = values, values.shape, values.size, values.nbytes
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __len__(self):
        return self.shape[0]


def empty(shape, dtype):
    values = np.empty(shape, dtype)
    values.view(np.uint8).fill(0x5A)
    return _Array(values)


def zeros(shape, dtype):
    return _Array(np.zeros(shape, dtype))


def asarray(array, blocking=False):
    return _Array(array.copy())


def asnumpy(array, out=None):
    out = np.empty_like(array._values) if out is None else out
    out[...] = array._values
    return out


class RawModule:
    def __init__(self, code, options):
        builtins = Path(__file__).with_name("builtins.hpp")
        flags = "-std=c++17 -O2 -ffp-contract=off -fno-strict-aliasing -shared -fPIC -x c++ -"
        with tempfile.TemporaryDirectory() as folder:
            command = ["c++", "-include", builtins, *flags.split(), "-o", f"{folder}/kernels.so"]
            subprocess.run(command, input=code.encode(), check=True)
            self._library = ctypes.CDLL(f"{folder}/kernels.so")

    def get_function(self, name):
        return lambda grid, block, arguments: self._library[name](*map(_passed, arguments))


def _passed(value):
    if isinstance(value, _Array):
        return ctypes.c_void_p(value.data.ptr)
    return {np.int64: ctypes.c_int64, float: ctypes.c_double}[type(value)](value)


def _count_devices():
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return 1


cuda = SimpleNamespace(
    Device=contextlib.nullcontext,
    Stream=SimpleNamespace(null=contextlib.nullcontext()),
    alloc_pinned_memory=bytearray,
    runtime=SimpleNamespace(getDeviceCount=_count_devices, CUDARuntimeError=RuntimeError),
)
