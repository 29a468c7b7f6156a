// An order in which like shapes are neighbours. The overlap kernel does the work of the most intricate shape
// in each tile, so it is quicker on tiles of like shapes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace shapebench {

// A few of a shape's coordinates. The order helps where those correspond, and does no harm where they do not.
using Features = std::array<double, 16>;

// A k-d tree's leaves.
class LocalityOrder {
public:
    LocalityOrder(const Features* features, std::size_t n)
        : features_(features), order_(n), sorted_(n), buckets_(n) {
        std::iota(order_.begin(), order_.end(), 0);
        split(order_.data(), n);
    }

    const std::vector<std::size_t>& indices() const { return order_; }

private:
    static constexpr std::size_t leaf = 8, probes = 16, most_buckets = 64;

    // The first part's size is a power of two, so that tiles and groups are whole subtrees.
    void split(std::size_t* order, std::size_t n) {
        if (n <= leaf) return;
        const std::size_t step = n / probes + 1;
        Features low = features_[order[0]], high = low, spread{};
        for (std::size_t k = step; k < n; k += step) {
            const Features &p = features_[order[k]], &q = features_[order[k - step]];
            for (std::size_t f = 0; f < p.size(); ++f) {
                spread[f] += std::abs(p[f] - q[f]);
                low[f] = std::min(low[f], p[f]), high[f] = std::max(high[f], p[f]);
            }
        }
        const std::size_t widest = std::max_element(spread.begin(), spread.end()) - spread.begin();
        sort_roughly(order, n, widest, low[widest], high[widest]);
        std::size_t half = leaf;
        while (2 * half < n) half *= 2;
        split(order, half), split(order + half, n - half);
    }

    // A counting sort, which has no branch to mispredict. NaN goes first.
    void sort_roughly(std::size_t* order, std::size_t n, std::size_t feature, double low, double high) {
        const std::size_t count = std::min(n, most_buckets);
        const double scale = count / (high - low), last = count - 1.0;
        std::size_t starts[most_buckets + 1] = {};
        for (std::size_t k = 0; k < n; ++k) {
            const double place = (features_[order[k]][feature] - low) * scale;
            buckets_[k] = static_cast<std::uint8_t>(std::min(last, std::max(0.0, place)));
            ++starts[buckets_[k] + 1];
        }
        std::partial_sum(starts, starts + count, starts);
        for (std::size_t k = 0; k < n; ++k) sorted_[starts[buckets_[k]]++] = order[k];
        std::copy_n(sorted_.begin(), n, order);
    }

    const Features* features_;
    std::vector<std::size_t> order_, sorted_;
    std::vector<std::uint8_t> buckets_;
};

}  // namespace shapebench
