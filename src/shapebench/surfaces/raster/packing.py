"""Keeping only some lanes of a vector, with no branch. Few CPUs have a quick instruction for that."""

import functools

import numpy as np
from numpy.typing import NDArray

from ...overlap.kernels.vectors import I32, I64, Value

WIDTH = 8  # lanes


@functools.cache
def lane_orders() -> NDArray[np.int32]:
    """For each choice of lanes, as the bits of a number: the chosen ones, and then the rest."""
    chosen = np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1
    return np.argsort(-chosen, axis=1, kind="stable").astype(np.int32)


def packed(vectors: list[Value], chosen: Value, orders: Value) -> tuple[list[Value], Value]:
    """The vectors with their `chosen` lanes first, and how many those are. `orders` are the `lane_orders`."""
    bits, builder = chosen.bits(), chosen.builder
    order = orders.at(bits * WIDTH).load(I32, WIDTH)

    def permuted(vector: Value) -> Value:  # LLVM makes one instruction of this, where there is one
        lanes = [builder.extract_element(vector.llvm, order.lane(k).llvm) for k in range(WIDTH)]
        return Value.joined(list(map(vector.new, lanes)))

    return list(map(permuted, vectors)), bits.new(builder.ctpop(bits.llvm))


def as_ends(keys: Value, depths: Value) -> Value:
    return keys.to(I64) * 2**16 | depths.to(I64)
