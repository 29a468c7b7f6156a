// How the scans see the signatures of signatures.hpp, and what they find.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "span_groups.hpp"

namespace shapebench {

struct Summary {
    std::int32_t total, sum;
    float area;  // in the values' unit
};

// Those of 32 shapes.
struct alignas(64) Summaries {
    std::int32_t totals[at_once], sums[at_once];
    float areas[at_once];

    Summary operator[](int k) const { return {totals[k], sums[k], areas[k]}; }
    void set(int k, const Summary& own) { totals[k] = own.total, sums[k] = own.sum, areas[k] = own.area; }
};

// The signatures of 32 shapes. The last block of a set is filled up with copies of its last shape.
struct SignatureBlock {
    const Word* values;          // for each two cells, the two values of one shape after another
    const Word *means, *maxima;  // of each cell, and then zeros
    const Summaries& each;
};

// Some n `shapes` of a set.
struct SignatureView {
    const Word *by_shape, *by_block;  // the first has the whole set
    const Summaries* summaries;
    const std::int32_t* shapes;
    int n, cells;

    int padded_cells() const { return (cells + at_once - 1) / at_once * at_once; }
    std::size_t block_size() const { return std::size_t(cells) * at_once + 2 * padded_cells(); }

    SignatureBlock block_of(unsigned k) const {
        const Word *values = by_block + k / at_once * block_size(), *means = values + cells * at_once;
        return {values, means, means + padded_cells(), summaries[k / at_once]};
    }
};

struct Hit {
    std::int32_t column;
    Word row, bound;
};

// A pair meets it, and is a *hit*, if its bound plus its column's price is below its row's limit.
struct Condition {
    std::vector<std::int32_t> limits;  // for whole blocks
    const std::int32_t* prices;
    std::vector<Hit> hits;
};

}  // namespace shapebench
