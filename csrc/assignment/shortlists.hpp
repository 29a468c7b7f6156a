// The rows of a matrix that is too large to keep, or whose costs are mostly known only by lower bounds.
//
// Each row has a *shortlist* of its best columns. The first few of those are its *edges*: their costs are
// true, and they are all that the solver sees. assignment/pricing.py has the loop that fills both.
//
// A function that takes a row may be called from several threads, for different rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "candidates.hpp"
#include "common/measure.hpp"
#include "common/prefetch.hpp"
#include "scans.hpp"
#include "selection.hpp"

namespace shapebench {

class Shortlists {
public:
    using Value = std::int32_t;
    static constexpr bool dense = false;
    static constexpr double first_epsilon = 0.25;
    const int n_rows, n_columns;

    Shortlists(int n, Measure measure) : n_rows(n), n_columns(n), measure_(std::move(measure)), lists_(n) {}

    template <class F>
    void for_each(int row, F f) const {
        for (int k = 0; k < lists_[row].edges; ++k) f(lists_[row].columns[k], lists_[row].costs[k]);
    }
    std::size_t scan_work() const { return 512; }
    void expect(int row) const {
        const List& list = lists_[row];
        prefetch(list.costs.data(), list.edges), prefetch(list.columns.data(), list.edges);
    }

    void scan(int row, const Value* price, Candidates<Value>& candidates) const {
        const List& list = lists_[row];
        const Value* prices = prices_of(list, list.edges, price);
        with_scans([&](auto s) { s.candidates(list.costs.data(), prices, list.edges, row, candidates); });
        for (auto& place : candidates.column) place = list.columns[place];
    }

    // The value below which to list a row: about `wanted` lie below it, or more if more may beat its `level`.
    static Value limit(const RowOfValues& values, Value level, int wanted) {
        const Value least = level > -unreachable<Value> ? values.least() : level;
        return greater(values.threshold(wanted), level > least ? level + (level - least) / 4 : level);
    }

    // Lists anew the `most` best of the `columns` whose values lie below the `limit`. Those at the limit make
    // up a `least` number. Returns the row's *ceiling*, the least value that any other column can have.
    Value relist(int row, const RowOfValues& values, const std::int32_t* columns, Value limit, int least,
                 int most) {
        std::int32_t* places = scratch<for_places>(values.n);
        Value ceiling = limit;
        int count = values.below(ceiling, places);
        if (count > most) ceiling = values.keep_least(places, count, most), count = most;
        count = values.with_ties(ceiling, places, count, least);
        List& list = lists_[row];
        list.costs.resize(list.edges), list.columns.resize(list.edges);
        list.append(values.cost, columns, places, count);
        // A sieve may find nothing, but the solver needs an edge. Zero is a bound on any cost.
        if (list.costs.empty() && measure_.costs) list.costs.push_back(0), list.columns.push_back(row);
        return ceiling;
    }

    // Adds those of some `columns` whose values lie below the row's ceiling.
    void extend(int row, const RowOfValues& values, const std::int32_t* columns, Value ceiling) {
        std::int32_t* places = scratch<for_places>(values.n);
        lists_[row].append(values.cost, columns, places, values.below(ceiling, places));
    }

    // Measures the best few of the list, and all that may beat the row's `level`, and makes edges of the best
    // of those. Returns the least value in the list.
    Value admit(int row, const Value* price, Value level) {
        constexpr int first = 24, later = 12, most = 48;
        List& list = lists_[row];
        const int size = int(list.costs.size()), edges = list.edges;
        const RowOfValues all{list.costs.data(), prices_of(list, size, price), size, row},
            rest{all.cost + edges, all.price + edges, size - edges, row};
        std::int32_t* places = scratch<for_places>(size);
        int count = rest.below(greater(all.threshold(edges ? later : first) + 1, level), places);
        measure_.make_true(row, list.costs.data() + edges, places, count, list.columns.data() + edges);
        if (count > most) rest.keep_least(places, count, most), std::sort(places, places + (count = most));
        Value* const prices = scratch<for_prices>(size);
        for (int k = 0; k < count; ++k) list.promote(edges + places[k], prices);
        return all.least();
    }

private:
    struct List {
        std::vector<std::uint16_t> costs;
        std::vector<std::int32_t> columns;  // they may repeat, but not among the edges
        int edges = 0;

        void append(const std::uint16_t* cost, const std::int32_t* from, const std::int32_t* places,
                    int count) {
            const std::size_t old = costs.size();
            costs.reserve(old + count), columns.reserve(old + count);  // and no more
            costs.resize(old + count), columns.resize(old + count);
            for (int k = 0; k < count; ++k)
                costs[old + k] = cost[places[k]], columns[old + k] = from ? from[places[k]] : places[k];
        }

        // Places must come in rising order. If the column is an edge already, that cost is the one that
        // counts.
        void promote(int place, Value* prices) {
            const auto first = columns.begin(), end = first + edges;
            if (std::count(first, end, columns[place])) {
                costs[place] = costs[std::find(first, end, columns[place]) - first];
                return;
            }
            std::swap(costs[place], costs[edges]), std::swap(columns[place], columns[edges]);
            std::swap(prices[place], prices[edges]);
            ++edges;
        }
    };

    enum Purpose { for_places, for_prices };

    template <Purpose>
    static std::int32_t* scratch(int size) {
        static thread_local std::vector<std::int32_t> own;
        if (int(own.size()) < size) own.resize(size);
        return own.data();
    }

    static const Value* prices_of(const List& list, int count, const Value* price) {
        Value* out = scratch<for_prices>(count);
        for (int k = 0; k < count; ++k) out[k] = price[list.columns[k]];
        return out;
    }

    const Measure measure_;
    std::vector<List> lists_;
};

}  // namespace shapebench
