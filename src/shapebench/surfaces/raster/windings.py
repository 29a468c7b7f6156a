"""The non-zero rule along rays: from the ends where they meet closed meshes, to what is inside.

Sort a ray's rising ends and its falling ones apart, and the inside is the union of the intervals between the
s-th of each. That is free of branches, so a *block* of neighbouring rays is done at once. A block has as many
*layers* as its busiest ray has rising ends, and a layer holds one interval for each of its rays.
"""

from typing import Any

import numpy as np
from numba import types

from ..._types import Floats, Indices
from ...overlap.kernels import EMPTY
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import (
    I32,
    I64,
    U16,
    Value,
    Vector,
    moved,
    operation,
    pointer,
    trailing_zeros,
    zeros,
)
from .casting import Hits

_RAYS = 16  # in a block
_LAYER, _LAYER_BITS = 2 * _RAYS, _RAYS.bit_length()

# Pratt's sorting network: one pass of exchanges at each of these gaps, from the widest, sorts anything.
_GAPS = np.sort(np.outer(2 ** np.arange(24), 3 ** np.arange(16)), axis=None)


class Windings:
    """Scratch space for one thread, on grids of at most so many `rows`."""

    def __init__(self, rows: int) -> None:
        blocks = rows // _RAYS + 1
        self._counts = np.zeros(blocks * _LAYER, np.int32)
        self._lengths = np.empty((2, (blocks + 2) * _RAYS), np.uint16)  # with room to read past the last
        self._firsts, self._layers = np.empty(2 * (blocks + 1), np.int64), np.empty(0, np.uint16)

    def boundaries(self, hits: Hits, sums: Floats, room: Indices | None = None) -> Hits:
        """Those ends where a ray enters a mesh's region or leaves it. A crumpled mesh has far fewer of them.

        Each ray's ends are in order of depth, and leaving counts as rising. `sums[k, line]` is set to the
        length that is inside the k-th mesh. Any `room` for the ends must be as long as those that were hit.
        """
        room = np.empty(hits.starts[-1], np.int64) if room is None else room
        found = hits._replace(ends=room, starts=np.zeros_like(hits.starts))
        self._wind(hits, sums[:, None], found)
        return found

    def overlaps(self, hits: Hits, sums: Floats) -> None:
        """Of pairs of neighbouring meshes, each pair on one grid.

        `sums[k, 0, line]` is set to the length that is inside the k-th mesh; and for odd k,
        `sums[k, 1, line]` to that which is inside the one before as well.
        """
        self._wind(hits, sums, hits)

    def _wind(self, hits: Hits, sums: Floats, out: Hits) -> None:
        # At worst two ends have a layer to themselves. Memory that is never touched costs nothing.
        if len(self._layers) < (most := (int(hits.starts[-1]) // 2 + 2) * _LAYER):
            self._layers = np.empty(most + most // 2, np.uint16)
        sums.fill(0)
        spare = _GAPS, self._counts, self._firsts, self._layers, self._lengths
        _wind(hits.layouts, hits.ends, hits.starts, hits.lines, *spare, sums, out.ends, out.starts)


_words = Vector(U16, _RAYS)
_nothing = zeros(_words)


@operation(types.int32)
def _most(counts: Value) -> Value:
    return counts.load(I32, _LAYER).greatest()


@operation(types.void)
def _clear(layer: Value) -> None:
    layer.store(layer.load(U16, _LAYER).like(EMPTY))


@operation(types.void)
def _exchange(layer: Value, later: Value) -> None:
    a, b = layer.load(U16, _LAYER), later.load(U16, _LAYER)
    layer.store(a.lower(b))
    later.store(a.upper(b))


@operation(_words)
def _pair_up(layer: Value, covered: Value) -> Value:
    """Turn ends, in the order of their keys, into the left and then the right ends of what they enclose
    beyond `covered`. Returns the right ones."""
    ends = layer.load(U16, _LAYER)
    falling, rising = (ends.shuffle(range(k, _LAYER, 2)) for k in (0, 1))
    layer.store(falling.lower(rising).upper(covered))
    layer.at(_RAYS).store(right := falling.upper(rising))
    return right


@part
def _layer(
    ends: Any, n: int, start: int, blocks: int, gaps: Any, counts: Any, firsts: Any, layers: Any
) -> None:
    """Lay out a mesh's n ends as intervals that are in order and do not overlap.

    They are in the blocks from `start` up to `blocks`. Block b gets the `layers` from `firsts[b]` to the
    next, and the first's is given. `counts` are 0, before and after.
    """
    k = 0
    while k < n:
        counts[ends[k] >> 16] += 1
        k += 1
    block, place = start, firsts[start]
    while block < blocks:
        block, place = block + 1, place + _LAYER * _most(moved(counts, block * _LAYER))
        firsts[block] = place
    k = firsts[start]
    while k < place:
        _clear(moved(layers, k))
        k += _LAYER
    k = 0
    while k < n:
        end = ends[k]
        key = end >> 16
        counts[key] = slot = counts[key] - 1
        layers[firsts[key >> _LAYER_BITS] + slot * _LAYER + (key & _LAYER - 1)] = end
        k += 1
    block = start
    while block < blocks:
        first, stop, covered, g = firsts[block], firsts[block + 1], _nothing(), 0
        while first + gaps[g] * _LAYER < stop:
            g += 1
        while g > 0:
            g, k = g - 1, first
            while k + gaps[g] * _LAYER < stop:
                _exchange(moved(layers, k), moved(layers, k + gaps[g] * _LAYER))
                k += _LAYER
        while first < stop:
            covered = _pair_up(moved(layers, first), covered)
            first += _LAYER
        block += 1


def _sides(layer: Value) -> tuple[Value, Value]:
    return layer.load(U16, _RAYS), layer.at(_RAYS).load(U16, _RAYS)


@operation(_words)
def _add_lengths(total: Value, layer: Value) -> Value:
    left, right = _sides(layer)
    return total + (right - left)


@operation(_words)
def _add_shared(total: Value, layer: Value, other: Value) -> Value:
    (left, right), (other_left, other_right) = _sides(layer), _sides(other)
    return total + right.lower(other_right).beyond(left.upper(other_left))


@operation(types.void)
def _put_lengths(out: Value, total: Value) -> None:
    out.store(total)


@operation(types.int64)
def _real_ends(layer: Value, before: Value, after: Value) -> Value:
    """A bit for each of a layer's ends, which is 0 if there is none, or if it joins a layer beside it.

    `before` and `after` are 0 unless its block has such layers.
    """
    left, right = _sides(layer)
    enters = (left < EMPTY) & ((layer.at(-_RAYS).load(U16, _RAYS) < left) | (before < 1))
    leaves = (right < EMPTY) & ((right < layer.at(_LAYER).load(U16, _RAYS)) | (after < 1))
    return enters.shuffle(range(_LAYER), leaves).bits()


@operation(types.int64)
def _sum_lengths(lengths: Value, most: Value) -> Value:
    """Of up to _LAYER rays."""
    values = lengths.load(U16, _LAYER)
    values = values.where(values.like(range(_LAYER)) < most.to(U16), 0).to(I32)
    return values.total().to(I64)


@part
def _sum_lines(lengths: Any, columns: int, line: int, stop: int, sums: Any) -> None:
    """In one loop, since LLVM would take long to unroll an inner one."""
    k, total = 0, 0
    while line < stop:
        total += _sum_lengths(moved(lengths, line * columns + k), columns - k)
        sums[line], k = total, k + _LAYER
        if k >= columns:
            line, k, total = line + 1, 0, 0


@kernel
def _wind(
    layouts_: Any, met_: Any, met_starts_: Any, lines_: Any, gaps_: Any, counts_: Any, firsts_: Any,
    layers_: Any, lengths_: Any, sums_: Any, ends_: Any, starts_: Any,
) -> None:  # fmt: skip
    """`overlaps` if there are two kinds of `sums`, and otherwise `boundaries`. One kernel compiles sooner."""
    layouts, met_starts, firsts = pointer(layouts_), pointer(met_starts_), pointer(firsts_)
    layers, lengths, ends, kinds = pointer(layers_), pointer(lengths_), pointer(ends_), sums_.shape[1]
    in_both, i, n = moved(lengths, lengths_.shape[1]), 0, 0
    while i < len(layouts_):
        columns, is_second, lines = layouts[4 * i], i & kinds - 1, moved(pointer(lines_), 2 * i)
        low, high = (lines[0], lines[1]) if kinds == 1 else (0, layouts[4 * i + 1])
        block, blocks = columns * low // _RAYS, columns * high // _RAYS + 1
        own, firsts[block] = moved(firsts, is_second * blocks), _LAYER  # a second mesh follows the first
        met, n_met = moved(pointer(met_), met_starts[i]), met_starts[i + 1] - met_starts[i]
        _layer(met, n_met, block, blocks, pointer(gaps_), pointer(counts_), own, layers)
        while block < blocks:
            k, stop, total, shared = own[block], own[block + 1], _nothing(), _nothing()
            while k < stop:
                layer, other = moved(layers, k), firsts[block]
                while is_second and other < firsts[block + 1]:
                    shared, other = _add_shared(shared, layer, moved(layers, other)), other + _LAYER
                real = _real_ends(layer, k - own[block], stop - k - _LAYER) if kinds == 1 else 0
                while real:
                    lane = trailing_zeros(real)
                    key = block * _LAYER + 2 * (lane & _RAYS - 1) + (lane >= _RAYS)
                    ends[n], n, real = key << 16 | layer[lane], n + 1, real & real - 1
                total, k = _add_lengths(total, layer), k + _LAYER
            _put_lengths(moved(lengths, block * _RAYS), total)
            _put_lengths(moved(in_both, block * _RAYS), shared)
            block += 1
        sums = moved(pointer(sums_), i * kinds * sums_.shape[2])
        _sum_lines(lengths, columns, low, high, sums)
        if is_second:
            _sum_lines(in_both, columns, low, high, moved(sums, sums_.shape[2]))
        i += 1
        if kinds == 1:
            pointer(starts_)[i] = n
