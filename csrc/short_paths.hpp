// Small matrices of doubles, by shortest augmenting paths (Jonker and Volgenant, 1987).
//
// Cost scaling needs a dozen phases to reach the precision of a double, however easy the problem. While a
// whole row takes no longer to read than a few pushes, it is quicker to match one row after another along
// the cheapest path to a free column. That can take n^2 / 2 row scans, so it is given up when paths prove
// long. It is also given up unless the gap, with its rounding, meets the goal. The terms are those of
// cost_scaling.hpp, which then takes over.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "dispatch.hpp"
#include "goal.hpp"
#include "rows.hpp"

namespace shapebench {

class ShortPaths {
public:
    static bool takes(int n_columns) {
        return n_columns >= baseline::Scans::path_block && n_columns <= most_columns;
    }

    // With n < m, the prices must start at zero. Those of unmatched columns stay there.
    ShortPaths(const DenseRows<double, double>& rows, const std::vector<double>& prices, Goal goal)
        : rows_(rows),
          n_(rows.n_rows),
          m_(rows.n_columns),
          goal_(goal),
          first_best_(n_),
          column_(n_),
          owner_(m_, -1),
          unowned_(m_),
          steps_(m_) {
        std::copy(prices.begin(), prices.end(), price_);
        std::fill_n(unseen_, m_, unreachable<double>);
        std::iota(unowned_.begin(), unowned_.end(), 0);
    }

    // Whether it found a matching, and proved it.
    bool run() {
        return with_scans([&](auto scans) {
            // On uniform costs a search takes about (columns / free columns) steps. It may take some times as
            // many, but the longer the rows, the sooner cost scaling is the better choice.
            const double patience = 2 * std::pow(double(most_columns) / m_, 2);
            double steps_left = m_ / 8;
            for (int row = 0; row < n_; ++row) {
                const int n_steps = search(scans, row);
                steps_left += patience * m_ / (m_ - row) - n_steps;
                if (n_steps == 0 || steps_left < 0) return false;
                augment(n_steps);
            }
            return proved(scans);
        });
    }

    const std::vector<int>& columns() const { return column_; }
    std::vector<double> proving_prices() const { return {price_, price_ + m_}; }

private:
    static constexpr int most_columns = 512;  // about where cost scaling catches up on uniform costs

    // A search scans `row`, and then settles the nearest column. That column's owner is the next row.
    struct Step {
        int row, column;
        double offset, distance, price;
    };

    // Dijkstra's search from a free row to the nearest free column. Returns its steps, or 0 if none is in
    // reach. A settled column is priced out of the search until `augment`.
    template <class Scans>
    int search(Scans scans, int row) {
        double offset = 0;
        for (int k = 0;; ++k) {
            auto [distance, column] =
                scans.relax(rows_.begin(row), price_, offset, m_, k ? distance_ : unseen_, distance_);
            if (!std::isfinite(distance)) return 0;
            if (k == 0) {
                first_best_[row] = distance;
            } else if (distance == steps_[k - 1].distance) {  // among ties, a free column ends the search
                const auto tied = std::find_if(unowned_.begin(), unowned_.end(),
                                               [&, d = distance](int j) { return distance_[j] == d; });
                if (tied != unowned_.end()) column = *tied;
            }
            steps_[k] = {row, column, offset, distance, price_[column]};
            if ((row = owner_[column]) < 0) return k + 1;
            offset = distance - (rows_.at(row, column) + price_[column]);
            price_[column] = distance_[column] = unreachable<double>;
        }
    }

    // Moves each row on the path to its next column, and raises the settled columns' prices. The path is
    // traced by redoing the search's sums, which is cheaper than recording it in every scan.
    void augment(int n_steps) {
        const Step& last = steps_[n_steps - 1];
        for (int k = n_steps - 1; k >= 0; --k) {
            const Step& to = steps_[k];
            const auto reaches = [&](const Step& from) {
                return rows_.at(from.row, to.column) + to.price + from.offset == to.distance;
            };
            k = int(std::find_if(steps_.begin(), steps_.begin() + k, reaches) - steps_.begin());
            owner_[to.column] = steps_[k].row, column_[steps_[k].row] = to.column;
        }
        for (int k = 0; k < n_steps; ++k)
            price_[steps_[k].column] = steps_[k].price + greater(last.distance - steps_[k].distance, 0.0);
        *std::find(unowned_.begin(), unowned_.end(), last.column) = unowned_.back();
        unowned_.pop_back();
    }

    // Prices only rise, so a row whose own value is still its first best has no slack.
    template <class Scans>
    bool proved(Scans scans) {
        double size = 0, gap = 0, highest = 0;
        for (int row = 0; row < n_; ++row) {
            const double cost = rows_.at(row, column_[row]), price = price_[column_[row]], own = cost + price;
            if (own != first_best_[row])
                gap += own - scans.relax(rows_.begin(row), price_, 0, m_, unseen_, distance_).first;
            size += std::abs(cost), highest = greater(highest, std::abs(price));
        }
        gap += gap_rounding(size, highest, n_);
        return std::isfinite(gap) && gap <= goal_.allowed(size);
    }

    alignas(64) double price_[most_columns], distance_[most_columns], unseen_[most_columns];
    const DenseRows<double, double>& rows_;
    const int n_, m_;
    const Goal goal_;
    std::vector<double> first_best_;
    std::vector<int> column_, owner_, unowned_;
    std::vector<Step> steps_;
};

}  // namespace shapebench
