// One pass over a matrix of doubles, for all that must be known before it is solved.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "dispatch.hpp"
#include "parallel.hpp"
#include "rows.hpp"

namespace shapebench {

struct Survey {
    std::vector<double> column_minima;
    bool invalid = false;  // holds NaN or -inf
    bool whole = true;     // every finite cost is a whole number
};

inline Survey survey(const DenseRows<double, double>& rows, int threads, Interrupt& interrupt) {
    const std::ptrdiff_t m = rows.n_columns;
    std::vector<Survey> parts(useful_threads(std::size_t(rows.n_rows) * m, threads));
    for (Survey& part : parts) part.column_minima.assign(m, unreachable<double>);
    parallel_for(rows.n_rows, m, threads, interrupt, [&](int thread, int begin, int end) {
        Survey& part = parts[thread];
        with_scans([&](auto scans) {
            for (int row = begin; row < end; ++row) {
                const double* cost = rows.begin(row);
                if (!scans.survey(cost, rows.n_columns, part.column_minima.data())) part.invalid = true;
                if (part.whole && !scans.whole(cost, rows.n_columns)) part.whole = false;
            }
        });
    });
    Survey& all = parts[0];
    for (const Survey& part : parts) {
        for (std::ptrdiff_t j = 0; j < m; ++j)
            all.column_minima[j] = lesser(all.column_minima[j], part.column_minima[j]);
        all.invalid |= part.invalid, all.whole &= part.whole;
    }
    return std::move(all);
}

}  // namespace shapebench
