// Making one span of spans that touch.
//
// The staging gives a row a span for every two crossings of the boundary. A polygon that winds over itself
// has many more crossings than its region has sides, and the overlap kernel's work grows as their square.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "common/numbers.hpp"
#include "span_groups.hpp"

namespace shapebench {

// Rewrites the items, the hulls and the offsets of one group, in place.
inline void merge_touching(Word* items, Word* hulls, std::int64_t* offsets, int rows, int lanes) {
    constexpr Word empty = 0xFFFF;
    const std::ptrdiff_t size = 2 * lanes;
    std::vector<Word> merged;
    std::int64_t kept = offsets[0];
    for (int row = 0; row < rows; ++row) {
        const Word* const given = items + offsets[row] * size;
        const int depth = int(offsets[row + 1] - offsets[row]);
        merged.assign((depth + 1) * size, 0);
        for (int item = 0; item < depth; ++item) std::fill_n(&merged[item * size], lanes, empty);
        int deepest = 0;
        for (int lane = 0; lane < lanes; ++lane) {
            int last = -1, reach = -1;
            for (int item = 0; item < depth; ++item) {
                const Word left = given[item * size + lane], right = given[item * size + lanes + lane];
                const bool real = left < right, starts = real & (left > reach);
                last += starts, reach = real ? right : reach;
                merged[(starts ? last : depth) * size + lane] =
                    left;  // the spare item takes what is not wanted
                merged[(real ? last : depth) * size + lanes + lane] = right;
            }
            deepest = greater(deepest, last + 1);
        }
        // The staging's own order gives narrower hulls, so it stays unless items are saved.
        std::memmove(items + kept * size, deepest < depth ? merged.data() : given,
                     deepest * size * sizeof(Word));
        offsets[row] = kept;
        for (const std::int64_t end = kept + deepest; kept < end; ++kept) {
            const Word* const item = items + kept * size;
            hulls[2 * kept] = *std::min_element(item, item + lanes);
            hulls[2 * kept + 1] = *std::max_element(item + lanes, item + size);
        }
    }
    offsets[rows] = kept;
}

}  // namespace shapebench
