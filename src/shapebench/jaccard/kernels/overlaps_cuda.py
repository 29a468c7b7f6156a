"""The matrix kernel on an NVIDIA GPU. Importing this loads numba-cuda.

A block of threads takes one group of a against one of b, and each thread a square of SIDE × SIDE pairs. The
sums are whole numbers and the division is rounded as on the CPU, so the two give the same bits.
"""

import threading
import weakref
from typing import Any

import numpy as np
from numba import cuda, float32, int32

from ..._types import UNIT, Block, Costs
from . import LANES, Spans, padded

SIDE = 4
ACROSS = LANES // SIDE  # threads along each side of a block
_FEWEST_BLOCKS = 128  # numba-cuda warns of a smaller launch; the spare blocks do nothing


@cuda.jit  # type: ignore[untyped-decorator]
def _distances(a: Any, first_group: int, b: Any, rows: int, out: Any, minima: Any) -> None:
    """`a` and `b` are the arrays of two `Spans`. `minima` has the columns', then the rows'."""
    a_items, a_hulls, a_offsets, a_areas = a
    b_items, b_hulls, b_offsets, b_areas = b
    top, b_group = (
        cuda.blockIdx.x // (len(b_areas) // LANES) * LANES,
        cuda.blockIdx.x % (len(b_areas) // LANES),
    )
    if top >= len(out):
        return
    a_group = first_group + top // LANES
    a_lane, b_lane = cuda.threadIdx.y * SIDE, cuda.threadIdx.x * SIDE
    both, own = cuda.local.array((SIDE, SIDE), int32), cuda.local.array((2, SIDE), int32)
    for i in range(SIDE):
        for j in range(SIDE):
            both[i, j] = 0

    for row in range(rows):
        for item in range(a_offsets[a_group, row], a_offsets[a_group, row + 1]):
            low, high = a_hulls[2 * item], a_hulls[2 * item + 1]
            for i in range(SIDE):
                own[0, i], own[1, i] = a_items[item, 0, a_lane + i], a_items[item, 1, a_lane + i]
            for other in range(b_offsets[b_group, row], b_offsets[b_group, row + 1]):
                if b_hulls[2 * other] >= high or b_hulls[2 * other + 1] <= low:
                    continue
                for j in range(SIDE):
                    left, right = int32(b_items[other, 0, b_lane + j]), int32(b_items[other, 1, b_lane + j])
                    for i in range(SIDE):
                        start = max(own[0, i], left)
                        both[i, j] += max(min(own[1, i], right), start) - start

    least = cuda.shared.array((2, LANES), int32)
    thread = cuda.threadIdx.y * ACROSS + cuda.threadIdx.x
    if thread < LANES:
        least[0, thread] = least[1, thread] = UNIT
    cuda.syncthreads()
    for i in range(SIDE):
        for j in range(SIDE):
            either = (
                a_areas[a_group * LANES + a_lane + i] + b_areas[b_group * LANES + b_lane + j] - both[i, j]
            )
            scaled = float32(both[i, j]) * float32(UNIT) / float32(max(int32(either), int32(1)))
            distance = int32(float32(UNIT + 0.5) - scaled)
            out[top + a_lane + i, b_group * LANES + b_lane + j] = distance
            cuda.atomic.min(least, (0, b_lane + j), distance)
            cuda.atomic.min(least, (1, a_lane + i), distance)
    cuda.syncthreads()
    if thread < LANES:
        cuda.atomic.min(minima, b_group * LANES + thread, least[0, thread])
        cuda.atomic.min(minima, len(b_areas) + top + thread, least[1, thread])


_uploads: "weakref.WeakKeyDictionary[Spans, tuple[Any, ...]]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def _uploaded(spans: Spans) -> tuple[Any, ...]:
    """The set's arrays on the GPU, where they stay for as long as it lives."""
    with _lock:
        if spans not in _uploads:
            used = spans.n_items + 1  # never none
            arrays = (
                spans.items.reshape(-1, 2, LANES)[:used],
                spans.hulls[: 2 * used],
                spans.offsets,
                spans.areas,
            )
            _uploads[spans] = tuple(cuda.to_device(array) for array in arrays)
            cuda.default_stream().synchronize()  # any thread's stream may use them next
        return _uploads[spans]


def launch(a: Spans, rows: slice, b: Spans, stream: Any) -> tuple[Any, Any]:
    """Queue the work. Returns the padded costs and the minima, both on the GPU."""
    height, columns = padded(rows.stop - rows.start), len(b.areas)
    costs = cuda.device_array((height, columns), np.uint16, stream=stream)
    minima = cuda.to_device(np.full(columns + height, UNIT, np.int32), stream=stream)
    blocks = max(columns * height // LANES**2, _FEWEST_BLOCKS)
    _distances[blocks, (ACROSS, ACROSS), stream](
        _uploaded(a), rows.start // LANES, _uploaded(b), a.grid.rows, costs, minima
    )
    return costs, minima


def fill(out: Costs, a: Spans, rows: slice, b: Spans) -> Block:
    """As `overlaps.fill`."""
    n, stream = rows.stop - rows.start, cuda.per_thread_default_stream()
    costs, found = launch(a, rows, b, stream)
    costs.copy_to_host(out[: len(costs)], stream=stream)
    found = found.copy_to_host(stream=stream)
    stream.synchronize()
    minima = found.astype(np.uint16)
    return Block(out[:n, : len(b)], minima[len(b.areas) :][:n], minima[: len(b)])
