"""Where the matrix kernel runs."""

from typing import Literal, TypeAlias

from .. import _extras
from ..errors import InputError

Device: TypeAlias = Literal["cpu", "cuda"]


def check(device: object) -> Device:
    """`device`, if it can be used. A call that names one that cannot is refused, however small."""
    if not isinstance(device, str) or device not in ("cpu", "cuda"):
        raise InputError(f'device must be "cpu" or "cuda", got {device!r}')
    if device == "cpu":
        return "cpu"
    _extras.require("numba_cuda", extra="cuda", purpose='device="cuda"')
    from numba import cuda

    if not cuda.is_available():
        raise InputError(
            f'device="cuda" found no GPU that it can use: {cuda.cuda_error() or "none is visible"}'
        )
    return "cuda"
