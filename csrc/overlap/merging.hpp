// Making one span of spans that touch.
//
// The staging gives a row a span for every two crossings of the boundary. A polygon that winds over itself
// has many more crossings than its region has sides, and the overlap kernel's work grows as their square.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "common/numbers.hpp"
#include "scans.hpp"
#include "span_groups.hpp"

namespace shapebench {

// Rewrites the items, the hulls and the offsets of one group, in place. Adds to `counts` how many spans each
// shape had.
inline void merge_touching(Word* items, Word* hulls, std::int64_t* offsets, int rows, int lanes,
                           std::int32_t* counts) {
    const std::ptrdiff_t size = 2 * lanes;
    std::vector<Word> merged;
    std::int64_t kept = offsets[0];
    for (int row = 0; row < rows; ++row) {
        const Word* const given = items + offsets[row] * size;
        const int depth = int(offsets[row + 1] - offsets[row]);
        with_scans([&](auto s) { s.count_spans(given, depth, lanes, counts); });
        merged.resize(greater<std::size_t>(merged.size(), depth * size));
        const int deepest =
            with_scans([&](auto s) { return s.merge_row(given, depth, lanes, merged.data()); });
        // The staging's own order gives narrower hulls, so it stays unless items are saved.
        std::memmove(items + kept * size, deepest < depth ? merged.data() : given,
                     deepest * size * sizeof(Word));
        with_scans([&](auto s) { s.find_hulls(items + kept * size, deepest, lanes, hulls + 2 * kept); });
        offsets[row] = kept, kept += deepest;
    }
    offsets[rows] = kept;
}

}  // namespace shapebench
