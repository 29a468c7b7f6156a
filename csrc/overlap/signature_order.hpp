// An order in which each block of 32 shapes has like signatures, so that its bound is tight.
//
// It is that of a tree which halves the shapes across the direction in which they vary most.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "common/interrupt.hpp"
#include "signatures.hpp"

namespace shapebench {

class SignatureOrder {
public:
    SignatureOrder(const Signatures& signatures, Interrupt& interrupt)
        : signatures_(signatures), interrupt_(interrupt), cells_(signatures.cells), keyed_(signatures.n) {
        for (int k = 0; k < signatures.n; ++k) keyed_[k].second = k;
        split(keyed_.data(), signatures.n);
    }

    std::vector<int> indices() const {
        std::vector<int> order;
        for (const Keyed& entry : keyed_) order.push_back(entry.second);
        return order;
    }

private:
    using Keyed = std::pair<std::int32_t, int>;  // a place along the direction, and the shape
    static constexpr int probes = 48, steps = 3;

    void split(Keyed* part, int n) {
        if (n <= at_once) return;
        const std::vector<std::int16_t> direction = main_direction(part, n);
        std::uint32_t origin = 0;
        for (int k = 0; k < n; ++k) {
            const Word* values = signatures_.of(part[k].second);
            std::uint32_t place = 0;  // it may wrap around, but its distance from the first seldom does
            for (int c = 0; c < cells_; ++c) place += std::uint32_t(values[c] * direction[c]);
            if (k == 0) origin = place;
            part[k].first = std::int32_t(place - origin);
        }
        interrupt_.after(std::size_t(n) * cells_);
        const int half = (n / at_once + 1) / 2 * at_once;
        std::nth_element(part, part + half, part + n);
        split(part, half), split(part + half, n - half);
    }

    // By a few steps of the power method, on a few of the shapes. Its largest entry is 2^10.
    std::vector<std::int16_t> main_direction(const Keyed* part, int n) const {
        const int count = lesser(n, probes);
        std::vector<float> centred(std::size_t(count) * cells_), mean(cells_), next(cells_);
        for (int k = 0; k < count; ++k) {
            const Word* values = signatures_.of(part[std::int64_t(k) * n / count].second);
            for (int c = 0; c < cells_; ++c) mean[c] += centred[k * cells_ + c] = values[c];
        }
        for (int k = 0; k < count; ++k)
            for (int c = 0; c < cells_; ++c) centred[k * cells_ + c] -= mean[c] / count;
        std::vector<float> direction(centred.begin(), centred.begin() + cells_);
        for (int step = 0; step < steps; ++step) {
            std::fill(next.begin(), next.end(), 0.0f);
            for (int k = 0; k < count; ++k) {
                const float* own = &centred[k * cells_];
                const float along = std::inner_product(own, own + cells_, direction.begin(), 0.0f);
                for (int c = 0; c < cells_; ++c) next[c] += along * own[c];
            }
            float largest = 1e-9f;
            for (const float entry : next) largest = greater(largest, std::abs(entry));
            for (int c = 0; c < cells_; ++c) direction[c] = next[c] / largest * 1024;
        }
        return {direction.begin(), direction.end()};
    }

    const Signatures& signatures_;
    Interrupt& interrupt_;
    const int cells_;
    std::vector<Keyed> keyed_;
};

}  // namespace shapebench
