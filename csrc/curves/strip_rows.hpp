// The spans of a few shapes, as overlap/spans.py stores them, and what risk.hpp measures on them.
#pragma once

#include <cstdint>

namespace shapebench {

// Row r has the items from `offsets[r]` to the next offset, and is `heights[r]` levels high. An item holds
// a span of each shape of a group: `lanes` left ends, then as many right ends. An end is x times the height.
struct StripRows {
    static constexpr int shapes = 32;  // that are read at once, from the lane that `items` points to

    const std::uint16_t* items;
    const std::uint16_t* hulls;  // each item's least left end and greatest right end
    const std::int64_t* offsets;
    const int* heights;
    int rows, lanes;
};

// For each shape: the sum of its jumps, that of the cubes of their areas, and its number of spans.
struct Jumps {
    float total[StripRows::shapes] = {}, cubes[StripRows::shapes] = {}, spans[StripRows::shapes] = {};
};

}  // namespace shapebench
