// The least true cost in each row and in each column, where many costs are only lower bounds.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>

#include "common/measure.hpp"
#include "common/numbers.hpp"
#include "entries.hpp"
#include "scans.hpp"

namespace shapebench {

// The least true cost among a row's entries. Lowers the `column_minima` too, and `gathered`, which has them
// entry by entry. Only a bound below a minimum has to be measured.
inline std::uint16_t least_in_row(int row, const RowEntries& entries, const Measure& measure,
                                  std::uint16_t* gathered, std::uint16_t* column_minima) {
    std::uint16_t row_minimum = 0xFFFF;
    if (entries.n == 0) return row_minimum;
    std::int32_t chosen[Measure::most], columns[Measure::most], places[Measure::most];
    std::uint16_t values[Measure::most];
    std::iota(places, places + Measure::most, 0);
    const auto take = [&](int count) {
        for (int k = 0; k < count; ++k)
            values[k] = entries.cost[chosen[k]], columns[k] = entries.column(chosen[k]);
        measure.make_true(row, values, places, count, columns);
        for (int k = 0; k < count; ++k) {
            row_minimum = lesser(row_minimum, values[k]);
            column_minima[columns[k]] = gathered[chosen[k]] = lesser(gathered[chosen[k]], values[k]);
        }
    };
    with_scans([&](auto scans) {
        const int n = entries.n;
        chosen[0] = scans.first_least(entries.cost, n), take(1);  // so that few are below the row's minimum
        int count = 0;
        for (int j = 0; (j = scans.next_below(entries.cost, gathered, row_minimum, j, n)) < n; ++j)
            if (chosen[count++] = j; count == Measure::most) take(std::exchange(count, 0));
        take(count);
    });
    return row_minimum;
}

}  // namespace shapebench
