// The spans of a set, as overlap/spans.py stores them: with shapes side by side.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shapebench {

using Word = std::uint16_t;
constexpr int at_once = 32;  // shapes, or rows, that a scan takes at once

constexpr int layer_size = 2 * at_once;  // see shape_spans.hpp

// The spans of 32 shapes. Row r has the items from `offsets[r]` to the next offset.
struct SpanLanes {
    const Word* items;
    const std::int64_t* offsets;
    int lanes;  // of the whole group

    const Word* lefts(std::int64_t item) const { return items + 2 * lanes * item; }
    const Word* rights(std::int64_t item) const { return lefts(item) + lanes; }
};

struct SpanGroups {
    const Word *items, *hulls;
    const std::int64_t* offsets;
    const std::int32_t* areas;
    int n, rows, lanes;

    // Those from shape `first` on, which is a multiple of 32.
    SpanLanes from(int first) const {
        return {items + first % lanes, offsets + std::ptrdiff_t(first / lanes) * (rows + 1), lanes};
    }
};

}  // namespace shapebench
