// Measuring polygons in a view, before they are rasterised.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "outline_terms.hpp"
#include "point.hpp"
#include "scans.hpp"
#include "view.hpp"

namespace shapebench {

// Measures one polygon after another, in the same memory.
class OutlineMeasurer {
public:
    OutlineStats operator()(Polygon polygon, const Scanlines& lines) {
        const std::size_t n = polygon.size - (polygon.points[polygon.size - 1] == polygon.points[0]);
        room_.resize(std::max(room_.size(), OutlineColumns::room(n)));
        const OutlineColumns columns(room_.data(), n);
        tips_.resize(std::max(tips_.size(), n));
        OutlineStats r = with_scans([&](auto scans) {
            return scans.measure_outline({polygon.points, n}, lines, columns, tips_.data());
        });
        if (std::isfinite(r.dy)) r.depth = depth(columns, std::size_t(r.chains));
        return r;
    }

private:
    // Two chains start or end at each tip. Those that only touch a height count as being there.
    double depth(const OutlineColumns& columns, std::size_t n_tips) {
        starts_.clear(), ends_.clear();
        for (std::size_t k = 0; k < n_tips; ++k)
            (columns.rise[tips_[k]] > 0 ? starts_ : ends_).push_back(columns.y[tips_[k]]);
        std::sort(starts_.begin(), starts_.end()), std::sort(ends_.begin(), ends_.end());
        std::size_t most = 1;
        for (std::size_t started = 0, ended = 0; started < starts_.size(); ++started) {
            while (ended < started && ends_[ended] < starts_[started]) ++ended;
            most = std::max(most, started + 1 - ended);
        }
        return 2.0 * most;
    }

    std::vector<double> room_, starts_, ends_;
    std::vector<std::size_t> tips_;
};

inline OutlineStats outline_stats(Polygon polygon, const View& view, double steepest) {
    return OutlineMeasurer()(polygon, {view, steepest, 1, 0});
}

// The shapes that are neither far from the others nor huge beside them, with their common box and the most
// chains that one has. A grid is laid over these alone, so that one stray shape cannot make it coarse.
struct Inliers {
    std::vector<char> members;
    Box box;
    double chains = 0;

    // False if no shape is an inlier, or their box is too large to measure.
    bool usable() const { return std::isfinite(2 * (box.high.x - box.low.x + box.high.y - box.low.y)); }

    Inliers(const OutlineStats* shapes, std::size_t n) : members(n) {
        constexpr double reach = 8;  // typical sizes
        const auto or_last = [](double x) { return std::isnan(x) ? Box::huge : x; };
        std::vector<double> xs(n), sizes(n);
        for (std::size_t k = 0; k < n; ++k) {
            const auto [low, high] = shapes[k].box;
            xs[k] = or_last(shapes[k].box.centre().x);
            sizes[k] = or_last(std::max(high.x - low.x, high.y - low.y));
        }
        const Point centre = shapes[std::find(xs.begin(), xs.end(), median(xs)) - xs.begin()].box.centre();
        for (std::size_t k = 0; k < n; ++k) {  // small shapes may be scattered far beyond their size
            const Point away = shapes[k].box.centre() - centre;
            xs[k] = or_last(std::max(std::abs(away.x), std::abs(away.y)));
        }
        std::nth_element(xs.begin(), xs.begin() + n / 3, xs.end());
        const double limit = reach * (median(sizes) + 2 * xs[n / 3]);
        const auto close = [&](Point p) {
            return std::abs(p.x - centre.x) <= limit && std::abs(p.y - centre.y) <= limit;
        };
        for (std::size_t k = 0; k < n; ++k) {
            if (!(members[k] = close(shapes[k].box.low) && close(shapes[k].box.high))) continue;
            box.add(shapes[k].box.low), box.add(shapes[k].box.high);
            chains = std::max(chains, shapes[k].chains);
        }
    }
};

}  // namespace shapebench
