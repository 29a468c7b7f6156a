// Choosing the *cells* of a signature.
//
// Any division of the raster gives a true bound. It is loose where a cell holds both area that only one shape
// has and area that only the other has, as happens when it spans two walls. So each *band* of neighbouring
// rows is first cut finely, and neighbouring cells are then merged where that loses least on sample pairs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "scans.hpp"
#include "span_groups.hpp"

namespace shapebench {

class Cells {
public:
    const int samples;  // runs of 32 shapes of each set. Where none has area, a band becomes one cell.

    // About `wanted` cells. Row r lies in band `bands[r]`, and its ends are x times `heights[r]`.
    Cells(const SpanGroups& a, const SpanGroups& b, std::vector<int> bands, std::vector<int> heights,
          int wanted)
        : samples(std::clamp(a.n / 512, 2, 32)), bands_(std::move(bands)), heights_(std::move(heights)) {
        cut_finely(a, b, wanted);
        std::vector<Differences> differences(cuts_.size(), Differences(samples * at_once));
        std::vector<std::int32_t> own, other;
        for (int s = 0; s < samples; ++s) {
            areas(a, sample(a, s), own), areas(b, sample(b, samples - 1 - s), other);
            for (std::size_t k = 0; k < own.size(); ++k)
                differences[k / at_once][s * at_once + k % at_once] = float(own[k] - other[k]);
        }
        std::vector<float> worths(cuts_.size(), INFINITY);
        for (std::size_t band = 0; band + 1 < firsts_.size(); ++band)
            rate_cuts(&differences[firsts_[band]], &worths[firsts_[band]]);
        keep_best(worths, wanted);
    }

    int size() const { return int(cuts_.size()); }

    // Sets `out[c * 32 + k]` to the area of shape `first + k` in cell c.
    void areas(const SpanGroups& spans, int first, std::vector<std::int32_t>& out) const {
        out.assign(cuts_.size() * at_once, 0);
        const SpanLanes lanes = spans.from(first);
        with_scans([&](auto scans) {
            for (int row = 0; row < spans.rows; ++row) {
                if (lanes.offsets[row] == lanes.offsets[row + 1]) continue;
                const int begin = firsts_[bands_[row]], count = firsts_[bands_[row] + 1] - begin;
                scans.add_areas_before(lanes, row, heights_[row], &cuts_[begin], count,
                                       &out[begin * at_once]);
            }
        });
        for (std::size_t band = 0; band + 1 < firsts_.size(); ++band)
            for (int k = firsts_[band + 1] * at_once - 1; k >= (firsts_[band] + 1) * at_once; --k)
                out[k] -= out[k - at_once];
    }

    // The first shape of the `s`-th sample. They are from all over a set.
    int sample(const SpanGroups& spans, int s) const {
        return spans.n / at_once * (2 * s + 1) / (2 * samples) * at_once;
    }

private:
    static constexpr int far_right = 0xFFFF;
    using Differences = std::vector<float>;  // of one cell's area, in each sample pair

    void cut_finely(const SpanGroups& a, const SpanGroups& b, int wanted) {
        const int n_bands = *std::max_element(bands_.begin(), bands_.end()) + 1;
        fine_ = greater(fine_, 2 * wanted / n_bands);
        std::vector<int> lows(n_bands, far_right), highs(n_bands, 0);
        for (const SpanGroups* spans : {&a, &b}) {
            for (int s = 0; s < samples; ++s) {
                const std::int64_t* offsets = spans->from(sample(*spans, s)).offsets;
                for (int row = 0; row < spans->rows; ++row) {
                    for (std::int64_t item = offsets[row]; item < offsets[row + 1]; ++item) {
                        const int band = bands_[row];
                        lows[band] = lesser(lows[band], spans->hulls[2 * item] / heights_[row]);
                        highs[band] = greater(highs[band], spans->hulls[2 * item + 1] / heights_[row]);
                    }
                }
            }
        }
        for (int band = 0; band < n_bands; ++band) {
            firsts_.push_back(size());
            const int extent = greater(highs[band] - lows[band], 0);
            for (int k = 1; k < fine_; ++k) cuts_.push_back(lows[band] + extent * k / fine_);
            cuts_.push_back(far_right);
        }
        firsts_.push_back(size());
    }

    // Merges a band's cells into one, the cheapest first. A cut's *worth* is the most that has been lost in
    // one merger by the time that it goes.
    void rate_cuts(Differences* cells, float* worths) const {
        const auto loss = [&](int i, int j) {
            float sums[8] = {};  // apart, so that the compiler may vectorise
            for (std::size_t k = 0; k < cells[i].size(); k += 8)
                for (int l = 0; l < 8; ++l)
                    sums[l] += std::abs(cells[i][k + l]) + std::abs(cells[j][k + l]) -
                               std::abs(cells[i][k + l] + cells[j][k + l]);
            return std::accumulate(sums, sums + 8, 0.0f);
        };
        std::vector<int> left(fine_);
        std::vector<float> losses(fine_ - 1);
        std::iota(left.begin(), left.end(), 0);
        for (int k = 0; k + 1 < fine_; ++k) losses[k] = loss(k, k + 1);
        for (float most = 0; !losses.empty();) {
            const std::size_t k = std::min_element(losses.begin(), losses.end()) - losses.begin();
            worths[left[k]] = most = greater(most, losses[k]);
            for (std::size_t s = 0; s < cells->size(); ++s) cells[left[k + 1]][s] += cells[left[k]][s];
            left.erase(left.begin() + k), losses.erase(losses.begin() + k);
            if (k > 0) losses[k - 1] = loss(left[k - 1], left[k]);
            if (k < losses.size()) losses[k] = loss(left[k], left[k + 1]);
        }
    }

    void keep_best(const std::vector<float>& worths, int wanted) {
        std::vector<float> falling = worths;
        const auto missed = falling.begin() + lesser(wanted, size() - 1);
        std::nth_element(falling.begin(), missed, falling.end(), std::greater<>());
        int kept = 0;
        for (int c = 0, n = size(); c < n; ++c) {
            if (c % fine_ == 0) firsts_[c / fine_] = kept;
            if (worths[c] > *missed || c % fine_ == fine_ - 1) cuts_[kept++] = cuts_[c];
        }
        cuts_.resize(firsts_.back() = kept);
    }

    int fine_ = 16;  // cells in each band before any are merged: at least twice as many as stay
    std::vector<int> bands_, heights_;
    std::vector<int> cuts_;    // the x at which each cell ends
    std::vector<int> firsts_;  // each band's first cell
};

}  // namespace shapebench
