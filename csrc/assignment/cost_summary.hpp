// One pass over a matrix of doubles, for all that must be known before it is solved.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "parallel.hpp"
#include "rows.hpp"
#include "scans.hpp"

namespace shapebench {

struct CostSummary {
    std::vector<double> column_minima;
    bool invalid = false;  // holds NaN or -inf
    bool whole = true;     // every finite cost is a whole number
};

inline CostSummary summarise(const DenseRows<double, double>& rows, int threads, Interrupt& interrupt) {
    const std::ptrdiff_t m = rows.n_columns;
    std::vector<CostSummary> parts(useful_threads(std::size_t(rows.n_rows) * m, threads));
    for (CostSummary& part : parts) part.column_minima.assign(m, unreachable<double>);
    parallel_for(rows.n_rows, m, threads, interrupt, [&](int thread, int begin, int end) {
        CostSummary& part = parts[thread];
        with_scans([&](auto scans) {
            for (int row = begin; row < end; ++row) {
                const double* cost = rows.begin(row);
                if (!scans.lower_minima(cost, rows.n_columns, part.column_minima.data())) part.invalid = true;
                if (part.whole && !scans.whole(cost, rows.n_columns)) part.whole = false;
            }
        });
    });
    CostSummary& all = parts[0];
    for (const CostSummary& part : parts) {
        for (std::ptrdiff_t j = 0; j < m; ++j)
            all.column_minima[j] = lesser(all.column_minima[j], part.column_minima[j]);
        all.invalid |= part.invalid, all.whole &= part.whole;
    }
    return std::move(all);
}

}  // namespace shapebench
