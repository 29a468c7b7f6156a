"""The non-zero rule along rays: from the ends where they meet closed meshes, to what is inside.

Sort a ray's rising ends and its falling ones apart, and the inside is the union of the intervals between the
s-th of each. That is free of branches, so a *block* of neighbouring rays is done at once. A block has as many
*layers* as its busiest ray has rising ends, and a layer holds one interval for each of its rays.
"""

from typing import Any

import numpy as np
from numba import types

from ..._types import Floats
from ...overlap.kernels import EMPTY
from ...overlap.kernels.compilation import kernel, part
from ...overlap.kernels.vectors import (
    I32,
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
        self._counts, self._lengths = (
            np.zeros(blocks * _LAYER, np.int32),
            np.empty(blocks * _LAYER, np.uint16),
        )
        self._firsts, self._layers = np.empty(2 * (blocks + 1), np.int64), np.empty(0, np.uint16)

    def _scratch(self, hits: Hits) -> tuple[Any, ...]:
        """At worst two ends have a layer to themselves. Memory that is never touched costs nothing."""
        if len(self._layers) < (most := (int(hits.starts[-1]) // 2 + 2) * _LAYER):
            self._layers = np.empty(most + most // 2, np.uint16)
        return _GAPS, self._counts, self._firsts, self._layers, self._lengths

    def boundaries(self, hits: Hits, sums: Floats) -> Hits:
        """Those ends where a ray enters a mesh's region or leaves it. A crumpled mesh has far fewer of them.

        Each ray's are in order of depth, and leaving counts as rising. `sums[k, line]` is set to the length
        that is inside the k-th mesh.
        """
        ends, starts = np.empty(hits.starts[-1], np.int64), np.zeros_like(hits.starts)
        given = hits.layouts, hits.ends, hits.starts
        _boundaries(*given, *self._scratch(hits), ends, starts, sums)
        return hits._replace(ends=ends, starts=starts)

    def overlaps(self, hits: Hits, sums: Floats) -> None:
        """Of pairs of neighbouring meshes, each pair on one grid. `sums[k, :, line]` is set to the length
        that is inside just one mesh of the k-th pair, and to that which is inside either."""
        _overlaps(hits.layouts, hits.ends, hits.starts, *self._scratch(hits), sums)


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
def _layer(ends: Any, n: int, blocks: int, gaps: Any, counts: Any, firsts: Any, layers: Any) -> None:
    """Lay out a mesh's n ends as intervals that are in order and do not overlap.

    Block b gets the `layers` from `firsts[b]` to the next; `firsts[0]` is given. `counts` are 0, before and
    after.
    """
    k = 0
    while k < n:
        counts[ends[k] >> 16] += 1
        k += 1
    block, place = 0, firsts[0]
    while block < blocks:
        block, place = block + 1, place + _LAYER * _most(moved(counts, block * _LAYER))
        firsts[block] = place
    k = firsts[0]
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
    block = 0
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


@operation(types.void)
def _put_overlaps(in_one: Value, in_either: Value, total: Value, shared: Value) -> None:
    """`total` may have wrapped round, but these do not."""
    in_one.store(total - shared - shared)
    in_either.store(total - shared)


@operation(types.int64)
def _real_ends(layer: Value, before: Value, after: Value) -> Value:
    """A bit for each of a layer's ends, which is 0 if there is none, or if it joins a layer beside it.

    `before` and `after` are 0 unless its block has such layers.
    """
    left, right = _sides(layer)
    enters = (left < EMPTY) & ((layer.at(-_RAYS).load(U16, _RAYS) < left) | (before < 1))
    leaves = (right < EMPTY) & ((right < layer.at(_LAYER).load(U16, _RAYS)) | (after < 1))
    return enters.shuffle(range(_LAYER), leaves).bits()


@part
def _sum_lines(lengths: Any, columns: int, lines: int, sums: Any) -> None:
    line = 0
    while line < lines:
        total, k = 0, 0
        while k < columns:
            total, k = total + lengths[k], k + 1
        sums[line], lengths, line = total, moved(lengths, columns), line + 1


@kernel
def _boundaries(
    layouts_: Any, met_: Any, met_starts_: Any, gaps_: Any, counts_: Any, firsts_: Any, layers_: Any,
    lengths_: Any, ends_: Any, starts_: Any, sums_: Any,
) -> None:  # fmt: skip
    layouts, met_starts, firsts = pointer(layouts_), pointer(met_starts_), pointer(firsts_)
    layers, lengths, ends, i, n = pointer(layers_), pointer(lengths_), pointer(ends_), 0, 0
    while i < len(layouts_):
        columns, lines, met = layouts[4 * i], layouts[4 * i + 1], moved(pointer(met_), met_starts[i])
        blocks, block, firsts[0] = columns * lines // _RAYS + 1, 0, _LAYER
        _layer(
            met, met_starts[i + 1] - met_starts[i], blocks, pointer(gaps_), pointer(counts_), firsts, layers
        )
        while block < blocks:
            k, stop, total = firsts[block], firsts[block + 1], _nothing()
            while k < stop:
                layer = moved(layers, k)
                real = _real_ends(layer, k - firsts[block], stop - k - _LAYER)
                while real:
                    lane = trailing_zeros(real)
                    key = block * _LAYER + 2 * (lane & _RAYS - 1) + (lane >= _RAYS)
                    ends[n], n, real = key << 16 | layer[lane], n + 1, real & real - 1
                total, k = _add_lengths(total, layer), k + _LAYER
            _put_lengths(moved(lengths, block * _RAYS), total)
            block += 1
        _sum_lines(lengths, columns, lines, moved(pointer(sums_), i * sums_.shape[1]))
        pointer(starts_)[i + 1], i = n, i + 1


@kernel
def _overlaps(
    layouts_: Any, ends_: Any, starts_: Any, gaps_: Any, counts_: Any, firsts_: Any, layers_: Any,
    lengths_: Any, sums_: Any,
) -> None:  # fmt: skip
    layouts, starts, firsts, layers = pointer(layouts_), pointer(starts_), pointer(firsts_), pointer(layers_)
    in_one, in_either = pointer(lengths_), moved(pointer(lengths_), len(lengths_) // 2)
    i, firsts[0] = 0, 0
    while i < len(layouts_):
        columns, lines, ends = layouts[4 * i], layouts[4 * i + 1], moved(pointer(ends_), starts[i])
        blocks, block = columns * lines // _RAYS + 1, 0
        own = moved(firsts, i % 2 * blocks)  # the second mesh's layers follow the first's
        _layer(ends, starts[i + 1] - starts[i], blocks, pointer(gaps_), pointer(counts_), own, layers)
        i += 1
        if i % 2:
            continue
        while block < blocks:
            k, total, shared = firsts[block], _nothing(), _nothing()
            while k < firsts[block + 1]:
                total, k = _add_lengths(total, moved(layers, k)), k + _LAYER
            other = own[block]
            while other < own[block + 1]:
                total, k = _add_lengths(total, moved(layers, other)), firsts[block]
                while k < firsts[block + 1]:
                    shared, k = _add_shared(shared, moved(layers, k), moved(layers, other)), k + _LAYER
                other += _LAYER
            _put_overlaps(moved(in_one, block * _RAYS), moved(in_either, block * _RAYS), total, shared)
            block += 1
        _sum_lines(in_one, columns, lines, moved(pointer(sums_), (i - 2) * sums_.shape[2]))
        _sum_lines(in_either, columns, lines, moved(pointer(sums_), (i - 1) * sums_.shape[2]))
