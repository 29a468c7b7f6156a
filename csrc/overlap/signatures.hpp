// Lower bounds on Jaccard distances, at a small share of their cost.
//
// A shape's *signature* is its area in each cell. The L1 distance L between two signatures is at most the
// area that lies in just one of the shapes, so their Jaccard distance is at least 2L / (|a| + |b| + L).
//
// Each area is kept as a 16-bit *value*. It is first clamped, which can only lessen a difference. It is then
// rounded, and all of a shape's rounding is taken off the *total* of its values, which leaves its *sum*. So L
// is at least sum(a) + sum(b) - 2 Σ min(a, b), for every pair.
//
// The minima are added in 16 bits, which wrap around. But they add up to no more than either total, so the
// highest number up to that with the same low bits is at least as much. It is nearly always the very number.
//
// Most pairs need less than that. A minimum is at most either of its terms, so in each cell we may take a's
// or b's. For two *blocks* of 32 like shapes, we take that of the block with less area there. The bound is
// then a number for the row plus a number for the column, and 64 sums stand in for 1,024.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "cells.hpp"
#include "scans.hpp"
#include "signature_block.hpp"

namespace shapebench {

// A value's unit is 2 to this power: the least at which areas are seldom clamped, and the minima of a pair
// seldom fall 2^16 short of the lesser total.
inline int unit_exponent(const Cells& cells, const SpanGroups& a, const SpanGroups& b) {
    const double n = 2 * cells.samples * at_once;
    std::vector<double> sums(cells.size()), squares(cells.size());
    std::vector<std::int32_t> areas;
    for (int s = 0; s < 2 * cells.samples; ++s) {
        const SpanGroups& spans = s % 2 ? a : b;
        cells.areas(spans, cells.sample(spans, s / 2), areas);
        for (std::size_t k = 0; k < areas.size(); ++k)
            sums[k / at_once] += areas[k], squares[k / at_once] += double(areas[k]) * areas[k];
    }
    double largest = 0, shortfall = 0;
    for (int c = 0; c < cells.size(); ++c) {
        const double mean = sums[c] / n, deviation = std::sqrt(greater(squares[c] / n - mean * mean, 0.0));
        largest = greater(largest, mean + 8 * deviation), shortfall += 2.5 * deviation;
    }
    return std::clamp(int(std::ceil(std::log2(greater(largest, shortfall) + 1))) - 16, 0, 15);
}

// A set's signatures, shape by shape.
struct Signatures {
    static constexpr int most_cells = 8192;  // so that no 32-bit sum of values overflows

    const int n, cells;  // an empty cell may make their number even
    std::vector<Word> values;
    std::vector<Summary> summaries;

    Signatures(const SpanGroups& spans, const Cells& division, int exponent)
        : n(spans.n), cells((division.size() + 1) / 2 * 2), values(std::size_t(n) * cells), summaries(n) {
        std::vector<std::int32_t> areas;
        for (int first = 0; first < n; first += at_once) {
            const int count = lesser(at_once, n - first);
            std::int32_t totals[at_once] = {}, roundings[at_once] = {};
            division.areas(spans, first, areas), areas.resize(cells * at_once);
            with_scans([&](auto s) { s.to_values(areas.data(), cells, exponent, totals, roundings); });
            for (int k = 0; k < count; ++k) {
                Word* const own = &values[std::size_t(first + k) * cells];
                for (int c = 0; c < cells; ++c) own[c] = Word(areas[c * at_once + k]);
                // A shape with no area is at distance 1 from all, so it may as well have a little.
                const float area = float(greater(spans.areas[first + k], 1)) / float(1 << exponent);
                const std::int32_t rounding = (roundings[k] + (1 << exponent) - 1) >> exponent;
                summaries[first + k] = {totals[k], totals[k] - rounding, area};
            }
        }
    }

    const Word* of(std::ptrdiff_t shape) const { return &values[shape * cells]; }
};

// Those of some of the shapes, in blocks. `all` must outlive them.
class SignatureBlocks {
public:
    SignatureBlocks(const Signatures& all, const std::int64_t* chosen, int count)
        : n_in_set(all.n),
          summaries_((count + at_once - 1) / at_once),
          shapes_(summaries_.size() * at_once),
          view_{all.values.data(), nullptr, summaries_.data(), shapes_.data(), count, all.cells},
          words_(summaries_.size() * view_.block_size() + at_once) {
        for (std::size_t k = 0; k < shapes_.size(); ++k) {
            shapes_[k] = std::int32_t(chosen[lesser<std::size_t>(k, count - 1)]);
            summaries_[k / at_once].set(k % at_once, all.summaries[shapes_[k]]);
        }
        // From the first cache line on, so that no vector load straddles two.
        Word* block = words_.data() + -reinterpret_cast<std::uintptr_t>(words_.data()) % 64 / sizeof(Word);
        view_.by_block = block;
        for (int first = 0; first < count; first += at_once, block += view_.block_size())
            lay_out(all, &shapes_[first], block);
    }
    SignatureBlocks(const SignatureBlocks&) = delete;

    const SignatureView& view() const { return view_; }
    int padded_size() const { return int(shapes_.size()); }

    const int n_in_set;

private:
    void lay_out(const Signatures& all, const std::int32_t* shapes, Word* values) const {
        const int cells = all.cells;
        Word *const means = values + cells * at_once, *const maxima = means + view_.padded_cells();
        std::vector<std::int32_t> sums(cells);
        for (int k = 0; k < at_once; ++k) {
            const Word* own = all.of(shapes[k]);
            for (int c = 0; c < cells; c += 2)
                std::memcpy(values + c * at_once + 2 * k, own + c, 2 * sizeof(Word));
            for (int c = 0; c < cells; ++c) sums[c] += own[c], maxima[c] = greater(maxima[c], own[c]);
        }
        for (int c = 0; c < cells; ++c) means[c] = Word(sums[c] / at_once);
    }

    std::vector<Summaries> summaries_;
    std::vector<std::int32_t> shapes_;
    SignatureView view_;
    std::vector<Word> words_;
};

}  // namespace shapebench
