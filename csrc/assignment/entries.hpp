// Some entries of some rows of a matrix of 16-bit costs, as `Entries` in assignment/blockwise.py holds them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace shapebench {

struct RowEntries {
    const std::uint16_t* cost;
    const std::int32_t* columns;  // null for the whole row
    int n;

    std::int32_t column(int k) const { return columns ? columns[k] : k; }
};

struct Entries {
    RowEntries first;
    int n_rows;
    std::ptrdiff_t stride;       // if all rows have the same columns
    const std::int64_t* starts;  // if they have their own

    // Calls f(k, the k-th row, what the `table` has for each of its columns).
    template <class T, class F>
    void for_each(T* table, F f) const {
        std::vector<std::remove_const_t<T>> gathered;
        for (int k = 0; k < n_rows; ++k) {
            RowEntries row = first;
            row.cost += starts ? starts[k] : k * stride;
            if (starts) row.columns += starts[k], row.n = int(starts[k + 1] - starts[k]);
            if (row.columns && (starts || k == 0)) {
                gathered.resize(row.n);
                for (int j = 0; j < row.n; ++j) gathered[j] = table[row.columns[j]];
            }
            f(k, row, row.columns ? gathered.data() : table);
        }
    }
};

}  // namespace shapebench
