// The least true cost in each row and in each column, where many costs are only lower bounds.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>

#include "common/measure.hpp"
#include "common/numbers.hpp"
#include "scans.hpp"

namespace shapebench {

// The row's least true cost. Lowers the `column_minima` too. Only a bound below a minimum has to be measured.
inline std::uint16_t least_in_row(int row, const std::uint16_t* cost, int n, const Measure& measure,
                                  std::uint16_t* column_minima) {
    std::uint16_t row_minimum = 0xFFFF;
    std::int32_t columns[Measure::most], places[Measure::most];
    std::uint16_t values[Measure::most];
    std::iota(places, places + Measure::most, 0);
    const auto take = [&](int count) {
        for (int k = 0; k < count; ++k) values[k] = cost[columns[k]];
        measure.make_true(row, values, places, count, columns);
        for (int k = 0; k < count; ++k) {
            row_minimum = lesser(row_minimum, values[k]);
            column_minima[columns[k]] = lesser(column_minima[columns[k]], values[k]);
        }
    };
    with_scans([&](auto scans) {
        columns[0] = scans.first_least(cost, n), take(1);  // so that few are below the row's minimum
        int count = 0;
        for (int j = 0; (j = scans.next_below(cost, column_minima, row_minimum, j, n)) < n; ++j)
            if (columns[count++] = j; count == Measure::most) take(std::exchange(count, 0));
        take(count);
    });
    return row_minimum;
}

}  // namespace shapebench
