// The measures of a polygon that bound its error on a raster. docs/accuracy.md derives the bound.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "point.hpp"
#include "view.hpp"

namespace shapebench {

// x is along the scanlines. A slope is dx/dy, clipped to ±steepest. A chain only rises or only falls.
struct OutlineStats {
    Box box;
    double flat = 0;     // the |dx| that clipping leaves out
    double bending = 0;  // the total change of slope, each chain starting and ending at zero
    double chains = 0;
    double dx = 0, dy = 0;  // total |dx| and |dy|
    double area = 0;        // signed, counting each winding
};

inline OutlineStats outline_stats(Polygon polygon, const View& view, double steepest) {
    OutlineStats r;
    const Point last = view(polygon.points[polygon.size - 1]);
    Point from = last;
    double direction = 1, slope = 0;
    bool started = false;
    for (std::size_t k = 0; k < polygon.size; ++k) {
        const Point to = view(polygon.points[k]), d = to - from;
        r.box.add(to);
        r.area += (from.x + to.x - 2 * last.x) * d.y / 2;
        from = to;
        if (d.x == 0 && d.y == 0) continue;
        if (!started || d.y * direction < 0) {  // a level edge continues its chain
            r.bending += std::abs(slope), r.chains += 1;
            slope = 0, direction = d.y < 0 ? -1 : 1, started = true;
        }
        const double next = direction * std::clamp(d.x / std::abs(d.y), -steepest, steepest);
        r.bending += std::abs(next - slope), slope = next;
        r.flat += std::max(std::abs(d.x) - steepest * std::abs(d.y), 0.0);
        r.dx += std::abs(d.x), r.dy += std::abs(d.y);
    }
    r.bending += std::abs(slope);
    return r;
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
        const double limit = reach * median(sizes);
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
