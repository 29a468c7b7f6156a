// Lower bounds on Jaccard distances, at a small share of their cost.
//
// A shape's *signature* is its area in each cell. The L1 distance L between two signatures is at most the
// area that lies in just one of the shapes, so their Jaccard distance is at least 2L / (|a| + |b| + L).
//
// Each area is kept in a byte, since processors sum the differences of bytes in one instruction. It is first
// clamped to a range about the cell's mean, which can only lessen a difference. It is then rounded, and each
// shape's total *rounding* is taken off L. So the bound holds for every pair.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "cells.hpp"
#include "scans.hpp"
#include "signature_block.hpp"

namespace shapebench {

// A byte stands for the area `lows[cell] + unit × byte`. The bytes span seven standard deviations of all
// but the most variable tenth of the cells.
struct ByteScale {
    std::vector<std::int32_t> lows;
    float unit;

    ByteScale(const Cells& cells, const SpanGroups& a, const SpanGroups& b) {
        constexpr int samples = 4;
        constexpr double deviations = 7, n = 2 * samples * at_once;
        std::vector<double> sums(cells.size()), squares(cells.size());
        std::vector<std::int32_t> areas;
        for (int s = 0; s < 2 * samples; ++s) {
            const SpanGroups& spans = s % 2 ? a : b;
            cells.areas(spans, Cells::sample(spans, s / 2, samples), areas);
            for (int c = 0; c < cells.size(); ++c)
                for (int k = 0; k < at_once; ++k) {
                    const double area = areas[c * at_once + k];
                    sums[c] += area, squares[c] += area * area;
                }
        }
        for (int c = 0; c < cells.size(); ++c) squares[c] = (squares[c] - sums[c] * sums[c] / n) / n;
        const auto wide = squares.begin() + squares.size() * 9 / 10;
        std::nth_element(squares.begin(), wide, squares.end());
        unit = float(greater(std::ceil(deviations * std::sqrt(greater(*wide, 0.0)) / 255), 1.0));
        for (const double sum : sums) lows.push_back(std::int32_t(greater(sum / n - 128.0 * unit, 0.0)));
    }
};

class Signatures {
public:
    Signatures(const SpanGroups& spans, const Cells& cells, const ByteScale& scale)
        : Signatures(spans.n, (cells.size() + 7) / 8) {
        std::vector<std::int32_t> areas;
        for (int first = 0; first < n; first += at_once) {
            cells.areas(spans, first, areas);
            for (int word = 0; word < words_; ++word) {
                std::uint64_t packed[at_once];
                const int c = 8 * word, count = lesser(8, cells.size() - c);
                with_scans([&](auto scans) {
                    scans.to_bytes(&areas[c * at_once], &scale.lows[c], count, scale.unit, packed,
                                   &roundings_[first]);
                });
                for (int k = 0; k < at_once; ++k)
                    bytes_[skip() + SignatureView::place(first + k, word, words_)] = packed[k];
            }
        }
        // A shape with no area is at distance 1 from all, so it may as well have a little.
        for (std::size_t k = 0; k < areas_.size(); ++k) areas_[k] = greater(spans.areas[k], 1) / scale.unit;
    }

    // Those of some of the shapes.
    Signatures(const Signatures& all, const std::int64_t* chosen, int count) : Signatures(count, all.words_) {
        const SignatureView from = all.view();
        for (int k = 0; k < count; ++k) {
            areas_[k] = from.areas[chosen[k]], roundings_[k] = from.roundings[chosen[k]];
            for (int word = 0; word < words_; ++word)
                bytes_[skip() + from.place(k, word, words_)] =
                    from.bytes[from.place(int(chosen[k]), word, words_)];
        }
    }
    Signatures(const Signatures&) = delete;

    SignatureView view() const { return {bytes_.data() + skip(), areas_.data(), roundings_.data(), words_}; }

    const int n;

private:
    Signatures(int count, int words)
        : n(count),
          words_(words),
          areas_((n + at_once - 1) / at_once * at_once, 1),
          roundings_(areas_.size()),
          bytes_(areas_.size() * words_ + 8) {}

    // To the first cache line, so that no vector load straddles two.
    std::size_t skip() const { return -reinterpret_cast<std::uintptr_t>(bytes_.data()) % 64 / 8; }

    const int words_;
    std::vector<float> areas_, roundings_;
    std::vector<std::uint64_t> bytes_;
};

}  // namespace shapebench
