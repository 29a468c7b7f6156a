// A row's few best columns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "common/numbers.hpp"

namespace shapebench {

template <class Value>
constexpr Value largest_reachable =
    std::is_floating_point_v<Value> ? std::numeric_limits<Value>::max() : unreachable<Value> - 1;

// No other column has a value (cost + price) below `bound`. Prices only rise, so that stays true, and most
// pushes can choose among these twelve without reading the whole row.
template <class Value>
struct Candidates {
    static constexpr int size = 12;
    Value cost[size];
    std::int32_t column[size];
    Value bound;

    struct Choice {
        Value best, second;  // the second is at most the bound
        int slot;
    };

    Choice choose(const Value* price) const {
        if constexpr (std::is_integral_v<Value>) {  // the slot's number is kept in the low four bits
            const auto [best, second] = two_least<0, size>(price);
            return {static_cast<Value>(best >> 4), lesser(static_cast<Value>(second >> 4), bound),
                    static_cast<int>(best & 15)};
        } else {
            Choice choice{cost[0] + price[column[0]], bound, 0};
            for (int k = 1; k < size; ++k) {
                const Value value = cost[k] + price[column[k]];
                choice.second = lesser(choice.second, greater(choice.best, value));
                choice.slot = greater(choice.slot, k & -static_cast<int>(value < choice.best));
                choice.best = lesser(choice.best, value);
            }
            return choice;
        }
    }

    // The two least values of n slots. Halves are compared like a tournament's, so that the processor can
    // work on them at once: the next push often has to wait for this result.
    template <int first, int n>
    std::pair<std::int64_t, std::int64_t> two_least(const Value* price) const {
        if constexpr (n == 1) {
            return {std::int64_t{cost[first] + price[column[first]]} * 16 + first, INT64_MAX};
        } else {
            const auto a = two_least<first, n / 2>(price), b = two_least<first + n / 2, n - n / 2>(price);
            return {lesser(a.first, b.first), lesser(greater(a.first, b.first), lesser(a.second, b.second))};
        }
    }

    bool holds(int other) const { return std::find(column, column + size, other) != column + size; }

    // Keeps the bound true when, for once, a column's value falls.
    void notice(int other, Value value) {
        if (value < bound && !holds(other)) bound = value;
    }

    // Whether the choice is the best of all columns, and is allowed.
    bool proves(const Choice& choice) const {
        return choice.best <= bound && choice.best < unreachable<Value>;
    }
};

}  // namespace shapebench
