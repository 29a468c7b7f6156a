// Finding about so many of the least values in a row, without sorting it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "scans.hpp"

namespace shapebench {

// The values are `cost[k] + price[k]`.
struct RowOfValues {
    const std::uint16_t* cost;
    const std::int32_t* price;
    int n;
    int seed;  // rows that are alike take different ones of their tied values

    std::int32_t operator[](int k) const { return cost[k] + price[k]; }

    // A value that about `wanted` lie below. A sample is dealt into lanes, and this is one of their minima.
    std::int32_t threshold(int wanted) const {
        constexpr int lanes = 32;
        if (n <= wanted || n < lanes) return unreachable<std::int32_t>;
        const int stride = lesser(wanted / lanes, n / (4 * lanes)) | 1;
        std::int32_t minima[lanes];
        std::fill_n(minima, lanes, unreachable<std::int32_t>);
        with_scans([&](auto scans) { scans.deal(cost, price, seed % stride, n, stride, minima); });
        const int rank = lesser(int(lanes * (1 - std::exp(-1.0 * wanted / stride / lanes))), lanes - 1);
        return with_scans([&](auto scans) { return scans.ranked(minima, rank); });
    }

    // Lists the places of all values below `limit`, and returns how many. `places` needs room for n.
    int below(std::int32_t limit, std::int32_t* places) const {
        return with_scans([&](auto scans) { return scans.collect(cost, price, n, limit, places); });
    }

    std::int32_t least() const {
        return with_scans([&](auto scans) { return scans.least_value(cost, price, n); });
    }

    // Adds places whose value equals `limit`, until there are `wanted`.
    int with_ties(std::int32_t limit, std::int32_t* places, int count, int wanted) const {
        for (int k = 0, at = int(std::int64_t(seed) * 40503 % greater(n, 1)); k < n && count < wanted; ++k) {
            if ((*this)[at] == limit) places[count++] = at;
            at = at + 1 < n ? at + 1 : 0;
        }
        return count;
    }

    // Moves the `kept` least of more places to the front, and returns the next one's value.
    std::int32_t keep_least(std::int32_t* places, int count, int kept) const {
        const auto key = [&](int k) { return std::pair((*this)[k], std::uint32_t(k + seed) * 2654435761u); };
        std::nth_element(places, places + kept, places + count,
                         [&](int a, int b) { return key(a) < key(b); });
        return (*this)[places[kept]];
    }
};

}  // namespace shapebench
