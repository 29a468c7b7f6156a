"""Memory for spans and costs.

An allocator may hand a large block back to the system as soon as it is freed. The next matching would then
spend up to a fifth of its time on page faults. So the last few blocks are kept here, and used again.
"""

import collections
import contextlib
import weakref

import numpy as np
from numpy.typing import NDArray

_KEPT_SIZES = range(2**19, 2**23)  # 1 to 16 MiB
_spare: collections.deque[NDArray[np.uint16]] = collections.deque(maxlen=6)


def aligned_empty(size: int) -> NDArray[np.uint16]:
    """An array that starts on a cache line, so that no vector load straddles two."""
    raw = _recycled(size + 32) if size in _KEPT_SIZES else np.empty(size + 32, np.uint16)
    skip = -raw.__array_interface__["data"][0] % 64 // 2
    return raw[skip : skip + size]


def _recycled(size: int) -> NDArray[np.uint16]:
    block = _take_spare(size)
    # Every view of `lent` keeps it alive, so the block comes back only when nothing can reach it.
    lent = np.frombuffer(block.data, np.uint16)
    weakref.finalize(lent, _spare.append, block)
    return lent


def _take_spare(size: int) -> NDArray[np.uint16]:
    with contextlib.suppress(IndexError):  # another thread took the last one
        for _ in range(len(_spare)):
            if size <= len(block := _spare.pop()) <= 2 * size:
                return block
            _spare.appendleft(block)
    return np.empty(size, np.uint16)
