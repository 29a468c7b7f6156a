// The exact Jaccard distance of two polygons, under the non-zero rule.
//
// A line sweeps upwards. Each boundary is cut into chains that only rise or only fall, and the chains that
// meet the line are kept in order of x. An area is a signed sum of the chains' ∫ x dy, and the signs change
// only at events: a chain starts or ends, or two neighbours cross. So the line jumps from event to event, and
// each chain holds the height up to which it is known to stay left of the next one.
//
// Ties and coincident edges need no special case: any order among them gives the same sum, to rounding.
// The cost is O(vertices + events × chains on the line).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "common/interrupt.hpp"
#include "point.hpp"

namespace shapebench {

class Sweep {
public:
    double distance(Polygon a, Polygon b, Interrupt& interrupt) {
        const Box own = a.box(), other = b.box(), box = own.joined(other);
        if (!own.overlaps(other)) return 1.0;
        vertices_.resize(std::max(vertices_.size(), 2 * (a.size + b.size)));
        waiting_.clear();
        const bool sideways = fewer_chains_sideways(a, box);
        add_chains(b, 1, box, sideways, add_chains(a, 0, box, sideways, vertices_.data()));
        std::sort(waiting_.begin(), waiting_.end(),
                  [](const Chain& p, const Chain& q) { return p.at->y > q.at->y; });
        both_ = either_ = 0;
        interrupt.after(16 * (a.size + b.size));
        while (!waiting_.empty() || !active_.empty()) {
            next_event();
            interrupt.after(64 + 16 * active_.size());
        }
        return jaccard_distance(both_, either_);
    }

private:
    static constexpr double negligible = 4e-15;  // an area between two chains that rounding can account for
    static constexpr double never = 4.0;         // above every y
    static constexpr int look_ahead = 40;  // vertices; work beyond the next change of neighbour is wasted

    struct Vertex {
        double x, y;
        double slope;             // dx/dy of the edge above
        double integral, travel;  // ∫ x dy and ∫ |dx| from the chain's start

        double x_at(double height) const { return x + slope * (height - y); }
        std::int64_t order() const {  // positive doubles sort as integers do, and integers compare faster
            std::int64_t bits;
            std::memcpy(&bits, &y, sizeof bits);
            return bits;
        }
    };

    struct Winding {
        int a, b;

        int in_both() const { return (a != 0) & (b != 0); }
        int in_either() const { return (a | b) != 0; }
    };

    struct Chain {
        const Vertex *at, *last;   // the start of an edge at or below the line; the highest vertex
        int direction, owner;      // the change in winding; which polygon
        int both = 0, either = 0;  // +1 where it ends such a region, -1 where it begins one
        Winding winding{0, 0};     // to its right
        double safe_until = never;
        bool crosses = false;  // at safe_until; otherwise it only has to be looked at again
        const Vertex *own_edge = nullptr, *next_edge = nullptr;  // on which it crosses the next chain

        void skip_to(const Vertex* reached) { at = std::max(at, reached); }
        const Vertex& edge(double y) {
            while (at + 1 < last && at[1].y <= y) ++at;
            return *at;
        }
    };

    static bool fewer_chains_sideways(Polygon polygon, const Box& box) {
        Point travel{0, 0};
        for (std::size_t step = polygon.size / 32 + 1, k = step; k < polygon.size; k += step) {
            const Point d = polygon.points[k] - polygon.points[k - step];
            travel = {travel.x + std::abs(d.x), travel.y + std::abs(d.y)};
        }
        return travel.x / (box.high.x - box.low.x) < travel.y / (box.high.y - box.low.y);
    }

    // Jaccard distance survives any affine map. This one puts y in [1, 2], so that no slope overflows.
    Vertex* add_chains(Polygon polygon, int owner, const Box& box, bool sideways, Vertex* out) {
        const double sx = 0.5 / std::max(box.high.x / 2 - box.low.x / 2, 1e-308);
        const double sy = 0.5 / std::max(box.high.y / 2 - box.low.y / 2, 1e-308);
        const Point centre = box.centre();
        points_.resize(polygon.size + 1);
        Point* const points = points_.data();
        for (std::size_t k = 0; k < polygon.size; ++k) {
            const Point p = polygon.points[k] - centre;
            points[k] = sideways ? Point{p.y * sy, p.x * sx + 1.5} : Point{p.x * sx, p.y * sy + 1.5};
        }
        points[polygon.size] = points[0];
        for (const Point *p = points, *end = points + polygon.size; p < end;) {
            const Point* first = p;
            if (p[1].y > p->y) {
                while (p < end && p[1].y > p->y) ++p;
                out = add_chain(first, p, +1, owner, out);
            } else if (p[1].y < p->y) {
                while (p < end && p[1].y < p->y) ++p;
                out = add_chain(p, first, -1, owner, out);
            } else {
                ++p;
            }
        }
        return out;
    }

    Vertex* add_chain(const Point* low, const Point* high, int direction, int owner, Vertex* out) {
        const Vertex* first = out;
        double integral = 0, travel = 0;
        for (const Point* p = low; p != high; p += direction) {
            const Point from = *p, d = p[direction] - from;
            *out++ = {from.x, from.y, d.x / d.y, integral, travel};
            integral += (from.x + d.x / 2) * d.y, travel += std::abs(d.x);
        }
        *out = {high->x, high->y, 0, integral, travel};
        waiting_.push_back({first, out, direction, owner});
        return out + 1;
    }

    void next_event() {
        double turnover = waiting_.empty() ? never : waiting_.back().at->y, check = never;
        std::ptrdiff_t k = 0;
        for (std::size_t c = 0; c < active_.size(); ++c) {
            turnover = std::min(turnover, active_[c].last->y);
            k = active_[c].safe_until < check ? static_cast<std::ptrdiff_t>(c) : k;
            check = std::min(check, active_[c].safe_until);
        }
        y_ = std::min(turnover, check);
        if (turnover <= check) return start_and_end_chains();
        if (active_[k].crosses) {
            active_[k].skip_to(active_[k].own_edge), active_[k + 1].skip_to(active_[k].next_edge);
            std::swap(active_[k], active_[k + 1]);
            label(k, k + 2);
            if (k > 0) certify(k - 1);
            certify(k + 1);
        }
        certify(k);
    }

    void start_and_end_chains() {
        constexpr double stale = -1;
        std::size_t kept = 0;
        for (Chain& chain : active_) {
            if (chain.last->y > y_) {
                active_[kept++] = chain;
                continue;
            }
            both_ += chain.both * chain.last->integral, either_ += chain.either * chain.last->integral;
            if (kept > 0) active_[kept - 1].safe_until = stale;
        }
        active_.erase(active_.begin() + kept, active_.end());
        for (; !waiting_.empty() && waiting_.back().at->y <= y_; waiting_.pop_back()) {
            const auto is_right = [&](Chain& other) {
                return other.edge(y_).x_at(y_) > waiting_.back().at->x;
            };
            const auto added =
                active_.insert(std::find_if(active_.begin(), active_.end(), is_right), waiting_.back());
            added->safe_until = stale;
            if (added != active_.begin()) added[-1].safe_until = stale;
        }
        label(0, active_.size());
        for (std::size_t k = 0; k < active_.size(); ++k)
            if (active_[k].safe_until == stale) certify(k);
    }

    // Finds how far chain k stays left of the next. Whether two chains swap depends on the two alone, with
    // one answer whichever is left, so rounding cannot make them swap back and forth.
    void certify(std::size_t k) {
        Chain& chain = active_[k];
        chain.safe_until = never, chain.crosses = false;
        if (k + 1 == active_.size()) return;
        Chain& next = active_[k + 1];
        const Vertex *left = &chain.edge(y_), *right = &next.edge(y_);
        double y = y_, gap = right->x_at(y) - left->x_at(y);
        for (std::ptrdiff_t ahead = 64; ahead >= 8;
             ahead /= 2) {  // chains that travel less than their gap cannot meet
            const Vertex *l = left + std::min(ahead, chain.last - left),
                         *r = right + std::min(ahead, next.last - right);
            if (l->travel - left->travel + r->travel - right->travel < gap) {
                chain.safe_until = std::min(l->y, r->y);
                return;
            }
        }
        const double end = std::min(chain.last->y, next.last->y);
        for (int step = 0; step < look_ahead && y < end; ++step) {
            const double above = std::min(left[1].y, right[1].y),
                         later = right->x_at(above) - left->x_at(above);
            if (later >= 0 && gap < 0 && gap * gap * (above - y) > negligible * (later - gap)) {
                chain.crosses = true;  // already, on an edge so nearly level that no y lay within it
                break;
            }
            if (later < 0) {
                gap = std::max(gap, 0.0);
                y = std::min(y + (above - y) * gap / (gap - later), above), chain.crosses = true;
                break;
            }
            const std::int64_t l = left[1].order(), r = right[1].order();
            left += l <= r, right += r <= l;
            y = above, gap = later;
        }
        chain.safe_until = y, chain.own_edge = left, chain.next_edge = right;
    }

    // Gives some neighbouring chains their signs, and settles the area of any whose signs change.
    void label(std::size_t first, std::size_t end) {
        Winding winding = first > 0 ? active_[first - 1].winding : Winding{0, 0};
        int in_both = winding.in_both(), in_either = winding.in_either();
        for (std::size_t k = first; k < end; ++k) {
            Chain& chain = active_[k];
            winding.a += chain.direction * (1 - chain.owner), winding.b += chain.direction * chain.owner;
            chain.winding = winding;
            const int inside_both = winding.in_both(), inside_either = winding.in_either();
            const int both = in_both - inside_both, either = in_either - inside_either;
            in_both = inside_both, in_either = inside_either;
            if (both == chain.both && either == chain.either) continue;
            const Vertex& edge = chain.edge(y_);
            const double integral = edge.integral + (edge.x + edge.x_at(y_)) / 2 * (y_ - edge.y);
            both_ += (chain.both - both) * integral, either_ += (chain.either - either) * integral;
            chain.both = both, chain.either = either;
        }
    }

    std::vector<Point> points_;
    std::vector<Vertex> vertices_;
    std::vector<Chain> waiting_, active_;
    double y_ = 0, both_ = 0, either_ = 0;
};

}  // namespace shapebench
