// Small matrices of doubles, by shortest augmenting paths (Jonker and Volgenant, 1987).
//
// Cost scaling needs a dozen phases to reach the precision of a double, however easy the problem. If it is
// small, it is quicker to match one row after another along the cheapest path to a free column. A search
// follows each row's candidates, and reads the whole row only once it has gone past their bound. That can
// take n^2 / 2 reads, so it is given up when they prove many. It is also given up unless the gap, with its
// rounding, meets the goal. The terms are those of cost_scaling.hpp, which then takes over.
#pragma once

#include <cmath>
#include <vector>

#include "dispatch.hpp"
#include "frontier.hpp"
#include "goal.hpp"
#include "rows.hpp"

namespace shapebench {

class ShortPaths {
public:
    static bool takes(int n_columns) { return n_columns <= Frontier::most_columns; }

    // With n < m, the prices must start at zero. Those of unmatched columns stay there.
    ShortPaths(const DenseRows<double, double>& rows, const std::vector<double>& prices, Goal goal)
        : frontier_(prices),
          rows_(rows),
          n_(rows.n_rows),
          m_(rows.n_columns),
          goal_(goal),
          candidates_(n_),
          first_best_(n_),
          column_(n_),
          owner_(m_, -1),
          steps_(n_) {}

    // Whether it found a matching, and proved it.
    bool run() {
        return with_scans([&](auto scans) {
            // Most work comes with the last rows, so the allowance grows as free columns run out. The longer
            // the rows, the sooner cost scaling is the better choice.
            const double patience = m_ * std::pow(200.0 / m_, 3);
            for (int row = 0; row < n_; ++row) {
                const auto [best, column] = scans.list_row(frontier_, rows_.begin(row), candidates_[row]);
                if (!std::isfinite(first_best_[row] = best)) return false;
                if (owner_[column] < 0) {
                    match(row, column);
                    continue;
                }
                const int n_steps = search(scans, row);
                work_ += n_steps / 32.0;
                if (n_steps == 0 || work_ > patience * m_ / (m_ - row)) return false;
                augment(n_steps);
            }
            return proved(scans);
        });
    }

    const std::vector<int>& columns() const { return column_; }
    std::vector<double> proving_prices() const { return {frontier_.price, frontier_.price + m_}; }

private:
    // A search offers a row's columns, and then settles the nearest of all. Its owner is the next row.
    struct Step {
        int row;
        double offset;   // turns the row's values into distances
        double horizon;  // the columns that it has not offered are about this far, or further
        int column, reached_from;
        double distance, price;
    };

    // Dijkstra's search from a free row to the nearest free column. Returns its steps, or 0 if none is in
    // reach.
    template <class Scans>
    int search(Scans scans, int row) {
        frontier_.clear();
        double offset = -first_best_[row], distance = 0, horizon = unreachable<double>;
        for (int k = 0;; ++k) {
            Step& step = steps_[k];
            const Candidates<double>& candidates = candidates_[row];
            step.row = row, step.offset = offset, step.horizon = candidates.bound + offset;
            if (step.horizon < distance) {
                offer_whole_row(scans, k);
            } else {
                for (int c = 0; c < candidates.size; ++c)
                    frontier_.offer(candidates.column[c], candidates.cost[c], offset, k);
                horizon = lesser(horizon, step.horizon);
            }
            double key = scans.least_key(frontier_);
            if (horizon < key) {
                horizon = unreachable<double>;
                for (int earlier = 0; earlier <= k; ++earlier) {
                    if (steps_[earlier].horizon < key)
                        offer_whole_row(scans, earlier), key = scans.least_key(frontier_);
                    horizon = lesser(horizon, steps_[earlier].horizon);
                }
            }
            step.column = Frontier::column_of(key), step.reached_from = Frontier::step_of(key);
            step.price = frontier_.price[step.column];
            const Step& from = steps_[step.reached_from];
            step.distance = distance = rows_.at(from.row, step.column) + step.price + from.offset;
            if (!std::isfinite(distance)) return 0;  // so no column is settled twice
            if ((row = owner_[step.column]) < 0) return k + 1;
            offset = distance - (rows_.at(row, step.column) + step.price);
            frontier_.settle(step.column);
        }
    }

    template <class Scans>
    void offer_whole_row(Scans scans, int k) {
        scans.offer_row(frontier_, rows_.begin(steps_[k].row), steps_[k].offset, k);
        steps_[k].horizon = unreachable<double>;
        ++work_;
    }

    void match(int row, int column) {
        owner_[column] = row, column_[row] = column;
        frontier_.tag[column] |= Frontier::owned;
    }

    // Moves each row on the path to its next column, and raises the settled columns' prices.
    void augment(int n_steps) {
        for (int k = n_steps - 1; k >= 0; k = steps_[k].reached_from - 1)
            match(steps_[steps_[k].reached_from].row, steps_[k].column);
        const double length = steps_[n_steps - 1].distance;
        for (int k = 0; k < n_steps; ++k)
            frontier_.price[steps_[k].column] = steps_[k].price + greater(length - steps_[k].distance, 0.0);
    }

    // Prices only rise, so a row whose own value is still its first best has no slack.
    template <class Scans>
    bool proved(Scans scans) const {
        double size = 0, gap = 0, highest = 0;
        for (int row = 0; row < n_; ++row) {
            const double cost = rows_.at(row, column_[row]), price = frontier_.price[column_[row]],
                         own = cost + price;
            if (own != first_best_[row])
                gap += own - scans.least_value(rows_.begin(row), frontier_.price, m_);
            size += std::abs(cost), highest = greater(highest, std::abs(price));
        }
        gap += gap_rounding(size, highest, n_);
        return std::isfinite(gap) && gap <= goal_.allowed(size);
    }

    Frontier frontier_;
    const DenseRows<double, double>& rows_;
    const int n_, m_;
    const Goal goal_;
    std::vector<Candidates<double>> candidates_;
    std::vector<double> first_best_;
    std::vector<int> column_, owner_;
    std::vector<Step> steps_;
    double work_ = 0;  // in whole rows read
};

}  // namespace shapebench
