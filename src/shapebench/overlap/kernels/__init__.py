"""The numba kernels that any kind shares: ends to spans (`staging`), and spans to distances (`overlaps`)."""

import numba
from llvmlite import binding


def _has_wide_registers() -> bool:
    features = numba.config.CPU_FEATURES
    return "+avx512bw" in (binding.get_host_cpu_features().flatten() if features is None else features)


# A tile of TILE × LANES running sums must fit in half of the vector registers. Results do not depend on it.
LANES, TILE = (64, 8) if _has_wide_registers() else (32, 4)
ITEM = 2 * LANES
EMPTY = 0xFFFF  # the left end of a span that is not there; its right end is 0
GROUP = 64  # sets are padded to a multiple of this, whatever LANES is


def padded(n: int) -> int:
    return -(-n // GROUP) * GROUP
