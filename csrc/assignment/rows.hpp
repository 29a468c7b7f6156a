// Where the solver gets a row's costs: a dense matrix, or shortlists that the caller refills on request.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "candidates.hpp"
#include "common/prefetch.hpp"
#include "scans.hpp"

namespace shapebench {

template <class Cost, class ValueType>
struct DenseRows {
    using Value = ValueType;
    static constexpr bool dense = true;
    // The first phase's epsilon, as a share of the spread of a row's candidates.
    static constexpr double first_epsilon = std::is_integral_v<Value> ? 0.25 : 0.5;
    const Cost* costs;
    int n_rows, n_columns;
    std::ptrdiff_t stride;

    const Cost* begin(int row) const { return costs + row * stride; }
    Value at(int row, int column) const { return begin(row)[column]; }
    template <class F>
    void for_each(int row, F f) const {
        for (int column = 0; column < n_columns; ++column) f(column, at(row, column));
    }
    std::size_t scan_work() const { return n_columns; }
    void expect(int row) const { prefetch(begin(row), lesser<std::size_t>(n_columns, 16384 / sizeof(Cost))); }

    void scan(int row, const Value* price, Candidates<Value>& candidates) const {
        with_scans([&](auto scans) { scans.candidates(begin(row), price, n_columns, row, candidates); });
    }
};

// Each row keeps the few hundred columns that were best when it was last priced against all of them, and a
// bound on the rest. It is the candidates' idea again, one level up, and needs no n × n storage.
class Shortlists {
public:
    using Value = std::int32_t;
    static constexpr bool dense = false;
    static constexpr double first_epsilon = 0.1;  // prices start close, and every rise uses up the shortlists
    static constexpr int longest = 2048;
    const int n_rows, n_columns;

    Shortlists(int n, int length)
        : n_rows(n),
          n_columns(n),
          length_(length),
          costs_(std::size_t(n) * length),
          columns_(costs_.size()),
          sizes_(n, 0),
          bounds_(n, -unreachable<Value>) {}

    template <class F>
    void for_each(int row, F f) const {
        for (std::size_t k = std::size_t(row) * length_, end = k + sizes_[row]; k < end; ++k)
            f(columns_[k], costs_[k]);
    }
    std::size_t scan_work() const { return 4 * length_; }
    void expect(int row) const {
        prefetch(&costs_[std::size_t(row) * length_], sizes_[row]);
        prefetch(&columns_[std::size_t(row) * length_], sizes_[row]);
    }
    Value bound(int row) const { return bounds_[row]; }

    void scan(int row, const Value* price, Candidates<Value>& candidates) const {
        const std::size_t first = std::size_t(row) * length_;
        const std::int32_t* column = &columns_[first];
        Value prices[longest];
        for (int k = 0, n = sizes_[row]; k < n; ++k) prices[k] = price[column[k]];
        with_scans(
            [&](auto scans) { scans.candidates(&costs_[first], prices, sizes_[row], row, candidates); });
        for (auto& position : candidates.column) position = column[position];
        candidates.bound = lesser(candidates.bound, bounds_[row]);
    }

    // Safe to call from several threads for different rows. `found` is scratch space.
    void refill(int row, const std::uint16_t* cost, const Value* price, std::vector<std::int32_t>& found) {
        const int n = n_columns, first = static_cast<int>(std::int64_t(row) * 40503 % n);  // spreads ties
        Value bound = threshold(cost, price);
        found.resize(n + 1);
        int count = 0;
        with_scans([&](auto scans) {
            count = scans.collect(cost, price, first, n, bound, found.data());
            count += scans.collect(cost, price, 0, first, bound, found.data() + count);
        });
        if (count > length_) {
            const auto rank = [&](int j) { return std::pair(cost[j] + price[j], j < first ? j + n : j); };
            std::nth_element(found.begin(), found.begin() + length_, found.begin() + count,
                             [&](int a, int b) { return rank(a) < rank(b); });
            bound = rank(found[length_]).first, count = length_;
        }
        for (int k = 0; k < count; ++k) {
            columns_[std::size_t(row) * length_ + k] = found[k];
            costs_[std::size_t(row) * length_ + k] = cost[found[k]];
        }
        sizes_[row] = count, bounds_[row] = bound;
    }

private:
    // A value such that the columns below it fill about 0.8 of a shortlist. Sorting the row would be slow,
    // so it is dealt into half as many lanes as the list has slots, and this is a quantile of their minima.
    Value threshold(const std::uint16_t* cost, const Value* price) const {
        Value minima[longest / 2];
        const int lanes = length_ / 2;
        with_scans([&](auto scans) { scans.lane_minima(cost, price, n_columns, lanes, minima); });
        std::nth_element(minima, minima + lanes * 4 / 5, minima + lanes);
        return minima[lanes * 4 / 5];
    }

    const int length_;
    std::vector<std::uint16_t> costs_;
    std::vector<std::int32_t> columns_;
    std::vector<int> sizes_;
    std::vector<Value> bounds_;
};

}  // namespace shapebench
