// The exact Jaccard distance of two polygons in general position, under the non-zero rule.
//
// An area is a signed sum of ∫ x dy over pieces of the two boundaries. A piece's sign depends on the winding
// numbers beside it, and those change only where edges cross. So the crossings are found, with vectors, and
// then each boundary is walked once from crossing to crossing.
//
// One misjudged crossing would spoil the rest of the walk. So wherever edges touch or coincide, or rounding
// could decide, the answer is NaN, and the caller turns to the sweep, which is several times slower.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <vector>

#include "common/interrupt.hpp"
#include "edge_table.hpp"
#include "point.hpp"
#include "scans.hpp"

namespace shapebench {

class Crossings {
public:
    double distance(Polygon a, Polygon b, Interrupt& interrupt) {
        interrupt.after(64 * (a.size + b.size));
        a = without_closing_vertex(a), b = without_closing_vertex(b);
        return with_scans([&](auto scans) {
            const Box p = scans.box(a), q = scans.box(b);
            if (!p.overlaps(q)) return 1.0;
            const Box box = p.joined(q);
            const Point size = box.high - box.low;
            if (!(std::min(size.x, size.y) > 1e-300 && std::max(size.x, size.y) < 1e300)) return unknown;
            if (a.is_straight(p) || b.is_straight(q)) return 1.0;
            if (a.size + b.size > most_edges || share_a_vertex(a, b)) return unknown;
            scans.tabulate(a, b, box, edges_);

            const int most =
                std::min(most_pairs, edges_.size / EdgeTable::run * (edges_.size / EdgeTable::block));
            if (most > near_room_) near_.reset(new NearEdges[(near_room_ = most) + EdgeTable::word]);
            if (!find_crossings(scans.near_edges(edges_, most, near_.get()), interrupt)) return unknown;
            sort_crossings();

            const double bottom = std::max(p.low.y, q.low.y), top = std::min(p.high.y, q.high.y);
            const float level = float((bottom - box.centre().y + 0.381966 * (top - bottom)) / size.y);
            straddling_.resize(std::max<std::size_t>(straddling_.size(), edges_.size + 1));
            if (!find_passages(scans.straddling(edges_, level, straddling_.data()), level)) return unknown;
            both_ = either_ = 0;
            if (!walk(0) || !walk(1)) return unknown;
            return jaccard_distance(both_, either_);
        });
    }

private:
    static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    static constexpr std::size_t most_edges = 1 << 15;  // comparing the runs' boxes is quadratic
    static constexpr int most_pairs = 1 << 18;  // of edges, or of runs and blocks; it bounds the memory
    static constexpr double doubt = 1e-7;       // of an edge's length

    // Where an edge crosses another, and what that does to the winding numbers beside it.
    struct Crossing {
        double place;  // the edge's index, plus the share of it that lies before
        double integral;
        int own, other;
    };

    // Where an edge crosses a level line that meets both polygons.
    struct Passage {
        double place, x;
        int owner, direction;
    };

    static Polygon without_closing_vertex(Polygon polygon) {
        const bool closes = polygon.size > 1 && polygon.points[polygon.size - 1] == polygon.points[0];
        return {polygon.points, polygon.size - closes};
    }

    // Shapes from a model with parts that never move share vertices, which would put the answer in doubt. A
    // look at four of them saves the attempt.
    static bool share_a_vertex(Polygon a, Polygon b) {
        for (std::size_t k = 0; k < 4; ++k)
            if (a.points[k * a.size / 4] == b.points[k * b.size / 4]) return true;
        return false;
    }

    bool find_crossings(int n_near, Interrupt& interrupt) {
        found_.clear();
        interrupt.after(n_near < 0 ? most_pairs : 256 * n_near);
        for (int k = 0, most = most_pairs; k < n_near; ++k) {
            for (std::uint64_t pairs = near_[k].pairs; pairs != 0; pairs &= pairs - 1) {
                const int bit = lowest_bit(pairs);
                const int i = near_[k].run * EdgeTable::run + bit / EdgeTable::block,
                          j = near_[k].block * EdgeTable::block + bit % EdgeTable::block;
                if (--most < 0 || !cross_edges(i, j)) return false;
            }
        }
        return n_near >= 0;
    }

    // Records the crossing of edges i < j, if they have one. False if that is in doubt.
    bool cross_edges(int i, int j) {
        const int owner = edges_.owner(i), same = owner == edges_.owner(j);
        if (i == edges_.first[owner] && j + 1 == edges_.end[owner]) return true;
        const Point p = edges_.vertex(i), p_to = edges_.vertex(i + 1), u = p_to - p;
        const Point q = edges_.vertex(j), q_to = edges_.vertex(j + 1), v = q_to - q;
        const double q_side = cross(u, q - p), q_to_side = cross(u, q_to - p);
        const double p_side = cross(v, p - q), p_to_side = cross(v, p_to - q);
        const double length = std::abs(u.x) + std::abs(u.y) + std::abs(v.x) + std::abs(v.y);
        const double least = doubt * length * length + 1e-200;
        const auto clear = [&](double s, double t) { return std::min(std::abs(s), std::abs(t)) > least; };
        if (clear(q_side, q_to_side) && (q_side > 0) == (q_to_side > 0)) return true;
        if (clear(p_side, p_to_side) && (p_side > 0) == (p_to_side > 0)) return true;
        if (!clear(q_side, q_to_side) || !clear(p_side, p_to_side))
            return !Box{p, p}.joined({p_to, p_to}).touches(Box{q, q}.joined({q_to, q_to}));

        // Both edges are cut at one point, so that its rounding opens no gap between them.
        const double along_i = p_side / (p_side - p_to_side), along_j = q_side / (q_side - q_to_side);
        const Point at{p.x + along_i * u.x, p.y + along_i * u.y};
        const auto record = [&](int edge, double along, Point from, int change) {
            const double integral = edges_.integral(edge) + (from.x + at.x) * 0.5 * (at.y - from.y);
            found_.push_back({edge + along, integral, change * same, change * (1 - same)});
        };
        const int change = p_to_side > 0 ? 1 : -1;  // the winding is higher on an edge's left
        record(i, along_i, p, change), record(j, along_j, q, -change);
        return true;
    }

    // Into buckets first, with a counting sort, which has no branch to mispredict. A bucket is a run, or a
    // part of one if there are many crossings.
    void sort_crossings() {
        const int runs = edges_.size / EdgeTable::run;
        int per_run = 1;
        while (std::size_t(runs) * per_run < 2 * found_.size()) per_run *= 2;
        const double scale = double(per_run) / EdgeTable::run;
        const auto bucket_of = [&](const Crossing& crossing) { return int(crossing.place * scale); };
        starts_.assign(runs * per_run + 1, 0);
        for (const Crossing& crossing : found_) ++starts_[bucket_of(crossing) + 1];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        on_first_ = starts_[edges_.first[1] / EdgeTable::run * per_run];
        crossings_.resize(found_.size());
        for (const Crossing& crossing : found_) crossings_[starts_[bucket_of(crossing)]++] = crossing;
        const auto earlier = [](const Crossing& a, const Crossing& b) { return a.place < b.place; };
        const auto first = crossings_.begin(), end = crossings_.end();
        for (auto at = first; (at = std::is_sorted_until(at, end, earlier)) != end;) {
            const int bucket = bucket_of(*at);
            at = first + starts_[bucket];
            std::sort(bucket ? first + starts_[bucket - 1] : first, at, earlier);
        }
    }

    // The edges were chosen by their ends in single precision, so the line lies where that rounds upwards.
    bool find_passages(int n, float rough_level) {
        const double level = (double{rough_level} + std::nextafter(rough_level, 1.0f)) / 2;
        passages_.resize(n);
        for (int k = 0; k < n; ++k) {
            const int edge = straddling_[k];
            const Point from = edges_.vertex(edge), d = edges_.vertex(edge + 1) - from;
            const double along = (level - from.y) / d.y;
            passages_[k] = {edge + along, from.x + along * d.x, edges_.owner(edge), d.y > 0 ? 1 : -1};
            if (!(along > 0 && along < 1)) return false;
        }
        return true;
    }

    // Adds what one boundary contributes. The winding numbers are known at its leftmost passage.
    bool walk(int owner) {
        const Passage* known = nullptr;
        for (const Passage& passage : passages_)
            if (passage.owner == owner && (!known || passage.x < known->x)) known = &passage;
        if (!known) return false;
        int own = known->direction > 0 ? -1 : 0, other = 0;  // on the boundary's right
        for (const Passage& passage : passages_) {
            if (std::abs(passage.x - known->x) < 1e-12 && &passage != known) return false;
            other -= passage.x < known->x ? passage.direction : 0;
        }

        const Crossing *const first = crossings_.data(), *const end = first + crossings_.size();
        const Crossing* const second = first + on_first_;
        const Crossing *const begin = owner ? second : first, *const stop = owner ? end : second;
        for (const Crossing* at = begin; at < stop; ++at) {
            if (std::abs(at->place - known->place) < doubt) return false;
            own -= at->place < known->place ? at->own : 0, other -= at->place < known->place ? at->other : 0;
        }

        double before = edges_.integral(edges_.first[owner]);
        const auto add_piece = [&](double integral) {
            const int sign = (own == 0) - (own == -1);
            both_ += sign * (other != 0) * (integral - before),
                either_ += sign * (other == 0) * (integral - before);
            before = integral;
        };
        for (const Crossing* at = begin; at < stop; ++at)
            add_piece(at->integral), own += at->own, other += at->other;
        add_piece(edges_.integral(edges_.end[owner]));
        return true;
    }

    EdgeTable edges_;
    std::unique_ptr<NearEdges[]> near_;  // left unset, so that the room which is not used costs nothing
    int near_room_ = 0;
    std::vector<Crossing> found_, crossings_;
    std::vector<Passage> passages_;
    std::vector<int> starts_, straddling_;
    int on_first_ = 0;  // how many of the crossings are on the first polygon
    double both_ = 0, either_ = 0;
};

}  // namespace shapebench
