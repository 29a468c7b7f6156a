// The assignment problem by cost scaling (Goldberg and Kennedy, "An efficient cost scaling algorithm for the
// assignment problem", 1995).
//
// Vocabulary. There are n rows and m >= n columns. Each column has a *price*, and its *value* to a row is
// cost + price. A row's *slack* is how far its own column's value lies above its best.
//
// Invariant. Every matched row's slack is at most epsilon. The slacks' sum, the *gap*, bounds how far the
// total lies above the optimum, provided that unmatched columns have price zero.
//
// A *phase* frees the rows whose slack is too large and matches them again by *double pushes*: a row takes
// its best column, raises that price until its second best is better by epsilon, and frees the previous
// owner. Epsilon falls by a constant factor from phase to phase: O(n^2 m log(range / final epsilon)) at
// worst, and about 12 pushes and 2 to 5 row scans for each row on Jaccard matrices.
//
// Departures from the paper:
// - Rows cache twelve candidates and not three, and wait in a queue and not a stack, so that their memory
//   can be fetched ahead.
// - Rows that are still within the new epsilon keep their columns.
// - The first epsilon comes from the candidates' spread and not the largest cost, so outliers do not matter.
//   If that proves too fine, it grows until the first phase ends.
// - With 16-bit costs, early phases leave their last few rows, the *stragglers*, to the next: a third of the
//   time went on them. If a phase then drags on, epsilon grows again, and all further phases run to the end.
// - The solver stops when the measured gap meets the goal.
// - With n < m, reverse pushes (Bertsekas and Castañon) bring unmatched columns' prices back to zero.
//
// Arithmetic. With doubles, a bound on the rounding is added to the gap. If that leaves the goal out of
// reach, or there may be no matching at all, the solver says so, and never guesses. With 16-bit costs on
// a complete graph, prices differ by under 2^17 and rise by less than that in each of under forty phases, so
// 32 bits hold. On shortlists, the caller checks that between runs.
#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "candidates.hpp"
#include "common/interrupt.hpp"
#include "common/prefetch.hpp"
#include "parallel.hpp"

namespace shapebench {

// How close to the optimum a matching must be proved to lie: absolute + relative × Σ|matched cost|.
struct Goal {
    double absolute, relative;

    double allowed(double size) const { return absolute + relative * size; }
};

template <class Rows>
class CostScaling {
public:
    using Value = typename Rows::Value;

    // With n < m, the prices must start at zero.
    CostScaling(const Rows& rows, std::vector<Value> prices, Goal goal)
        : rows_(rows),
          n_(rows.n_rows),
          m_(rows.n_columns),
          goal_(goal),
          price_(std::move(prices)),
          first_price_(price_),
          first_best_(n_),
          matched_cost_(n_),
          slack_(n_),
          candidates_(n_),
          column_(n_, -1),
          owner_(m_, -1),
          stale_(n_) {}

    // False if the goal cannot be proved.
    //
    // Rows that are not dense may hold no matching, or only a poor one. So a row is *parked* once its best
    // value has risen by `reach` first epsilons, and the run then ends with that phase. It can be run again
    // when the rows have gained columns.
    bool run(int threads, Interrupt& interrupt, double reach = 0) {
        if (!(epsilon_ == 0 ? start(threads, interrupt) : resume(threads, interrupt))) return false;
        most_rise_ = Value(lesser(reach * first_epsilon_, 65536.0));
        for (;;) {
            if (!refine(interrupt)) return false;
            const bool any_parked = !parked_.empty();
            free_.insert(free_.end(), parked_.begin(), parked_.end()), parked_.clear();
            for (const int row : free_) column_[row] = -1;
            if (any_parked) return false;
            if constexpr (Rows::dense) {
                if (n_ < m_) lower_unused_prices(interrupt);
            }
            assert(invariants_hold());
            const Proof proof = measure();
            if (proof.gap > proof.allowed) {
                if (!next_phase(proof)) return false;
            } else if (free_.empty()) {
                return true;
            } else {
                leaves_stragglers_ = false;
            }
        }
    }

    const std::vector<int>& columns() const { return column_; }
    const std::vector<Value>& matched_costs() const { return matched_cost_; }
    const std::vector<Value>& prices() const { return price_; }
    const std::vector<Value>& proving_prices() const { return first_prices_prove_ ? first_price_ : price_; }
    Value best_candidate(int row) const { return candidates_[row].choose(price_.data()).best; }

    // How far above its best the row's third-best column lies, at least.
    Value margin(int row) const {
        Candidates<Value> fresh;
        rows_.scan(row, price_.data(), fresh);
        Value values[Candidates<Value>::size];
        for (int k = 0; k < fresh.size; ++k)
            values[k] = lesser(fresh.cost[k] + price_[fresh.column[k]], fresh.bound);
        std::partial_sort(values, values + 3, values + fresh.size);
        return values[2] - values[0];
    }

private:
    static constexpr bool floating = std::is_floating_point_v<Value>;
    static constexpr double scale_factor = 7;
    static constexpr double patience = floating ? 20 : 8;  // pushes a row before an epsilon is given up
    static constexpr int most_coarsenings = 20;

    struct Proof {
        double gap, allowed;
        double finest_epsilon;  // below this, rounding would swallow a push or the goal
    };

    // What rounding can hide in a gap, given Σ|matched cost| and the highest |price|.
    double gap_rounding(double size, double highest) const {
        return floating ? 0x1p-51 * (size + 2 * highest * n_) : 0;
    }

    static Value as_epsilon(double wanted) {
        return static_cast<Value>(floating ? wanted : greater(wanted, 1.0));
    }

    // How many rows this phase may leave free. After the first they must be few: a row that has far to go is
    // better found out while epsilon is large.
    std::size_t stragglers() const {
        if (!leaves_stragglers_ || n_ < m_ || epsilon_ <= 2 * goal_.absolute / n_) return 0;
        return n_ / (epsilon_ == usual_epsilon_ ? 128 : 640);
    }

    void scan_all(int threads, Interrupt& interrupt) {
        parallel_for(n_, rows_.scan_work(), threads, interrupt, [&](int, int begin, int end) {
            for (int row = begin; row < end; ++row) {
                if (row + 1 < end) rows_.expect(row + 1);
                rows_.scan(row, price_.data(), candidates_[row]);
                first_best_[row] = best_candidate(row);
            }
        });
    }

    bool start(int threads, Interrupt& interrupt) {
        scan_all(threads, interrupt);
        double size = 0;
        std::vector<double> spreads;
        for (int row = 0; row < n_; ++row) {
            if (!(first_best_[row] < unreachable<Value>)) return false;
            free_.push_back(row);
            size += std::abs(double(first_best_[row]));
            const double spread = double(candidates_[row].bound) - first_best_[row];
            if (spread > 0 && candidates_[row].bound < unreachable<Value>) spreads.push_back(spread);
        }
        const auto median = spreads.begin() + spreads.size() / 2;
        std::nth_element(spreads.begin(), median, spreads.end());
        const double last = goal_.allowed(size) / n_ / 2;
        const double usual = spreads.empty() ? greater(last, size > 0 ? size / n_ / 1024 : 0.5 / n_)
                                             : *median * Rows::first_epsilon;
        usual_epsilon_ = first_epsilon_ = as_epsilon(usual);
        // Spare columns end most price wars, so the last epsilon is worth a try at once.
        epsilon_ = n_ < m_ && last > 0 ? as_epsilon(lesser(last, usual)) : usual_epsilon_;
        pushes_left_ = patience * n_;
        return epsilon_ > 0;
    }

    // Only the rows that have found a far better column start again.
    bool resume(int threads, Interrupt& interrupt) {
        first_price_ = price_;
        scan_all(threads, interrupt);
        measure();
        epsilon_ = usual_epsilon_ = first_epsilon_;
        pushes_left_ = patience * n_, coarsenings_ = 0, leaves_stragglers_ = !floating;
        free_slack_rows();
        return true;
    }

    // Pushes until no row is free but stragglers.
    bool refine(Interrupt& interrupt) {
        Value* const price = price_.data();
        while (free_.size() > stragglers()) {
            // A row with no second choice must not bid so high that precision, or range, is lost.
            const Value epsilon = epsilon_, highest_bid = floating      ? 1024 * usual_epsilon_
                                                          : Rows::dense ? 1 << 17
                                                                        : most_rise_;
            const std::size_t count = free_.size();
            std::size_t displaced = 0, n_stale = 0;
            const auto double_push = [&](int row) {
                const Candidates<Value>& candidates = candidates_[row];
                const auto choice = candidates.choose(price);
                if (!candidates.proves(choice)) return false;
                if (!Rows::dense && choice.best > first_best_[row] + most_rise_)
                    return parked_.push_back(row), true;
                const int column = candidates.column[choice.slot], previous = owner_[column];
                price[column] += lesser(choice.second - choice.best, highest_bid) + epsilon;
                matched_cost_[row] = candidates.cost[choice.slot];
                column_[row] = column, owner_[column] = row;
                free_[displaced] = previous;
                displaced += previous >= 0;
                return true;
            };
            for (std::size_t k = 0; k < count; ++k) {
                prefetch(&candidates_[free_[lesser(k + 4, count - 1)]], 1);
                if (const int row = free_[k]; !double_push(row)) stale_[n_stale++] = row;
            }
            if (n_stale > 0) rows_.expect(stale_[0]);
            for (std::size_t k = 0; k < n_stale; ++k) {
                if (k + 1 < n_stale) rows_.expect(stale_[k + 1]);
                rows_.scan(stale_[k], price, candidates_[stale_[k]]);
                interrupt.after(rows_.scan_work());
                if (!double_push(stale_[k])) return false;
            }
            free_.resize(displaced);
            interrupt.after(32 * count);
            if ((pushes_left_ -= count) < 0 && !free_.empty() && !coarsen()) return false;
        }
        return true;
    }

    // A larger epsilon keeps the invariant, so nothing has to be undone.
    bool coarsen() {
        pushes_left_ = patience * n_;
        leaves_stragglers_ = false;
        if (!floating && epsilon_ > 4096) return true;
        epsilon_ = usual_epsilon_ = epsilon_ < usual_epsilon_ ? usual_epsilon_ : 8 * epsilon_;
        return ++coarsenings_ < most_coarsenings && epsilon_ < unreachable<Value>;
    }

    // An unmatched column falls to the price at which at most one row wants it, and that row moves.
    void lower_unused_prices(Interrupt& interrupt) {
        std::vector<Value> level(n_), costs(n_);
        for (int row = 0; row < n_; ++row) level[row] = matched_cost_[row] + price_[column_[row]];
        for (int first = 0; first < m_; ++first) {
            for (int column = first; owner_[column] < 0 && price_[column] > 0;) {
                for (int row = 0; row < n_; ++row) costs[row] = rows_.at(row, column);
                Value best = epsilon_, second = epsilon_;
                int taker = -1;
                for (int row = 0; row < n_; ++row) {
                    const Value gain = level[row] - costs[row];
                    if (gain <= second) continue;
                    second = lesser(gain, best);
                    if (gain > best) best = gain, taker = row;
                }
                const Value price = price_[column] = second - epsilon_;
                for (int row = 0; row < n_; ++row) candidates_[row].notice(column, costs[row] + price);
                interrupt.after(16 * std::size_t(n_));
                if (taker < 0) break;
                const Value lowered = costs[taker] + price;
                if (!(lowered < level[taker])) return;  // rounding; measure() counts the prices that are left
                matched_cost_[taker] = costs[taker], level[taker] = lowered;
                owner_[column] = taker;
                std::swap(column, column_[taker]);
                owner_[column] = -1;
            }
        }
    }

    // The first prices bound the optimum too, and exactly so where many costs tie at the minimum.
    Proof measure() {
        double size = 0, largest = 0, gap = 0, first_gap = 0, highest = 0, first_highest = 0;
        for (int column = 0; column < m_; ++column) {
            highest = greater(highest, std::abs(double(price_[column])));
            first_highest = greater(first_highest, std::abs(double(first_price_[column])));
            if (owner_[column] < 0 && n_ < m_) gap += price_[column];
        }
        for (int row = 0; row < n_; ++row) {
            slack_[row] = 0;
            if (column_[row] < 0) continue;
            const Value cost = matched_cost_[row], own = cost + price_[column_[row]];
            slack_[row] = own - lesser(own, lesser(best_candidate(row), candidates_[row].bound));
            gap += slack_[row];
            first_gap += cost + first_price_[column_[row]] - first_best_[row];
            size += std::abs(double(cost)), largest = greater(largest, std::abs(double(cost)));
        }
        const double ulp = floating ? 0x1p-51 : 0, allowed = goal_.allowed(size),
                     rounding = gap_rounding(size, highest);
        if (!std::isfinite(gap + rounding)) return {1, 0, unreachable<double>};
        gap += rounding, first_gap += gap_rounding(size, first_highest);
        first_prices_prove_ = first_gap < gap;
        return {lesser(first_gap, gap), allowed,
                rounding < allowed / 2 ? 8 * ulp * (largest + highest) : unreachable<double>};
    }

    // The gap is about proportional to epsilon, so the last few steps are evened out to land on the goal.
    bool next_phase(const Proof& proof) {
        const double factor = proof.gap / (0.7 * proof.allowed);
        const double phases = greater(1.0, std::ceil(std::log(factor) / std::log(scale_factor) - 0.2));
        const double wanted = epsilon_ / (phases < 5 ? std::pow(factor, 1 / phases) : scale_factor);
        if (!(wanted > proof.finest_epsilon) || as_epsilon(wanted) >= epsilon_) return false;
        epsilon_ = as_epsilon(wanted);
        // If all rows were matched, the prices are close.
        pushes_left_ = free_.empty() ? unreachable<double> : patience * n_;
        free_slack_rows();
        return true;
    }

    void free_slack_rows() {
        for (int row = 0; row < n_; ++row) {
            if (slack_[row] <= epsilon_) continue;
            owner_[column_[row]] = -1;
            free_.push_back(row);
        }
    }

    // Checked builds test this after every phase, against all the costs that `rows_` holds.
    bool invariants_hold() const {
        double highest = epsilon_;
        for (const Value price : price_) highest = greater(highest, std::abs(double(price)));
        bool hold = true;
        for (int row = 0; row < n_; ++row) {
            if (column_[row] < 0) continue;
            const Candidates<Value>& c = candidates_[row];
            const double own = double(matched_cost_[row]) + price_[column_[row]];
            hold &= owner_[column_[row]] == row;
            rows_.for_each(row, [&](int column, double cost) {
                const double value = cost + price_[column];
                const double rounding =
                    floating ? 0x1p-48 * std::abs(cost) + 0x1p-48 * std::abs(own) + 0x1p-48 * highest : 0;
                hold &= !(own > value + epsilon_ + rounding);
                hold &= !(c.bound > value + rounding) || c.holds(column);
                hold &= column != column_[row] || cost == matched_cost_[row];
            });
        }
        return hold;
    }

    const Rows& rows_;
    const int n_, m_;
    const Goal goal_;
    std::vector<Value> price_, first_price_, first_best_, matched_cost_, slack_;
    std::vector<Candidates<Value>> candidates_;
    std::vector<int> column_, owner_, free_, stale_, parked_;
    Value epsilon_ = 0, usual_epsilon_ = 0, first_epsilon_ = 0, most_rise_ = 0;
    double pushes_left_ = 0;
    int coarsenings_ = 0;
    bool leaves_stragglers_ = !floating, first_prices_prove_ = false;
};

}  // namespace shapebench
