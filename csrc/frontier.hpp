// The columns, as a search for a shortest path sees them.
//
// A *key* is a double whose lowest 21 bits are replaced: by whether a column is owned, the step that reached
// it, and its number. So a plain minimum finds the nearest column, says how to get there, and among ties
// prefers a free one. Distances within 2^-31 of each other may come in the wrong order, so keys steer a
// search but never prove its result. An infinite distance makes a NaN, which lesser(key, other) passes over.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "candidates.hpp"

namespace shapebench {

struct Frontier {
    static constexpr int most_columns = 768;  // past this, easy problems gain less and hard ones lose more
    static constexpr int lanes = 32, index_bits = 10;
    static constexpr std::uint64_t indices = 1 << index_bits, owned = indices * indices,
                                   distance_bits = ~(2 * owned - 1);
    static_assert(most_columns <= indices && most_columns % lanes == 0);

    alignas(64) double price[most_columns], key[most_columns];
    alignas(64) double lane[lanes];               // the least key of columns l, l + lanes, l + 2 lanes ...
    alignas(64) std::uint64_t tag[most_columns];  // a key's low bits, but for the step
    const int size, padded_size;

    explicit Frontier(const std::vector<double>& prices)
        : size(int(prices.size())), padded_size((size + lanes - 1) / lanes * lanes) {
        for (int j = 0; j < padded_size; ++j)
            price[j] = j < size ? prices[j] : unreachable<double>, tag[j] = j;
    }

    static int column_of(double key) { return int(bits_of(key) % indices); }
    static int step_of(double key) { return int(bits_of(key) / indices % indices); }

    void clear() {
        std::fill_n(key, padded_size, unreachable<double>);
        std::fill_n(lane, lanes, unreachable<double>);
    }

    void offer(unsigned column, double cost, double offset, int step) {
        const std::uint64_t bits =
            (bits_of(cost + price[column] + offset) & distance_bits) | tag[column] | step * indices;
        double offered;
        std::memcpy(&offered, &bits, sizeof bits);
        key[column] = lesser(offered, key[column]);
        lane[column % lanes] = lesser(offered, lane[column % lanes]);
    }

    // Prices a column out of the search. The caller must give it a price again.
    void settle(unsigned column) {
        double least = price[column] = key[column] = unreachable<double>;
        for (int at = 0; at < size; at += lanes) least = lesser(key[at + column % lanes], least);
        lane[column % lanes] = least;
    }

private:
    static std::uint64_t bits_of(double value) {
        std::uint64_t bits;
        std::memcpy(&bits, &value, sizeof bits);
        return bits;
    }
};

}  // namespace shapebench
