// The nearest of some oriented points: each is six numbers, a place and a weighted normal.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "common/numbers.hpp"

namespace shapebench {

using Oriented = std::array<float, 6>;

// Every eight consecutive points share a box, and so do every eight consecutive boxes. Nothing is sorted, so
// a tree costs little more than reading its points, and suits points that move. It is quick if neighbours in
// their order are near each other, and right in any order.
class PointTree {
public:
    PointTree(const Oriented* points, std::size_t n) : points_(points) {
        levels_.emplace_back(groups(n));
        for (std::size_t k = 0; k < n; ++k) levels_[0][k / width].take(k % width, points[k], points[k]);
        while ((n = levels_.back().size()) > 1) {
            std::vector<Group> above(groups(n));
            for (std::size_t k = 0; k < n; ++k) above[k / width].enclose(k % width, levels_.back()[k]);
            levels_.push_back(std::move(above));
        }
    }

    // `guess` is any point's index. A near one saves time.
    std::size_t nearest(const Oriented& query, std::size_t guess) const {
        Best best{guess, 0};
        for (std::size_t d = 0; d < query.size(); ++d)
            best.square += (points_[guess][d] - query[d]) * (points_[guess][d] - query[d]);
        search(levels_.size() - 1, 0, query, best);
        return best.index;
    }

private:
    static constexpr std::size_t width = 8;
    static constexpr float far = std::numeric_limits<float>::infinity();
    using Lanes = std::array<float, width>;

    struct Best {
        std::size_t index;
        float square;
    };

    // Eight boxes, a coordinate at a time. One that is not there is infinitely far from any query.
    struct Group {
        std::array<Lanes, 6> low, high;

        Group() {
            for (Lanes& lanes : low) lanes.fill(far);
            for (Lanes& lanes : high) lanes.fill(-far);
        }

        void take(std::size_t lane, const Oriented& from, const Oriented& to) {
            for (std::size_t d = 0; d < from.size(); ++d) {
                low[d][lane] = lesser(low[d][lane], from[d]);
                high[d][lane] = greater(high[d][lane], to[d]);
            }
        }

        void enclose(std::size_t lane, const Group& group) {
            for (std::size_t d = 0; d < low.size(); ++d)
                for (std::size_t k = 0; k < width; ++k) {
                    low[d][lane] = lesser(low[d][lane], group.low[d][k]);
                    high[d][lane] = greater(high[d][lane], group.high[d][k]);
                }
        }

        Lanes squares_to(const Oriented& query) const {
            Lanes squares{};
            for (std::size_t d = 0; d < query.size(); ++d)
#pragma GCC unroll 1  // GCC vectorises this loop only while it is one
                for (std::size_t k = 0; k < width; ++k) {
                    const float gap = greater(low[d][k], lesser(high[d][k], query[d])) - query[d];
                    squares[k] += gap * gap;
                }
            return squares;
        }
    };

    static std::size_t groups(std::size_t n) { return (n + width - 1) / width; }

    void search(std::size_t level, std::size_t group, const Oriented& query, Best& best) const {
        Lanes squares = levels_[level][group].squares_to(query);
        while (true) {
            std::size_t lane = 0;
            float least = squares[0];
            for (std::size_t k = 1; k < width; ++k) {
                lane += (k - lane) * (squares[k] < least);
                least = lesser(least, squares[k]);
            }
            if (!(least < best.square)) return;
            if (level == 0) {
                best = {group * width + lane, least};
                return;
            }
            search(level - 1, group * width + lane, query, best);
            squares[lane] = far;
        }
    }

    const Oriented* points_;
    std::vector<std::vector<Group>> levels_;
};

}  // namespace shapebench
