// A dense matrix, as the solver reads it. shortlists.hpp has the other source of rows.
#pragma once

#include <cstddef>
#include <type_traits>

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

}  // namespace shapebench
